"""Finds a PDF's running headers, footers and page numbers.

A quote may skip a margin, so taking a line of the body for one would excuse an omission. In doubt,
a line is body.
"""

import re
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from engine_eval.documents.readers.pdf_lines import HYPHEN, PrintedLine, PrintedPage

_MAX_LINES = 4
# Left and right pages may have different headers.
_NEIGHBOURS = (-2, -1, 1, 2)
# How near the edge a margin lies, as a share of the page's height. A sentence must lie much nearer.
_BAND, _SENTENCE_BAND = 0.2, 0.075
# The gap between a margin and the body, in heights of a line.
_GAP, _SENTENCE_GAP = 0.8, 1.5
_MAX_LABEL_WORDS = 8
# A line that is wider than this share of the page's widest may be a sentence that was wrapped.
_MAX_LABEL_WIDTH = 0.75
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"(?i)[-–—\[( ]*(?:page |p\. ?)?(\d{1,6}|[ivx]{1,7})(?: ?(?:of|/) ?\d+)?[-–—\]) ]*"
)
_NAMED_PAGE = re.compile(r"(?i)\bpage \d")
_SENTENCE_END = re.compile(f"[.!?:;,。！？{HYPHEN}][\"'”’)]*$")
_ABBREVIATION_END = re.compile(r"\b(?:Inc|Ltd|Co|Corp|et al|[A-Z]\.[A-Z])\.$")


class _Candidate(NamedTuple):
    """One of the outermost lines at the top or the bottom of a page."""

    line: PrintedLine
    # From the page's edge to the line's near and far sides.
    near: float
    far: float
    # Its words without its numbers, which may change sides from one page to the next.
    words: list[str]

    @property
    def is_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.line.text)) and not _ABBREVIATION_END.search(
            self.line.text
        )

    def recurs_as(self, other: "_Candidate", pages_later: int) -> bool:
        """Whether the two are alike, but for numbers that count the pages."""
        if self.words != other.words:
            return False
        mine, theirs = _NUMBER.findall(self.line.text), _NUMBER.findall(other.line.text)
        if len(mine) != len(theirs):
            return False
        steps = {int(later) - int(earlier) for earlier, later in zip(mine, theirs, strict=True)}
        # "Invoice 1 was paid." and "Invoice 2 was paid." may open two pages.
        may_count = not self.is_sentence or _NAMED_PAGE.search(self.line.text)
        return steps <= ({0, pages_later} if may_count else {0})


def find_margins(pages: list[PrintedPage]) -> list[tuple[list[PrintedLine], list[PrintedLine]]]:
    """The header's lines and the footer's lines of each page, each from the top down."""
    tops = [_candidates(page, at_top=True) for page in pages]
    bottoms = [_candidates(page, at_top=False) for page in pages]
    margins = []
    for index, page in enumerate(pages):
        header = _margin(page, index, tops)
        footer = [line for line in reversed(_margin(page, index, bottoms)) if line not in header]
        if len(header) + len(footer) == len(page.lines) and not page.has_picture:
            # Pages that are all alike have a body too.
            header, footer = _page_numbers(header), _page_numbers(footer)
        margins.append((header, footer))
    return margins


def _page_numbers(lines: list[PrintedLine]) -> list[PrintedLine]:
    return [line for line in lines if _PAGE_NUMBER.fullmatch(line.text)]


def _candidates(page: PrintedPage, *, at_top: bool) -> list[_Candidate]:
    """From the edge inwards, with one line more than a margin can have, to measure the gap to."""
    candidates = []
    inwards = sorted(page.lines, key=attrgetter("top" if at_top else "bottom"), reverse=not at_top)
    for line in inwards[: _MAX_LINES + 1]:
        near = line.top - page.top if at_top else page.bottom - line.bottom
        candidates.append(
            _Candidate(
                line, near, near + line.bottom - line.top, _NUMBER.sub("", line.text).split()
            )
        )
    return candidates


def _margin(page: PrintedPage, index: int, edges: list[list[_Candidate]]) -> list[PrintedLine]:
    """The lines of one page's margin at one edge, from the edge inwards."""
    own = edges[index]
    nearby = [
        (other, step)
        for step in _NEIGHBOURS
        if 0 <= index + step < len(edges)
        for other in edges[index + step]
    ]

    def recurs(candidate: _Candidate) -> bool:
        return any(candidate.recurs_as(other, step) for other, step in nearby)

    recurring = list(takewhile(recurs, own[:_MAX_LINES]))
    if not recurring and own and _is_own_number(own[0], index) and _is_set_apart(page, own, 1):
        return [own[0].line]
    for count in range(len(recurring), 0, -1):
        if _is_set_apart(page, own, count):
            return [candidate.line for candidate in recurring[:count]]
    # With no gap to go by, only the outermost line can be told from the body.
    return [candidate.line for candidate in recurring[:1] if _is_label(candidate, page)]


def _is_own_number(candidate: _Candidate, index: int) -> bool:
    """A page number needs no twin if it is the page's own, or is in the Roman numerals of a
    preface.
    """
    found = _PAGE_NUMBER.fullmatch(candidate.line.text)
    return found is not None and (found[1] == str(index + 1) or found[1].islower())


def _is_set_apart(page: PrintedPage, candidates: list[_Candidate], count: int) -> bool:
    """Whether the outermost `count` lines lie near the edge, with a gap between them and
    the next.
    """
    group, innermost = candidates[:count], candidates[count - 1]
    has_sentence = any(candidate.is_sentence for candidate in group)
    band, gap = (_SENTENCE_BAND, _SENTENCE_GAP) if has_sentence else (_BAND, _GAP)
    if innermost.near > band * (page.bottom - page.top):
        return False
    if count == len(candidates):
        return not has_sentence
    return candidates[count].near - innermost.far >= gap * (innermost.far - innermost.near)


def _is_label(candidate: _Candidate, page: PrintedPage) -> bool:
    """Whether a line reads as a heading or a page number wherever it lies."""
    line = candidate.line
    if _PAGE_NUMBER.fullmatch(line.text):
        return True
    if candidate.is_sentence or line.text[0].islower():
        return False
    if _NAMED_PAGE.search(line.text):
        return True
    widest = max(other.right - other.left for other in page.lines)
    return (
        len(line.text.split()) <= _MAX_LABEL_WORDS
        and line.right - line.left <= _MAX_LABEL_WIDTH * widest
    )
