"""Finds words in HTML as a reader sees them, across tags and entities."""

import html
import re
from bisect import bisect_right

_MARKUP = re.compile(r"<[a-zA-Z/!][^<>]*>|&#?\w+;")
_TAG = "\0"


class VisibleText:
    """HTML with its entities decoded and each tag reduced to one placeholder, mapped back to the
    source.
    """

    def __init__(self, source: str) -> None:
        pieces = []
        # After each piece of markup: the position in the visible text, and that in the source.
        self._visible_ends, self._source_ends = [0], [0]
        for markup in _MARKUP.finditer(source):
            read = _TAG if markup[0].startswith("<") else html.unescape(markup[0])
            pieces.append(source[self._source_ends[-1] : markup.start()] + read)
            self._visible_ends.append(self._visible_ends[-1] + len(pieces[-1]))
            self._source_ends.append(markup.end())
        self._text = "".join([*pieces, source[self._source_ends[-1] :]])

    def places(self, text: str, within: str | None) -> list[tuple[int, int]]:
        """Where `text` stands in the source, with any markup inside it."""
        around = self._find(within) if within else [(0, len(self._text))]
        return [
            (self._in_source(start), self._in_source(end))
            for start, end in self._find(text)
            if any(first <= start and end <= last for first, last in around)
        ]

    def _find(self, text: str) -> list[tuple[int, int]]:
        # Tags may stand between the letters of a word, and tags or white space between words.
        words = [f"{_TAG}*".join(map(re.escape, word)) for word in text.split()]
        pattern = rf"[\s{_TAG}]+".join(words)
        spans = (found.span() for found in re.finditer(pattern, self._text))
        return [span for span in spans if not any(splits_a_word(self._text, end) for end in span)]

    def _in_source(self, position: int) -> int:
        piece = bisect_right(self._visible_ends, position) - 1
        return self._source_ends[piece] + position - self._visible_ends[piece]


def splits_a_word(text: str, position: int) -> bool:
    """Whether the position lies between two ASCII letters or digits."""
    around = text[max(position - 1, 0) : position + 1]
    return len(around) == 2 and around.isascii() and around.isalnum()
