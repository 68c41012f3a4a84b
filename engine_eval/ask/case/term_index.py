"""Finds the passages of a document that have a date, a figure or a stem.

Reading a passage for these takes a millisecond or more. So a plain search first rules out the
passages that cannot have the term, and only the rest are read.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice, pairwise

from engine_eval.ask.case.passages import passages_of
from engine_eval.ask.replies.candidates import Kind
from engine_eval.ask.replies.phrases import Terms
from engine_eval.ask.replies.text import PlainText, Span
from engine_eval.prose.dates import times_in
from engine_eval.prose.figures import may_be_a_number
from engine_eval.prose.words import plain

_LETTERS = re.compile(r"[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
_FRACTION_OR_POWER = re.compile(r"\d/\d|\^")
_YEAR = re.compile(r"[0-9]{4}")
# A longer figure is rounded as it is read.
_MOST_DIGITS = 20


class TermIndex:
    """The passages of one text."""

    def __init__(self, text: str) -> None:
        self._text, self._spans = text, list(passages_of(text))
        self._vocabularies: dict[tuple[int, Kind], set[str]] = {}

    def with_the_rarest(self, kind: Kind, terms: Sequence[str]) -> list[Span]:
        """Returns the passages that have the rarest of the terms, or none if the text lacks one."""
        candidates = {term: self._candidates(kind, term) for term in terms}
        rarest: tuple[int, str, list[int]] | None = None
        for term in sorted(candidates, key=lambda each: len(candidates[each])):
            holders = (each for each in candidates[term] if term in self._vocabulary(each, kind))
            found = list(islice(holders, rarest[0] + 1 if rarest else None))
            if not found:
                return []
            if rarest is None or (len(found), term) < rarest[:2]:
                rarest = len(found), term, found
        return [self._spans[number] for number in rarest[2]] if rarest else []

    def _candidates(self, kind: Kind, term: str) -> Sequence[int]:
        """Returns the numbers of all the passages that have the term, and of some others."""
        if kind == "date":
            return sorted(self._digits.holding(term[2:4]) | self._with_other_digits)
        if kind == "figure":
            digits = "".join(_DIGITS.findall(term)).strip("0")
            if 0 < len(digits) <= _MOST_DIGITS:
                as_a_year = self._digits.holding(term[2:]) if _YEAR.fullmatch(term) else set()
                return sorted(self._digits.holding(digits) | as_a_year | self._worked_out)
        # A word starts with its stem, but a number may be spelt in many ways.
        elif term and (kind == "identifier" or (kind != "time" and term.isalpha())):
            return sorted(self._folded.holding("s" if term == "saint" else term))
        return range(len(self._spans))

    def _vocabulary(self, number: int, kind: Kind) -> set[str]:
        if (number, kind) not in self._vocabularies:
            start, end = self._spans[number]
            text = PlainText(plain(self._text[start:end]))
            self._vocabularies[number, kind] = _terms_in(text, kind)
        return self._vocabularies[number, kind]

    @cached_property
    def _folded(self) -> "_Lines":
        return _Lines(plain(self._text[start:end]).casefold() for start, end in self._spans)

    @cached_property
    def _digits(self) -> "_Lines":
        return _Lines("".join(_DIGITS.findall(text)) for text in self._folded)

    @cached_property
    def _with_other_digits(self) -> set[int]:
        return {number for number, digits in enumerate(self._digits) if not digits.isascii()}

    @cached_property
    def _worked_out(self) -> set[int]:
        """The passages that may have a figure without its digits."""
        return self._with_other_digits | {
            number
            for number, text in enumerate(self._folded)
            if _FRACTION_OR_POWER.search(text) or any(map(may_be_a_number, _LETTERS.findall(text)))
        }


class _Lines:
    """Many short texts, searched as one."""

    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        self._whole = "\n".join(texts)
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]

    def __iter__(self) -> Iterator[str]:
        return (self._whole[start : end - 1] for start, end in pairwise(self._starts))

    def holding(self, part: str) -> set[int]:
        """Returns the numbers of the texts that hold it."""
        numbers, position = set(), 0
        while (position := self._whole.find(part, position)) >= 0:
            following = bisect_right(self._starts, position)
            numbers.add(following - 1)
            position = self._starts[following]
        return numbers


def _terms_in(text: PlainText, kind: Kind) -> set[str]:
    """A text's dates, its times, its figures, its runs of digits or its stems."""
    match kind:
        case "date":
            return {reading for each in text.dates for reading in each.readings}
        case "figure":
            years = {reading[:4] for each in text.dates for reading in each.readings}
            return years.union(*(each.readings | each.unscaled for each in text.figures))
        case "identifier":
            return {"", *re.findall(r"\d+", text.text)}
        case "time":
            return {reading for each in times_in(text.text) for reading in each.readings}
    return set(Terms(text).places)
