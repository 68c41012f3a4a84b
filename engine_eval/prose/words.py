"""Brings a text into a plain form, and cuts it into words."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from engine_eval._native import script_letters

UNSPACED = script_letters("common-ideographs")
_WORD = re.compile(rf"[^\W_{UNSPACED}]+|(?=\w)[{UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b]")
_EMPHASIS = re.compile("[*`]")
# Letters that Unicode does not take apart, and that people type without their mark all the same.
_PLAIN = str.maketrans("øØłŁđĐı’‘‐‑–—−⁄", "oOlLdDi''-----/")
# Unicode's own plain forms would make 21/2 of 2½, and 103 of 10³.
_FRACTION_AFTER_A_DIGIT = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_POWER = re.compile(r"(?<=[0-9])(?=[⁻⁰¹²³⁴-⁹])")


@dataclass(frozen=True)
class Word:
    """A word in folded case, and where it stands."""

    text: str
    start: int
    end: int
    is_capitalised: bool


@dataclass(frozen=True)
class Mention:
    """A name, date or number in a text.

    One that is ambiguous, such as 03/05/2021, has several `readings`.
    """

    readings: frozenset[str]
    start: int
    end: int


class Vocabulary:
    """Tells from how some texts write a word whether it is a name. It takes folded words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def is_common(self, word: str) -> bool:
        """Whether they ever write it, or its plural, in lower case."""
        return word in self._written[0] or f"{word}s" in self._written[0]

    def is_a_name(self, word: str) -> bool:
        """Whether they have it, and only with a capital."""
        return word in self._written[1] and word not in self._written[0]

    @cached_property
    def _written(self) -> tuple[set[str], set[str]]:
        """The words in lower case, and those with a capital."""
        written = {word for text in self._texts for word in re.findall(r"[^\W\d_]+", text)}
        lower = {plain(word) for word in written if word.islower()}
        return lower, {plain(word).casefold() for word in written if word[0].isupper()}


def unaccented(text: str) -> str:
    """The text without accents or typographic marks."""
    if text.isascii():
        return text
    text = _POWER.sub("^", _FRACTION_AFTER_A_DIGIT.sub(" ", text))
    return unicodedata.normalize(
        "NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).translate(_PLAIN))
    )


def plain(text: str) -> str:
    """The text unaccented, without emphasis, and with & spelt out.

    Whatever finds mentions takes such a text.
    """
    return _EMPHASIS.sub("", unaccented(text)).replace(" & ", " and ")


def words(text: str) -> list[Word]:
    """The words of a plain text. In a script without spaces, each character is a word."""
    return [
        Word(word[0].casefold(), *word.span(), word[0][0].isupper())
        for word in _WORD.finditer(text)
    ]


def folded_words(text: str) -> tuple[str, ...]:
    """The words of a text that need not be plain yet."""
    if text.isascii() and text.isalnum():
        return (text.lower(),)
    return tuple(_WORD.findall(plain(text).casefold()))


def spaced_words(text: str) -> str:
    """The folded words with a space around each, so that `in` finds only whole words."""
    return f" {' '.join(folded_words(text))} "
