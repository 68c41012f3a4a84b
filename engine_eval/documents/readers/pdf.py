"""Reads a PDF's text layer, page by page."""

import re
from dataclasses import replace
from functools import cached_property
from typing import IO

import pypdfium2
import pypdfium2.raw as pdfium

from engine_eval.documents.building import TextBuilder
from engine_eval.documents.model import Reading, Unread, Unreadable
from engine_eval.documents.readers.pdf_lines import HYPHEN, Line, Page, read_page
from engine_eval.documents.readers.pdf_margins import find_margins
from engine_eval.documents.readers.pdf_order import in_reading_order

_NO_TEXT = "it has no text layer; if it is a scan, run OCR on it"
_WORD = re.compile(r"\w*")
_LONGEST_WORD = 40


def read_pdf(name: str, file: IO[bytes]) -> Reading:
    """The text of each page in reading order, between its header and its footer."""
    data = file.read()
    pages = _pages(data)
    if not any(page.lines or page.is_damaged for page in pages):
        raise Unreadable(_NO_TEXT)
    text, hyphens = TextBuilder(), _Hyphens(pages)
    margins, joined, unread = [], [], []
    for number, (page, (header, footer)) in enumerate(
        zip(pages, find_margins(pages), strict=True), 1
    ):
        place = f"page {number}"
        outer = header + footer
        body = [line for line in page.lines if line not in outer] if outer else page.lines
        if not page.lines or (page.has_picture and not body):
            unread.append(Unread(name, "it is damaged" if page.is_damaged else _NO_TEXT, place))
        margins += [text.add(line.text.replace(HYPHEN, "-"), place) for line in header]
        body_text, joins = hyphens.join(in_reading_order(body))
        start, _ = text.add(body_text, place)
        joined += [start + offset for offset in joins]
        margins += [text.add(line.text.replace(HYPHEN, "-"), place) for line in footer]
    # PDFium rebuilds what it can of a file that lacks its end, and says nothing.
    last_end = data.rfind(b"%%EOF")
    if last_end < 0 or data.find(b" obj", last_end) >= 0:
        unread.append(Unread(name, "the file is cut short", "its end"))
    reading = text.reading(name, unread)
    reading.documents = [
        replace(document, margins=tuple(margins), joined_hyphens=tuple(joined))
        for document in reading.documents
    ]
    return reading


def _pages(data: bytes) -> list[Page]:
    if b"%PDF-" not in data[:1024]:
        raise Unreadable(
            "it has the wrong extension, or is damaged: it does not start as a PDF does"
        )
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Unreadable("it is encrypted; save a copy without a password") from None
        raise Unreadable("it is damaged or cut short") from None
    with document:
        return [read_page(document.raw, index) for index in range(len(document))]


class _Hyphens:
    """Joins the words that were broken at the end of a line."""

    def __init__(self, pages: list[Page]) -> None:
        self._pages = pages

    @cached_property
    def _compounds(self) -> set[str]:
        """Each pair of words that the document writes with a hyphen inside a line."""
        hyphenated = " ".join(
            line.text for page in self._pages for line in page.lines if "-" in line.text
        )
        return set(re.findall(r"\b(?=(\w+-\w+))", hyphenated.lower()))

    def join(self, lines: list[Line]) -> tuple[str, list[int]]:
        """The lines as one text, and each offset in it at which a hyphen was taken out."""
        first, *rest = "\n".join(line.text for line in lines).split(HYPHEN)
        pieces, joins, length = [first], [], len(first)
        for after in (piece.removeprefix("\n") for piece in rest):
            if self._is_one_word(pieces[-1], after):
                joins.append(length)
            else:
                after = f"-{after}"
            pieces.append(after)
            length += len(after)
        return "".join(pieces), joins

    def _is_one_word(self, before: str, after: str) -> bool:
        """The hyphen stays in COVID-19 and Anglo-Saxon, and in a word that has it elsewhere."""
        head = _WORD.findall(before[:-_LONGEST_WORD:-1])[0][::-1]
        tail = _WORD.findall(after[:_LONGEST_WORD])[0]
        if (
            not (head[-1:].isalpha() and tail[:1].isalpha())
            or head[-1].isupper() != tail[0].isupper()
        ):
            return False
        return f"{head}-{tail}".lower() not in self._compounds
