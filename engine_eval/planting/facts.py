"""Finds the facts of a document: values that can be changed, and asked for with one answer."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from engine_eval.planting.framing import Framing
from engine_eval.planting.layout import TextLayout, TextTable
from engine_eval.planting.values import Value, plain_in_place, values_in
from engine_eval.prose.excerpts import Span, shortest_excerpt, stems_in, telling_words
from engine_eval.prose.language import months, word_list

T = TypeVar("T")

GAP, _LEFT_OUT = "___", "…"
_LEAST_WORDS = 4
# Another sentence could answer a question if it has this share of the question's words.
_SHARE_THAT_RIVALS, _SHARE_THAT_RESEMBLES = 0.7, 0.45
_LONGEST_QUOTE, _LONGEST_CELL, _LONGEST_LABEL = 420, 40, 80
_MOST_CELLS_IN_A_LABEL = 3
# So many are plenty to choose from, and keep the work in proportion to a long document.
_MOST_TRIED = 80
_CODE = re.compile(r"[{}<>=\\|_]|\.{4}|(?:\. ){3}|(?<!\S)--?[a-z]|^[$#]|/[a-z]\w*/")
# As in "2 weeks (14 days)", where the one would give the other away.
_RESTATED, _RESTATES = (
    re.compile(r"\W?\w{0,12} \((?:\S+ )?\S+\)"),
    re.compile(r"\d\W?\w{0,12} \(\W?$"),
)
_SHORT_WORD_BEFORE = re.compile(r"(?:\b\w{1,4} ){1,2}\W?$|\S+$")
_REST_OF_A_WORD, _UNIT = re.compile(r"[!-~]*"), re.compile(r"\s?[^\W\d]{1,12}")


@dataclass(frozen=True, eq=False)
class PlantedFact:
    """A value that one question can ask for. Its spans are in the layout's text."""

    value: Value
    # Every place that changes with it, its own too.
    places: Sequence[Value]
    # What a question leaves out, which for "thirty (30)" is both.
    gap: Span
    # Its sentence or its row.
    statement: Span
    # As much of that as is quoted.
    quoted: Span
    # Words of the statement that a quote must hold beside the value.
    anchor: str
    # Of a sentence: the words around the gap, and the heading above.
    words: str = ""
    heading: Span | None = None
    # Of a table. A list of labels and values has no column.
    row: str = ""
    column: str = ""
    cell: Span | None = None
    # What a sibling can lose, so that nothing in it gives or suggests the value.
    removable: Span | None = None

    @property
    def is_cell(self) -> bool:
        """Whether it stands in a table."""
        return bool(self.row)


class FactFinder:
    """Reads one document."""

    def __init__(self, layout: TextLayout, framing: Framing) -> None:
        self._layout, self._framing = layout, framing
        # Our reader writes a workbook's numbers the English way, whatever its language.
        mark = "." if layout.suffix in (".xlsx", ".xlsm", ".xls") else framing.decimal_mark
        self.values = values_in(layout.text, framing, mark)
        self._starts = [value.span[0] for value in self.values]
        self._by_reading: defaultdict[str, list[Value]] = defaultdict(list)
        for value in self.values:
            self._by_reading[value.reading].append(value)

    def facts(self) -> list[PlantedFact]:
        """Returns them in the document's order. No two change the same place."""
        in_sentences = [
            (sentence, value)
            for sentence in self._layout.sentences
            for value in self._within(sentence)
            if self._may_be_asked(value) and self._is_a_quantity(value, sentence)
        ]
        found = [self._in_sentence(*each) for each in _spread(in_sentences)]
        found += [self._in_cell(*each) for each in _spread(list(self._cells()))]
        facts, changed, statements = [], set[Span](), set[Span]()
        for fact in filter(None, found):
            spans = {place.span for place in fact.places}
            if changed.isdisjoint(spans) and fact.statement not in statements:
                facts.append(fact)
                changed |= spans
                statements.add(fact.statement)
        return sorted(facts, key=lambda fact: fact.gap)

    def _within(self, span: Span) -> list[Value]:
        return self.values[bisect_left(self._starts, span[0]) : bisect_left(self._starts, span[1])]

    def _may_be_asked(self, value: Value) -> bool:
        """One would need another plural, and all or nothing is no figure that varies."""
        is_fixed = value.reading in ("0", "1") or (value.reading, value.unit) == ("100", "percent")
        return value.can_change and value.is_free and not is_fixed

    def _is_a_quantity(self, value: Value, sentence: Span) -> bool:
        """A bare figure is one only before a noun or after a label. After a name it is a label."""
        if value.type != "number" or value.has_unit:
            return True
        before = self._layout.text[sentence[0] : value.span[0]].split()
        if not before or "." in value.reading:
            return False
        last, after = before[-1], self._layout.text[value.span[1] : sentence[1]]
        ends_a_clause = not after or after[0] in ".,;"
        if last.endswith(":"):
            return ends_a_clause and len(value.reading) > 1
        if not (last.isalpha() and last.islower()):
            return False
        if ends_a_clause:
            return plain_in_place(last) in word_list("function_words") and len(value.reading) > 1
        # German gives every noun a capital.
        noun = re.match(r" ([^\W\d_]{3,})", after)
        is_a_noun = noun and noun[1][self._framing.language == "de" :].islower()
        return bool(is_a_noun) and not value.counts.startswith(" ")

    def _in_sentence(self, sentence: Span, value: Value) -> PlantedFact | None:
        layout, (start, end) = self._layout, sentence
        text, places = layout.text[start:end], self._places_of(value)
        if not places or not _is_prose(text):
            return None
        gap = self._gap(value, [each for each in places if start <= each.span[0] < end])
        if _RESTATED.match(text, gap[1] - start) or _RESTATES.search(text, 0, gap[0] - start):
            return None
        hidden = [
            (each.whole[0] - start, each.whole[1] - start)
            for each in self._within(sentence)
            if (each.is_free or each in places) and not gap[0] <= each.span[0] < gap[1]
        ]
        rivals = [stems for span, stems in self._statements[value.type] if span != sentence]
        excerpt = shortest_excerpt(
            text,
            (gap[0] - start, gap[1] - start),
            lambda stems: not _any_has(rivals, stems, _SHARE_THAT_RIVALS),
            least=_LEAST_WORDS,
            hidden=hidden,
        )
        if not excerpt or self._may_stand_unchanged(value, places, sentence, excerpt.stems):
            return None
        unit = _UNIT.match(text, gap[1] - start) if value.has_unit else None
        first, last = _whole_words(text, excerpt.start, max(excerpt.end, unit.end() if unit else 0))
        quoted = sentence if end - start <= _LONGEST_QUOTE else (start + first, start + last)
        alike = [*places, *(each for each in self._by_reading[value.reading] if each.is_free)]
        is_alone = all(gap[0] <= each.span[0] < gap[1] for each in alike)
        is_told_once = is_alone and not _any_has(rivals, excerpt.stems, _SHARE_THAT_RESEMBLES)
        return PlantedFact(
            value,
            places,
            gap,
            sentence,
            quoted,
            anchor=_nearest_word(text, (gap[0] - start, gap[1] - start), hidden, excerpt.stems),
            words=_with_gaps(text, (first, last), (gap[0] - start, gap[1] - start), hidden),
            heading=layout.heading_above(start),
            removable=sentence if is_told_once else None,
        )

    def _places_of(self, value: Value) -> list[Value]:
        """Returns every place of the same thing, or none if one of them cannot be changed."""
        if value.type == "name":
            places = self._places_of_name(value)
        else:
            places = [
                each
                for each in self._by_reading[value.reading]
                if each.thing == value.thing
                and (each.is_free or each.has_unit or each.type == "date")
            ]
        written = self._layout.words(value.span)
        is_distinctive = value.type != "number" or len(written) > 3
        stays = (
            re.search(rf"(?<!\w){re.escape(written)}(?!\w)", self._layout.title)
            or (is_distinctive and written.casefold() in self._layout.unseen.casefold())
            or (value.type == "date" and self._is_named_without_year(value, len(places)))
            or any(self._is_in_a_label(each.span) for each in places)
        )
        return [] if stays or not all(each.can_change for each in places) else places

    def _places_of_name(self, value: Value) -> list[Value]:
        """A word that is also written in lower case may be no name at all."""
        found = list(re.finditer(rf"(?i)\b{re.escape(value.reading)}", self._plain))
        if any(each[0].islower() or self._plain[each.end() :][:1].isalpha() for each in found):
            return []
        named = {each.span: each for each in self._by_reading[value.reading]}
        return [
            named.get(each.span()) or replace(value, span=each.span(), whole=each.span())
            for each in found
        ]

    def _is_named_without_year(self, value: Value, places: int) -> bool:
        _, month, day = map(int, value.reading.split("-"))
        name = "|".join(each for each, number in months().items() if number == month)
        either = (
            rf"(?i)\b(?:0?{day}\w?\w?\.? (?:de |of )?(?:{name})|(?:{name})\.? 0?{day}(?:\w\w)?)\b"
        )
        return len(re.findall(either, self._plain)) > places

    def _gap(self, value: Value, beside: Sequence[Value]) -> Span:
        """Takes in the same value where it is given again in brackets."""
        text, (start, end) = self._layout.text, value.whole
        for other in beside:
            first, last = min(start, other.span[0]), max(end, other.span[1])
            between = text[min(end, other.span[1]) : max(start, other.span[0])]
            closing = text.find(")", last, last + 12)
            if re.fullmatch(r"[^\d(]{1,10}\(\W?", between) and closing >= 0:
                start, end = first, closing + 1
        return start, end + (value.type == "date" and text[end : end + 1] == "日")

    def _may_stand_unchanged(
        self, value: Value, places: Sequence[Value], sentence: Span, stems: frozenset[str]
    ) -> bool:
        """Whether the same figure, in another form or with another unit, may mean the same."""
        for other in self._by_reading[value.reading]:
            if other in places:
                continue
            if sentence[0] <= other.span[0] < sentence[1]:
                return True
            nearby = (max(0, other.span[0] - 80), other.span[1] + 80)
            around = self._layout.words(self._sentence_at(other.span[0]) or nearby)
            is_alike = _any_has([stems_in(around)], stems, _SHARE_THAT_RESEMBLES)
            if is_alike or (other.is_free and len(value.reading.rstrip("0")) > 2):
                return True
        return False

    def _cells(self) -> Iterator[tuple[TextTable, list[Span], int, Value]]:
        """Yields each cell that is one value, with its table, row and column.

        A row gives only one fact, so each row starts at the next of its values.
        """
        for table in self._layout.tables:
            width = len(table.rows[0])
            for number, row in enumerate(table.rows[width > 2 :]):
                # A row of another width has merged cells, so its columns are uncertain.
                if len(row) == width or (self._layout.is_sheet and len(row) < width):
                    values = enumerate(map(self._value_of, row[1:]), 1)
                    cells = deque((table, row, column, value) for column, value in values if value)
                    cells.rotate(-number)
                    yield from cells

    def _value_of(self, cell: Span) -> Value | None:
        values, words = self._within(cell), self._layout.words(cell)
        if len(values) == 1 and len(words) <= _LONGEST_CELL and values[0].whole[1] <= cell[1]:
            rest = words.replace(self._layout.words(values[0].whole), " ")
            is_bare = values[0].has_unit or not re.search(r"\w\w", rest)
            return values[0] if is_bare and self._may_be_asked(values[0]) else None
        return None

    def _in_cell(
        self, table: TextTable, row: list[Span], column: int, value: Value
    ) -> PlantedFact | None:
        heading = self._heading_of(table, row, column, value)
        labelled = self._label_of(table, row, column)
        if heading is None or not labelled:
            return None
        label, start = labelled
        if not (heading or telling_words(label[0])):
            return None
        # The same figure in another cell is another thing, but in a sentence it may not be.
        others = [each for each in self._by_reading[value.reading][:_MOST_TRIED] if each != value]
        in_prose = [each for each in others if self._sentence_at(each.span[0]) and each.is_free]
        places = self._places_of(value) if value.type == "name" else [value]
        is_sure = places and not any(
            each.thing == value.thing or len(value.reading) > 2 for each in in_prose
        )
        statement = (row[0][0], row[-1][1])
        is_short = statement[1] - statement[0] <= _LONGEST_QUOTE
        quoted = statement if is_short else (start, row[column][1])
        if not is_sure or quoted[1] - quoted[0] > _LONGEST_QUOTE:
            return None
        gap = self._gap(value, [])
        return PlantedFact(
            value,
            places,
            gap,
            statement,
            quoted,
            anchor=label[0],
            row=", ".join(label),
            column=heading,
            cell=row[column],
            removable=row[column] if len(places) == 1 else None,
        )

    def _heading_of(
        self, table: TextTable, row: list[Span], column: int, value: Value
    ) -> str | None:
        """Returns "" in a list of labels and values, and None if the column has no sure name."""
        header = [self._layout.words(cell) for cell in table.rows[0]]
        above = table.rows[1 : table.rows.index(row)][-_MOST_TRIED:]
        is_a_value = any(
            each.is_free and each.type == value.type for each in self._within(table.rows[0][column])
        )
        # Words in a column of values may be the header of another table.
        is_even = all(
            len(each) <= column
            or each[column][1] - each[column][0] < 4
            or self._within(each[column])
            for each in above
        )
        is_named = 0 < len(header[column]) <= _LONGEST_LABEL and header.count(header[column]) == 1
        if len(header) == 2:
            return ""
        is_ragged = not self._layout.is_sheet and any(len(each) != len(header) for each in above)
        is_a_header = is_named and not is_a_value and not is_ragged
        return header[column] if is_a_header and (is_even or "|" in self._line_of(row)) else None

    def _line_of(self, row: list[Span]) -> str:
        return self._layout.text[row[0][0] : row[-1][1]]

    def _label_of(
        self, table: TextTable, row: list[Span], column: int
    ) -> tuple[list[str], int] | None:
        """Returns the fewest first cells that no other row starts with, and where they start."""
        cells = [self._layout.words(cell) for cell in row[: min(column, _MOST_CELLS_IN_A_LABEL)]]
        for count in range(1, len(cells) + 1):
            label = cells[:count]
            fits = all(re.search(r"\w", cell) and len(cell) <= _LONGEST_LABEL for cell in label)
            if fits and self._row_labels[tuple(map(str.casefold, label))] == 1:
                return label, row[0][0]
        return None

    @cached_property
    def _row_labels(self) -> Counter[tuple[str, ...]]:
        rows = (row for table in self._layout.tables for row in table.rows)
        return Counter(label for row in rows for label in self._starts_of(row))

    def _starts_of(self, row: list[Span]) -> list[tuple[str, ...]]:
        """Returns the words of its first cell, of its first two, and so on."""
        cells = [self._layout.words(cell).casefold() for cell in row[:_MOST_CELLS_IN_A_LABEL]]
        return [tuple(cells[:count]) for count in range(1, len(cells) + 1)]

    def _is_in_a_label(self, span: Span) -> bool:
        index = bisect_right(self._labels, (span[0], len(self._layout.text)))
        return bool(index) and span[0] < self._labels[index - 1][1]

    @cached_property
    def _labels(self) -> list[Span]:
        """The cells that a question may name, which must therefore stay as they are."""
        tables = self._layout.tables
        headers = [cell for table in tables if len(table.rows[0]) > 2 for cell in table.rows[0]]
        rows = (row for table in tables for row in table.rows if row)
        return sorted([*headers, *(cell for row in rows for cell in self._naming_cells(row))])

    def _naming_cells(self, row: list[Span]) -> list[Span]:
        """Returns its first cell, and each further one that tells it from other rows."""
        shared = sum(self._row_labels[label] > 1 for label in self._starts_of(row)[:-1])
        return row[: shared + 1]

    def _sentence_at(self, position: int) -> Span | None:
        sentences = self._layout.sentences
        index = bisect_right(sentences, (position, len(self._layout.text)))
        return sentences[index - 1] if index and position < sentences[index - 1][1] else None

    @cached_property
    def _statements(self) -> dict[str, list[tuple[Span, frozenset[str]]]]:
        """By type, the words of each sentence that has such a value."""
        found: dict[str, list[tuple[Span, frozenset[str]]]] = defaultdict(list)
        for sentence in self._layout.sentences:
            types = {each.type for each in self._within(sentence) if each.is_free or each.has_unit}
            for type_ in types:
                found[type_].append((sentence, stems_in(self._layout.words(sentence))))
        return found

    @cached_property
    def _plain(self) -> str:
        return plain_in_place(self._layout.text)


def _spread(items: list[T]) -> list[T]:
    # An odd step visits every column of a table in turn.
    return items[:: len(items) // _MOST_TRIED | 1]


def _any_has(others: Sequence[frozenset[str]], stems: frozenset[str], share: float) -> bool:
    return any(len(stems & other) >= share * len(stems) for other in others)


def _is_prose(sentence: str) -> bool:
    """Whether it is a sentence or a label with its value, and not code or a row of figures."""
    words = len(telling_words(sentence))
    if _CODE.search(sentence):
        return False
    if re.match(r"[^\W\d][^:/\d]{2,40}:\s", sentence) and words:
        return len(re.findall(r"\d+", sentence)) <= words + 3
    return words >= 3 and len(re.findall(r"\d+", sentence)) <= words


def _whole_words(text: str, start: int, end: int) -> Span:
    """Widens a stretch to the spaces around it, and to a short word that leads into it."""
    lead = _SHORT_WORD_BEFORE.search(text, max(0, start - 12), start)
    is_whole = lead and (lead.start() == 0 or text[lead.start() - 1].isspace())
    rest = _REST_OF_A_WORD.match(text, end)
    return lead.start() if lead and is_whole else start, rest.end() if rest else end


def _nearest_word(text: str, gap: Span, hidden: Sequence[Span], stems: frozenset[str]) -> str:
    spans = [
        span
        for stem, span in telling_words(text)
        if stem in stems and not any(start <= span[0] < end for start, end in (gap, *hidden))
    ]
    start, end = min(spans, key=lambda span: max(gap[0] - span[1], span[0] - gap[1]))
    return text[start:end]


def _with_gaps(text: str, stretch: Span, gap: Span, hidden: Sequence[Span]) -> str:
    """Other values are left out too, since they may differ from one sibling to the next."""
    pieces, position = [], stretch[0]
    for start, end in sorted([gap, *hidden]):
        if position < end and start < stretch[1]:
            pieces += [text[position:start], GAP if (start, end) == gap else _LEFT_OUT]
            position = end
    return " ".join("".join([*pieces, text[position : stretch[1]]]).split()).strip(" ,;.")
