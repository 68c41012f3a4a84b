"""Recognises secret text: canaries, and runs of words that only withheld or staged material holds.

A canary is a made-up phrase that is planted in such material, so that any appearance of it is a leak.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby

REDACTED = "[withheld text]"
# A run is eight words. In scripts without spaces, a word is taken to be two ideographs or kana, or four letters.
_WORD_WEIGHT, _RUN_WEIGHT = 4, 32
_IDEOGRAPHS, _UNSPACED = "\u3040-\u30ff\u3400-\u9fff", "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# A log often holds text with its line ends escaped; the letter of `\n` belongs to no word.
_WORD = re.compile(rf"\\[nrt]|([^\W_{_IDEOGRAPHS}{_UNSPACED}]+)|((?=\w)[{_IDEOGRAPHS}])|(\w(?<!_))")
# By the group of `_WORD` that matched: a spaced word, an ideograph, or a letter of an unspaced script.
_WEIGHTS = {1: _WORD_WEIGHT, 2: 2, 3: 1}
# As JSON and Python write any character past ASCII by default.
_ESCAPE = re.compile(r"(?<!\\)\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2}))")
# A word in folded case, with its weight, start and end. A plain tuple, since every word of a log makes one.
_Word = tuple[str, int, int, int]


def _words(text: str) -> Iterator[_Word]:
    for word in _WORD.finditer(text):
        if word.lastindex:
            yield word[0].casefold(), _WEIGHTS[word.lastindex], *word.span()


def _runs(words: Iterable[_Word]) -> Iterator[tuple[str, int, int]]:
    """For each word, the shortest full run that ends with it: its words joined by spaces, its start and its end."""
    run: deque[_Word] = deque()
    weight = 0
    for word in words:
        run.append(word)
        weight += word[1]
        while weight - run[0][1] >= _RUN_WEIGHT:
            weight -= run.popleft()[1]
        if weight >= _RUN_WEIGHT:
            yield " ".join(held[0] for held in run), run[0][2], word[3]


def word_runs(text: str) -> set[str]:
    """Every run of eight words in the text, in the form that `SecretText` takes."""
    return {run for run, _, _ in _runs(_words(text))}


class SecretText:
    """Finds the given canaries and word runs in any text, whatever their letter case and spacing."""

    def __init__(self, canaries: Iterable[str], runs: Iterable[str]) -> None:
        self._runs = frozenset(runs)
        self._words = {word for run in self._runs for word in run.split()}
        patterns = (r"\s+".join(map(re.escape, canary.split())) for canary in canaries)
        self._canaries = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]

    def find(self, text: str) -> list[tuple[int, int]]:
        """The stretches of `text` that are secret, in order, merged where they overlap."""
        found = self._stretches(text)
        # Undoing escapes moves the offsets, so a secret that is found that way marks the whole text.
        if "\\" in text:
            plain = _ESCAPE.sub(lambda escape: chr(int(escape[1] or escape[2], 16)), text)
            if plain != text and self._stretches(plain):
                return [(0, len(text))]
        merged: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def redact(self, text: str) -> str:
        """The text with each secret stretch replaced by `REDACTED`."""
        kept, position = [], 0
        for start, end in self.find(text):
            kept.append(text[position:start])
            position = end
        return REDACTED.join([*kept, text[position:]])

    def _stretches(self, text: str) -> list[tuple[int, int]]:
        found = [match.span() for canary in self._canaries for match in canary.finditer(text)]
        # Most strings of a result are ids and names, which are one word.
        if self._runs and not (text.isascii() and text.isalnum()):
            for is_secret, words in groupby(_words(text), lambda word: word[0] in self._words):
                if is_secret:
                    found += [(start, end) for run, start, end in _runs(words) if run in self._runs]
        return found
