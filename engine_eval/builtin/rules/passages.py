"""The rule `shared-passage`, and passage groups."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from engine_eval import PassageGroupView, SpanView
from engine_eval.builtin.rules.citing import digest
from engine_eval.builtin.rules.corpus import Corpus
from engine_eval.builtin.rules.result import Link, Result


@dataclass
class _Page:
    """One Exhibit's text as overlapping windows of the minimum length, each known by its first word."""

    words: list[tuple[int, int]]
    # The windows that others hold too and that have no set-aside word: their wording, and those others.
    shared: dict[int, tuple[str, list[str]]]
    # By wording, the stretches of the text that too many Exhibits hold, each with one window of it.
    widespread: dict[str, tuple[str, str]]


class Passages:
    """Looks only at the pages that a run reaches, so the work does not grow with the square of the Case."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._length = corpus.params.shared_passage_min_words
        self._ceiling = corpus.params.passage_group_ceiling if corpus.params.guard_passage_group else None
        self._pages: dict[str, _Page] = {}

    def links(self, exhibit_ids: Collection[str], result: Result) -> Iterator[Link]:
        self._read(exhibit_ids)
        self._add_groups(exhibit_ids, result)
        pairs = {
            (min(one, other), max(one, other))
            for one in exhibit_ids
            for _, others in self._pages[one].shared.values()
            for other in others
            if self._corpus.may_support(one) and self._corpus.may_support(other)
        }
        self._read({exhibit_id for pair in pairs for exhibit_id in pair})
        for pair in sorted(pairs):
            one, other = ({wording for wording, _ in self._pages[side].shared.values()} for side in pair)
            if common := one & other:
                yield Link(
                    "shared-passage",
                    pair,
                    f"“{result.name_of(pair[0])}” and “{result.name_of(pair[1])}” hold the same passage.",
                    [span for side in pair for span in self._spans(side, common, result)],
                )

    def _spans(self, exhibit_id: str, wordings: set[str], result: Result) -> Iterator[SpanView]:
        page = self._pages[exhibit_id]
        for first, last in _runs(window for window, (wording, _) in page.shared.items() if wording in wordings):
            yield result.cite.stretch(exhibit_id, page.words[first][0], page.words[last + self._length - 1][1])

    def _read(self, exhibit_ids: Collection[str]) -> None:
        corpus, length = self._corpus, self._length
        texts = {new: corpus.text(new) for new in sorted(exhibit_ids) if new not in self._pages}
        words = {exhibit_id: corpus.words.split(text) for exhibit_id, text in texts.items()}
        windows = {
            exhibit_id: [
                texts[exhibit_id][spans[n][0] : spans[n + length - 1][1]] for n in range(len(spans) - length + 1)
            ]
            for exhibit_id, spans in words.items()
        }
        asked = [window for page in windows.values() for window in page]
        answers = iter(corpus.words.find(asked, self._ceiling) if asked else ())
        for exhibit_id, page in windows.items():
            self._pages[exhibit_id] = self._page(
                exhibit_id, texts[exhibit_id], words[exhibit_id], [next(answers) for _ in page]
            )
        corpus.progress()

    def _page(
        self, exhibit_id: str, text: str, words: list[tuple[int, int]], held: list[tuple[int, list[str]]]
    ) -> _Page:
        length = self._length
        counts = [count for count, _ in held]
        runs = _runs(window for window, count in enumerate(counts) if self._ceiling and count > self._ceiling)
        # Any window that takes in a widespread word is out: a footer plus one chance word is no passage.
        set_aside = {window for first, last in runs for window in range(first - length + 1, last + length)}
        shared = {
            window: (
                _wording(text, words[window : window + length]),
                [holder for holder in holders if holder != exhibit_id],
            )
            for window, (count, holders) in enumerate(held)
            if count > 1 and window not in set_aside
        }
        widespread = {}
        # A passage is a most widely held stretch; its edges take in whatever often stands next to it.
        for start, end in _peaks(counts, self._ceiling) if self._ceiling else ():
            whole, window = (text[words[start][0] : words[upto + length - 1][1]] for upto in (end, start))
            widespread[_wording(text, words[start : end + length])] = " ".join(whole.split()), window
        return _Page(words, shared, widespread)

    def _add_groups(self, exhibit_ids: Collection[str], result: Result) -> None:
        met = {key: found for exhibit_id in exhibit_ids for key, found in self._pages[exhibit_id].widespread.items()}
        new = [key for key in met if key not in result.groups]
        found = self._corpus.words.find([met[key][1] for key in new]) if new else []
        for key, (count, holders) in zip(new, found, strict=True):
            result.groups[key] = PassageGroupView.model_validate(
                {
                    "id": digest(key),
                    "passage": met[key][0],
                    "holders": [{"exhibitId": holder} for holder in holders],
                    "count": count,
                    "ceiling": self._ceiling,
                }
            )


def _wording(text: str, words: list[tuple[int, int]]) -> str:
    return " ".join(text[start:end].lower() for start, end in words)


def _peaks(counts: list[int], floor: int) -> Iterator[tuple[int, int]]:
    """The first and last of each level stretch that stands above `floor` and above both its neighbours."""
    first = 0
    for count, level in groupby(counts):
        after = first + len(list(level))
        if count > max([floor, *counts[max(first - 1, 0) : first], *counts[after : after + 1]]):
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
