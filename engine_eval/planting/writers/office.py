"""Writes siblings of Word documents and Excel workbooks."""

import io
import re
import zipfile
from datetime import date, datetime
from typing import Any

from engine_eval.planting.writers.revision import Revision, edited, edited_runs, squeezed
from engine_eval.planting.writers.sheets import sheet_opening

_SAVED = datetime(2020, 1, 1)
_PRESERVE_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_PLACE = re.compile(r"sheet (.*), row (\d+)")


def write_word(revision: Revision) -> bytes:
    """Edits the runs of the body, the headers and the footers, and keeps their styles."""
    import docx

    document = docx.Document(str(revision.path))
    links = document.part.rels.values()
    margins: list[Any] = [
        link.target_part for link in links if link.reltype.endswith(("/header", "/footer"))
    ]
    roots = [document.element, *(part.element for part in margins)]
    runs = [run for root in roots for run in root.xpath(".//w:t")]
    for index, text in edited_runs([run.text or "" for run in runs], revision).items():
        runs[index].text = text
        runs[index].set(_PRESERVE_SPACE, "preserve")
    titled = [
        each for each in document.paragraphs if squeezed(each.text) == squeezed(revision.title)
    ]
    if not titled:
        titled = [document.add_paragraph()]
        titled[0].add_run(revision.title).bold = True
        document.element.body.insert(0, titled[0]._p)
    titled[0]._p.addnext(document.add_paragraph(revision.opening)._p)
    document.core_properties.title = revision.title[:255]
    document.core_properties.modified = _SAVED
    saved = io.BytesIO()
    document.save(saved)
    return _without_times(saved)


def write_workbook(revision: Revision) -> bytes:
    """Edits the cells. A formula becomes its saved value, since nothing here can work it out."""
    import openpyxl
    from openpyxl.writer.excel import ExcelWriter

    book, original = openpyxl.load_workbook(revision.path, data_only=True), revision.original
    for start in sorted({original.text.rfind("\n", 0, each.start) + 1 for each in revision.edits}):
        if place := _PLACE.fullmatch(original.place_at(start) or ""):
            line = original.text[start:].partition("\n")[0]
            new = edited(original.text, revision.edits, (start, start + len(line)))
            _edit_row(book[place[1]][int(place[2])], line.split("\t"), new.split("\t"))
    sheet = next(each for each in book.worksheets if each.sheet_state == "visible")
    sheet.cell(sheet.min_row, sheet.max_column + 1, sheet_opening(revision))
    book.properties.title = revision.title
    book.properties.created = book.properties.modified = _SAVED
    saved = io.BytesIO()
    # The workbook's own `save` would stamp it with the time.
    ExcelWriter(book, zipfile.ZipFile(saved, "w")).save()
    return _without_times(saved)


def _edit_row(cells: Any, old: list[str], new: list[str]) -> None:
    filled = [cell for cell in cells if str("" if cell.value is None else cell.value).strip()]
    shown = [(before, after) for before, after in zip(old, new, strict=False) if before]
    for cell, (before, after) in zip(filled, shown, strict=False):
        if before != after:
            cell.value = _typed_like(cell.value, after) if after else None


def _typed_like(old: object, shown: str) -> Any:
    if isinstance(old, date):
        return datetime.fromisoformat(shown)
    if isinstance(old, int | float):
        number = float(re.sub(r"[^\d.]", "", shown))
        return round(number / 100 if "%" in shown else number, 10) * (-1 if old < 0 else 1)
    return shown


def _without_times(saved: io.BytesIO) -> bytes:
    """Packs the archive again, so that its bytes do not depend on the clock."""
    packed = io.BytesIO()
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(packed, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
