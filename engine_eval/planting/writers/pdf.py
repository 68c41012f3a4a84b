"""Writes a sibling of a PDF, by setting its text again."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby

from reportlab.lib.pagesizes import A4
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from engine_eval.planting.writers.revision import Edit, Revision
from engine_eval.planting.writers.text import opened_text

_SIZE, _LEADING, _MARGIN = 9, 12, 48
_WIDTH = A4[0] - 2 * _MARGIN
_LINES_ON_A_PAGE = int(A4[1] - 2 * _MARGIN) // _LEADING
# Fonts that every PDF reader supplies, each with an encoding that has about the same letters.
_LATIN = "Helvetica"
_OTHER_FONTS = {"HeiseiMin-W3": "euc_jp", "STSong-Light": "gbk", "HYSMyeongJo-Medium": "euc_kr"}


def write_pdf(revision: Revision) -> bytes:
    """Keeps the lines and drops the running headers, whose pages are gone."""
    margins = [Edit(start, end, "") for start, end in revision.original.margins]
    text = opened_text(replace(revision, edits=sorted([*revision.edits, *margins])), "\n")
    lines = [part for line in text.split("\n") if line.strip() for part in _wrapped(line)]
    saved = io.BytesIO()
    canvas = Canvas(saved, A4, invariant=True)
    canvas.setTitle(revision.title)
    for first in range(0, len(lines), _LINES_ON_A_PAGE):
        page = canvas.beginText(_MARGIN, A4[1] - _MARGIN)
        for line in lines[first : first + _LINES_ON_A_PAGE]:
            for font, letters in groupby(line.replace("\t", "    "), _font_of):
                page.setFont(font, _SIZE, _LEADING)
                page.textOut("".join(letters))
            page.textLine()
        canvas.drawText(page)
        canvas.showPage()
    canvas.save()
    return saved.getvalue()


def _wrapped(line: str) -> Iterator[str]:
    start, width = 0, 0.0
    for at, letter in enumerate(line):
        width += _width_of(letter)
        if width > _WIDTH:
            space = line.rfind(" ", start + 1, at)
            end = at if space < 0 else space
            yield line[start:end]
            start = end + (space >= 0)
            width = sum(map(_width_of, line[start : at + 1]))
    yield line[start:]


@cache
def _width_of(letter: str) -> float:
    return pdfmetrics.stringWidth(letter, _font_of(letter), _SIZE)


@cache
def _font_of(letter: str) -> str:
    if not letter.encode("cp1252", "ignore"):
        for font, encoding in _OTHER_FONTS.items():
            if letter.encode(encoding, "ignore"):
                if font not in pdfmetrics.getRegisteredFontNames():
                    pdfmetrics.registerFont(UnicodeCIDFont(font))
                return font
    return _LATIN
