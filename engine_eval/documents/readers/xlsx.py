"""Reads Excel workbooks. calamine gives the values, and the XML gives how they are shown."""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine_eval._native import NumberFormat
from engine_eval.documents.building import TextBuilder
from engine_eval.documents.limits import MIB, check_cells
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.cell_text import add_row, formatted, sheet_place
from engine_eval.documents.readers.drawings import drawing_lines
from engine_eval.documents.readers.embedded import add_packaged
from engine_eval.documents.readers.package import Package, attribute
from engine_eval.documents.typography import as_set

# The start tag of a cell that is not empty, with its column, row and style.
# An XML parser would take several times as long as calamine takes for the whole sheet.
_CELL = re.compile(
    rb'<(?:\w+:)?c(?: (?:r="([A-Z]{1,3})(\d{1,10})"|s="(\d+)"|(?![rs]=)\w+="[^"<]*"))+>(?!</)'
)
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col)( [^<>]*\bhidden="(?:1|true)"[^<>]*)>')
_NUMBERED = re.compile(rb' (r|min|max)="(\d{1,10})"')
_MAX_COLUMNS = 2**14
# A run of text within a cell, with its properties.
_RUN = re.compile(r"(?s)(<rPr>(?:<[^<>]*/>){1,30}</rPr><t(?: [^<>]*)?>)([^<]*)")
_SET_OTHERWISE = re.compile(rb'<vertAlign val="su|<rFont val="(?:Symbol|Wingdings)"')
# The currency formats that a file need not define. Their sign depends on the reader's locale.
_BUILT_IN = {
    **dict.fromkeys((5, 6, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 43, 44), "#,##0.00;(#,##0.00)"),
}


@dataclass
class _Layout:
    """What calamine does not say of a sheet. Rows and columns count from 0."""

    codes: dict[tuple[int, int], str] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)


def read_xlsx(name: str, file: IO[bytes]) -> Reading:
    """A line for each row of each sheet, and then the sheet's comments and text boxes."""
    package = Package(file)
    main, root = package.main_part("workbook", "xl/workbook.xml")
    links = package.relationships(main)
    # calamine opens these by itself, so they are held to the limits first.
    with_text = [link.part for link in links if link.kind in ("worksheet", "sharedStrings")]
    for part in with_text:
        package.open_xml(part).close()
    targets = {link.id: link.part for link in links}
    parts = {
        sheet.get("name"): targets.get(attribute(sheet, "id") or "", "")
        for sheet in root.iterfind("{*}sheets/{*}sheet")
    }
    codes, text = _number_formats(package, main), TextBuilder(name)
    workbook = CalamineWorkbook.from_filelike(_with_runs_as_set(package, with_text, file))
    for sheet in workbook.sheets_metadata:
        place = sheet_place(sheet.name, sheet.visible != SheetVisibleEnum.Visible)
        if sheet.typ == SheetTypeEnum.WorkSheet:
            try:
                _add_rows(
                    text, place, workbook, sheet.name, _survey(package, parts[sheet.name], codes)
                )
            except Unreadable as error:
                text.lacks(place, str(error))
        _add_asides(text, place, package, parts[sheet.name])
    add_packaged(text, package)
    return text.reading()


def _add_rows(
    text: TextBuilder, place: str, workbook: CalamineWorkbook, name: str, layout: _Layout
) -> None:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    top, left = sheet.start or (0, 0)
    hidden_columns = {at - left for at in layout.hidden_columns if at - left < sheet.width}
    for row, values in enumerate(sheet.to_python(), top):
        if values.count("") < len(values):
            cells = [
                formatted(value, layout.codes.get((row, column)))
                for column, value in enumerate(values, left)
            ]
            add_row(text, place, row + 1, cells, row in layout.hidden_rows, hidden_columns)


def _add_asides(text: TextBuilder, place: str, package: Package, part: str) -> None:
    for root in package.related(part, "comments"):
        for comment in root.iterfind("*/{*}comment"):
            words = "".join(each.text or "" for each in comment.iterfind(".//{*}t"))
            text.add(words, f"{place}, comment on {comment.get('ref')}")
    for link in package.relationships(part):
        if link.kind == "drawing":
            for root in (package.xml(link.part), *package.related(link.part, "chart")):
                for line in drawing_lines(root):
                    text.add(line, f"{place}, drawing")


def _with_runs_as_set(package: Package, parts: list[str], file: IO[bytes]) -> IO[bytes]:
    """The workbook with raised, lowered and symbol text spelt out, since calamine flattens it."""
    changed = {
        part.lower()
        for part in parts
        if any(map(_SET_OTHERWISE.search, _whole_tags(package, part)))
    }
    if changed:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as copy:
            for part, member in zip(package.parts, package.members, strict=True):
                data = package.read(part)
                spelt = _RUN.sub(_run_as_set, data.decode()) if part in changed else data
                copy.writestr(member.filename, spelt)
    file.seek(0)
    return file


def _run_as_set(run: re.Match[str]) -> str:
    font = re.search(r'<rFont val="([^"]*)"', run[1])
    shift = ('"superscript"' in run[1]) - ('"subscript"' in run[1])
    return run[1] + html.escape(as_set(html.unescape(run[2]), shift, font[1] if font else None))


def _number_formats(package: Package, main: str) -> dict[bytes, str]:
    """The format code of each style that has one, by the number that a cell gives as its style."""
    codes = {}
    for root in package.related(main, "styles"):
        defined = {
            each.get("numFmtId"): each.get("formatCode") for each in root.iterfind("{*}numFmts/*")
        }
        for number, style in enumerate(root.iterfind("{*}cellXfs/*")):
            key = int(style.get("numFmtId", 0))
            code = defined.get(str(key)) or _BUILT_IN.get(key) or NumberFormat.built_in(key)
            if code and code != "General":
                codes[b"%d" % number] = code
    return codes


def _survey(package: Package, part: str, codes: dict[bytes, str]) -> _Layout:
    """Also refuses a sheet whose cells lie too far apart."""
    layout = _Layout()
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
            if style in codes:
                layout.codes[row, columns[letters]] = codes[style]
        for tag, attributes in _HIDDEN.findall(chunk) if b"hidden" in chunk else ():
            numbers = {key: int(value) for key, value in _NUMBERED.findall(attributes)}
            if tag == b"row":
                layout.hidden_rows.add(numbers.get(b"r", 0) - 1)
            else:
                last = min(numbers.get(b"max", 0), _MAX_COLUMNS)
                layout.hidden_columns.update(range(numbers.get(b"min", 1) - 1, last))
    if rows:
        check_cells(
            (max(rows) - min(rows) + 1) * (max(columns.values()) - min(columns.values()) + 1)
        )
    return layout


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
