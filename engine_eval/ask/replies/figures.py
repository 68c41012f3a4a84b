"""Finds numbers, in digits or in English words, and identifiers such as TM917010."""

import re
from collections.abc import Iterator
from decimal import Decimal

from engine_eval.ask.replies.dates import dates_in
from engine_eval.ask.replies.wording import Mention, folded_words, words

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: value for value, word in enumerate(_UNITS.split())}
_SMALL |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)} | {"once": 1, "twice": 2}
_SCALES = {
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "k": 10**3,
    "bn": 10**9,
}
_SCALE = "hundred|thousand|million|billion"
_SMALL_WORD = rf"(?:{'|'.join(_SMALL)})\b"
# In "two, three" and "two and three", the second word starts another number. After a scale it does not.
_AFTER_A_SCALE = rf"(?:[ -](?:{_SCALE})\b(?:,?(?: and)? {_SMALL_WORD}(?:[ -]{_SMALL_WORD})?)?)*"
_NUMBER = re.compile(
    r"(?:(?<![\w.,])|(?<=gbp)|(?<=usd)|(?<=eur)|(?<=\d,)(?!\d{3}\b))(?P<sign>(?<![\w)])-[£$€]?)?"
    r"(?P<digits>\d{1,3}(?P<mark>[,.' ])\d{3}(?:(?P=mark)\d{3}){0,8}(?:[.,]\d\d?)?(?!\d)"
    r"|\d{1,30}(?:[.,]\d{1,30})?(?!\d))"
    rf"(?: ?(?P<scale>{_SCALE}|k|bn|m)\b)?"
    rf"|\b(?P<words>{_SMALL_WORD}(?:[ -]{_SMALL_WORD})?{_AFTER_A_SCALE})",
    re.IGNORECASE,
)


def numbers_in(text: str) -> Iterator[Mention]:
    """Each is read as plain digits, and 12.345 as both 12.345 and 12345. The figures of a date are no numbers."""
    in_dates = {
        at
        for day in dates_in(text)
        for at in range(day.start, day.end)
        if not text[day.start : day.end].isdigit()
    }
    for found in _NUMBER.finditer(text):
        if found.start() not in in_dates:
            values = _spelt_out(found["words"].lower()) if found["words"] else _in_digits(found)
            yield Mention(frozenset(f"{value.normalize():f}" for value in values), *found.span())


def identifiers_in(text: str, like: str) -> Iterator[Mention]:
    """Whatever has letters and digits where `like` has them, with any marks between. Each is read as `bare` has it."""
    shape, found, free_from = _shape(bare(like)), words(text), 0
    for first, word in enumerate(found):
        joined = ""
        for last in found[first : first + len(shape)] if word.start >= free_from else ():
            joined += last.text
            if len(joined) >= len(shape):
                if _shape(joined) == shape:
                    free_from = last.end
                    yield Mention(frozenset([joined]), word.start, last.end)
                break


def bare(identifier: str) -> str:
    """Its letters and digits alone, in folded case."""
    return "".join(folded_words(identifier))


def _shape(identifier: str) -> list[bool]:
    return [character.isdigit() for character in identifier]


def _in_digits(found: re.Match[str]) -> list[Decimal]:
    digits, mark, scale = found["digits"], found["mark"], (found["scale"] or "").lower()
    spellings = [digits.replace(mark, "") if mark else digits]
    if mark == "." and digits.count(".") == 1 and "," not in digits:
        spellings.append(digits)
    # An m stands for million or for metres.
    factors = (1, 10**6) if scale == "m" else (_SCALES.get(scale, 1),)
    sign = -1 if found["sign"] else 1
    return [
        sign * factor * Decimal(spelling.replace(",", "."))
        for spelling in spellings
        for factor in factors
    ]


def _spelt_out(text: str) -> list[Decimal]:
    total = group = 0
    for word in re.findall(r"[a-z]+", text):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        elif word in _SMALL:
            # Only a ten or a hundred takes a smaller word after it, so "one two" is not 3.
            if group % 10 or (group % 100 and (group % 100 < 20 or _SMALL[word] > 9)):
                return []
            group += _SMALL[word]
    return [Decimal(total + group)]
