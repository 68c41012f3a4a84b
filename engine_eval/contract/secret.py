"""Secret text: canaries, and runs of words that only withheld or staged material holds."""

import re
from collections.abc import Iterable, Iterator

RUN_WORDS = 8
REDACTED = "[withheld text]"
# A log often holds text with its line ends escaped; the letter of `\n` belongs to no word.
_WORD = re.compile(r"\\[nrt]|([^\W_]+)")


def _runs(text: str) -> Iterator[tuple[str, int, int]]:
    found = [word for word in _WORD.finditer(text) if word[1]]
    words = [word[1].casefold() for word in found]
    for first in range(len(words) - RUN_WORDS + 1):
        last = first + RUN_WORDS
        yield " ".join(words[first:last]), found[first].start(), found[last - 1].end()


def word_runs(text: str) -> set[str]:
    return {run for run, _, _ in _runs(text)}


class SecretText:
    def __init__(self, canaries: Iterable[str], runs: Iterable[str]) -> None:
        self._runs = frozenset(runs)
        self._words = {word for run in self._runs for word in run.split()}
        self._canaries = [re.compile(r"\s+".join(map(re.escape, canary.split())), re.IGNORECASE) for canary in canaries]

    def find(self, text: str) -> list[tuple[int, int]]:
        """The stretches of `text` that are secret, in order, merged where they overlap."""
        found = [match.span() for canary in self._canaries for match in canary.finditer(text)]
        if self._may_hold_a_run(text):
            found += [(start, end) for run, start, end in _runs(text) if run in self._runs]
        merged: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return merged

    def redact(self, text: str) -> str:
        kept, position = [], 0
        for start, end in self.find(text):
            kept.append(text[position:start])
            position = end
        return REDACTED.join([*kept, text[position:]])

    def _may_hold_a_run(self, text: str) -> bool:
        """A cheap first look, in constant memory: are there enough secret words in a row?"""
        if text.isalnum():
            return False
        streak = 0
        for word in _WORD.finditer(text):
            if word[1]:
                streak = streak + 1 if word[1].casefold() in self._words else 0
                if streak == RUN_WORDS:
                    return True
        return False
