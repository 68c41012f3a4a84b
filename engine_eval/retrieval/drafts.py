"""Drafts cases from the documents themselves, with no model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path

from blake3 import blake3

from engine_eval.common.errors import EvalError
from engine_eval.prose.excerpts import shortest_excerpt, stems_in, telling_words
from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.sources.scan import Key, Scan

MAX_DRAFTS = 10_000
_UNRELATED = Path(__file__).with_name("unrelated_queries.txt")
_ONE_NEGATIVE_IN = 5
_FEWEST_WORDS, _LEAST_ASKED, _LONGEST_PHRASE = 4, 3, 600
_SENTENCES_TRIED = 200
_CHARACTERS_FOR_A_CASE = 500
# A query that more documents than this could answer tests little.
_MOST_RELEVANT, _MOST_WITH_THE_WORDS = 3, 30
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s+|(?<=。)|\n\s*\n|\t")
_PLAIN_WORD = re.compile(r"[^\W_][\w'’.,%-]*[,;:.!?]?")
# Two words that start alike may have one stem.
_STEM = 5


def draft_cases(scan: Scan, count: int, now: datetime) -> list[SearchCase]:
    """At most `count`. The documents take turns, and the same documents give the same cases."""
    if not 1 <= count <= MAX_DRAFTS:
        raise EvalError(f"--draft-cases takes a number from 1 to {MAX_DRAFTS:,}, not {count:,}")
    drafter = _Drafter(scan, now)
    negatives = list(drafter.unrelated())[: count // _ONE_NEGATIVE_IN]
    turns, positives = (
        [islice(drafter.cases_on(key), _most_from_one(scan, key)) for key in drafter.keys],
        dict[str, SearchCase](),
    )
    while turns and len(positives) + len(negatives) < count:
        turn = turns.pop(0)
        if case := next(turn, None):
            positives.setdefault(case.query, case)
            turns.append(turn)
    if not positives:
        raise EvalError(
            "no document has a sentence that tells it from the others, so no case could be drafted"
        )
    cases = [*positives.values(), *negatives[: len(positives)]]
    for number, case in enumerate(cases, 1):
        case.name = f"draft {number}"
    return cases


def _most_from_one(scan: Scan, key: Key) -> int:
    """A short document has few sentences that anyone would search for."""
    return 2 + len(scan.documents[key].body) // _CHARACTERS_FOR_A_CASE


class _Drafter:
    def __init__(self, scan: Scan, now: datetime) -> None:
        self._scan = scan
        valid = [key for key, document in scan.documents.items() if document.is_valid(now)]
        self._holders: defaultdict[str, set[Key]] = defaultdict(set)
        for key in valid:
            for stem in stems_in(f"{scan.documents[key].title} {scan.documents[key].body}"):
                self._holders[stem].add(key)
        self.keys = sorted(valid, key=_shuffled)
        self._sentences = lru_cache(1024)(self._stems_by_sentence)

    def cases_on(self, key: Key) -> Iterator[SearchCase]:
        """Yields a case from each sentence that can tell the document, from all through it."""
        sentences = _SENTENCE_END.split(self._scan.documents[key].body)
        step = len(sentences) // _SENTENCES_TRIED + 1
        phrases = {phrase for sentence in sentences[::step] if (phrase := _phrase(sentence))}
        # A very short sentence is a poor query, so it is used only where the document has no other.
        phrases = {each for each in phrases if len(stems_in(each)) > _FEWEST_WORDS} or phrases
        for phrase in sorted(phrases, key=_shuffled):
            if case := self._case_on(key, phrase):
                yield case

    def _case_on(self, key: Key, phrase: str) -> SearchCase | None:
        """The rarest word is what is sought, so the query has only the words around it."""
        words = telling_words(phrase)
        sought, gap = min(words, key=lambda word: (len(self._holders[word[0]]), -len(word[0])))
        again = [span for stem, span in words if stem == sought]
        excerpt = shortest_excerpt(phrase, gap, self._is_telling, least=_LEAST_ASKED, hidden=again)
        if not excerpt or key not in (relevant := self._saying(excerpt.stems)):
            return None
        ids = sorted({self._scan.id_in(None, each) for each in relevant})
        word = phrase[gap[0] : gap[1]]
        query = " ".join(phrase[excerpt.start : excerpt.end].replace(word, " ").split())
        fields = {"query": query.strip(",; "), "relevantIds": ids, "contains": word}
        is_usable = not any(";" in name for name in ids)
        return SearchCase.model_validate({**fields, "drafted": True}) if is_usable else None

    def _is_telling(self, stems: frozenset[str]) -> bool:
        is_rare = len(self._holding(stems)) <= _MOST_WITH_THE_WORDS
        return is_rare and len(self._saying(stems)) <= _MOST_RELEVANT

    def _holding(self, stems: frozenset[str]) -> set[Key]:
        rarest, *others = sorted((self._holders[stem] for stem in stems), key=len)
        return rarest.intersection(*others)

    def _saying(self, stems: frozenset[str]) -> set[Key]:
        """Returns the documents with all the words in one sentence. The rest are near misses."""
        return {
            key for key in self._holding(stems) if any(map(stems.issubset, self._sentences(key)))
        }

    def _stems_by_sentence(self, key: Key) -> list[frozenset[str]]:
        return list(map(stems_in, _SENTENCE_END.split(self._scan.documents[key].body)))

    def unrelated(self) -> Iterator[SearchCase]:
        """The queries of our list of which the documents have no telling word.

        Long and short ones alternate.
        """
        starts = {stem[:_STEM] for stem in self._holders}
        for query in _UNRELATED.read_text(encoding="utf-8").splitlines():
            if starts.isdisjoint(stem[:_STEM] for stem in stems_in(query) if len(stem) >= _STEM):
                yield SearchCase.model_validate({"query": query, "abstain": True, "drafted": True})


def _shuffled(item: object) -> bytes:
    return blake3(ascii(item).encode()).digest()


def _phrase(sentence: str) -> str | None:
    """Returns its longest stretch of ordinary words. Headers, links and markup give none."""
    stretches: list[list[str]] = [[]]
    for word in sentence.split():
        is_unspaced = len(word) > 8 and not word.isascii()
        if (_PLAIN_WORD.fullmatch(word) or is_unspaced) and not word.endswith(":"):
            stretches[-1].append(word)
        else:
            stretches.append([])
    phrase = " ".join(max(stretches, key=lambda words: sum(map(len, words))))[:_LONGEST_PHRASE]
    return phrase if len(stems_in(phrase)) >= _FEWEST_WORDS else None
