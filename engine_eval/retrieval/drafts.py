"""Drafts cases from the documents themselves, with no model."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path

from blake3 import blake3

from engine_eval.common.errors import EvalError
from engine_eval.retrieval.cases import Case
from engine_eval.retrieval.sources.scan import Key, Scan

MAX_DRAFTS = 10_000
_UNRELATED = Path(__file__).with_name("unrelated_queries.txt")
_ONE_NEGATIVE_IN = 5
_FEWEST_WORDS, _ENOUGH_WORDS, _MOST_WORDS = 4, 6, 14
_SENTENCES_TRIED = 200
_CHARACTERS_FOR_A_CASE = 500
# A query that more documents than this could answer tests little.
_MOST_RELEVANT = 3
_WORD = re.compile(r"[^\W\d_]{3,}")
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s+|(?<=。)|\n\s*\n|\t")
_PLAIN_WORD = re.compile(r"[^\W_][\w'’.,%-]*[,;:.!?]?")
# Two words that start alike may have one stem.
_STEM = 5


def draft_cases(scan: Scan, count: int, now: datetime) -> list[Case]:
    """At most `count`. The documents take turns, and the same documents give the same cases."""
    if not 1 <= count <= MAX_DRAFTS:
        raise EvalError(f"--draft-cases takes a number from 1 to {MAX_DRAFTS:,}, not {count:,}")
    drafter = _Drafter(scan, now)
    negatives = list(drafter.unrelated())[: count // _ONE_NEGATIVE_IN]
    turns, positives = (
        [islice(drafter.cases_on(key), _most_from_one(scan, key)) for key in drafter.keys],
        dict[str, Case](),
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
            for word in _words(f"{scan.documents[key].title} {scan.documents[key].body}"):
                self._holders[word].add(key)
        self._total = len(valid)
        self.keys = sorted(valid, key=lambda key: blake3(ascii(key).encode()).digest())

    def cases_on(self, key: Key) -> Iterator[Case]:
        """A case from each of the document's telling sentences, the most telling first."""
        sentences = _SENTENCE_END.split(self._scan.documents[key].body)
        step = len(sentences) // _SENTENCES_TRIED + 1
        phrases = {phrase for sentence in sentences[::step] if (phrase := _phrase(sentence))}
        # A very short sentence is a poor query, so it is used only where the document has no other.
        phrases = {phrase for phrase in phrases if len(_words(phrase)) >= _ENOUGH_WORDS} or phrases
        for phrase in sorted(phrases, key=lambda phrase: (-self._rarity(phrase), phrase)):
            words = sorted(
                _words(phrase), key=lambda word: (len(self._holders[word]), -len(word), word)
            )
            relevant = self._holders[words[0]].intersection(
                *(self._holders[word] for word in words[1:])
            )
            ids = sorted({self._scan.id_in(None, each) for each in relevant})
            if (
                key in relevant
                and len(ids) <= _MOST_RELEVANT
                and not any(";" in name for name in ids)
            ):
                typed = next(word for word in _WORD.findall(phrase) if word.casefold() == words[0])
                yield Case.model_validate(
                    {"query": phrase, "relevantIds": ids, "contains": typed, "drafted": True}
                )

    def unrelated(self) -> Iterator[Case]:
        """The queries of our list of which the documents have no telling word. Long and short ones alternate."""
        stems = {word[:_STEM] for word in self._holders}
        for query in _UNRELATED.read_text(encoding="utf-8").splitlines():
            if stems.isdisjoint(word[:_STEM] for word in _words(query) if len(word) >= _STEM):
                yield Case.model_validate({"query": query, "abstain": True, "drafted": True})

    def _rarity(self, phrase: str) -> float:
        """Among few documents every word is rare, so a long one counts for more."""
        rarities = {
            word: math.log((self._total + 1) / (len(self._holders[word]) or 1))
            for word in _words(phrase)
        }
        return sum(
            sorted(rarity * min(len(word), 10) for word, rarity in rarities.items())[
                -_FEWEST_WORDS:
            ]
        )


def _phrase(sentence: str) -> str | None:
    """Its longest stretch of ordinary words, cut short. Headers, links and markup give none."""
    stretches: list[list[str]] = [[]]
    for word in sentence.split():
        if _PLAIN_WORD.fullmatch(word) and not word.endswith(":"):
            stretches[-1].append(word)
        else:
            stretches.append([])
    phrase = " ".join(max(stretches, key=len)[:_MOST_WORDS]).rstrip(",;.!?")
    is_unspaced = len(phrase) > 8 and not phrase.isascii() and " " not in phrase
    return (
        phrase[:200]
        if _words(phrase) and (len(_words(phrase)) >= _FEWEST_WORDS or is_unspaced)
        else None
    )


def _words(text: str) -> set[str]:
    return set(map(str.casefold, _WORD.findall(text)))
