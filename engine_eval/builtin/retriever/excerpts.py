"""Chooses the stretch of a body that fits a hit's share of the budget."""

import re
from collections import Counter
from functools import lru_cache

from engine_eval.builtin.retriever.words import stems

_SENTENCE = re.compile(r"\S.{0,400}?(?:[.!?。](?=\s|$)|\n|$)|\S.{0,400}", re.DOTALL)


def shares(sizes: list[int], budget: int) -> list[int]:
    """Splits the budget so that short bodies fit whole, and the first hit gets twice what another
    does.
    """
    weights = [2, *[1] * (len(sizes) - 1)]
    given = [0] * len(sizes)
    left = sum(weights)
    for hit in sorted(range(len(sizes)), key=lambda hit: sizes[hit] / weights[hit]):
        given[hit] = min(sizes[hit], budget * weights[hit] // left)
        budget, left = budget - given[hit], left - weights[hit]
    return given


def excerpt(body: str, asked: set[str], size: int, otherwise: int = 0) -> str:
    """At most `size` bytes around the sentence that best fits the query, or from `otherwise` if
    none does.
    """
    if len(body.encode()) <= size:
        return body
    sentences = [(start, asked & held) for start, held in _stems_by_sentence(body)]
    holders = Counter(stem for _, held in sentences for stem in held)
    # A stem that many sentences hold says little about which of them answers.
    weights = [sum(1 / holders[stem] for stem in held) for _, held in sentences]
    best = sentences[weights.index(max(weights))][0] if holders else otherwise
    # A little of what comes before, from the start of a sentence.
    before = (at for at, _ in sentences if best - size // 4 <= at <= best)
    start = next((at for at in before if len(body[at:best].encode()) <= size // 4), best)
    return body[start : start + size].lstrip().encode()[:size].decode(errors="ignore").rstrip()


@lru_cache(256)
def _stems_by_sentence(body: str) -> list[tuple[int, frozenset[str]]]:
    return [(found.start(), frozenset(stems(found[0]))) for found in _SENTENCE.finditer(body)]
