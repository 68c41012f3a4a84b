"""Finds figures, in digits or in words, each with its sign, scale, unit, period and bound."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache

from engine_eval.prose.dates import dates_in
from engine_eval.prose.language import ENGLISH, LANGUAGES, language_file, named_groups, pattern
from engine_eval.prose.words import Mention

CURRENCIES = ("pound", "dollar", "euro", "yen", "franc")
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_DIGITS = (
    r"(?:(?<![\w.,^])(?<!\d:)|(?<=gbp)|(?<=usd)|(?<=eur)|(?<=chf)|(?<=\d,)(?!\d{3}\b)|(?<=[^\x00-\u2e7f]))(?:"
    r"(?P<fraction>(?:(?P<whole>\d{1,9}) )?(?P<above>\d\d?)/(?P<below>[1-9]\d?)(?![\d/]))"
    r"|(?P<power>(?:(?P<factor>\d{1,9}(?:\.\d{1,9})?) ?[x×] ?)?(?P<base>[1-9]\d{0,3})\^(?P<exponent>-?\d\d?)(?!\d))"
    r"|(?P<scientific>\d{1,9}(?:\.\d{1,9})?e[+-]?\d\d?\b)"
    r"|(?P<grouped>[1-9]\d{0,2}(?P<mark>[,.' ])\d{3}(?:(?P=mark)\d{3}){0,8}(?:(?!(?P=mark))[.,]\d{1,9})?(?!\d)"
    r"|[1-9]\d?(?:,\d\d){1,4},\d{3}(?!\d))"
    r"|(?P<simple>(?:\d{1,30}(?:[.,]\d{1,30})?|\.\d{1,30})(?!\.?\d))"
    r")"
)
_REACH = 30


@dataclass(frozen=True)
class Figure(Mention):
    """A number, read as plain digits. Its span takes in its sign, scale and unit."""

    # What a word such as "million" multiplied it by.
    scale: int = 1
    # Each is a name from the language files, such as pound, month and most.
    unit: str | None = None
    period: str | None = None
    bound: str | None = None
    is_spelt_out: bool = False

    @property
    def unscaled(self) -> frozenset[str]:
        """Its readings without its scale."""
        return as_digits(Decimal(each) / self.scale for each in self.readings)


def as_digits(values: Iterable[Decimal]) -> frozenset[str]:
    """The one spelling of each value by which figures are compared."""
    return frozenset(f"{value.normalize() + 0:f}" for value in values)


def figures_in(text: str, language: str | None = ENGLISH) -> Iterator[Figure]:
    """Finds each figure in a plain text, but for those of a date.

    A `language` of None stands for any.
    """
    days = [day for day in dates_in(text) if not text[day.start : day.end].isdigit()]
    in_dates = {at for day in days for at in range(day.start, day.end)}
    for found in _figure_pattern(language).finditer(text):
        if found.start() in in_dates:
            continue
        if found["words"]:
            half = Decimal("0.5") if found["half"] else 0
            values, scale = (
                [each + half for each in _spelt_out(found["words"].lower(), language)],
                1,
            )
        else:
            values, scale = (
                _in_digits(found, language),
                _scales().get((found["scale"] or "").lower(), 1),
            )
        if values:
            yield _with_surroundings(text, found, values, scale)


def bound_on(text: str, mention: Mention) -> str | None:
    """The bound that the words beside a figure or a date set, as in "up to 16" or "16 or more"."""
    around = _surroundings()
    before = around.bound_before.search(text, max(0, mention.start - _REACH), mention.start)
    found = before or around.bound_after.match(text, mention.end)
    return found.lastgroup if found else None


def periods_in(text: str) -> set[str]:
    """The periods that a plain text names, as in "monthly" or "per day"."""
    return {str(found.lastgroup) for found in _surroundings().period.finditer(text)}


def scales_in(text: str) -> set[int]:
    """The scales that a plain text names with no figure before them, as in "in millions of
    dollars".
    """
    names = (word.removesuffix("s") for word in re.findall(r"(?<!\d )\b[a-z]{4,}", text.lower()))
    return {_scales()[name] for name in names if _scales().get(name, 0) >= 1000}


@lru_cache(2**16)
def may_be_a_number(word: str) -> bool:
    """Whether a word in lower case is made of number words, in any language."""
    part = _number_word(None)
    return bool(part.match(word) and re.fullmatch(f"(?:{part.pattern}|und){{1,26}}", word))


class _Surroundings:
    """The patterns for what may stand beside a number."""

    def __init__(self) -> None:
        def compiled(expression: str) -> re.Pattern[str]:
            return re.compile(expression, re.IGNORECASE)

        currencies = "|".join(f"(?P<{name}>{pattern(name, 'units')})" for name in CURRENCIES)
        self.currency = compiled(rf"(?:{currencies}) ?-?$")
        self.unit = compiled(rf"(?: \(\d+\)|\))?[ -]?(?:d[e'] ?)?(?:{named_groups('units')})")
        self.sign = compiled(rf"(?:(?<![\w)%-])(?<!\d )-|{pattern('minus')} )$")
        self.period = compiled(named_groups("periods"))
        self.period_after = compiled(rf" ?(?:(?:per )?\w+ ){{0,2}}?(?:{named_groups('periods')})")
        self.bound_before = compiled(rf"(?:{named_groups('bounds')})[ (]{{0,2}}$")
        self.bound_after = compiled(rf" (?=(?:{pattern('or')}) )(?:{named_groups('bounds')})")


_surroundings = cache(_Surroundings)


def _with_surroundings(
    text: str, found: re.Match[str], values: list[Decimal], scale: int
) -> Figure:
    around, (start, end) = _surroundings(), found.span()
    currency = around.currency.search(text, max(0, start - _REACH), start)
    after = None if currency else around.unit.match(text, end)
    unit = currency or after
    start, end = currency.start() if currency else start, after.end() if after else end
    sign = around.sign.search(text, max(0, start - _REACH), start)
    if sign or (currency and currency[0].endswith("-")):
        values, start = [-value for value in values], sign.start() if sign else start
    readings = as_digits(value * scale for value in values)
    if (found["scale"] or "").lower() in ("m", "b") and not unit:
        # It may stand for metres, or be a letter of a label.
        readings |= as_digits(values)
    period = around.period_after.match(text, end)
    return Figure(
        readings,
        start,
        end,
        scale,
        unit.lastgroup if unit else None,
        period.lastgroup if period else None,
        bound_on(text, Mention(readings, start, end)),
        is_spelt_out=bool(found["words"]),
    )


def _in_digits(found: re.Match[str], language: str | None) -> list[Decimal]:
    if found["fraction"]:
        return [int(found["whole"] or 0) + Decimal(found["above"]) / Decimal(found["below"])]
    if found["power"]:
        return [Decimal(found["factor"] or 1) * Decimal(found["base"]) ** int(found["exponent"])]
    if not found["grouped"]:
        return [Decimal((found["scientific"] or found["simple"]).replace(",", "."))]
    digits, mark = found["grouped"], found["mark"] or ","
    in_thousands = Decimal(digits.replace(mark, "").replace(",", "."))
    if not re.fullmatch(r"\d+[.,]\d+", digits):
        return [in_thousands]
    as_a_decimal = Decimal(digits.replace(",", "."))
    if language not in (ENGLISH, None):
        # A reply in another language may have copied its figure from an English document.
        return [in_thousands, as_a_decimal]
    if mark == ",":
        return [in_thousands]
    # A decimal seldom ends in a zero, so 245.300 may well be in thousands.
    return (
        [as_a_decimal, in_thousands]
        if digits.endswith("0") and not found["scale"]
        else [as_a_decimal]
    )


@cache
def _table(name: str, language: str | None) -> dict[str, int]:
    """The `numbers` or the `scales` of one language, or of all with English winning."""
    files = map(language_file, [language] if language else reversed(LANGUAGES))
    return {word: int(value) for file in files for word, value in file[name].items()}


@cache
def _scales() -> dict[str, int]:
    """Those that may follow digits. In "50 cents", the French word for a hundred is none."""
    words = {
        word: value for word, value in _table("scales", None).items() if not word.startswith("cent")
    }
    return words | _SHORT_SCALES


def _any_of(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(names, key=len, reverse=True))})"


@cache
def _number_word(language: str | None) -> re.Pattern[str]:
    return re.compile(_any_of([*_table("numbers", language), *_table("scales", language)]))


@cache
def _figure_pattern(language: str | None) -> re.Pattern[str]:
    word, scale = _number_word(language).pattern, _any_of(_table("scales", language))
    if not language or language_file(language).get("compounds_numbers"):
        word = f"{word}(?:(?:und)?{word}){{0,12}}"
    # In "two, three" and "two and three", the second word starts another number. After a scale it
    # does not.
    more = rf"(?:[ -](?:y |et[ -])?{word}\b|(?:(?<=hundred)|(?<=thousand)|(?<=illion))(?:,| and|, and) {word}\b)"
    in_words = rf"\b(?P<words>(?:a (?={scale}\b))?{word}\b{more}{{0,20}})(?P<half> and a half\b)?"
    return re.compile(
        rf"{_DIGITS}(?: ?(?P<scale>{_any_of(_scales())})\b(?![/-]\w))?|{in_words}", re.IGNORECASE
    )


def _spelt_out(text: str, language: str | None) -> list[Decimal]:
    """The value of some number words.

    There is none if they make no one number, or are only an article.
    """
    if text in ("ein", "eine", "un", "una", "une", "cent", "cents", "null"):
        return []
    numbers, scales = _table("numbers", language), _table("scales", language)
    total = group = 0
    parts = re.split(r"(?<!h)und", text)
    for word in _number_word(language).findall(" ".join(parts)):
        if word in numbers:
            # Only a ten or a hundred takes a smaller word after it, so "one two" is not 3.
            fits = group % 10 == 0 and (
                group % 100 == 0 or (group % 100 >= 20 and numbers[word] < 20)
            )
            if not fits and len(parts) == 1:
                return []
            group += numbers[word]
        elif scales[word] < 1000:
            group = (group or 1) * scales[word]
        else:
            total, group = total + (group or 1) * scales[word], 0
    return [Decimal(total + group)]
