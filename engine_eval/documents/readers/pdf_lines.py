"""The lines of a PDF's page and where they lie, from PDFium."""

import ctypes
import math
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from engine_eval.common.text import utf16_length
from engine_eval.documents.readers.pdf_glyphs import LIGATURE, RIGHT_TO_LEFT, WORD_GAP, Glyph, spelt
from engine_eval.documents.typography import as_set, is_symbol_font

# PDFium writes this in place of a hyphen at the end of a line, and of the line end after it.
HYPHEN = "\ufffe"
# Glyphs that the font maps to no character.
_UNMAPPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\uffff]")
_MISREAD = re.compile(
    f"[{RIGHT_TO_LEFT}\uf020-\uf0ff`´ˆ˜¯˘˙¨˚˝ˇ¸˛]|{LIGATURE} [^\\W\\d]|[\\^~] ?[aeiınou]"
)
_LEFTWARD = re.compile(f"[{RIGHT_TO_LEFT}]")
# The characters that raised or lowered text would show at: the last of a word, and of a number.
_PROBED = re.compile(r"\w(?!\w)|\d(?!\d)|(?<!\d)\d")
# What a character of the Symbol font may be taken for, as μ is for m, and where one would stand.
_FOR_SYMBOL = re.compile("[A-Za-z£³¹´»\uf020-\uf0ff]")
_MAY_BE_SYMBOL = re.compile("[£³¹´»]|(?<![A-Za-z])(?:[A-Za-z](?![a-z]{2})|m(?=mol))")
# A longer line is not printed text.
_LONGEST_SPELT = 2000


class PrintedLine(NamedTuple):
    """One line. Its edges are in points, from the left and from the top as the text is read."""

    text: str
    left: float
    right: float
    top: float
    bottom: float


@dataclass
class PrintedPage:
    """A page's lines, in the order in which they are drawn."""

    lines: list[PrintedLine] = field(default_factory=list)
    top: float = 0
    bottom: float = 0
    # How many quarters its text is turned by, anticlockwise.
    turns: int = 0
    has_picture: bool = False
    is_damaged: bool = False
    # Whether it has no text, but is not blank.
    is_drawn: bool = False
    # Whether its text lies unseen over a scan, as a program for OCR leaves it.
    is_by_ocr: bool = False
    comments: list[str] = field(default_factory=list)


class _Span(NamedTuple):
    """A line, with PDFium's indexes of its first and last characters."""

    line: PrintedLine
    first: int
    last: int
    is_joined: bool = False


def read_lines(page: Any) -> PrintedPage:
    """The text of an open page."""
    text_page = pdfium.FPDFText_LoadPage(page)
    try:
        reader = _TextPage(text_page)
        box = pdfium.FS_RECTF()
        pdfium.FPDF_GetPageBoundingBox(page, box)
        whole = turned(PrintedLine("", box.left, box.right, -box.top, -box.bottom), reader.turns)
        stretches = list(map(reader.on_baseline, reader.stretches()))
        lines = [reader.mended(stretch) for stretch in _joined(stretches)]
        return PrintedPage(
            lines, whole.top, whole.bottom, reader.turns, is_by_ocr=reader.is_unseen()
        )
    finally:
        pdfium.FPDFText_ClosePage(text_page)


def turned(line: PrintedLine, quarters: int) -> PrintedLine:
    """The line once its page is turned so many quarters clockwise."""
    for _ in range(quarters):
        line = PrintedLine(line.text, -line.bottom, -line.top, line.left, line.right)
    return line


def _joined(stretches: list[_Span]) -> list[_Span]:
    """PDFium may start a new line at raised or lowered text, and again after it."""
    joined: list[_Span] = []
    for stretch in stretches:
        if not joined or not _goes_on(joined[-1].line, stretch.line):
            joined.append(stretch)
            continue
        one, other = joined[-1].line, stretch.line
        top, bottom = min(one.top, other.top), max(one.bottom, other.bottom)
        left, right = min(one.left, other.left), max(one.right, other.right)
        line = PrintedLine(f"{one.text} {other.text}", left, right, top, bottom)
        joined[-1] = _Span(line, joined[-1].first, stretch.last, is_joined=True)
    return joined


def _goes_on(line: PrintedLine, after: PrintedLine) -> bool:
    height = min(line.bottom - line.top, after.bottom - after.top)
    is_level = min(line.bottom, after.bottom) - max(line.top, after.top) > 0.25 * height
    if not is_level or len(line.text) >= _LONGEST_SPELT or HYPHEN in line.text:
        return False
    if _LEFTWARD.search(line.text) and _LEFTWARD.search(after.text):
        return max(after.left - line.right, line.left - after.right) < height
    return line.left < after.left and -1.2 * height < after.left - line.right < height


class _TextPage:
    """Asking where a character lies is slow, so most lines are asked only for their ends."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._count = max(pdfium.FPDFText_CountChars(handle), 0)
        # ctypes makes a new type for each length of array, so few lengths are used.
        buffer = (ctypes.c_ushort * 2 ** (self._count.bit_length() + 1))()
        units = max(pdfium.FPDFText_GetText(handle, 0, self._count, buffer) - 1, 0)
        self._text = ctypes.string_at(buffer, 2 * units).decode("utf-16-le", "replace")
        # PDFium's indexes count in UTF-16, and include characters that its text leaves out.
        self._is_aligned = len(self._text) == units == self._count
        self._is_leftward = not self._text.isascii() and 3 * len(
            _LEFTWARD.findall(self._text)
        ) > len(self._text)
        self._box, self._matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self.turns = self._quarter_turns()

    def stretches(self) -> list[_Span]:
        text, handle = self._text, self._handle
        corners, pointer = memoryview(self._box).cast("B").cast("f"), ctypes.pointer(self._box)
        stretches = []
        position = units = 0
        for words in text.replace(HYPHEN, HYPHEN + "\n").replace("\r", "\n").split("\n"):
            if not (words := words.strip()):
                continue
            start = text.index(words, position)
            end = start + len(words)
            first, last = start, end - 1
            if not self._is_aligned:
                first = pdfium.FPDFText_GetCharIndexFromTextIndex(
                    handle, units + utf16_length(text[position:start])
                )
                units += utf16_length(text[position:end])
                last = pdfium.FPDFText_GetCharIndexFromTextIndex(handle, units - 1)
            position = end
            pdfium.FPDFText_GetLooseCharBox(handle, first, pointer)
            left, top, right, bottom = corners
            pdfium.FPDFText_GetLooseCharBox(handle, last, pointer)
            last_left, last_top, last_right, last_bottom = corners
            # This is the hot path, and a comparison takes a third of the time of min or max.
            left = left if left < last_left else last_left
            right = right if right > last_right else last_right
            top = top if top > last_top else last_top
            bottom = bottom if bottom < last_bottom else last_bottom
            stretches.append(
                _Span(
                    turned(PrintedLine(words, left, right, -top, -bottom), self.turns), first, last
                )
            )
        return stretches

    def on_baseline(self, stretch: _Span) -> _Span:
        """The stretch with the edges of its letters. A vowel mark's lie above or below the line."""
        text = stretch.line.text
        if (
            text.isascii()
            or not _LEFTWARD.search(text)
            or not any(map(unicodedata.combining, text))
        ):
            return stretch
        letters = [each for each in self._glyphs(stretch) if each.text.isalnum()]
        if not letters:
            return stretch
        left, right = min(each.left for each in letters), max(each.right for each in letters)
        baseline, size = letters[0].baseline, self._size(letters[0])
        line = PrintedLine(text, left, right, baseline - 0.8 * size, baseline + 0.2 * size)
        return stretch._replace(line=line)

    def mended(self, stretch: _Span) -> PrintedLine:
        """The line, spelt again from its glyphs if PDFium's text may be wrong."""
        line = stretch.line
        is_one_stroke = (
            pdfium.FPDFText_CountRects(
                self._handle, stretch.first, stretch.last - stretch.first + 1
            )
            < 2
        )
        is_doubtful = (
            stretch.is_joined
            or _MISREAD.search(line.text)
            or (not is_one_stroke and (self._is_uneven(stretch) or self._has_symbol(stretch)))
        )
        if (
            is_doubtful
            and 0 <= stretch.last - stretch.first < _LONGEST_SPELT
            and (glyphs := self._glyphs(stretch))
        ):
            left, right = min(each.left for each in glyphs), max(each.right for each in glyphs)
            text = spelt(glyphs, self._size, self._is_leftward).encode("utf-16", "surrogatepass")
            line = PrintedLine(
                text.decode("utf-16", "replace") or line.text, left, right, line.top, line.bottom
            )
        return (
            line
            if line.text.isprintable()
            else line._replace(text=_UNMAPPED.sub("\ufffd", line.text))
        )

    def is_unseen(self) -> bool:
        """Whether the text in the middle of the page is drawn with no ink."""
        objects = (
            pdfium.FPDFText_GetTextObject(self._handle, self._count // 2 + step)
            for step in range(4)
        )
        drawn = next(filter(None, objects), None)
        return (
            bool(drawn)
            and pdfium.FPDFTextObj_GetTextRenderMode(drawn) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
        )

    def _is_uneven(self, stretch: _Span) -> bool:
        """Whether the line has more than one baseline."""
        line, first, last, _ = stretch
        if last - first + 1 != len(line.text):
            return True
        baselines = [
            self._baseline(first + at)
            for at in (0, *(each.start() for each in _PROBED.finditer(line.text)))
        ]
        return max(baselines) - min(baselines) > 0.04 * (line.bottom - line.top)

    def _has_symbol(self, stretch: _Span) -> bool:
        places = _MAY_BE_SYMBOL.finditer(stretch.line.text)
        return any(is_symbol_font(self._font(stretch.first + each.start())) for each in places)

    def _baseline(self, index: int) -> float:
        pdfium.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        return (-self._y.value, self._x.value, self._y.value, -self._x.value)[self.turns]

    def _glyphs(self, stretch: _Span) -> list[Glyph]:
        glyphs: list[Glyph] = []
        between, box = "", self._box
        for index in range(stretch.first, stretch.last + 1):
            text = chr(pdfium.FPDFText_GetUnicode(self._handle, index))
            if text.isspace() or text == "\0":
                between += text
                continue
            if text == "\x02" and index == stretch.last:
                text = HYPHEN if stretch.line.text.endswith(HYPHEN) else text
            elif _FOR_SYMBOL.match(text):
                text = as_set(text, font=self._font(index))
            pdfium.FPDFText_GetLooseCharBox(self._handle, index, box)
            _, left, right, top, bottom = turned(
                PrintedLine("", box.left, box.right, -box.top, -box.bottom), self.turns
            )
            is_apart = bool(between.strip("\0\r\n"))
            if "\n" in between and glyphs:
                is_apart |= left - glyphs[-1].right > WORD_GAP * max(
                    bottom - top, glyphs[-1].height
                )
            glyphs.append(
                Glyph(text, index, left, right, bottom - top, self._baseline(index), is_apart)
            )
            between = ""
        return glyphs

    def _size(self, glyph: Glyph) -> float:
        pdfium.FPDFText_GetMatrix(self._handle, glyph.index, self._matrix)
        size: float = pdfium.FPDFText_GetFontSize(self._handle, glyph.index)
        return abs(size) * math.hypot(self._matrix.c, self._matrix.d)

    def _font(self, index: int) -> str:
        name = ctypes.create_string_buffer(256)
        pdfium.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        font = name.value.decode("latin-1").rpartition("+")[2]
        # LibreOffice draws Symbol's characters in a font of its own, under Symbol's codes.
        return "Symbol" if font.startswith(("OpenSymbol", "StandardSym")) else font

    def _quarter_turns(self) -> int:
        """How far most of the text is turned. A landscape page is often drawn on its side."""
        votes, matrix = [], self._matrix
        for sixth in range(1, 6):
            if pdfium.FPDFText_GetMatrix(self._handle, self._count * sixth // 6, matrix):
                extents = [matrix.a, matrix.b, -matrix.a, -matrix.b]
                votes.append(extents.index(max(extents)))
        return max(votes, key=votes.count, default=0)
