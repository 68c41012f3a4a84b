"""The rule `shared-passage`, and passage groups.

A page's text is cut into overlapping windows, each as long as the shortest passage that counts.
Window n starts at word n. Two pages share a passage if they share a window. A window that very many
pages hold, such as one in a footer, joins none of them and is reported in a passage group.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from engine_eval import PassageGroupView, SpanView
from engine_eval.builtin.rules.citing import digest
from engine_eval.builtin.rules.corpus import Corpus
from engine_eval.builtin.rules.identifiers import fold_spaces
from engine_eval.builtin.rules.result import CandidateJoint, ResultBuilder


class _SharedWindow(NamedTuple):
    wording: str
    other_holders: list[str]


class _CommonPassage(NamedTuple):
    text: str
    # Its first window, by which its holders are looked up.
    window: str


@dataclass
class _Page:
    """What one Exhibit's text shares with others."""

    # The start and end of each word.
    words: list[tuple[int, int]]
    # By number, the windows that a few other Exhibits hold too.
    shared: dict[int, _SharedWindow]
    # By wording, the passages that more Exhibits hold than the ceiling allows.
    common: dict[str, _CommonPassage]


class Passages:
    """Finds shared passages.

    It reads only the pages that a run reaches, and never compares every pair.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._length = corpus.params.shared_passage_min_words
        self._ceiling = (
            corpus.params.passage_group_ceiling if corpus.params.guard_passage_group else None
        )
        self._pages: dict[str, _Page] = {}

    def candidates(
        self, exhibit_ids: Collection[str], result: ResultBuilder
    ) -> Iterator[CandidateJoint]:
        """A Joint for each page that shares a passage with one of these.

        Also adds their passage groups.
        """
        self._read(exhibit_ids)
        self._add_groups(exhibit_ids, result)
        pairs = {
            (min(one, other), max(one, other))
            for one in exhibit_ids
            for window in self._pages[one].shared.values()
            for other in window.other_holders
            if self._corpus.may_support(one) and self._corpus.may_support(other)
        }
        self._read({exhibit_id for pair in pairs for exhibit_id in pair})
        for pair in sorted(pairs):
            one, other = (
                {window.wording for window in self._pages[side].shared.values()} for side in pair
            )
            if in_both := one & other:
                yield CandidateJoint(
                    "shared-passage",
                    pair,
                    f"“{result.name_of(pair[0])}” and “{result.name_of(pair[1])}” hold the same "
                    "passage.",
                    [span for side in pair for span in self._spans(side, in_both, result)],
                )

    def _spans(
        self, exhibit_id: str, wordings: set[str], result: ResultBuilder
    ) -> Iterator[SpanView]:
        """Cites the page's windows that have these wordings, merging those that follow
        each other.
        """
        page = self._pages[exhibit_id]
        numbers = [number for number, window in page.shared.items() if window.wording in wordings]
        for first, last in _runs(numbers):
            yield result.cite.text_range(
                exhibit_id, page.words[first][0], page.words[last + self._length - 1][1]
            )

    def _read(self, exhibit_ids: Collection[str]) -> None:
        """Adds the pages that are new.

        All their windows are looked up at once, in one scan of the Case.
        """
        corpus = self._corpus
        texts = {new: corpus.text(new) for new in sorted(exhibit_ids) if new not in self._pages}
        words = {exhibit_id: corpus.words.split(text) for exhibit_id, text in texts.items()}
        windows = {
            exhibit_id: self._windows(text, words[exhibit_id]) for exhibit_id, text in texts.items()
        }
        asked = [window for page in windows.values() for window in page]
        answers = iter(corpus.words.find(asked, self._ceiling) if asked else ())
        for exhibit_id, text in texts.items():
            held = [next(answers) for _ in windows[exhibit_id]]
            self._pages[exhibit_id] = self._page(exhibit_id, text, words[exhibit_id], held)
        corpus.progress()

    def _windows(self, text: str, words: list[tuple[int, int]]) -> list[str]:
        last_words = words[self._length - 1 :]
        return [text[start:end] for (start, _), (_, end) in zip(words, last_words, strict=False)]

    def _page(
        self,
        exhibit_id: str,
        text: str,
        words: list[tuple[int, int]],
        held: list[tuple[int, list[str]]],
    ) -> _Page:
        """`held` has, for each window, how many Exhibits hold it and the first few of them."""
        length = self._length
        page = _Page(words, shared={}, common={})
        set_aside: set[int] = set()
        if self._ceiling:
            counts = [count for count, _ in held]
            # Any window that takes in a common word is out: a footer plus one chance word is no
            # passage.
            for first, last in _runs(
                window for window, count in enumerate(counts) if count > self._ceiling
            ):
                set_aside.update(range(first - length + 1, last + length))
            # Windows at the edge of a common passage take in whatever often stands next to it, and
            # have fewer holders. So the passage itself is where the count peaks.
            for first, last in _peaks(counts, self._ceiling):
                passage = words[first : last + length]
                start, end, window_end = passage[0][0], passage[-1][1], passage[length - 1][1]
                page.common[_wording(text, passage)] = _CommonPassage(
                    fold_spaces(text[start:end]), text[start:window_end]
                )
        for window, (count, holders) in enumerate(held):
            if count > 1 and window not in set_aside:
                others = [holder for holder in holders if holder != exhibit_id]
                page.shared[window] = _SharedWindow(
                    _wording(text, words[window : window + length]), others
                )
        return page

    def _add_groups(self, exhibit_ids: Collection[str], result: ResultBuilder) -> None:
        met = {
            key: passage
            for exhibit_id in exhibit_ids
            for key, passage in self._pages[exhibit_id].common.items()
        }
        new = [key for key in met if key not in result.groups]
        found = self._corpus.words.find([met[key].window for key in new]) if new else []
        for key, (count, holders) in zip(new, found, strict=True):
            result.groups[key] = PassageGroupView.model_validate(
                {
                    "id": digest(key),
                    "passage": met[key].text,
                    "holders": [{"exhibitId": holder} for holder in holders],
                    "count": count,
                    "ceiling": self._ceiling,
                }
            )


def _wording(text: str, words: list[tuple[int, int]]) -> str:
    """The words in lower case, without punctuation: the form in which passages are compared."""
    return " ".join(text[start:end].lower() for start, end in words)


def _peaks(counts: list[int], floor: int) -> Iterator[tuple[int, int]]:
    """The first and last of each level stretch that stands above `floor` and above both its
    neighbours.
    """
    first = 0
    for count, level in groupby(counts):
        after = first + len(list(level))
        neighbours = counts[max(first - 1, 0) : first] + counts[after : after + 1]
        if count > max([floor, *neighbours]):
            yield first, after - 1
        first = after


def _runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    runs: list[tuple[int, int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1] = (runs[-1][0], number)
        else:
            runs.append((number, number))
    return runs
