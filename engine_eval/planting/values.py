"""Finds each figure, date and name in a text, and says which of them stand for the same thing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal

from engine_eval.cases.worlds.library import library
from engine_eval.planting.framing import JAPANESE, Framing, in_any_language
from engine_eval.prose.dates import date_order, dates_in
from engine_eval.prose.excerpts import Span
from engine_eval.prose.figures import Figure, as_digits, figures_in
from engine_eval.prose.language import ENGLISH, months, word_list
from engine_eval.prose.words import plain

ValueType = Literal["number", "date", "name"]

_DIGITS = re.compile(r"\d(?:[\d.,' ]*\d)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_ADDRESS = re.compile(r"(?<!\S)(?:[^\s/@]{0,80}(?:://|@)|[(<\"']?(?:www\.|/\w))[!-~]+")
_WORD_BEFORE = re.compile(r"(?:([^\W\d_]+)\.?|([§#])) {0,2}$")
_WORD_AFTER = re.compile(r"[ -]?([^\W\d_]+)")
_RANGE = "(?:-|to|through|bis|a|and|und|et|y)"
# A figure with one of these beside it is part of a range, a code, a path, a time or a formula.
_JOINED_BEFORE = re.compile(rf"(?:[!-&*+/<-@\\^_`|~A-Za-z]|\S[-:.,]|\d {_RANGE} |\w\()$")
_JOINED_AFTER = re.compile(rf"[_/=^*+@\\A-Za-z]|[-:.,]\d| {_RANGE} \W?\d")
# As in "8 to 14 July 2012", where the first day has the month of the second.
_DAY_BEFORE = re.compile(rf"(?<!\d)\d\d?(?:\w\w|\.)? ?(?:{_RANGE}|au|al) ?$")
_YEAR = re.compile(r"1[89]\d\d|20\d\d")
_CAPITALISED = r"[A-Z][a-z]{2,}"
# A company's name after one of these is only the end of a longer one.
_RUNS_ON = re.compile(r"(?:[A-Z]\w*|&)[^\S\n\t]+$")
_REACH = 24


@dataclass(frozen=True)
class Value:
    """One place where a figure, a date or a name stands."""

    type: ValueType
    # Plain digits, a date as 2021-05-03, or the telling word of a name.
    reading: str
    # What is written anew.
    span: Span
    # That, with the rest of a name.
    whole: Span
    # Its unit as the rules for replies name it, such as day.
    unit: str | None = None
    # What it counts: its unit and scale, or else the word after it.
    counts: str = ""
    # Whether we can write another value in its form.
    can_change: bool = True
    # Whether it stands by itself as a quantity, and is no label, reference or part of a code.
    is_free: bool = True
    has_unit: bool = False
    is_spelt_out: bool = False

    @property
    def thing(self) -> tuple[str, str, str]:
        """Two values with the same are changed together."""
        return self.type, self.reading, self.counts


class _SameLength(dict[int, str]):
    """Gives each character its plain form where that is one character, so that offsets hold."""

    def __missing__(self, code: int) -> str:
        form = plain(chr(code))
        self[code] = form if len(form) == 1 else chr(code)
        return self[code]


_PLAIN = _SameLength()


def plain_in_place(text: str) -> str:
    """Returns the text without accents, and as long as it was."""
    return text if text.isascii() else text.translate(_PLAIN)


def values_in(text: str, framing: Framing, decimal_mark: str) -> list[Value]:
    """Returns all the values of a text, in order."""
    text = _ADDRESS.sub(lambda address: "_" * len(address[0]), plain_in_place(text))
    language = ENGLISH if framing.language == JAPANESE else framing.language
    figures = (_figure(text, each, framing, decimal_mark) for each in figures_in(text, language))
    return sorted([*_dates(text), *figures, *_names(text)], key=lambda value: value.span)


def number_in(digits: str, decimal_mark: str) -> Decimal | None:
    """Reads digits with their separators. Returns None where they have two readings, or none."""
    grouped = _GROUPED.fullmatch(digits)
    if grouped and (grouped[1] != decimal_mark or grouped[2] or digits.count(grouped[1]) > 1):
        return Decimal(digits.replace(grouped[1], "").replace(",", "."))
    if not grouped and re.fullmatch(r"(?:0|[1-9]\d{0,11})(?:[.,]\d{1,4})?", digits):
        return Decimal(digits.replace(",", "."))
    return None


def _dates(text: str) -> Iterator[Value]:
    for date in dates_in(text, date_order([text])):
        span = (date.start, date.end)
        written = text[date.start : date.end]
        can_change = (
            len(date.readings) == 1
            and len(re.findall(r"\d+", written)) + _names_a_month(written) == 3
            and len(re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", written)) == 1
            and not re.search(r"[\t\n]", written)
            and not (_names_a_month(written) and _follows_a_day(text, date.start))
        )
        is_free = not re.search(r"[_/=]|\w-$", text[max(0, date.start - 2) : date.start])
        yield Value("date", min(date.readings), span, span, can_change=can_change, is_free=is_free)


def _follows_a_day(text: str, start: int) -> bool:
    return bool(_DAY_BEFORE.search(text, max(0, start - _REACH), start))


def _names_a_month(written: str) -> bool:
    return any(word in months() for word in re.findall(r"[a-z]+", written.lower()))


def _figure(text: str, figure: Figure, framing: Framing, decimal_mark: str) -> Value:
    core = (_WORD_AFTER if figure.is_spelt_out else _DIGITS).search(text, figure.start, figure.end)
    span = core.span(core.lastindex or 0) if core else (figure.start, figure.end)
    written, reading = text[span[0] : span[1]], min(figure.unscaled)
    if figure.is_spelt_out:
        can_change = plain(framing.numbers.get(reading, "")) == written.lower()
    else:
        number = number_in(written, decimal_mark)
        can_change = number is not None and as_digits([number]) <= figure.unscaled
        reading = min(as_digits([number])) if number is not None and can_change else reading
    own_unit = None if figure.unit else _own_units().match(text, figure.end)
    following = _WORD_AFTER.match(text, figure.end)
    noun = following[1].lower() if following else ""
    unit = figure.unit or (own_unit[1].lower() if own_unit else None)
    end = own_unit.end() if own_unit else figure.end
    is_free = _stands_free(text, figure.start, end) and noun not in months()
    if text[span[1] : figure.end] == "b":
        is_free = False
    if not unit:
        is_a_label = _YEAR.fullmatch(written) or text[end : end + 1] == ")"
        is_free = is_free and not (is_a_label or figure.is_spelt_out)
    return Value(
        "number",
        reading,
        span,
        span,
        figure.unit,
        f"{unit or ('' if noun in word_list('function_words') else noun[:5])} {figure.scale}",
        can_change,
        is_free,
        has_unit=bool(unit) or figure.scale > 1,
        is_spelt_out=figure.is_spelt_out,
    )


def _stands_free(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - _REACH) : start]
    if _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(text, end):
        return False
    word = _WORD_BEFORE.search(before)
    if not word:
        return True
    last = (word[1] or "").lower()
    is_a_month = last in months() and (word[1][0].isupper() or len(last) > 3)
    references = in_any_language("references")
    is_unspaced_reference = not last.isascii() and last[-1] in references
    return not (
        word[2] or is_a_month or last in references or is_unspaced_reference or last[-1] == "月"
    )


@cache
def _own_units() -> re.Pattern[str]:
    units = sorted(in_any_language("units"), key=lambda unit: (-len(unit), unit))
    return re.compile(rf"(?i) ?({'|'.join(units)})(?![a-z])")


@cache
def _name_pattern() -> re.Pattern[str]:
    given = {plain(name) for style in library().people for name in style.given}
    given -= {name for name in given if name.lower() in months()}
    honorifics = map(str.capitalize, in_any_language("honorifics"))
    return re.compile(
        rf"\b(?:(?:{'|'.join(sorted(honorifics))})\.? "
        rf"(?P<titled>(?:{_CAPITALISED} )?{_CAPITALISED})"
        rf"|(?P<person>(?:{'|'.join(sorted(given))}) {_CAPITALISED})"
        rf"|(?P<company>{_CAPITALISED}(?: {_CAPITALISED}){{0,2}},? "
        rf"(?:{'|'.join(sorted(in_any_language('company_forms')))})))(?![\w-]| [A-Z])"
    )


def _names(text: str) -> Iterator[Value]:
    """Finds people and companies. Of each, the word that is changed is the one that tells it."""
    for found in _name_pattern().finditer(text):
        start, end = found.span(found.lastgroup or 0)
        words = list(re.finditer(r"\w+", text[start:end]))
        if found["company"] and words[0][0].lower() in word_list("function_words"):
            words = words[1:]
        is_a_tail = found["company"] and _RUNS_ON.search(text, max(0, start - _REACH), start)
        if (len(words) > 1 or found["titled"]) and not is_a_tail:
            word = words[0 if found["company"] else -1]
            span = (start + word.start(), start + word.end())
            yield Value("name", word[0], span, (start + words[0].start(), end))
