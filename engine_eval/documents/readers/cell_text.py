"""Writes a cell's value as a person reads it."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

# Spreadsheets show 15 significant digits, which hides the error of binary fractions.
_SIGNIFICANT = 15
_LARGEST_EXACT = 2**53
# Plain numbers are written out in full between these powers of ten.
_PLAIN_EXPONENTS = range(-10, 21)
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
# Quoted or escaped text, a currency such as [$€-407], padding or a colour, or a sign that stands for itself.
_LITERAL = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|\[[A-Za-z]{3,}\d*\]|([$€£¥%()+ -])'
)
_AFFIX = f"(?:{_LITERAL.pattern})*"
_DIGITS = r"(?P<whole>[#0]+(?:,[#0]+)*)(?:\.(?P<places>0{0,30})(?P<optional>#{0,30}))?"
_SECTION = re.compile(f"(?P<before>{_AFFIX}){_DIGITS}(?P<after>{_AFFIX})")
_MAX_CODE = 255


def cell_text(value: object) -> str:
    """A value that has no number format. Dates are in ISO 8601, whatever the sheet's locale."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        # A long whole number is more likely an account's than a measurement, so it keeps every digit that is exact.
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


@dataclass(frozen=True)
class _Section:
    """How the numbers of one sign are written."""

    before: str
    after: str
    is_percent: bool
    is_grouped: bool
    least_digits: int
    least_places: int
    most_places: int

    @classmethod
    def parse(cls, code: str) -> "_Section | None":
        found = _SECTION.fullmatch(code)
        if not found:
            return None
        places = len(found["places"] or "")
        return cls(
            before=_LITERAL.sub(r"\1\2\3\4", found["before"]).lstrip(),
            after=_LITERAL.sub(r"\1\2\3\4", found["after"]).rstrip(),
            is_percent=any(literal[4] == "%" for literal in _LITERAL.finditer(code)),
            is_grouped="," in found["whole"],
            least_digits=found["whole"].count("0"),
            least_places=places,
            most_places=places + len(found["optional"] or ""),
        )

    def write(self, number: Decimal) -> str:
        scaled = number * 100 if self.is_percent else number
        rounded = _ROUNDING.quantize(scaled, Decimal(1).scaleb(-self.most_places))
        whole, _, fraction = format(rounded, ",f" if self.is_grouped else "f").partition(".")
        fraction = fraction.rstrip("0").ljust(self.least_places, "0")
        return (
            self.before
            + whole.zfill(self.least_digits)
            + (f".{fraction}" if fraction else "")
            + self.after
        )


@dataclass(frozen=True)
class NumberFormat:
    """One of Excel's formats for percentages, money, thousands, fixed decimals or leading zeros."""

    positive: _Section
    negative: _Section | None

    @classmethod
    def parse(cls, code: str) -> "NumberFormat | None":
        """None for any other kind of format, such as a date or a fraction."""
        positive, *others = (
            map(_Section.parse, code.split(";")) if len(code) <= _MAX_CODE else [None]
        )
        return cls(positive, others[0] if others else None) if positive else None

    def write(self, value: float) -> str:
        """The number as the sheet shows it."""
        number = _as_shown(value)
        if number >= 0:
            return self.positive.write(number)
        # A format may mark a negative number by its colour alone, which text does not have.
        if self.negative and {"-", "("} & set(self.negative.before + self.negative.after):
            return self.negative.write(-number)
        return "-" + self.positive.write(-number)
