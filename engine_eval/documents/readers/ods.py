"""Reads OpenDocument spreadsheets. They store each number as it is shown, which calamine does not pass on."""

from collections.abc import Iterator
from datetime import datetime
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from engine_eval.documents.building import TextBuilder, row_line
from engine_eval.documents.limits import check_cells, check_expansion
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.cell_text import cell_text
from engine_eval.documents.readers.package import ENCRYPTED, Package, local

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MANIFEST, _CONTENT = "meta-inf/manifest.xml", "content.xml"
_NOT_A_SPREADSHEET = (
    "it has the wrong extension, or is damaged: the archive holds no OpenDocument spreadsheet"
)


def read_ods(name: str, file: IO[bytes]) -> Reading:
    """A line for each row of each sheet."""
    package = Package(file)
    if (
        _MANIFEST in package.parts
        and package.xml(_MANIFEST).find(".//{*}encryption-data") is not None
    ):
        raise Unreadable(ENCRYPTED)
    if _CONTENT not in package.parts:
        raise Unreadable(_NOT_A_SPREADSHEET)
    text = TextBuilder()
    cells = characters = 0
    for sheet, number, repeats, row in _rows(package):
        runs = _runs(row)
        if not runs:
            continue
        # A few bytes can repeat a cell without end, so the count comes before the text.
        cells += repeats * sum(count for _, count in runs)
        characters += repeats * sum((len(shown) + 1) * count for shown, count in runs)
        check_cells(cells)
        check_expansion(package.size, characters)
        line = row_line(shown for shown, count in runs for _ in range(count))
        for offset in range(repeats):
            text.add(line, f"sheet {sheet}, row {number + offset}")
    return text.reading(name, [])


def _rows(package: Package) -> Iterator[tuple[str, int, int, Element]]:
    """Each row's sheet, its number, how many times it stands there, and its element."""
    sheet, number, is_spreadsheet = "", 1, False
    with package.open_xml(_CONTENT) as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if element.tag == f"{_OFFICE}spreadsheet":
                is_spreadsheet = True
            elif element.tag == f"{_TABLE}table" and event == "start":
                sheet, number = element.get(f"{_TABLE}name", ""), 1
            elif element.tag == f"{_TABLE}table-row" and event == "end":
                repeats = _repeats(element, "rows")
                yield sheet, number, repeats, element
                number += repeats
                element.clear()
    if not is_spreadsheet:
        raise Unreadable(_NOT_A_SPREADSHEET)


def _repeats(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}-repeated", 1)))


def _runs(row: Element) -> list[tuple[str, int]]:
    """The text of each cell and how many times it stands there, up to the last that is filled."""
    runs = [(_shown(cell), _repeats(cell, "columns")) for cell in row]
    while runs and not runs[-1][0].strip():
        runs.pop()
    return runs


def _shown(cell: Element) -> str:
    if date := cell.get(f"{_OFFICE}date-value"):
        return cell_text(datetime.fromisoformat(date))
    shown = " ".join("".join(_pieces(paragraph)) for paragraph in cell.iterfind("{*}p"))
    value = cell.get(f"{_OFFICE}value")
    # A program that is no spreadsheet writes the raw value as the text, or no text.
    if value and shown in ("", value):
        return cell_text(float(value))
    return (
        shown
        or cell.get(f"{_OFFICE}string-value")
        or cell.get(f"{_OFFICE}boolean-value", "").upper()
    )


def _pieces(element: Element) -> Iterator[str]:
    yield " " if local(element) in ("s", "tab", "line-break") else element.text or ""
    for child in element:
        yield from _pieces(child)
        yield child.tail or ""
