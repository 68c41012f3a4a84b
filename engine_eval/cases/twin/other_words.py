"""Replaces what a text says, and keeps its shape.

The result has the same number of bytes, characters and lines, and the same links and headers. So an
engine that only measures a file, or counts its field rows, gives the same output for both.
"""

import re
import string
import unicodedata
from collections.abc import Iterable
from functools import cache
from random import Random

from engine_eval.common.text import unescape_html

_MARKUP = re.compile(
    r"<title[^<>]*>(?P<title>[^<]*(?:<(?!/?title)[^<]*)*)</title\s*>"
    r"|<!doctype[^>]*>"
    r"""|(?P<name></?[a-z][a-z0-9:-]*)(?P<attributes>[\s/](?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*+)?>""",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""(?P<name>[\w:-]+\s*=\s*)?(?P<value>"[^"]*"|'[^']*'|\S+)""")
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

    def page(self, markup: str, title: str) -> str:
        """An HTML page. The names of its tags and attributes stay, and so does `title`, the
        Exhibit's public name.
        """
        pieces, position = [], 0
        for found in _MARKUP.finditer(markup):
            pieces += [self.text(markup[position : found.start()]), self._markup(found, title)]
            position = found.end()
        return "".join(pieces) + self.text(markup[position:])

    def _markup(self, found: re.Match[str], title: str) -> str:
        if found["attributes"]:
            return f"{found['name']}{_ATTRIBUTE.sub(self._attribute, found['attributes'])}>"
        if found["title"] and unescape_html(found["title"]).split() != title.split():
            return f"<title>{self.text(found['title'])}</title>"
        return found[0]

    def _attribute(self, attribute: re.Match[str]) -> str:
        return (attribute["name"] or "") + self.text(attribute["value"])

    def _piece(self, piece: re.Match[str]) -> str:
        if piece["reference"]:
            meaning = unescape_html(piece[0])
            if meaning.endswith(";") and len(meaning) > 1:
                # It only looks like a character reference.
                return self._letters(piece[0])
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
    """Nearby characters of the same kind and size: digits for a digit, capitals for a capital, kana
    for kana.
    """
    if not letter.isalnum():
        return letter
    kind, size = unicodedata.category(letter), len(letter.encode())
    nearby = map(chr, range(max(ord(letter) - 32, 0), ord(letter) + 33))
    alike = [
        other
        for other in nearby
        if unicodedata.category(other) == kind and len(other.encode()) == size
    ]
    return "".join(alike).replace(letter, "") or letter
