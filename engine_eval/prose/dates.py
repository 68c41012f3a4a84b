"""Finds dates and times of day, in their usual spellings."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Literal

from engine_eval.prose.language import months, ordinals
from engine_eval.prose.words import Mention

DateOrder = Literal["day-first", "month-first"]

_IN_FIGURES = re.compile(r"(?<![\w./-])(\d\d?)([-/.])(\d\d?)\2(?:19|20)\d\d(?!\d)")
# A search for one fixed mark is many times quicker than one for any digit.
_YEAR_AFTER = [re.compile(rf"{mark}(?:19|20)\d\d") for mark in ("-", "/", r"\.")]
_TIME = re.compile(
    r"(?<![\w:.,])(?P<hour>[012]?\d)(?:(?:[:h]|\.(?=\d\d ?(?:[ap]\.?m|uhr)))(?P<minute>[0-5]\d)(?::00)?(?![\d:])"
    r"|(?= ?(?:[ap]\.?m|uhr|o'clock)\b))(?: ?(?P<half>[ap])\.?m\b| uhr| o'clock)?",
    re.IGNORECASE,
)


def dates_in(text: str, order: DateOrder | None = None) -> Iterator[Mention]:
    """Finds each date in a plain text, and reads it as 2021-05-03.

    Without an `order`, either figure of 03/05/2021 may be the month. In 3/5/21 the century is open.
    """
    if not re.search(r"\d\d", text):
        return
    for found in _date_pattern().finditer(text):
        spelling = str(found.lastgroup)
        readings = [list(_valid(*each)) for each in _readings(spelling, found[spelling].lower())]
        if order and len(readings) > 1 and all(readings):
            readings = [readings[order == "month-first"]]
        if any(readings):
            yield Mention(frozenset(day for each in readings for day in each), *found.span())


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """The order that dates such as 25/12/2021 show.

    None if the texts show neither order, or both.
    """
    orders: set[DateOrder] = set()
    for text in texts:
        for year in (found for pattern in _YEAR_AFTER for found in pattern.finditer(text)):
            if day := _IN_FIGURES.search(text, year.start() - len("25/12"), year.end() + 1):
                first, second = int(day[1]), int(day[3])
                if min(first, second) <= 12 < max(first, second) <= 31:
                    orders.add("day-first" if first > 12 else "month-first")
    return orders.pop() if len(orders) == 1 else None


def times_in(text: str) -> Iterator[Mention]:
    """Finds each time of day in a plain text, and reads it as 14:30. A bare 2:30 may be either half
    of the day.
    """
    for found in _TIME.finditer(text):
        hour = int(found["hour"])
        if found["half"]:
            hours = [hour % 12 + (12 if found["half"].lower() == "p" else 0)]
        else:
            hours = [hour, hour + 12] if hour < 12 and not found["hour"].startswith("0") else [hour]
        yield Mention(
            frozenset(f"{each:02}:{found['minute'] or '00'}" for each in hours), *found.span()
        )


@cache
def _date_pattern() -> re.Pattern[str]:
    month = rf"(?:{'|'.join(sorted(months(), key=len, reverse=True))})(?![a-z])\.?"
    day = rf"(?:\d\d?(?:st|nd|rd|th|er|o|\.)?|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(ordinals())}))"
    gap = r"[\s,/-]{0,3}"
    day_and_month = rf"{day}{gap}(?:(?:day )?of |de )?{month}|{month}{gap}(?:the )?{day}(?!\d)"
    return re.compile(
        r"(?<![\da-z])(?<!\d\.)(?:"
        rf"(?P<year_first>\d{{4}}(?:[-/.年]\s?\d\d?[-/.月]\s?\d\d?|[\s-]{month}[\s-]\d\d?))"
        # A footnote's number may have lost its brackets, and stand right after the year.
        rf"|(?P<month_named>(?:{day_and_month}){gap}(?:del? |of |in )?\d{{4}}|\d\d?-{month}-\d\d(?!\d))\d{{0,3}}"
        r"|(?P<either_order>\d\d?(?P<mark>[-/.])\s?\d\d?(?P=mark)\s?(?:\d{4}|\d\d))"
        r"|(?P<compact>(?:19|20)\d{6})"
        r")(?:t\d\d:[\d:.+z-]+)?(?!\d)",
        re.IGNORECASE,
    )


def _readings(spelling: str, text: str) -> list[tuple[int, int, int]]:
    """Each possible year, month and day.

    Where there are two, the one with the day first comes first.
    """
    figures, names = list(map(int, re.findall(r"\d+", text))), re.findall(r"[a-z]+", text)
    month = next((months()[name] for name in names if name in months()), 0)
    match spelling:
        case "compact":
            return [(int(text[:4]), int(text[4:6]), int(text[6:]))]
        case "year_first":
            return [(figures[0], month or figures[1], figures[-1])]
        case "month_named":
            spelt_out = sum(
                (ordinals() | {"twenty": 20, "thirty": 30}).get(name, 0) for name in names
            )
            return [(figures[-1], month, figures[0] if len(figures) > 1 else spelt_out)]
    one, other, year = figures
    return [(year, other, one), (year, one, other)]


def _valid(year: int, month: int, day: int) -> Iterator[str]:
    for century in (1900, 2000) if year < 100 else (0,):
        with suppress(ValueError):
            yield date(century + year, month, day).isoformat()
