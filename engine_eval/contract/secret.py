"""Recognises secret text: canaries, and the runs of words and the details that only withheld or
staged material holds.

A canary is a made-up phrase that is planted in such material, so that any appearance of it is a
leak.
"""

import codecs
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cache, lru_cache
from itertools import chain, groupby, islice

from engine_eval._native import script_letters
from engine_eval.contract.encodings import decodings

REDACTED = "[withheld text]"
# A run is eight words. In scripts without spaces, a word is taken to be two ideographs or kana, or
# four letters.
_WORD_WEIGHT, _RUN_WEIGHT = 4, 32
_IDEOGRAPHS, _UNSPACED = script_letters("common-ideographs"), script_letters("unspaced")
# A log often holds text with its line ends escaped; the letter of `\n` belongs to no word.
_WORD = re.compile(rf"\\[nrt]|([^\W_{_IDEOGRAPHS}{_UNSPACED}]+)|((?=\w)[{_IDEOGRAPHS}])|(\w(?<!_))")
# By the group of `_WORD` that matched: a spaced word, an ideograph, or a letter of an unspaced
# script.
_WEIGHTS = {1: _WORD_WEIGHT, 2: 2, 3: 1}
_UNSPACED_LETTER = re.compile(f"[{_IDEOGRAPHS}{_UNSPACED}]")
_SPACED_WORD = re.compile(r"\\[nrt]|([^\W_]+)")
_DETAIL_WORD = re.compile(r"\w+")
# How many encodings, one inside the other, are undone.
_MAX_LAYERS = 3
_MOST_SIFTED = 100_000
# A word in folded case, with its weight, start and end. A plain tuple, since every word of a log
# makes one.
_Word = tuple[str, int, int, int]


def _words(text: str) -> Iterator[_Word]:
    for word in _WORD.finditer(text):
        if word.lastindex:
            yield word[0].casefold(), _WEIGHTS[word.lastindex], *word.span()


def _runs(words: Iterable[_Word]) -> Iterator[tuple[str, int, int]]:
    """For each word, the shortest full run that ends with it: its words joined by spaces, its start
    and its end.
    """
    run: deque[_Word] = deque()
    weight = 0
    for word in words:
        run.append(word)
        weight += word[1]
        while weight - run[0][1] >= _RUN_WEIGHT:
            weight -= run.popleft()[1]
        if weight >= _RUN_WEIGHT:
            yield " ".join(held[0] for held in run), run[0][2], word[3]


def _each_run(text: str) -> Iterator[str]:
    if _UNSPACED_LETTER.search(text):
        return (run for run, _, _ in _runs(_words(text)))
    # Every word weighs the same, so no place or weight need be worked out.
    words = " ".join(_SPACED_WORD.findall(text)).casefold().split()
    shifted = (islice(words, skipped, None) for skipped in range(_RUN_WEIGHT // _WORD_WEIGHT))
    return map(" ".join, zip(*shifted, strict=False))


def word_runs(text: str) -> set[str]:
    """Every run of eight words in the text, in the form that `SecretText` takes."""
    return set(_each_run(text))


def vocabulary(text: str) -> set[str]:
    """The words that the text's runs are made of."""
    return set(map(str.casefold, filter(None, chain.from_iterable(_WORD.findall(text)))))


class RunsOfTexts:
    """Every run of some long texts. `sift` picks the secret ones from those that a search meets."""

    def __init__(self, texts: Sequence[str], sift: Callable[[set[str]], set[str]]) -> None:
        self._texts, self._sift = texts, sift
        self._hashes = set(map(hash, chain.from_iterable(map(_each_run, texts))))
        self._is_secret: dict[str, bool] = {}
        # No word holds a space.
        distinct = " ".join({piece for text in texts for piece in text.split()})
        self.words = vocabulary(distinct)

    def secret_among(self, runs: Iterable[str]) -> set[str]:
        """Returns those of the runs that the texts hold, and that are secret."""
        held = {run for run in runs if hash(run) in self._hashes}
        if new := {run for run in held if run not in self._is_secret}:
            secret = self._sift(new)
            self._is_secret |= {run: run in secret for run in new}
        return {run for run in held if self._is_secret[run]}

    def sample(self) -> str | None:
        """Returns a secret run, if there is one."""
        runs, count = chain.from_iterable(map(_each_run, self._texts)), 100
        while batch := set(islice(runs, count)):
            if secret := self._sift(batch):
                return min(secret)
            count = min(10 * count, _MOST_SIFTED)
        return None


class SecretText:
    """Finds secrets in any text, whatever their letter case and spacing, and through the common
    encodings.

    `details` are short secrets, such as names. One counts only if `is_public` denies that it is
    known from elsewhere.
    """

    def __init__(
        self,
        canaries: Iterable[str],
        runs: Iterable[str] | RunsOfTexts,
        details: Iterable[str] = (),
        is_public: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._secret_among: Callable[[Iterable[str]], Set[str]]
        if isinstance(runs, RunsOfTexts):
            self._secret_among, words = runs.secret_among, runs.words
        else:
            listed = frozenset(runs)
            self._secret_among = listed.intersection
            words = {word for run in listed for word in run.split()}
        self._words = set(" ".join(_plain_reversed_and_rotated(" ".join(words))).split())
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
        if not self._words or (text.isascii() and text.isalnum()):
            return
        groups = groupby(_words(text), lambda word: word[0] in self._words)
        runs = [run for is_known, words in groups if is_known for run in _runs(words)]
        if not runs:
            return
        # Reversing and rotating each undo themselves.
        plain, backwards, rotated = _plain_reversed_and_rotated("\n".join(run[0] for run in runs))
        for forms in (plain.split("\n"), backwards.split("\n")[::-1], rotated.split("\n")):
            if secret := self._secret_among(forms):
                yield from (
                    run[1:] for run, form in zip(runs, forms, strict=True) if form in secret
                )

    def _details_in(self, text: str) -> Iterator[tuple[int, int]]:
        for first_word in self._details.keys() & _DETAIL_WORD.findall(text):
            for detail in self._details[first_word]:
                if not all(part in text for part in detail.split()):
                    continue
                matches = list(re.finditer(rf"(?<!\w){_any_spacing(detail)}(?!\w)", text))
                if matches and not self._is_public(detail):
                    yield from (match.span() for match in matches)


def _any_spacing(phrase: str) -> str:
    return r"\s+".join(map(re.escape, phrase.split()))


def _plain_reversed_and_rotated(text: str) -> tuple[str, str, str]:
    return text, text[::-1], codecs.encode(text, "rot13")
