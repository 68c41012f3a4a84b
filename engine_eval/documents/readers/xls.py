"""Reads workbooks in the format of Excel 97. xlrd gives the formats and hidden rows too."""

import io
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from typing import IO, Any

import xlrd

from engine_eval.documents.building import TextBuilder
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.cell_text import add_row, formatted, sheet_place
from engine_eval.documents.readers.embedded import add_recorded
from engine_eval.documents.readers.package import ENCRYPTED
from engine_eval.documents.typography import as_set

_SHIFTS = {1: 1, 2: -1}


def read_xls(name: str, file: IO[bytes]) -> Reading:
    """A line for each row of each sheet, and then the sheet's comments."""
    data = file.read()
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable(ENCRYPTED) from None
        raise
    text = TextBuilder(name)
    for sheet in book.sheets():
        place = sheet_place(sheet.name, sheet.visibility > 0)
        hidden_columns = {at for at, column in sheet.colinfo_map.items() if column.hidden}
        for row in range(sheet.nrows):
            cells = [_cell_text(book, sheet, row, column) for column in range(sheet.row_len(row))]
            is_hidden = row in sheet.rowinfo_map and sheet.rowinfo_map[row].hidden
            add_row(text, place, row + 1, cells, bool(is_hidden), hidden_columns)
        for (row, column), note in sorted(sheet.cell_note_map.items()):
            text.add(note.text, f"{place}, comment on {xlrd.cellname(row, column)}")
    add_recorded(text, data)
    return text.reading()


def _cell_text(book: Any, sheet: Any, row: int, column: int) -> str:
    cell = sheet.cell(row, column)
    style, value = book.xf_list[cell.xf_index], cell.value
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return ""
    if cell.ctype == xlrd.XL_CELL_TEXT:
        runs = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), ())]
        return "".join(
            as_set(value[start:end], _SHIFTS.get(font.escapement, 0), font.name)
            for (start, index), (end, _) in pairwise([*runs, (len(value), 0)])
            for font in [book.font_list[index]]
        )
    code = getattr(book.format_map.get(style.format_key), "format_str", None)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif cell.ctype == xlrd.XL_CELL_DATE:
        with suppress(OverflowError):
            is_span = 0 <= value < 1 or "[h" in (code or "").lower()
            value = (
                timedelta(days=value) if is_span else xlrd.xldate_as_datetime(value, book.datemode)
            )
    return formatted(value, code)
