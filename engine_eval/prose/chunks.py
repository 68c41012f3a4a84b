"""Tells whether a chunk, which another program extracted, is a file's text, and what it holds.

Extractors differ in spacing, markup and the order of lines and cells, but none changes what is
inside a sentence or a cell. So texts are compared by their *skeletons*, which are their letters,
figures and signs run together, and a chunk may jump only where the file has a break.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path

from engine_eval.common.files import MAX_BYTES
from engine_eval.common.text import unescape_html
from engine_eval.documents.model import TABLE_SUFFIXES, ReadDocument, Unreadable
from engine_eval.documents.quotable import with_stored_values, without_margins
from engine_eval.documents.readers.text import text_of
from engine_eval.prose.dates import dates_in
from engine_eval.prose.words import unaccented

# Stands between the chunks of a source that has several. Each has two ends that may be cut.
CHUNK_BREAK = "\n\f\n"
_TOKEN = re.compile(r"[^\W\d_]+|(?:(?<![^\s(\[|,;:\"'])-)?\d+(?:\.\d+)*|[$£€¥%]")
_MARKUP = (
    (re.compile(r"<(script|style)\b[^<>]*>[^<]*(?:<(?!/|s[ct])[^<]*)*</\1>", re.IGNORECASE), "\n"),
    (re.compile(r"</?t[dh]\b[^<>]*>", re.IGNORECASE), "\t"),
    (re.compile(r"</?(?:p|div|br|li|tr|h\d|title)\b[^<>]*>", re.IGNORECASE), "\n"),
    (re.compile(r"<(?:/?[a-zA-Z][\w:-]*(?:\s[^<>]*)?/?|![^<>]*)>"), ""),
    # An image, the address of a link, a footnote's number, and a glyph with no letter.
    (re.compile(r"!\[[^\[\]]*\](?=\()"), "[]"),
    (re.compile(r"(?<=\])\((?:[^()]|\([^()]*\))*+(?:\)|\Z)|\[ ?\^?\d+ ?\]|\(cid:\d+\)"), ""),
    # What a program's own notation adds.
    (re.compile(r"\\[nt]|[ T]00:00:00(?:\.0+)?Z?|\([CR]\)"), " "),
    (re.compile(r"(?<=-\d\d)[ T](\d\d:\d\d)(?::00(?:\.0+)?Z?)?"), r" \1"),
)
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_CUT_MARKUP = re.compile(
    r"\A[^<>\n]*>(?=\s*<|\S)|\A[^\s()]*\)|<(?:/?[a-zA-Z][^<>]*|/)?\Z"
    r"|\A[0:]{0,5}:00\b|(?<=-\d\d)[ T]0[0:]{0,6}\Z"
)
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.!?])\s|(?<=\d{4}\.)\s|[。！？…]|\.\.\.")
_CELL_END = re.compile(r"[\t|]|  ")
# Words that extractors add.
_NUMBERED_LABEL = re.compile("pages?|of|slide|sheet|row|col|column|table|unnamed|chunk|part")
_LABEL = re.compile(
    f"{_NUMBERED_LABEL.pattern}|nan|nat|none|null|image|source|file|filename|name|path|title"
    "|document|content|text|notes|attachment|timestamp"
)
_METADATA = re.compile(
    r"(?im)^(?:source|url|(?:file|page|chunk|doc|document|creation|last_modified)_\w+):.*"
)
_LIST_NUMBER = re.compile(r"^[\s#>*-]*(?:\d{1,3}\.)*(?:\d{1,3}|[a-z])\\?[.)]\s")
_MARKED_UP = (".html", ".htm", ".xhtml", ".xml", ".eml", ".mbox", ".csv", ".tsv", ".md", ".json")
_NUMBER = re.compile(r"(?<![\w.-])(?<!\d:)-?\d{1,20}(?:\.\d{1,20})?(?:e[+-]\d\d)?(?![\w.-]|:\d)")
# A program that prints a table rounds to so many digits or decimals, and may drop final zeros.
_PRINTED_DIGITS = 6
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
# The most words of a cell or a line, and the fewest letters that are no coincidence.
_LONGEST_PART, _TELLING = 120, 20


@dataclass(frozen=True)
class _Part:
    """A stretch of a chunk that is one cell or line of the file."""

    skeleton: str
    # The number of the chunk's line, and the sentence or line that it is in.
    line: int
    piece: str

    @property
    def is_a_figure(self) -> bool:
        """Whether it is a sum, a date or the like, and no phrase."""
        return 4 * sum(map(str.isdigit, self.skeleton)) >= len(self.skeleton)


def without_markup(text: str) -> str:
    """The text less its tags, its images and the addresses of its links."""
    for markup, replacement in _MARKUP:
        text = markup.sub(replacement, text)
    return unescape_html(_JSON_ESCAPE.sub(r"&#x\1;", text))


@lru_cache(1024)
def skeleton(text: str) -> str:
    """What is left of a text however it was spaced, marked up and punctuated."""
    return "".join(_tokens(without_markup(text)))


def holds_passage(text: str, passage: str, values: Sequence[str] = ()) -> bool:
    """Whether a chunk or a search's hit has a passage, from the first of its `values` to the last.

    With no values it must have the whole passage. A row's cells may stand in any order.
    """
    held, whole = skeleton(text), skeleton(passage)
    if "\t" in passage:
        cells = (skeleton(cell).strip("$£€¥%") for cell in values or passage.split("\t"))
        return all(cell in held for cell in cells)
    wanted = [skeleton(value) for value in values] or [whole]
    start = min(whole.find(value) for value in wanted)
    core = whole[max(start, 0) : max(whole.find(value) + len(value) for value in wanted)]
    # A page's header or another column may stand in the middle of it.
    stretches = [core[at : at + 8] in held for at in range(0, len(core), 8)]
    has_the_values = all(value in held for value in wanted) or not values
    return core in held or (has_the_values and sum(stretches) >= 0.85 * len(stretches) > 3)


class FileText:
    """All that an extractor could take from the documents of one file in `folder`."""

    def __init__(self, documents: Sequence[ReadDocument], folder: Path) -> None:
        self.documents, self._path = documents, folder / documents[0].file

    def stranger_in(self, chunk: str) -> str | None:
        """The first sentence, line or cell of the chunk that is not the file's.

        None if it is real.
        """
        if CHUNK_BREAK in chunk:
            return next(filter(None, map(self.stranger_in, chunk.split(CHUNK_BREAK))), None)
        folded = " ".join(chunk.split())
        if any(folded in text for text in self._folded) or folded in self._raw_folded:
            return None
        text = without_markup(_CUT_MARKUP.sub("", _METADATA.sub("", chunk)))
        if self._path.suffix.lower() in TABLE_SUFFIXES:
            text = self._as_the_table_has_it(text)
        if self._index.rows:
            text = _NUMBER.sub(self._unless_it_counts_rows, text)
        pieces = [
            (number, piece, tokens)
            for number, line in enumerate(text.split("\n"))
            for piece in _SENTENCE_END.split(line)
            if (tokens := _tokens(_LIST_NUMBER.sub("", piece)))
        ]
        parts: list[_Part] = []
        for place, (number, piece, tokens) in enumerate(pieces):
            # Only the chunk's own two ends may be inside a figure.
            edges = self._index.edges
            starts = edges if place and tokens[0][0].isdigit() else None
            is_cut = place == len(pieces) - 1 and re.search(r"\d,?\Z", chunk)
            ends = edges if tokens[-1][-1].isdigit() and not is_cut else None
            found = self._parts_of(tokens, starts, ends)
            if found is None:
                return " ".join(piece.split())
            parts += [_Part(each, number, piece) for each in found]
        # A table may have no headings, so a figure is in its place beside a cell of the first row.
        astray = {part for _, part, _ in self._astray(parts)}
        if not astray:
            return None
        parts = [part for part in parts if part.skeleton not in self._index.headings]
        moved = chain(self._in_anothers_place(parts), self._in_another_row(parts))
        return next((" ".join(part.piece.split()) for part in moved if part in astray), None)

    @cached_property
    def skeleton(self) -> str:
        """That of its documents, as we read them."""
        return "".join(skeleton(document.text) for document in self.documents)

    def _parts_of(
        self, tokens: list[str], starts: set[int] | None, stops: set[int] | None
    ) -> list[str] | None:
        """Reads the tokens as the end of a cell or line, any whole ones, and the start
        of another.
        """
        index, text = self._index, "".join(tokens)
        if whole := index.cut_up(text, starts, stops):
            return whole
        ends = [0, *accumulate(map(len, tokens))]
        # For each count of tokens that can be covered, the count before the last step, and its
        # parts.
        reached: dict[int, tuple[int, list[str]]] = {0: (0, [])}
        for last in range(1, len(tokens)):
            if text[: ends[last]] not in index.text:
                break
            if head := index.cut_up(text[: ends[last]], starts, index.breaks):
                reached[last] = (0, head)
        for first, token in enumerate(tokens):
            if first not in reached:
                continue
            for last in range(first + 1, min(first + _LONGEST_PART, len(tokens)) + 1):
                if (part := text[ends[first] : ends[last]]) in index.lines_of:
                    reached.setdefault(last, (first, [part]))
            if _LABEL.fullmatch(token) or (
                first and token.isdigit() and _NUMBERED_LABEL.fullmatch(tokens[first - 1])
            ):
                reached.setdefault(first + 1, (first, []))
            is_near_the_end = len(tokens) - first < _LONGEST_PART
            if is_near_the_end and (tail := index.cut_up(text[ends[first] :], index.breaks, stops)):
                reached.setdefault(len(tokens), (first, tail))
        if (count := len(tokens)) not in reached:
            return None
        steps = []
        while count:
            count, parts = reached[count]
            steps.append(parts)
        return [part for parts in reversed(steps) for part in parts]

    def _astray(self, parts: Sequence[_Part]) -> Iterator[tuple[str, _Part, str]]:
        """Each figure that the file has beside neither of its neighbours, with those."""
        for place, part in enumerate(parts):
            before = "".join(each.skeleton for each in parts[max(place - 3, 0) : place])[-_TELLING:]
            after = "".join(each.skeleton for each in parts[place + 1 : place + 4])[:_TELLING]
            joined = [before and before + part.skeleton, after and part.skeleton + after]
            if part.is_a_figure and not any(each in self._index.text for each in joined if each):
                yield before, part, after

    def _in_anothers_place(self, parts: Sequence[_Part]) -> Iterator[_Part]:
        """Each figure between two neighbours that have another between them in the file."""
        for before, part, after in self._astray(parts):
            is_a_cell_at_an_end = not (before and after) and part.skeleton in self._index.lines_of
            if len(before + after) < _TELLING or is_a_cell_at_an_end:
                continue
            other = rf"(?=.{{0,3}}\d).{{1,{len(part.skeleton) + 3}}}"
            if re.search(re.escape(before) + other + re.escape(after), self._index.text):
                yield part

    def _unless_it_counts_rows(self, number: re.Match[str]) -> str:
        """Leaves out a number that stands before the first cell of the row that it counts."""
        text, value = number.string, int(number[0]) if number[0].isdigit() else -2
        ahead = "".join(_tokens(text[number.end() : number.end() + 200]))
        cells = (cell for row in (-1, 0, 1) for cell in self._index.first_cells[value + row])
        lead = text[max(number.start() - 20, 0) : number.start()]
        is_in_a_figure, starts_a_line = (
            re.search(r"[\d$£€¥],?\Z", lead),
            re.search(r"\n\W*\Z", lead),
        )
        counts = any(ahead.startswith(cell) or cell.startswith(ahead) for cell in cells)
        return "\n" if counts and not is_in_a_figure and (ahead or starts_a_line) else number[0]

    def _in_another_row(self, parts: Sequence[_Part]) -> Iterator[_Part]:
        """Each figure that the file has in a table, but not in the row that the chunk puts it in."""
        index = self._index
        cells = [
            (part, rows)
            for part in parts
            if (rows := index.lines_of.get(part.skeleton, set()) & index.rows)
        ]
        in_one_row = sum(
            one.skeleton != other.skeleton and not rows.isdisjoint(other_rows)
            for (one, rows), (other, other_rows) in pairwise(cells)
        )
        if in_one_row <= 0.3 * max(len(cells) - 1, 0):
            # The table is laid out by its columns.
            return
        astray = {part for _, part, _ in self._astray(parts)}
        for place, (part, rows) in enumerate(cells):
            beside = [*cells[max(place - 1, 0) : place], *cells[place + 1 : place + 2]]
            in_its_line = [each for each in beside if each[0].line == part.line]
            is_cut_off = place == len(cells) - 1 and not in_its_line
            if is_cut_off and any(part.skeleton in each for each in index.first_cells.values()):
                continue
            beside = in_its_line or beside
            if part in astray and all(rows.isdisjoint(others) for _, others in beside):
                yield part

    def _as_the_table_has_it(self, text: str) -> str:
        """A program that loads a table prints its dates and numbers in its own way."""
        for day in reversed(list(dates_in(text))):
            shown = (each for each in day.readings if skeleton(each) in self._index.lines_of)
            if skeleton(text[day.start : day.end]) not in self._index.text:
                spelling = next(shown, text[day.start : day.end])
                text = text[: day.start] + spelling + text[day.end :]

        def unrounded(number: re.Match[str]) -> str:
            value = Decimal(number[0])
            if _shortest(number) in self._index.lines_of:
                return number[0]
            place = int(value.as_tuple().exponent)
            if place > -_PRINTED_DIGITS:
                place = min(place, value.adjusted() + 1 - _PRINTED_DIGITS)
            error = max(Decimal(5).scaleb(place - 1), abs(value).scaleb(-14))
            at = bisect_left(self._numbers, value - error)
            near = (f"{each:f}" for each in self._numbers[at : at + 1] if each <= value + error)
            return next(near, number[0])

        return _NUMBER.sub(_shortest, _NUMBER.sub(unrounded, text))

    @cached_property
    def _numbers(self) -> list[Decimal]:
        return sorted(map(Decimal, filter(_NUMBER.fullmatch, self._index.lines_of)))

    @cached_property
    def _folded(self) -> list[str]:
        return [" ".join(document.text.split()) for document in self.documents]

    @cached_property
    def _raw(self) -> str:
        """The file as it was typed. Some systems index that."""
        with suppress(Unreadable, OSError):
            if self._path.suffix.lower() in _MARKED_UP and self._path.stat().st_size < MAX_BYTES:
                return text_of(self._path.read_bytes())
        return ""

    @cached_property
    def _raw_folded(self) -> str:
        return " ".join(self._raw.split())

    @cached_property
    def _index(self) -> "_SkeletonIndex":
        texts = list(dict.fromkeys(self._texts()))
        if self._path.suffix.lower() in TABLE_SUFFIXES:
            texts = [_NUMBER.sub(_shortest, text) for text in texts]
        return _SkeletonIndex(texts)

    def _texts(self) -> Iterator[str]:
        for document in self.documents:
            yield from (document.text, without_margins(document), document.title, document.source)
            yield from with_stored_values(document)
            yield from (place.label.partition(", row")[0] for place in document.places)
        yield from (self._path.name, self._raw)


class _SkeletonIndex:
    """The skeleton of some texts, with the offsets at which its words and its cells meet."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.edges, self.breaks = {0}, {0}
        # By the skeleton of each cell, sentence and line, the lines that have it.
        self.lines_of: defaultdict[str, set[int]] = defaultdict(set)
        # The lines that have several cells, and the cells of the first in each table.
        self.rows: set[int] = set()
        self.headings: set[str] = set()
        # By its place in its table, the first cell of each row.
        self.first_cells: defaultdict[int, set[str]] = defaultdict(set)
        whole, length, row = [], 0, 0
        lines = (line for text in texts for line in without_markup(text).split("\n"))
        for number, line in enumerate(filter(_TOKEN.search, lines)):
            cells: list[str] = []
            for cell in _CELL_END.split(_LIST_NUMBER.sub(r"\g<0>  ", _THOUSANDS.sub("", line))):
                sentences = [_tokens(sentence) for sentence in _SENTENCE_END.split(cell)]
                for tokens in sentences:
                    self.edges.update(accumulate(map(len, tokens), initial=length))
                    whole.append("".join(tokens))
                    length += len(whole[-1])
                    self.breaks.add(length)
                    self.lines_of[whole[-1]].add(number)
                cells += filter(None, ["".join(whole[-len(sentences) :])])
            for cell in cells:
                self.lines_of[cell].add(number)
            if len(cells) > 1 and re.search(r"[\t|]", line):
                row = row + 1 if number - 1 in self.rows else 0
                self.headings.update(cell for cell in cells if not row and cell.isalpha())
                self.rows.add(number)
                self.first_cells[row].add(cells[0])
        self.text = "".join(whole)

    def cut_up(self, stretch: str, starts: set[int] | None, stops: set[int] | None) -> list[str]:
        """The stretch, cut at the breaks, if it is from one of `starts` to one of `stops`.

        None stands for any offset.
        """
        at = self.text.find(stretch)
        while at >= 0:
            end = at + len(stretch)
            if (not starts or at in starts) and (not stops or end in stops):
                cuts = [at, *sorted(self.breaks.intersection(range(at + 1, end))), end]
                return [self.text[one:other] for one, other in pairwise(cuts)]
            at = self.text.find(stretch, at + 1)
        return []


def _shortest(number: re.Match[str]) -> str:
    """The number without idle zeros. Those that open a group of thousands are not idle."""
    shortest = f"{Decimal(number[0]).normalize():f}"
    if number.start() and _THOUSANDS.match(number.string, number.start() - 1):
        whole, point, fraction = shortest.partition(".")
        return whole.zfill(3) + point + fraction
    return shortest


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unaccented(text).casefold())
