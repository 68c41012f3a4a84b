"""Reads a time as people write it, where only one reading is possible."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

# Unix time in seconds from 1973 on, or in milliseconds from 1980. Other bare numbers are more
# likely a year or a date.
_UNIX = re.compile(r"(?:(?P<seconds>\d{9,10})|[3-9]\d{11}|\d{13})(?:\.\d+)?")
# People mean an hour ahead by GMT+1. The parser follows POSIX, where it is an hour behind.
_BEFORE_OFFSET = re.compile(r"(?i)\b(?:GMT|UTC) ?(?=[+-]\d)")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
# What the text leaves out is taken from these, so a text that lacks its day or month gives two
# readings.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))


def read_time(given: object) -> datetime:
    """In UTC unless it says otherwise."""
    text = str(given).strip()
    if unix := _UNIX.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1 if unix["seconds"] else 1000), UTC)
    readings = _readings(_BEFORE_OFFSET.sub("", text))
    if len(readings) != 1:
        cause = "it could be more than one day" if readings else "it is no date"
        raise ValueError(f"{cause}; write it as 2024-03-31 or 2024-03-31T09:00:00Z")
    [moment] = readings
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _readings(text: str) -> set[datetime]:
    with suppress(ValueError):
        return {datetime.fromisoformat(text)}
    if len(text) > 100 or not (year := _YEAR.search(text)):
        return set()
    # The parser only warns of a time zone's name that it does not know.
    with suppress(ValueError, OverflowError, Warning), warnings.catch_warnings(action="error"):
        orders = (False, True) if year.start() else (False,)
        return {
            parser.parse(text, default=default, dayfirst=order)
            for default in _DEFAULTS
            for order in orders
        }
    return set()
