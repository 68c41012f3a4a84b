"""Works out the labels of numbered paragraphs and notes, which a file does not store."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from engine_eval.documents.building import either
from engine_eval.documents.typography import as_set

_ROMAN = dict(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_LARGEST_IN_LETTERS = 4000
_MAX_PATTERN = 200


@dataclass(frozen=True)
class Level:
    """How one level of a list is numbered."""

    # Such as "%1.%2", in which %1 is the number at the first level.
    pattern: str
    # How its own number is written: "1", "01", "a", "A", "i", "I", or "" for not at all.
    style: str = "1"
    start: int = 1
    # Whether the numbers of the levels above are written in digits, whatever their own style.
    is_legal: bool = False


class ListCounter:
    """Counts the items of one list."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def restart(self, depth: int, number: int) -> None:
        """Makes `number` the next at this depth."""
        self._numbers[depth] = number - 1

    def next_label(self, levels: Mapping[int, Level], depth: int) -> str:
        """The label of the next item at this depth, which counts from 0. A bullet has none."""
        if depth not in levels:
            return ""
        level = levels[depth]
        above = {at: self._numbers.get(at, each.start) for at, each in levels.items() if at < depth}
        self._numbers = above | {depth: self._numbers.get(depth, level.start - 1) + 1}

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            if at not in self._numbers:
                return ""
            return numeral(self._numbers[at], "1" if level.is_legal else levels[at].style)

        return re.sub(r"%(\d)", number, level.pattern[:_MAX_PATTERN])


def numeral(number: int, style: str) -> str:
    """The number in one of the styles of a `Level`."""
    if style.lower() not in ("a", "i") or not 0 < number < _LARGEST_IN_LETTERS:
        return str(number).zfill(2 if style == "01" else 1) if style else ""
    if style.lower() == "a":
        repeats, letter = divmod(number - 1, 26)
        written = chr(ord("a") + letter) * (repeats + 1)
    else:
        written = ""
        for value, letters in _ROMAN.items():
            count, number = divmod(number, value)
            written += letters * count
    return written.upper() if style.isupper() else written


def list_label(label: str) -> str:
    """What goes before a paragraph, and a quote may leave out. A bullet is no label."""
    is_bullet = label.strip() == "o" or not any(map(str.isalnum, label))
    return "" if is_bullet else either(f"{label.strip()} ", "", "label")


def labelled(label: str, text: str) -> str:
    """A paragraph with its label. An empty one stays empty."""
    return list_label(label) + text if label and text.strip() else text


def note_mark(number: int | str) -> str:
    """A reference to a note. It is not in the text, and a quote may give it."""
    return either("", as_set(str(number), shift=1), "note mark")
