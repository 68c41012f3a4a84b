"""A document as a reader sees it: without markup or line wraps, in sentences and tables."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import PurePosixPath

from engine_eval.documents.model import HIDDEN, TABLE_SUFFIXES, ReadDocument
from engine_eval.documents.readers.text import FRONT_MATTER
from engine_eval.prose.excerpts import Span
from engine_eval.prose.language import word_list
from engine_eval.prose.sentences import sentences_in

_MARKDOWN = (".md", ".markdown")
_PAGES = (".html", ".htm", ".xhtml", ".mhtml", ".mht", ".epub")
_OFFICE = (".docx", ".docm", ".doc", ".odt", ".rtf", ".pptx", ".ppt", ".odp")
# In these, a line is a whole paragraph.
_UNWRAPPED = (*TABLE_SUFFIXES, *_PAGES, *_OFFICE)
_MARKUP = re.compile(
    r"(?ms:^ {0,3}(?P<fence>```|~~~).*?(?:^ {0,3}(?P=fence)|\Z))|(?s:<!--.{0,2000}?-->)"
    r"|\{%[^\n]{0,200}?%\}|</?[a-zA-Z][^<>\n]{0,200}>|\[![A-Z]+\]"
    r"|!?\[(?=[^\]\n]{0,300}\]\()|\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,500}\)"
    r"|\*{2,3}|`+|\*(?=\w)|(?<=\w)\*|\\(?=[^\w\s])"
    r"|(?<![\w`])_{1,2}(?=[^\W_][^_\n]{0,300}_(?![^\W_]))|(?<=[^\s_])_{1,2}(?![\w`])"
)
_ITEM = re.compile(r"[ \t>]*(?:(?:[-*+•·–]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)])\s+)*")
_NEW_BLOCK = re.compile(
    r"\s*(?:$|[#|>=~+*•·-]|\(?(?:\d{1,2}(?:\.\d+)*|[a-z]|[ivx]{1,4})[.)]\s|\d+(?:\.\d+)+\s+[A-Z]"
    r"|[A-Z][\w ]{1,25}:\s)"
)
_HEADING = re.compile(r" {0,3}#{1,6} +(.+?)[ #]*$")
_NUMBERED_HEADING = re.compile(r"(\d\d?(?:\.\d\d?)+\.?\s+[^\W\d][^\t.:]{2,55}(?<![,;。\d]))$")
_NUMBERED = re.compile(
    r"\s*(?:\d+[A-Z]?\.|[A-Z]\.\s|[A-Z]\d|(?i:annex|appendix|addendum|schedule)\b)"
)
# A short line that ends no sentence may be a heading with no number, such as a chapter's.
_UNNUMBERED = re.compile(r"\n *[^\W\d][^\t\n]{0,43}\w *\n")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+$")
# Columns that are lined up with spaces. Their cells cannot be told for sure.
_COLUMNS = re.compile(r"\S {3,}+\S.{0,80}?\S {3,}+\S")
_STATED_ID = re.compile(r"(?im)^(?:_?id|uid|slug|permalink|url):[^\n]*\w")
_UNSPACED = re.compile("[ぁ-鿿]")
_FULL_LINE = 45
_REACH_OF_A_HEADING = 2500
_LONGEST_TITLE = 120
_TITLE_LINES = 6


@dataclass(frozen=True)
class TextTable:
    """The span of each cell, by row. The first row may be the header."""

    rows: list[list[Span]]


class TextLayout:
    """All spans are in `text`, which is the document's text less what a reader does not see."""

    def __init__(self, document: ReadDocument) -> None:
        self.document = document
        self.suffix = "" if document.part else PurePosixPath(document.file).suffix.lower()
        self.is_markdown, self.is_sheet = self.suffix in _MARKDOWN, self.suffix in TABLE_SUFFIXES
        # Where each kept piece starts, in `text` and in the document.
        self._starts, self._sources = [0], [0]
        pieces, unseen, position = [], [], 0
        for start, end in sorted(self._unseen_spans()):
            if end > position:
                pieces.append(document.text[position:start])
                unseen.append(document.text[max(start, position) : end])
                position = end
                self._starts.append(self._starts[-1] + len(pieces[-1]))
                self._sources.append(end)
        self.unseen = "\n".join(unseen)
        self.text = "".join(pieces) + document.text[position:]
        self.tables = list(self._find_tables())
        self._in_tables = {self._line_start(row[0][0]) for t in self.tables for row in t.rows}
        self._in_tables |= {start for start, line in self._lines() if _COLUMNS.search(line)}
        if self.suffix not in _UNWRAPPED:
            self.text = self._with_lines_joined()

    def in_source(self, span: Span) -> Span:
        """Returns the span in the document's own text."""
        return self._source_of(span[0]), self._source_of(span[1] - 1) + 1

    def with_markup(self, span: Span) -> Span:
        """Returns the span in the document's own text, with the markup that touches it."""
        start, end = span
        return self._source_of(start - 1) + 1 if start else self._source_of(0), self._source_of(end)

    def words(self, span: Span) -> str:
        """Returns a span's text on one line."""
        return " ".join(self.text[span[0] : span[1]].split())

    @cached_property
    def sentences(self) -> list[Span]:
        """Those outside the tables and headings, without their bullets."""
        found = []
        for start, line in self._lines():
            if start in self._in_tables or "\t" in line.strip() or self._heading_in(line):
                continue
            bullet = _ITEM.match(line)
            skipped = bullet.end() if bullet else 0
            spans = sentences_in(line[skipped:])
            found += [(start + skipped + first, start + skipped + last) for first, last in spans]
        return found

    def heading_above(self, position: int) -> Span | None:
        """Returns the heading that a position is under, where that is sure.

        Only Markdown marks its headings. Elsewhere, one is known by its number, and holds for a
        short way, up to any line that may be another.
        """
        index = bisect_right(self._headings, (position, 0))
        heading = self._headings[index - 1] if index else None
        if heading and not self.is_markdown:
            if position - heading[1] > _REACH_OF_A_HEADING:
                return None
            if _UNNUMBERED.search(self.text, heading[1], position):
                return None
            lines = self.text[heading[1] : position + _FULL_LINE].split("\n")
            return None if any(map(_NUMBERED.match, lines)) else heading
        return heading

    @cached_property
    def title(self) -> str:
        """The title that the file states, or its first line if that looks like one, or its name."""
        stem = PurePosixPath(self.document.file).stem
        if self.document.title != stem:
            return " ".join(self.document.title.split())
        lines = (line.strip().lstrip("# ") for line in self.text.split("\n", _TITLE_LINES)[:-1])
        first = next((line for line in lines if line[:1].isalnum()), "")
        looks_like_one = re.fullmatch(r"\w[^\t|]*[^\W\d]{2}[^\t|]*(?<![.,;:。])", first)
        runs_on = first.rpartition(" ")[2] in word_list("function_words")
        if looks_like_one and len(first) <= _LONGEST_TITLE and not (runs_on or self.is_sheet):
            return " ".join(first.split())
        return " ".join(re.split(r"[-_\s]+", stem)).strip()

    def title_places(self) -> list[Span]:
        """Returns where the title stands as a line near the start, in the document's own text."""
        text = self.document.text
        matter = FRONT_MATTER.match(text) if self.is_markdown else None
        head = re.compile(rf"(?:\s*.*\n?){{{_TITLE_LINES}}}").match(
            text, matter.end() if matter else 0
        )
        title = r"[^\S\n]+".join(map(re.escape, self.title.split()))
        line = re.compile(rf"(?m)^(?:title:|Subject:|[# *]*)[ \"']*({title})[ \"'#*]*$")
        return [found.span(1) for found in line.finditer(text, 0, head.end() if head else 0)]

    def id_ends(self) -> list[int]:
        """Returns where each id in the front matter ends, in the document's own text."""
        matter = FRONT_MATTER.match(self.document.text) if self.is_markdown else None
        return [found.end() for found in _STATED_ID.finditer(matter[0] if matter else "")]

    @cached_property
    def _headings(self) -> list[Span]:
        found = ((start, self._heading_in(line)) for start, line in self._lines())
        spans = [(start + each.start(1), start + each.end(1)) for start, each in found if each]
        if self.is_markdown:
            return spans
        # One that comes again later is a line of the table of contents.
        return sorted({self.words(span): span for span in spans}.values())

    def _heading_in(self, line: str) -> re.Match[str] | None:
        return (_HEADING if self.is_markdown else _NUMBERED_HEADING).match(line)

    def _unseen_spans(self) -> Iterator[Span]:
        text = self.document.text
        yield from self.document.margins
        yield from (each[:2] for each in self.document.variants if each.kind == HIDDEN)
        if self.document.mail and not self.document.mail.attachment:
            yield 0, len(text.partition("\n\n")[0])
        if self.is_markdown:
            if matter := FRONT_MATTER.match(text):
                yield 0, len(matter[0].rstrip("\n"))
            yield from (found.span() for found in _MARKUP.finditer(text))

    def _source_of(self, position: int) -> int:
        piece = bisect_right(self._starts, position) - 1
        return self._sources[piece] + position - self._starts[piece]

    def _lines(self) -> Iterator[tuple[int, str]]:
        start = 0
        for line in self.text.split("\n"):
            yield start, line
            start += len(line) + 1

    def _line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def _with_lines_joined(self) -> str:
        """Puts a space for each line end that only wraps a paragraph."""
        lines, pieces = list(self._lines()), []
        for (start, line), (next_start, following) in pairwise(lines):
            width = len(line) + len(_UNSPACED.findall(line))
            runs_on = following.lstrip()[:1].islower() and line.strip()
            is_wrapped = (
                (width >= _FULL_LINE or runs_on)
                and self._in_tables.isdisjoint((start, next_start))
                and "\t" not in line + following
                and (runs_on or not self._heading_in(line))
                and not (self.is_markdown and self._heading_in(line))
                and not _NEW_BLOCK.match(following)
            )
            pieces.append(line + (" " if is_wrapped else "\n"))
        return "".join(pieces) + lines[-1][1]

    def _find_tables(self) -> Iterator[TextTable]:
        def table_of(numbered: tuple[int, str]) -> tuple[str, str] | None:
            start, line = numbered
            place = self.document.place_at(start) if self.is_sheet else None
            separator = "\t" if "\t" in line.strip() else "|" if "|" in line else None
            return ((place or "").rpartition("row")[0], separator) if separator else None

        for table, group in groupby(self._lines(), table_of):
            lines = list(group)
            if table and table[1] == "|":
                rule = next((at for at, each in enumerate(lines) if _TABLE_RULE.match(each[1])), 0)
                lines = [lines[rule - 1], *lines[rule + 1 :]] if rule else []
            if table:
                rows = [_cells(start, line, table[1]) for start, line in lines]
                blocks = self._blocks_of(rows) if self.is_sheet else [rows]
                yield from (_trimmed(block) for block in blocks if len(block) > 1)

    def _blocks_of(self, rows: list[list[Span]]) -> Iterator[list[list[Span]]]:
        """Parts a sheet at each header: a row with no digit that is fuller than all above it.

        Titles may stand above one, or an invoice's labels and values.
        """
        start, fullest = 0, 0
        for number, row in enumerate(rows[:-1]):
            filled = [self.words(cell) for cell in row if cell[0] < cell[1]]
            if len(filled) > fullest and not re.search(r"\d", "".join(filled)):
                yield rows[start:number]
                start = number
            fullest = max(fullest, len(filled))
        yield rows[start:]


def _trimmed(rows: list[list[Span]]) -> TextTable:
    """Leaves out empty columns on the left."""
    while all(len(row) > 1 and row[0][0] == row[0][1] for row in rows):
        rows = [row[1:] for row in rows]
    return TextTable(rows)


def _cells(start: int, line: str, separator: str) -> list[Span]:
    cells = []
    for cell in line.split(separator):
        first = start + len(cell) - len(cell.lstrip())
        cells.append((first, first + len(cell.strip())))
        start += len(cell) + 1
    if separator == "|":
        return cells[line.lstrip().startswith("|") : -1 if line.rstrip().endswith("|") else None]
    return cells
