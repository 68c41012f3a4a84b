"""Writes a cell's value as a person reads it, and as a quote may give it."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

from engine_eval._native import NumberFormat
from engine_eval.documents.building import TextBuilder, either, row_line

# Spreadsheets show 15 significant digits, which hides the error of binary fractions.
_SIGNIFICANT = 15
_LARGEST_EXACT = 2**53
# Plain numbers are written out in full between these powers of ten.
_PLAIN_EXPONENTS = range(-10, 21)
_MAX_CODE = 255
_SCALED = re.compile(r"[0#?],(?![0#?])")
_JUST_OVER = 1 + 2**-51
_DAY_0 = datetime(1899, 12, 30)
_NEGATIVE = re.compile(r"[-−(▲△]|\b[CD]R\b", re.IGNORECASE)


def formatted(value: object, code: str | None) -> str:
    """A number as its format shows it, or a date in ISO 8601. The other spelling is a variant."""
    stored = cell_text(value)
    number_format = _number_format(code) if code else None
    if number_format is None or isinstance(value, str | bool):
        return stored
    if not isinstance(value, int | float):
        return either(stored, number_format.write(_days(value)).strip(), "shown date")
    # ssfmt rounds 1.005 down, and cuts a whole number short where a comma scales it by 1,000.
    is_rounded = value % 1 or _SCALED.search(code or "")
    shown = number_format.write(value * _JUST_OVER if is_rounded else value).strip()
    # A format may mark a negative number by its colour alone, which text does not have.
    if value < 0 and not _NEGATIVE.search(shown) and re.search("[1-9]", shown):
        shown = f"-{shown}"
    return either(shown or stored, stored, "stored value")


def add_row(
    text: TextBuilder,
    sheet: str,
    number: int,
    cells: list[str],
    is_hidden: bool,
    hidden_columns: set[int],
) -> None:
    """Adds a row's line. Its place says what of it is hidden, and a quote may skip hidden cells."""
    hidden = [at for at in hidden_columns if 0 <= at < len(cells) and cells[at]]
    for at in hidden:
        cells[at] = either(cells[at], "", "hidden cell")
    remark = " (hidden)" if is_hidden else " (has hidden cells)" if hidden else ""
    text.add(row_line(cells), f"{sheet}, row {number}{remark}")


def sheet_place(name: str, is_hidden: bool) -> str:
    """How a place names a sheet."""
    return f"sheet {name} (hidden)" if is_hidden else f"sheet {name}"


@lru_cache(1024)
def _number_format(code: str) -> NumberFormat | None:
    if len(code) <= _MAX_CODE and code.lower() not in ("general", "@"):
        with suppress(ValueError):
            return NumberFormat(code)
    return None


def _days(value: object) -> float:
    if isinstance(value, time):
        value = datetime.combine(_DAY_0, value)
    elif isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    span = value - _DAY_0 if isinstance(value, datetime) else value
    return span / timedelta(days=1) if isinstance(span, timedelta) else 0


def cell_text(value: object) -> str:
    """A value that has no number format. Dates are in ISO 8601, whatever the sheet's locale."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        # A long whole number is more likely an account's than a measurement, so it keeps every
        # digit that is exact.
        if value.is_integer() and abs(value) <= _LARGEST_EXACT:
            return str(int(value))
        number = _as_shown(value)
        return f"{number:f}" if number.adjusted() in _PLAIN_EXPONENTS else f"{number:E}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        moment = value + timedelta(milliseconds=500)
        clock = _clock(moment.hour, moment.minute, moment.second)
        return f"{moment.date()} {clock}".removesuffix(" 00:00")
    if isinstance(value, time):
        return _clock(value.hour, value.minute, value.second)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return ("-" if value.days < 0 else "") + _clock(*divmod(minutes, 60), seconds)
    return str(value)


def _clock(hours: int, minutes: int, seconds: int) -> str:
    return f"{hours:02}:{minutes:02}" + (f":{seconds:02}" if seconds else "")


def _as_shown(value: float) -> Decimal:
    return Decimal(f"{value or 0:.{_SIGNIFICANT}g}")
