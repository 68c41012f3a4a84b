"""Reads OpenDocument spreadsheets. They store each number as it is shown, which calamine drops."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from engine_eval.documents.building import TextBuilder, either
from engine_eval.documents.limits import check_cells, check_expansion
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.cell_text import add_row, cell_text, sheet_place
from engine_eval.documents.readers.embedded import add_packaged
from engine_eval.documents.readers.opendocument_text import CONTENT, TextFlow, opened
from engine_eval.documents.readers.package import Package

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MAX_COLUMNS = 2**14


@dataclass
class _Sheet:
    place: str
    next_row: int = 1
    next_column: int = 0
    hidden_columns: set[int] = field(default_factory=set)


def read_ods(name: str, file: IO[bytes]) -> Reading:
    """A line for each row of each sheet, and then the comments and text boxes."""
    package, text = Package(file), TextBuilder(name)
    flow = opened(package)
    cells = characters = 0
    asides = []
    for sheet, row in _rows(package, flow):
        number, repeats, runs = sheet.next_row, _repeats(row, "rows"), _runs(row, flow)
        sheet.next_row += repeats
        for kind, texts in flow.asides.items():
            asides += [(words, f"{sheet.place}, {kind} at row {number}") for words in texts]
        flow.asides.clear()
        if not runs:
            continue
        # A few bytes can repeat a cell without end, so the count comes before the text.
        cells += repeats * sum(count for _, count in runs)
        characters += repeats * sum((len(shown) + 1) * count for shown, count in runs)
        check_cells(cells)
        check_expansion(package.size, characters)
        for offset in range(repeats):
            line = [shown for shown, count in runs for _ in range(count)]
            add_row(text, sheet.place, number + offset, line, _is_hidden(row), sheet.hidden_columns)
    for words, place in asides:
        text.add(words, place)
    add_packaged(text, package)
    return text.reading()


def _rows(package: Package, flow: TextFlow) -> Iterator[tuple[_Sheet, Element]]:
    """Each row is dropped once it has been read, so a large sheet takes little memory."""
    sheet, is_spreadsheet = _Sheet(""), False
    with package.open_xml(CONTENT) as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if event == "start":
                is_spreadsheet |= element.tag == f"{_OFFICE}spreadsheet"
                if element.tag == f"{_TABLE}table":
                    is_hidden = flow.look("table", element).get("display") == "false"
                    sheet = _Sheet(sheet_place(element.get(f"{_TABLE}name", ""), is_hidden))
            elif element.tag == f"{_TABLE}table-row":
                yield sheet, element
                element.clear()
            elif element.tag == f"{_TABLE}table-column":
                end = min(sheet.next_column + _repeats(element, "columns"), _MAX_COLUMNS)
                if _is_hidden(element):
                    sheet.hidden_columns.update(range(sheet.next_column, end))
                sheet.next_column = end
            elif element.tag == f"{_TABLE}shapes":
                flow.asides["drawing"].append(flow.text(element))
            elif element.tag in (f"{_OFFICE}automatic-styles", f"{_OFFICE}font-face-decls"):
                flow.learn_styles(element)
    if not is_spreadsheet:
        raise Unreadable(
            "it has the wrong extension, or is damaged: the archive holds no spreadsheet"
        )


def _is_hidden(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


def _repeats(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}-repeated", 1)))


def _runs(row: Element, flow: TextFlow) -> list[tuple[str, int]]:
    """The text of each cell and how many times it stands there, up to the last that is filled."""
    runs = [(_shown(cell, flow), _repeats(cell, "columns")) for cell in row]
    while runs and not runs[-1][0].strip():
        runs.pop()
    return runs


def _shown(cell: Element, flow: TextFlow) -> str:
    shown = flow.text(cell)
    if date := cell.get(f"{_OFFICE}date-value"):
        stored = cell_text(datetime.fromisoformat(date))
        return either(stored, shown or stored, "shown date")
    if value := cell.get(f"{_OFFICE}value"):
        stored = cell_text(float(value))
        # A program that is no spreadsheet writes the raw value as the text, or no text.
        return stored if shown in ("", value) else either(shown, stored, "stored value")
    return (
        shown
        or cell.get(f"{_OFFICE}string-value")
        or cell.get(f"{_OFFICE}boolean-value", "").upper()
    )
