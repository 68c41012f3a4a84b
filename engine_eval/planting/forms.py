"""Draws new values, and writes each in the form of the one that it replaces."""

import re
from collections.abc import Collection
from datetime import date, timedelta
from decimal import Decimal

from engine_eval.cases.worlds.chance import Chance
from engine_eval.planting.framing import Framing, all_framings
from engine_eval.planting.values import Value, plain_in_place
from engine_eval.prose.figures import as_digits
from engine_eval.prose.language import months
from engine_eval.prose.words import plain

# For six siblings, a withheld one, and the amendments, rival records and orders that speak of them.
NEW_VALUES = 14
_WEEKS = 80
_TRIES = 120


def new_numbers(
    value: Value, spelt: Collection[str] | None, taken: Collection[str], chance: Chance
) -> list[str]:
    """Returns different figures of about the same size, and as round as there is room for.

    If the figure is spelt out anywhere, they are among the `spelt` ones. None is `taken`.
    """
    old = Decimal(value.reading)
    if spelt is not None:
        free = [each for each in spelt if each not in taken]
        return chance.shuffled(sorted(free, key=lambda each: abs(int(each) - old))[:NEW_VALUES])
    step = Decimal(10) ** int(old.normalize().as_tuple().exponent)
    while step > 1 and old / step < NEW_VALUES:
        step /= 10
    steps = int(old / step)
    low = max(2, steps // 2)
    high = max(steps * 2, low + 2 * NEW_VALUES)
    if value.unit == "percent" and old < 100:
        high = min(high, int(100 / step) - 1)
    drawn = (min(as_digits([chance.between(low, high) * step])) for _ in range(_TRIES))
    return [each for each in dict.fromkeys(drawn) if each not in taken and each != "1"][:NEW_VALUES]


def particular_number(value: Value, chance: Chance) -> str:
    """Returns a figure with so many digits that nobody would hit on it by guessing."""
    digits = Decimal(chance.between(101, 999) * 10 + chance.between(1, 9))
    if value.unit == "percent" or "." in value.reading:
        return str(digits / 100)
    return str(digits * 10 ** max(0, len(value.reading) - 4))


def new_dates(value: Value, taken: Collection[str], chance: Chance) -> list[str]:
    """Returns days on the same weekday. Each is after the 12th, so that it looks like no month."""
    old = date.fromisoformat(value.reading)
    days = (old + timedelta(weeks=weeks) for weeks in range(-_WEEKS, _WEEKS // 2))
    free = [day.isoformat() for day in days if day.day > 12 and day.isoformat() not in taken]
    return chance.shuffled(free)[:NEW_VALUES]


def in_the_form_of(written: str, value: Value, new: str, framing: Framing) -> str:
    """Writes a new reading as the text at the value's span is `written`."""
    if value.type == "date":
        return _date_like(
            written, date.fromisoformat(value.reading), date.fromisoformat(new), framing
        )
    if value.type == "name":
        return _cased_like(written, new)
    if value.is_spelt_out:
        return _cased_like(written, framing.numbers[new])
    return _number_like(written, Decimal(value.reading), Decimal(new), framing)


def _cased_like(written: str, word: str) -> str:
    if written.isupper():
        return word.upper()
    return word.capitalize() if written[0].isupper() else word.lower()


def _number_like(written: str, old: Decimal, new: Decimal, framing: Framing) -> str:
    decimals = sum(map(str.isdigit, written)) - len(str(int(old)))
    marks = re.findall(r"\D", written)
    point = marks.pop() if decimals else framing.decimal_mark
    decimals = max(decimals, -int(new.normalize().as_tuple().exponent))
    grouping = marks[0] if marks else ""
    return f"{new:,.{decimals}f}".translate({ord(","): grouping, ord("."): point})


def _date_like(written: str, old: date, new: date, framing: Framing) -> str:
    parts = list(re.finditer(r"(\d+)(st|nd|rd|th|er|o\b)?|[a-z]+", plain_in_place(written).lower()))
    short = [part for part in parts if part[1] and len(part[1]) < 4]
    starts_with_the_year = bool(parts[0][1]) and len(parts[0][1]) == 4
    day = short[-1] if starts_with_the_year else next(p for p in short if int(p[1]) == old.day)
    is_padded = any(part[1].startswith("0") for part in short) or "-" in written
    for part in reversed(parts):
        if part is day:
            text = f"{new.day}{_ordinal_ending(new.day) if part[2] in _ENGLISH_ENDINGS else ''}"
        elif part in short:
            text = f"{new.month:02}" if is_padded else str(new.month)
        elif part[1]:
            text = str(new.year)
        elif part[0] in months():
            text = _cased_like(written[part.start() : part.end()], _month(part[0], new, framing))
        else:
            continue
        written = written[: part.start()] + text + written[part.end() :]
    return written


_ENGLISH_ENDINGS = ("th", "st", "nd", "rd")


def _ordinal_ending(day: int) -> str:
    return _ENGLISH_ENDINGS[day % 10 if day > 20 and day % 10 < 4 else 0]


def _month(old: str, new: date, framing: Framing) -> str:
    """Names the new month in the language of the old one. Only English names are shortened."""
    for each in (framing, *all_framings()):
        names = each.months.split()
        full = plain(names[months()[old] - 1]).lower()
        if full.startswith(old):
            is_short = old != full and each.language == "en"
            return names[new.month - 1][: 3 if is_short else None]
    return framing.months.split()[new.month - 1]
