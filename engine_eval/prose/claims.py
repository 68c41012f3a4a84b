"""Checks the figures, dates and names of a sentence against the text that it cites."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import takewhile

from engine_eval.prose.citations import Citation, Citing
from engine_eval.prose.dates import dates_in, times_in
from engine_eval.prose.figures import CURRENCIES, Figure, as_digits, figures_in, scales_in
from engine_eval.prose.language import language_of, months, ordinals, word_list
from engine_eval.prose.marks import is_a_sources_heading, without_file_names, without_marks
from engine_eval.prose.sentences import sentences_in
from engine_eval.prose.words import KnownWords, Word, folded_words, plain, words

# A line that was wrapped goes on in the next, unless that starts an item, a row or a heading.
_WRAP = re.compile(r"(?m)^(?![#|]).*[^\s.:!?\]]\n(?![ \t]*(?:[-*+•#|>]|\d+[.)] |\n))")
_NO_CLAIM = re.compile(
    r"(?i)^\W*\d{1,3}[.)] |(?<=\])\([^()\s]*\)|(?:\b(?:pages?|pp?\.|sources?|rows?|steps?) ?)\d+"
)
_LIST_ITEM = re.compile(r"[-*+•|]|\d{1,3}[.)]")
_FISCAL_YEAR = re.compile(r"\bFY ?(?=\d{4})")
_QUARTER = re.compile(r"(?i)\b(first|second|third|fourth)[ -]quarter\b")
_NEXT_WORD = re.compile(r" ([a-z]{3,})")
# The unit of a figure that can be no sum or percentage, such as that in "45 staff", or a year.
_COUNT = "count"
_SHORT_TEXT = 5_000


def cited_sentences(citing: Citing) -> Iterator[tuple[str, list[Citation]]]:
    """Each sentence that has a mark, with what that cites. With no marks, each cites everything."""
    letters = list(_WRAP.sub(lambda line: f"{line[0][:-1]} ", citing.body))
    for mark in citing.marks:
        letters[mark.start : mark.end] = " " * (mark.end - mark.start)
    text = "".join(letters)
    spans = list(sentences_in(text))
    marks, number = defaultdict[int, list[Citation]](list), 0
    for mark, cited in citing.marks.items():
        # A mark after a full stop is that sentence's. One that opens a line is the next one's.
        opens_a_line = re.search(r"\n[-*\s]*\Z", text[max(mark.start - 20, 0) : mark.start])
        is_ahead = opens_a_line and re.match(r" *\S", text[mark.end : mark.end + 40])
        while number + 1 < len(spans) and (
            spans[number + 1][0] <= mark.start or (is_ahead and spans[number][1] <= mark.start)
        ):
            number += 1
        marks[number] += cited
    sentences = [re.sub(r" (?=[.,;:])", "", " ".join(text[a:b].split())) for a, b in spans]
    _spread(marks, sentences, [_is_in_a_list(text, start) for start, _ in spans])
    for number, sentence in enumerate(sentences):
        if cited := marks[number] if citing.marks else citing.cited:
            yield sentence, list(dict.fromkeys(cited))


def _is_in_a_list(text: str, at: int) -> bool:
    return bool(_LIST_ITEM.match(text[text.rfind("\n", 0, at) + 1 : at + 4].lstrip()))


def _spread(
    marks: defaultdict[int, list[Citation]], sentences: Sequence[str], is_listed: Sequence[bool]
) -> None:
    """Gives the marks of "Sources: [1]" to the unmarked sentences just above it, and those of
    "It says [1]:" to the unmarked items of the list below.
    """
    for number in [number for number in marks if number < len(sentences)]:
        if is_a_sources_heading(sentences[number]):
            reach = takewhile(lambda other: not marks[other], reversed(range(number)))
        elif sentences[number].endswith(":") and not is_listed[number]:
            reach = takewhile(is_listed.__getitem__, range(number + 1, len(sentences)))
        else:
            continue
        for other in reach:
            marks[other] = marks[other] or marks[number]


class CitedText:
    """The figures, dates and words of a chunk or a file."""

    def __init__(self, text: str) -> None:
        self.text = _in_one_spelling(text)
        self.language = language_of(self.text)

    @cached_property
    def words(self) -> set[str]:
        """In folded case, and without a plural's s. A month has all its names."""
        numbers = {int(day[5:7]) for day in self.moments if "-" in day}
        numbers |= {months().get(word, 0) for word in folded_words(self.text)}
        named = (name for name, number in months().items() if number in numbers)
        return {word.removesuffix("s") for word in (*folded_words(self.text), *named)}

    @cached_property
    def moments(self) -> set[str]:
        """Its dates and times of day."""
        found = (*dates_in(self.text), *times_in(self.text))
        return {reading for each in found for reading in each.readings}

    @cached_property
    def figures(self) -> dict[str, list[Figure]]:
        """By each value that they may have. A date gives its day and its year."""
        by_value = defaultdict(list)
        for figure in figures_in(self.text, self.language):
            noun = not (figure.unit or figure.period) and _NEXT_WORD.match(self.text, figure.end)
            counts = noun and noun[1] not in word_list("function_words")
            for value in figure.readings | figure.unscaled:
                by_value[value].append(replace(figure, unit=_COUNT) if counts else figure)
        for day in (each for each in self.moments if "-" in each):
            for value in (day[:4], day[-2:].lstrip("0")):
                by_value[value].append(Figure(frozenset([value]), 0, 0, unit=_COUNT))
        return dict(by_value)

    def has_figure(self, claimed: Figure) -> bool:
        """Whether it has the value, with no other scale, unit or period. "$1.2m" may be rounded."""
        same = [each for value in claimed.readings for each in self.figures.get(value, ())]
        if claimed.unit == "percent" and "\t" in self.text:
            # A sheet stores a percentage as a fraction.
            fractions = as_digits(Decimal(value) / 100 for value in claimed.readings)
            cells = (rf"\t{re.escape(value)}(?![^\t\n])" for value in fractions if "." in value)
            if any(re.search(cell, self.text) for cell in cells):
                return True
        if claimed.scale > 1:
            # A table may state its scale once, in its heading.
            bare = (each for value in claimed.unscaled for each in self.figures.get(value, ()))
            same += [each for each in bare if each.scale == 1 and self._names_a_scale]
            shown = Decimal(min(claimed.unscaled))
            places = max(-int(shown.as_tuple().exponent), 0)
            for value, figures in self.figures.items():
                if len(value) < 20 and round(Decimal(value) / claimed.scale, places) == shown:
                    same += figures
        else:
            same = [each for each in same if each.readings & claimed.readings]
        return any(
            _agree(claimed.unit, each.unit) and _agree(claimed.period, each.period) for each in same
        )

    def spells_out(self, name: str) -> bool:
        """Whether it has words with these initials, as "chief financial officer" has CFO."""
        if not re.fullmatch("[A-Z]{2,6}", name):
            return False
        # In a long text, some words in lower case have any initials by chance.
        flags = re.IGNORECASE if len(name) > 2 and len(self.text) < _SHORT_TEXT else re.NOFLAG
        phrase = "[ -](?:(?:of|and|for|the) ){0,2}".join(f"{letter}[a-z]{{3,}}" for letter in name)
        return bool(re.search(rf"\b{phrase}", self.text, flags))

    @cached_property
    def _names_a_scale(self) -> bool:
        return bool(scales_in(self.text))


def lacking(
    sentence: str, cited: Sequence[CitedText], context: CitedText, vocabulary: KnownWords
) -> list[str]:
    """The sentence's dates, figures and names that none of the cited texts has.

    A name may also stand in the `context`, such as the question or a file's title.
    """
    text = _in_one_spelling(_NO_CLAIM.sub(" ", without_file_names(without_marks(sentence))))
    language, missing = language_of(text), []
    moments = [*dates_in(text), *times_in(text)]
    for moment in moments:
        if all(moment.readings.isdisjoint(each.moments) for each in cited):
            missing.append(text[moment.start : moment.end])
    in_moments = {at for each in moments for at in range(each.start, each.end)}
    figures = list(figures_in(text, language))
    for figure in figures:
        is_a_count = figure.is_spelt_out and not figure.unit and figure.readings <= {"1", "2"}
        if figure.start in in_moments or is_a_count:
            continue
        if not any(each.has_figure(figure) for each in cited):
            missing.append(text[figure.start : figure.end])
    # A scale or a unit, such as EUR, is no name.
    for figure in (each for each in figures if not each.is_spelt_out):
        text = text[: figure.start] + "0" * (figure.end - figure.start) + text[figure.end :]
    # German gives every noun a capital, and a translation changes the names of places.
    is_foreign = language == "de" or all(each.language not in (None, language) for each in cited)
    for name in _names(text, vocabulary, least_words=2 if language and is_foreign else 1):
        written = (part for part in name.split() if not any(it.spells_out(part) for it in cited))
        parts = {word.removesuffix("s") for word in folded_words(" ".join(written))}
        unheld = (
            part for part in parts if all(part not in each.words for each in (*cited, context))
        )
        if any(not vocabulary.is_common(part) for part in unheld):
            missing.append(name)
    return list(dict.fromkeys(missing))


def _names(text: str, vocabulary: KnownWords, least_words: int) -> Iterator[str]:
    """Each run of capitalised words. The first word of a sentence counts if it is a known name."""
    incidental = word_list("function_words") | word_list("titles")
    label = re.match(r"[^:.\d]{1,40}:", text)
    runs: list[list[Word]] = []
    for word in words(text):
        if not word.is_capitalised or word.text in incidental or len(word.text) == 1:
            continue
        lead = text[max(word.start - 10, 0) : word.start]
        is_first = re.search(r"[:|•“\"]\W*\Z", lead) or not re.search(r"\w", text[: word.start])
        is_a_label = label and word.end < label.end()
        if (is_first or is_a_label) and not vocabulary.is_a_name(word.text):
            continue
        if runs and text[runs[-1][-1].end : word.start] == " ":
            runs[-1].append(word)
        else:
            runs.append([word])
    return (text[run[0].start : run[-1].end] for run in runs if len(run) >= least_words)


def _in_one_spelling(text: str) -> str:
    """The plain text, with 2023 for FY2023 and Q4 for the fourth quarter."""
    text = _FISCAL_YEAR.sub("", plain(text))
    return _QUARTER.sub(lambda quarter: f"Q{ordinals()[quarter[1].lower()]}", text)


def _agree(claimed: str | None, held: str | None) -> bool:
    if held == _COUNT:
        return claimed not in (*CURRENCIES, "percent")
    return claimed is None or held is None or claimed == held
