"""Recognises secret text: canaries, and the runs of words and the details that only withheld or staged material holds.

A canary is a made-up phrase that is planted in such material, so that any appearance of it is a leak.
"""

import codecs
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, groupby

from engine_eval._native import script_letters
from engine_eval.contract.encodings import decodings

REDACTED = "[withheld text]"
# A run is eight words. In scripts without spaces, a word is taken to be two ideographs or kana, or four letters.
_WORD_WEIGHT, _RUN_WEIGHT = 4, 32
_IDEOGRAPHS, _UNSPACED = script_letters("common-ideographs"), script_letters("unspaced")
# A log often holds text with its line ends escaped; the letter of `\n` belongs to no word.
_WORD = re.compile(rf"\\[nrt]|([^\W_{_IDEOGRAPHS}{_UNSPACED}]+)|((?=\w)[{_IDEOGRAPHS}])|(\w(?<!_))")
# By the group of `_WORD` that matched: a spaced word, an ideograph, or a letter of an unspaced script.
_WEIGHTS = {1: _WORD_WEIGHT, 2: 2, 3: 1}
_DETAIL_WORD = re.compile(r"\w+")
# How many encodings, one inside the other, are undone.
_MAX_LAYERS = 3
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


def vocabulary(text: str) -> set[str]:
    """The words that the text's runs are made of."""
    return set(map(str.casefold, filter(None, chain.from_iterable(_WORD.findall(text)))))


class SecretText:
    """Finds secrets in any text, whatever their letter case and spacing, and through the common encodings.

    `details` are short secrets, such as names. One counts only if `is_public` denies that it is known from elsewhere.
    """

    def __init__(
        self,
        canaries: Iterable[str],
        runs: Iterable[str],
        details: Iterable[str] = (),
        is_public: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._runs = frozenset(form for run in runs for form in _plain_reversed_and_rotated(run))
        self._words = {word for run in self._runs for word in run.split()}
        forms = [form for canary in canaries for form in _plain_reversed_and_rotated(canary)]
        self._canaries = (
            re.compile("|".join(map(_any_spacing, forms)), re.IGNORECASE) if forms else None
        )
        # By first word, since a long file has thousands.
        self._details: dict[str, list[str]] = {}
        for detail in details:
            self._details.setdefault(_DETAIL_WORD.findall(detail)[0], []).append(detail)
        self._is_public = cache(is_public)
        # Every pass repeats most of its strings.
        self._found = lru_cache(2**16)(self._search)

    def find(self, text: str, *, details: bool = True) -> list[tuple[int, int]]:
        """The stretches of `text` that are secret, in order, merged where they overlap."""
        merged: list[tuple[int, int]] = []
        for start, end in sorted(self._found(text, details, _MAX_LAYERS)):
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

    def _search(self, text: str, details: bool, layers: int) -> list[tuple[int, int]]:
        found = [
            *self._canaries_in(text),
            *self._runs_in(text),
            *(self._details_in(text) if details else ()),
        ]
        if layers:
            found += [
                (start, end)
                for plain, start, end in decodings(text)
                if self._search(plain, details, layers - 1)
            ]
        return found

    def _canaries_in(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for match in self._canaries.finditer(text)] if self._canaries else []

    def _runs_in(self, text: str) -> Iterator[tuple[int, int]]:
        # Most strings of a result are ids and names, which are one word.
        if self._runs and not (text.isascii() and text.isalnum()):
            for is_secret, words in groupby(_words(text), lambda word: word[0] in self._words):
                if is_secret:
                    yield from (
                        (start, end) for run, start, end in _runs(words) if run in self._runs
                    )

    def _details_in(self, text: str) -> Iterator[tuple[int, int]]:
        for first_word in self._details.keys() & _DETAIL_WORD.findall(text):
            for detail in self._details[first_word]:
                matches = list(re.finditer(rf"(?<!\w){_any_spacing(detail)}(?!\w)", text))
                if matches and not self._is_public(detail):
                    yield from (match.span() for match in matches)


def _any_spacing(phrase: str) -> str:
    return r"\s+".join(map(re.escape, phrase.split()))


def _plain_reversed_and_rotated(text: str) -> tuple[str, str, str]:
    return text, text[::-1], codecs.encode(text, "rot13")
