"""Finds dates in their usual spellings."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from engine_eval.ask.replies.wording import Mention

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _GAP = r"\d\d?(?:st|nd|rd|th|\.)?", r"[\s,/-]{0,3}"
_DATE = re.compile(
    r"(?<![\da-z])(?:"
    rf"(?P<year_first>\d{{4}}(?:[-/.年]\s?\d\d?[-/.月]\s?\d\d?|[\s-]{_MONTH}[\s-]\d\d?))"
    rf"|(?P<month_named>(?:{_DAY}{_GAP}(?:(?:day )?of )?{_MONTH}|{_MONTH}{_GAP}(?:the )?{_DAY}(?!\d)){_GAP}\d{{4}}"
    rf"|\d\d?-{_MONTH}-\d\d)"
    r"|(?P<either_order>\d\d?[-/.]\s?\d\d?[-/.]\s?(?:\d{4}|\d\d))"
    r"|(?P<compact>(?:19|20)\d{6})"
    r")(?:t\d\d:[\d:.+z-]+)?(?!\d)",
    re.IGNORECASE,
)


def dates_in(text: str) -> Iterator[Mention]:
    """Each is read as 2021-05-03. In 03/05/2021 either figure may be the month, and in 3/5/21 the century is open."""
    for found in _DATE.finditer(text):
        spelling = str(found.lastgroup)
        if readings := frozenset(_valid(_readings(spelling, found[spelling].lower()))):
            yield Mention(readings, *found.span())


def _readings(spelling: str, text: str) -> list[tuple[int, int, int]]:
    figures = list(map(int, re.findall(r"\d+", text)))
    named = [number for number, month in enumerate(_MONTHS, 1) if month in text]
    match spelling:
        case "compact":
            return [(int(text[:4]), int(text[4:6]), int(text[6:]))]
        case "year_first":
            return [(figures[0], named[0] if named else figures[1], figures[-1])]
        case "month_named":
            return [(figures[1], named[0], figures[0])]
    one, other, year = figures
    return [(year, one, other), (year, other, one)]


def _valid(readings: list[tuple[int, int, int]]) -> Iterator[str]:
    for year, month, day in readings:
        for century in (1900, 2000) if year < 100 else (0,):
            with suppress(ValueError):
                yield date(century + year, month, day).isoformat()
