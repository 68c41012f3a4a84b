"""Replaces what a text says, and keeps its shape.

The result has the same number of bytes, characters and lines, and the same links and headers. So an engine that only
measures a file, or counts its field rows, gives the same output for both.
"""

import html
import re
import string
import unicodedata
from collections.abc import Iterable
from functools import cache
from random import Random

_MARKUP = re.compile(r"<title[\s>].*?</title>|<!doctype[^>]*>|</?[a-z][^<>]*>", re.IGNORECASE | re.DOTALL)
_ATTRIBUTE_VALUE = re.compile(r"""(?<==)(?:"[^"]*"|'[^']*'|[^\s"'>]+)""")
_DECLARES_CHARSET = re.compile(r"<meta\s[^>]*charset", re.IGNORECASE)
_PIECE = re.compile(
    r"(?P<reference>&#?\w+;)"
    r"|(?P<label>[A-Za-z][A-Za-z-]{0,60}(?=:))"
    r"|(?P<prose>(?<!\S)[A-Za-z]+(?: [A-Za-z]+(?!\S)){2,})"
    r"|[^\W_]+"
)
_SCHEMES = ("mailto", "http", "https", "data")
_LONGEST_WORD = 12


class OtherWords:
    """Draws new letters that owe nothing to the old ones, so that they cannot be deciphered."""

    def __init__(self, random: Random, header_names: Iterable[str] = ()) -> None:
        self._random = random
        self._kept_labels = {*_SCHEMES, *header_names}

    def text(self, text: str) -> str:
        """Plain text, or the text between two tags."""
        return _PIECE.sub(self._piece, text)

    def page(self, markup: str) -> str:
        """An HTML page. Its tags stay, and so does its title, which is the Exhibit's public name."""
        pieces, position = [], 0
        for found in _MARKUP.finditer(markup):
            pieces += [self.text(markup[position : found.start()]), self._tag(found[0])]
            position = found.end()
        return "".join(pieces) + self.text(markup[position:])

    def _tag(self, tag: str) -> str:
        if _DECLARES_CHARSET.match(tag) or tag.lower().startswith("<title"):
            return tag
        return _ATTRIBUTE_VALUE.sub(lambda value: self.text(value[0]), tag)

    def _piece(self, piece: re.Match[str]) -> str:
        if piece["reference"]:
            meaning = html.unescape(piece[0])
            return f"&#{ord(self._letters(meaning[0]))};" if meaning.isalnum() else piece[0]
        if piece["label"] and piece[0].lower() in self._kept_labels:
            return piece[0]
        return self._prose(len(piece[0])) if piece["prose"] else self._letters(piece[0])

    def _prose(self, length: int) -> str:
        """Words of new lengths, so that neither their number nor their lengths survive."""
        words = []
        while length > 0:
            size = length if length <= _LONGEST_WORD else self._random.randint(4, _LONGEST_WORD - 1)
            words.append("".join(self._random.choices(string.ascii_lowercase, k=size)))
            length -= size + 1
        return " ".join(words)

    def _letters(self, word: str) -> str:
        return "".join(self._random.choice(_others_like(letter)) for letter in word)


@cache
def _others_like(letter: str) -> str:
    """Nearby characters of the same kind and size: digits for a digit, capitals for a capital, kana for kana."""
    if not letter.isalnum():
        return letter
    kind, size = unicodedata.category(letter), len(letter.encode())
    nearby = map(chr, range(max(ord(letter) - 32, 0), ord(letter) + 33))
    alike = [other for other in nearby if unicodedata.category(other) == kind and len(other.encode()) == size]
    return "".join(alike).replace(letter, "") or letter
