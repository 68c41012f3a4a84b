"""The lines of a PDF's pages and where they lie, from PDFium."""

import ctypes
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from engine_eval.common.text import utf16_length

# PDFium writes this in place of a hyphen at the end of a line, and of the line end after it.
HYPHEN = "\ufffe"
# Glyphs that the font maps to no character.
_UNMAPPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\uffff]")


class Line(NamedTuple):
    """One line. Its edges are in points, measured from the left and from the top as the text is read."""

    text: str
    left: float
    right: float
    top: float
    bottom: float


@dataclass
class Page:
    """A page's lines, in the order in which they are drawn."""

    lines: list[Line]
    top: float = 0
    bottom: float = 0
    has_picture: bool = False
    is_damaged: bool = False


# A scan may carry a stamp or a number as text. A page with more lines than this is not searched for pictures.
_STAMP_LINES = 8


def read_page(document: Any, index: int) -> Page:
    """One page of an open document."""
    page = pdfium.FPDF_LoadPage(document, index)
    if not page:
        return Page([], is_damaged=True)
    text_page = pdfium.FPDFText_LoadPage(page)
    try:
        lines = _lines(text_page)
        box = pdfium.FS_RECTF()
        pdfium.FPDF_GetPageBoundingBox(page, box)
        turns = _quarter_turns(text_page)
        whole = Line("", box.left, box.right, -box.top, -box.bottom)
        for _ in range(turns):
            lines, whole = list(map(_turned, lines)), _turned(whole)
        return Page(
            lines, whole.top, whole.bottom, len(lines) <= _STAMP_LINES and _has_picture(page)
        )
    finally:
        pdfium.FPDFText_ClosePage(text_page)
        pdfium.FPDF_ClosePage(page)


def _text(text_page: Any) -> tuple[str, bool]:
    """A page's text, and whether its indexes are PDFium's, which count in UTF-16 and include characters left out."""
    count = pdfium.FPDFText_CountChars(text_page)
    if count <= 0:
        return "", True
    # ctypes makes a new type for each length of array, so few lengths are used.
    buffer = (ctypes.c_ushort * 2 ** (count.bit_length() + 1))()
    units = max(pdfium.FPDFText_GetText(text_page, 0, count, buffer) - 1, 0)
    text = ctypes.string_at(buffer, 2 * units).decode("utf-16-le", "replace")
    return text, len(text) == units == count


def _lines(text_page: Any) -> list[Line]:
    """Asking where a character lies is slow, so only the first and the last of each line are asked for."""
    text, is_aligned = _text(text_page)
    box = pdfium.FS_RECTF()
    corners = memoryview(box).cast("B").cast("f")
    pointer = ctypes.pointer(box)
    lines = []
    position = units = 0
    for line in text.replace(HYPHEN, HYPHEN + "\n").replace("\r", "\n").split("\n"):
        if not (line := line.strip()):
            continue
        start = text.index(line, position)
        end = start + len(line)
        first, last = start, end - 1
        if not is_aligned:
            first = pdfium.FPDFText_GetCharIndexFromTextIndex(
                text_page, units + utf16_length(text[position:start])
            )
            units += utf16_length(text[position:end])
            last = pdfium.FPDFText_GetCharIndexFromTextIndex(text_page, units - 1)
        position = end
        pdfium.FPDFText_GetLooseCharBox(text_page, first, pointer)
        left, top, right, bottom = corners
        pdfium.FPDFText_GetLooseCharBox(text_page, last, pointer)
        last_left, last_top, last_right, last_bottom = corners
        if not line.isprintable():
            line = _UNMAPPED.sub("\ufffd", line)
        # This loop is the reader's hot path, and a comparison takes a third of the time of min or max.
        left = left if left < last_left else last_left
        right = right if right > last_right else last_right
        top = top if top > last_top else last_top
        bottom = bottom if bottom < last_bottom else last_bottom
        lines.append(Line(line, left, right, -top, -bottom))
    return lines


def _quarter_turns(text_page: Any) -> int:
    """How far most of the text is turned, anticlockwise. A landscape page is often drawn on its side."""
    count = pdfium.FPDFText_CountChars(text_page)
    matrix = pdfium.FS_MATRIX()
    votes = []
    for sixth in range(1, 6):
        if pdfium.FPDFText_GetMatrix(text_page, count * sixth // 6, matrix):
            extents = [matrix.a, matrix.b, -matrix.a, -matrix.b]
            votes.append(extents.index(max(extents)))
    return max(votes, key=votes.count, default=0)


def _turned(line: Line) -> Line:
    """The line once its page is turned a quarter clockwise."""
    return Line(line.text, -line.bottom, -line.top, line.left, line.right)


def _has_picture(page: Any) -> bool:
    objects = (
        pdfium.FPDFPage_GetObject(page, index)
        for index in range(pdfium.FPDFPage_CountObjects(page))
    )
    kinds = (pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_FORM)
    return any(pdfium.FPDFPageObj_GetType(each) in kinds for each in objects)
