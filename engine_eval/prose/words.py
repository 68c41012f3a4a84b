"""Brings a text into a plain form, and cuts it into words."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from engine_eval._native import script_letters

UNSPACED = script_letters("common-ideographs")
_WORD = re.compile(rf"[^\W_{UNSPACED}]+|(?=\w)[{UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b]")
# With its first character apart, a search for it is several times quicker.
_BEYOND_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]*")
_MARKS_AS_SPACES = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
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


class KnownWords:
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
        # Cutting at spaces first is several times quicker, since most words recur.
        between_spaces: set[str] = set()
        for text in self._texts:
            between_spaces.update(text.split())
        written = set(re.findall(r"[^\W\d_]+", " ".join(between_spaces)))
        lower = {plain(word) for word in written if word.islower()}
        return lower, {plain(word).casefold() for word in written if word[0].isupper()}


def unaccented(text: str) -> str:
    """The text without accents or typographic marks."""
    if text.isascii():
        return text
    # Most of such a text is still ASCII, and only the last character before a stretch bears on it.
    return _BEYOND_ASCII.sub(
        lambda found: _unaccented(text[found.start() - 1 : found.start()] or " ", found[0]), text
    )


@lru_cache(4096)
def _unaccented(before: str, stretch: str) -> str:
    text = _POWER.sub("^", _FRACTION_AFTER_A_DIGIT.sub(" ", before + stretch))
    return unicodedata.normalize(
        "NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).translate(_PLAIN))
    )[1:]


def plain(text: str) -> str:
    """The text unaccented, without emphasis, and with & spelt out.

    Whatever finds mentions takes such a text.
    """
    return unaccented(text).replace("*", "").replace("`", "").replace(" & ", " and ")


def words(text: str) -> list[Word]:
    """The words of a plain text. In a script without spaces, each character is a word."""
    return [
        Word(word[0].casefold(), *word.span(), word[0][0].isupper())
        for word in _WORD.finditer(text)
    ]


def bare_words(text: str) -> list[str]:
    """The words of a text as they are written, without their places."""
    spaced = text.encode(errors="replace").translate(_MARKS_AS_SPACES).decode()
    if spaced.isascii():
        return spaced.split()
    found = []
    for piece in spaced.split():
        if piece.isascii():
            found.append(piece)
        else:
            found += _WORD.findall(piece)
    return found


def folded_words(text: str) -> tuple[str, ...]:
    """The words of a text that need not be plain yet."""
    if text.isascii() and text.isalnum():
        return (text.lower(),)
    return tuple(bare_words(plain(text).casefold()))


def spaced_words(text: str) -> str:
    """The folded words with a space around each, so that `in` finds only whole words."""
    return f" {' '.join(folded_words(text))} "
