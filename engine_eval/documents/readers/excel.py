"""Reads Excel workbooks. calamine gives the values, and the XML of an XLSX file gives their number formats."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from engine_eval.documents.building import TextBuilder, row_line
from engine_eval.documents.limits import MIB, check_cells
from engine_eval.documents.model import Reading, Unread, Unreadable
from engine_eval.documents.readers.cell_text import NumberFormat, cell_text
from engine_eval.documents.readers.package import ENCRYPTED, Package, attribute

# By row and column, counted from 0.
_CellFormats = dict[tuple[int, int], NumberFormat]
# The formats that a file need not define, less those that depend on the locale.
_BUILT_IN = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "9": "0%",
    "10": "0.00%",
    **dict.fromkeys(("37", "38", "41"), "#,##0;(#,##0)"),
    **dict.fromkeys(("39", "40", "43"), "#,##0.00;(#,##0.00)"),
}
# The start tag of a cell that is not empty, with its column, row and style.
# An XML parser would take several times as long as calamine takes for the whole sheet.
_CELL = re.compile(
    rb'<(?:\w+:)?c(?: (?:r="([A-Z]{1,3})(\d{1,10})"|s="(\d+)"|(?![rs]=)\w+="[^"<]*"))+>(?!</)'
)


def read_xls(name: str, file: IO[bytes]) -> Reading:
    """A workbook in the format of Excel 97."""
    return _read_workbook(name, file, lambda sheet: {})


def read_xlsx(name: str, file: IO[bytes]) -> Reading:
    """A workbook in Open XML."""
    package = Package(file)
    main, workbook = package.main_part("workbook", "xl/workbook.xml")
    links = package.relationships(main)
    # calamine opens these by itself, so they are held to the limits first.
    for link in links:
        if link.kind in ("worksheet", "sharedStrings"):
            package.open_xml(link.part).close()
    parts = {link.id: link.part for link in links}
    sheets = {
        sheet.get("name"): attribute(sheet, "id") or ""
        for sheet in workbook.iterfind("{*}sheets/{*}sheet")
    }
    styles = _number_formats(package, main)
    return _read_workbook(name, file, lambda sheet: _survey(package, parts[sheets[sheet]], styles))


def _read_workbook(name: str, file: IO[bytes], survey: Callable[[str], _CellFormats]) -> Reading:
    file.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise Unreadable(ENCRYPTED) from None
    text, unread = TextBuilder(), []
    for sheet in workbook.sheets_metadata:
        if sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            formats = survey(sheet.name)
        except Unreadable as error:
            unread.append(Unread(name, str(error), f"sheet {sheet.name}"))
            continue
        for number, line in _lines(workbook.get_sheet_by_name(sheet.name), formats):
            text.add(line, f"sheet {sheet.name}, row {number}")
    return text.reading(name, unread)


def _lines(sheet: CalamineSheet, formats: _CellFormats) -> Iterator[tuple[int, str]]:
    top, left = sheet.start or (0, 0)
    for row, values in enumerate(sheet.to_python(), top):
        if values.count("") == len(values):
            continue
        cells = []
        for column, value in enumerate(values, left):
            if isinstance(value, float) and (number_format := formats.get((row, column))):
                cells.append(number_format.write(value))
            else:
                cells.append(cell_text(value))
        yield row + 1, row_line(cells)


def _number_formats(package: Package, main: str) -> dict[bytes, NumberFormat]:
    """The format of each style that has one, by the number that a cell gives as its style."""
    formats = {}
    for root in package.related(main, "styles"):
        defined = {
            each.get("numFmtId"): each.get("formatCode", "")
            for each in root.iterfind("{*}numFmts/*")
        }
        for number, style in enumerate(root.iterfind("{*}cellXfs/*")):
            key = style.get("numFmtId", "0")
            if number_format := NumberFormat.parse(defined.get(key) or _BUILT_IN.get(key, "")):
                formats[b"%d" % number] = number_format
    return formats


def _survey(package: Package, part: str, styles: dict[bytes, NumberFormat]) -> _CellFormats:
    """Finds the cells that have a number format, and refuses a sheet whose cells lie too far apart."""
    formats: _CellFormats = {}
    rows: set[int] = set()
    columns: dict[bytes, int] = {}
    for chunk in _whole_tags(package, part):
        for letters, digits, style in _CELL.findall(chunk):
            if not letters:
                continue
            if letters not in columns:
                columns[letters] = _column_index(letters)
            row = int(digits) - 1
            rows.add(row)
            if style in styles:
                formats[row, columns[letters]] = styles[style]
    if rows:
        check_cells(
            (max(rows) - min(rows) + 1) * (max(columns.values()) - min(columns.values()) + 1)
        )
    return formats


def _whole_tags(package: Package, part: str) -> Iterator[bytes]:
    """A part in chunks that do not end inside a tag."""
    rest = b""
    with package.open(part) as member:
        while chunk := member.read(MIB):
            whole, opening, cut = (rest + chunk).rpartition(b"<")
            rest = opening + cut[:1024]
            yield whole


def _column_index(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number - 1
