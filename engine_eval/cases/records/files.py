"""Writes a paper as a file. The same paper gives the same bytes, with the same libraries."""

import csv
import io
import textwrap
import zipfile
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, time
from email.message import Message
from email.utils import format_datetime, formataddr
from html import escape
from itertools import accumulate
from pathlib import PurePosixPath

from engine_eval.cases.records.papers import Paper, PaperTable, SectionTitle

# In points, on A4.
_LEFT, _WIDTH, _TOP, _BOTTOM, _LEADING = 56, 490, 780, 70, 14
_LETTERS_IN_A_LINE = 98
_STYLE = (
    "body{font:11pt Georgia,serif;max-width:48em;margin:2em auto}"
    "table{border-collapse:collapse}td,th{border:1px solid #bbb;padding:2px 8px;text-align:left}"
)


def file_bytes(paper: Paper) -> bytes:
    """Returns the file, in the format that the paper's source names."""
    return _WRITERS[PurePosixPath(paper.source).suffix](paper)


def _paragraphs(paper: Paper) -> Iterator[str]:
    for block in paper.blocks:
        if isinstance(block, PaperTable):
            yield "\n".join(map("\t".join, block.rows))
        else:
            yield block if isinstance(block, str) else block.text


def _text(paper: Paper) -> bytes:
    return "\n\n".join([paper.title, *_paragraphs(paper)]).encode() + b"\n"


def _html(paper: Paper) -> bytes:
    title = escape(paper.title)
    parts = [
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>',
        f"<style>{_STYLE}</style></head><body><h1>{title}</h1>",
    ]
    for block in paper.blocks:
        if isinstance(block, PaperTable):
            head, *rows = (escape("\t".join(row)) for row in block.rows)
            parts.append("<table><tr><th>{}</th></tr>".format(head.replace("\t", "</th><th>")))
            parts += ["<tr><td>{}</td></tr>".format(row.replace("\t", "</td><td>")) for row in rows]
            parts.append("</table>")
        elif isinstance(block, SectionTitle):
            parts.append(f"<h2>{escape(block.text)}</h2>")
        else:
            parts.append(f"<p>{escape(block)}</p>")
    return "\n".join([*parts, "</body></html>\n"]).encode()


def _mail(paper: Paper) -> bytes:
    # `EmailMessage` takes five times as long, and these headers are all ASCII.
    assert paper.sender and paper.recipient
    message, serial = Message(), int(PurePosixPath(paper.source).stem)
    sent = datetime.combine(paper.day, time(8 + serial % 10, serial % 59), UTC)
    message["From"] = formataddr((paper.sender.name, paper.sender.address))
    message["To"] = formataddr((paper.recipient.name, paper.recipient.address))
    message["Subject"], message["Date"] = paper.title, format_datetime(sent)
    message["Message-ID"] = f"<{serial}.{paper.sender.address}>"
    message["MIME-Version"], message["Content-Type"] = "1.0", "text/plain; charset=utf-8"
    message["Content-Transfer-Encoding"] = "8bit"
    message.set_payload("\n\n".join(_paragraphs(paper)).encode() + b"\n")
    return message.as_bytes()


def _sheet(paper: Paper) -> list[Sequence[str]]:
    [table] = paper.blocks
    assert isinstance(table, PaperTable)
    return [(paper.title,), *table.rows]


def _csv(paper: Paper) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(_sheet(paper))
    return text.getvalue().encode("utf-8-sig")


def _xlsx(paper: Paper) -> bytes:
    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    workbook, data = Workbook(), io.BytesIO()
    for row in _sheet(paper):
        workbook.worksheets[0].append([int(c) if c.lstrip("-").isdigit() else c for c in row])
    workbook.properties.created = workbook.properties.modified = datetime.combine(paper.day, time())
    # `Workbook.save` would put the present time into the file.
    ExcelWriter(workbook, zipfile.ZipFile(data, "w")).save()
    return _without_times(data)


def _docx(paper: Paper) -> bytes:
    import docx

    document, data = docx.Document(), io.BytesIO()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = paper.title, "", ""
    properties.created = properties.modified = datetime.combine(paper.day, time())
    document.add_heading(paper.title)
    for block in paper.blocks:
        if isinstance(block, PaperTable):
            table = document.add_table(0, len(block.rows[0]))
            for row in block.rows:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.paragraphs[0].add_run(text)
        elif isinstance(block, SectionTitle):
            document.add_paragraph().add_run(block.text).bold = True
        else:
            document.add_paragraph(block)
    document.save(data)
    return _without_times(data)


def _without_times(package: io.BytesIO) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(package) as old, zipfile.ZipFile(data, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return data.getvalue()


class _PdfPages:
    """Sets a paper on numbered pages. A table repeats its headings, and no paragraph is split."""

    def __init__(self, paper: Paper) -> None:
        from reportlab.pdfgen.canvas import Canvas

        self._data, self._y = io.BytesIO(), _TOP
        self._canvas = Canvas(self._data, invariant=True)
        self._canvas.setTitle(paper.title)
        self._text = self._canvas.beginText()
        for block in (SectionTitle(paper.title), *paper.blocks):
            if isinstance(block, PaperTable):
                self._table(block.rows)
            elif isinstance(block, SectionTitle):
                self._paragraph(block.text, "Helvetica-Bold")
            else:
                self._paragraph(block, "Helvetica")
            self._y -= _LEADING // 2

    def finished(self) -> bytes:
        self._turn_page()
        self._canvas.save()
        return self._data.getvalue()

    def _paragraph(self, text: str, font: str) -> None:
        lines = textwrap.wrap(text, _LETTERS_IN_A_LINE, break_on_hyphens=False)
        if self._y - _LEADING * len(lines) < _BOTTOM:
            self._turn_page()
        for line in lines:
            self._line([line], [_LEFT], font)

    def _table(self, rows: Sequence[Sequence[str]]) -> None:
        widths = [max(map(len, column)) + 3 for column in zip(*rows, strict=True)]
        edges = [_LEFT + _WIDTH * each // sum(widths) for each in accumulate(widths, initial=0)]
        for number, row in enumerate(rows[1:]):
            if is_full := self._y - _LEADING < _BOTTOM:
                self._turn_page()
            if is_full or not number:
                self._line(rows[0], edges, "Helvetica-Bold")
            self._line(row, edges, "Helvetica")

    def _line(self, cells: Sequence[str], edges: Sequence[int], font: str) -> None:
        self._text.setFont(font, 10)
        for cell, edge in zip(cells, edges, strict=False):
            self._text.setTextOrigin(edge, self._y)
            self._text.textLine(cell)
        self._y -= _LEADING

    def _turn_page(self) -> None:
        self._y = _BOTTOM // 2
        self._line([f"Page {self._canvas.getPageNumber()}"], [_LEFT], "Helvetica")
        self._canvas.drawText(self._text)
        self._canvas.showPage()
        self._text, self._y = self._canvas.beginText(), _TOP


_WRITERS: dict[str, Callable[[Paper], bytes]] = {
    ".txt": _text,
    ".html": _html,
    ".eml": _mail,
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".docx": _docx,
    ".pdf": lambda paper: _PdfPages(paper).finished(),
}
