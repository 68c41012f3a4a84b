"""The unit of a number, where it is a currency or another common one."""

import re

from engine_eval.ask.replies.wording import Mention

_SPELLINGS = {
    "pound": "£|gbp|pounds?",
    "dollar": r"(?:us)?\$|usd|dollars?",
    "euro": "€|eur|euros?",
    "yen": "¥|jpy|yen",
    "percent": "%|per ?cent",
    "kilometre": "km|kilomet(?:re|er)s?",
    "kilogram": "kg|kilo(?:gram)?s?",
    "metre": "met(?:re|er)s?",
    **{
        unit: f"{unit}s?"
        for unit in ("second", "minute", "hour", "day", "week", "month", "year", "mile", "tonne")
    },
}
_UNIT = "|".join(f"(?P<{unit}>{spellings})" for unit, spellings in _SPELLINGS.items())
_CURRENCY = "|".join(
    f"(?P<{unit}>{_SPELLINGS[unit]})" for unit in ("pound", "dollar", "euro", "yen")
)
_BEFORE = re.compile(rf"(?<![a-z])(?:{_CURRENCY}) ?$", re.IGNORECASE)
_AFTER = re.compile(rf"\)?[ -]?(?:{_UNIT})(?![a-z\d])", re.IGNORECASE)
_LONGEST = 12


def with_unit(text: str, number: Mention) -> tuple[str | None, Mention]:
    """The unit's name, such as pound, and the number together with it."""
    if before := _BEFORE.search(text, max(0, number.start - _LONGEST), number.start):
        return before.lastgroup, Mention(number.readings, before.start(), number.end)
    if after := _AFTER.match(text, number.end):
        return after.lastgroup, Mention(number.readings, number.start, after.end())
    return None, number
