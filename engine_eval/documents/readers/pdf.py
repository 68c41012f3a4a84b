"""Reads a PDF page by page, with its form, its comments and the files that it holds."""

import ctypes
import re
from functools import cached_property
from itertools import pairwise
from typing import IO, Any

import pypdfium2
import pypdfium2.raw as pdfium

from engine_eval.common.text import plural
from engine_eval.documents import formats
from engine_eval.documents.building import PartNames, TextBuilder, as_part, either
from engine_eval.documents.model import BY_OCR, Reading, Unread, Unreadable
from engine_eval.documents.readers.pdf_annotations import add_annotations, attached_file
from engine_eval.documents.readers.pdf_lines import HYPHEN, PrintedLine, PrintedPage, read_lines
from engine_eval.documents.readers.pdf_margins import find_margins
from engine_eval.documents.readers.pdf_order import in_reading_order
from engine_eval.documents.readers.pictures import NEEDS_OCR, is_ocr_on, recognise

_NO_TEXT = "it has no text layer; a scan is read only with the extra 'ocr'"
_WORD = re.compile(r"\w*")
_LONGEST_WORD = 40
# Words that these begin keep their hyphen.
_PREFIXES = ("non", "self", "well", "half", "quasi")
# A scan may carry a stamp or a number as text, in up to so many lines.
_STAMP_LINES = 8
# A smaller share of the page holds a logo or a bullet.
_LEAST_PICTURE = 0.02
# A page is drawn for OCR with so many pixels along its longer side.
_OCR_PIXELS = 2000


def read_pdf(name: str, file: IO[bytes]) -> Reading:
    """The text of each page in reading order, between its header and its footer."""
    data, text = file.read(), TextBuilder(name)
    with _opened(data) as document:
        files = [
            attached_file(pdfium.FPDFDoc_GetAttachment(document.raw, index))
            for index in range(document.count_attachments())
        ]
        has_pictures = b"/Image" in data
        pages = [_page(document, index, has_pictures, files) for index in range(len(document))]
        _add_pages(text, document, pages)
        if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
            text.lacks("its form", "it is an XFA form; print it to PDF")
    names = PartNames()
    for called, content in files:
        inner = formats.read_data(called, content)
        text.others.extend(as_part(inner, name, names.unique(called), f"attachment {called}"))
    reading = text.reading()
    if not reading.documents and len(causes := {each.cause for each in reading.unread}) == 1:
        pictures = sum(each.pictures for each in reading.unread)
        return Reading(unread=[Unread(name, causes.pop(), pictures=pictures)])
    # PDFium rebuilds what it can of a file that lacks its end, and says nothing.
    last_end = data.rfind(b"%%EOF")
    if last_end < 0 or data.find(b" obj", last_end) >= 0:
        reading.unread.append(Unread(name, "the file is cut short", "its end"))
    return reading


def _opened(data: bytes) -> Any:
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
    document.init_forms()
    return document


def _page(
    document: Any, index: int, has_pictures: bool, files: list[tuple[str, bytes]]
) -> PrintedPage:
    handle = pdfium.FPDF_LoadPage(document.raw, index)
    if not handle:
        return PrintedPage(is_damaged=True)
    try:
        page = read_lines(handle)
        if has_pictures or len(page.lines) <= _STAMP_LINES:
            page.has_picture = _has_pictures(handle)
        page.is_drawn = not page.lines and pdfium.FPDFPage_CountObjects(handle) > 0
        files += add_annotations(page, handle, document.formenv and document.formenv.raw)
    finally:
        pdfium.FPDF_ClosePage(handle)
    return page


def _has_pictures(page: Any) -> bool:
    """Whether they cover enough of the page to hold text."""
    least = _LEAST_PICTURE * pdfium.FPDF_GetPageWidthF(page) * pdfium.FPDF_GetPageHeightF(page)
    edges = left, bottom, right, top = [ctypes.c_float() for _ in range(4)]
    area = 0.0
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        drawn = pdfium.FPDFPage_GetObject(page, index)
        if _holds_picture(drawn) and pdfium.FPDFPageObj_GetBounds(drawn, *edges):
            area += (right.value - left.value) * (top.value - bottom.value)
    return bool(area > least)


def _holds_picture(drawn: Any) -> bool:
    kind = pdfium.FPDFPageObj_GetType(drawn)
    if kind != pdfium.FPDF_PAGEOBJ_FORM:
        return bool(kind == pdfium.FPDF_PAGEOBJ_IMAGE)
    inner = range(pdfium.FPDFFormObj_CountObjects(drawn))
    return any(_holds_picture(pdfium.FPDFFormObj_GetObject(drawn, index)) for index in inner)


def _add_pages(text: TextBuilder, document: Any, pages: list[PrintedPage]) -> None:
    hyphens = _Hyphens(pages)
    # What OCR finds beside a page's own text goes last, so that it splits no sentence.
    last: list[tuple[str, str]] = []
    illustrated = []
    for index, (page, (header, footer)) in enumerate(zip(pages, find_margins(pages), strict=True)):
        own = f"page {index + 1}"
        place = f"{own}, {BY_OCR}" if page.is_by_ocr else own
        outer = header + footer
        body = [line for line in page.lines if line not in outer] if outer else page.lines
        text.margins += [text.add(line.text.replace(HYPHEN, "-"), place) for line in header]
        text.add(hyphens.join(in_reading_order(body)), place)
        text.margins += [text.add(line.text.replace(HYPHEN, "-"), place) for line in footer]
        last += [(comment, f"{own}, comment") for comment in page.comments]
        is_scan = page.is_drawn or (page.has_picture and not body)
        if page.is_damaged:
            text.lacks(own, "it is damaged")
        elif is_scan and not is_ocr_on():
            text.lacks(own, _NO_TEXT, pictures=1)
        elif is_scan and (words := _recognised(document[index])):
            text.add(words, f"{own}, {BY_OCR}")
        elif is_scan or not page.lines:
            text.lacks(
                own, "it has no text layer, and " + ("OCR found no text" if is_scan else "is blank")
            )
        elif page.has_picture and not page.is_by_ocr:
            illustrated.append(index)
    if illustrated and not is_ocr_on():
        part = f"the pictures on {plural(len(illustrated), 'page')}"
        text.lacks(part, NEEDS_OCR, "picture", len(illustrated))
    elif illustrated:
        last += [
            (_recognised(document[at]), f"page {at + 1}, picture, {BY_OCR}") for at in illustrated
        ]
    for words, place in last:
        text.add(words, place)


def _recognised(page: Any) -> str:
    """What OCR finds on a page. Its own text is taken off first, so that none is read twice."""
    for drawn in page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT]):
        pdfium.FPDFTextObj_SetTextRenderMode(drawn.raw, pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)
    scale = _OCR_PIXELS / max(page.get_size())
    return recognise(page.render(scale, may_draw_forms=False, draw_annots=False).to_pil())


class _Hyphens:
    """Joins the words that were broken at the end of a line."""

    def __init__(self, pages: list[PrintedPage]) -> None:
        self._pages = pages

    @cached_property
    def _compounds(self) -> set[str]:
        """Each pair of words that the document writes with a hyphen inside a line."""
        hyphenated = " ".join(
            line.text for page in self._pages for line in page.lines if "-" in line.text
        )
        return set(re.findall(r"\b(?=(\w+-\w+))", hyphenated.lower()))

    def join(self, lines: list[PrintedLine]) -> str:
        """The lines as one text. A quote may keep or drop a hyphen, which may be a word's own."""
        pieces = "\n".join(line.text for line in lines).split(HYPHEN)
        marked = pieces[:1]
        for before, after in pairwise(piece.removeprefix("\n") for piece in pieces):
            marked += [
                either("" if self._is_one_word(before, after) else "-", "-\n", "hyphen"),
                after,
            ]
        return "".join(marked)

    def _is_one_word(self, before: str, after: str) -> bool:
        """The hyphen stays in COVID-19 and Anglo-Saxon, and in a word that has it elsewhere."""
        head = _WORD.findall(before[:-_LONGEST_WORD:-1])[0][::-1]
        tail = _WORD.findall(after[:_LONGEST_WORD])[0]
        if (
            not (head[-1:].isalpha() and tail[:1].isalpha())
            or head[-1].isupper() != tail[0].isupper()
        ):
            return False
        return head.lower() not in _PREFIXES and f"{head}-{tail}".lower() not in self._compounds
