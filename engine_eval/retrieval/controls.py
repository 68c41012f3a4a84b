"""Trivial retrievers, run on paper against the cases.

One that passes them all shows that the cases are too weak.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from math import comb, prod

from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.report_model import TrivialRetriever
from engine_eval.retrieval.sources.scan import Key, Scan

IGNORES_THE_QUERY = "ignores the query"
# A random order is not told from a good one if it would pass this often.
_BY_CHANCE = 0.05
_LENGTHS: tuple[Callable[[str], int], ...] = (len, lambda query: len(query.split()))


def trivial_retrievers(
    cases: Sequence[tuple[SearchCase, Sequence[Key]]],
    scan: Scan,
    now: datetime,
    *,
    may_abstain: bool,
) -> list[TrivialRetriever]:
    """Each is perfect but for its one fault.

    Those about abstaining are left out if abstention is not checked.
    """
    scopes: defaultdict[str | None, list[Key]] = defaultdict(list)
    for key in sorted(key for key, document in scan.documents.items() if document.is_valid(now)):
        scopes[None].append(key)
        scopes[key[0]].append(key)
    positives = [(case, relevant) for case, relevant in cases if not case.abstain]
    in_order = all(
        set(relevant) & set(scopes[case.project_id][: case.max_rank])
        for case, relevant in positives
    )
    chance = prod(
        _chance(len(scopes[case.project_id]), len(relevant), case.max_rank)
        for case, relevant in positives
    )
    advice = (
        "add cases that other documents answer, in a scope with more documents than maxRank, "
        "or lower maxRank"
    )
    advice = advice if positives else "add a case that has an answer"
    controls = [
        TrivialRetriever(
            name=IGNORES_THE_QUERY, passes=in_order or chance >= _BY_CHANCE, advice=advice
        )
    ]
    if may_abstain:
        asked, unanswerable = (
            [case.query for case, _ in cases if case.abstain == each] for each in (False, True)
        )
        controls += [
            TrivialRetriever(
                name="returns everything", passes=not unanswerable, advice="add a case with abstain"
            ),
            TrivialRetriever(
                name="abstains by the query's length",
                passes=_differ_in_length(asked, unanswerable),
                advice="add a case with abstain whose query is as long as the others",
            ),
        ]
    return controls


def _chance(documents: int, relevant: int, max_rank: int) -> float:
    """That a random order has a relevant document within `max_rank`."""
    top = min(max_rank, documents)
    return 1 - comb(max(documents - relevant, 0), top) / comb(documents, top)


def _differ_in_length(asked: Sequence[str], unanswerable: Sequence[str]) -> bool:
    for length in _LENGTHS if asked and unanswerable else ():
        ones, others = list(map(length, asked)), list(map(length, unanswerable))
        if max(ones) < min(others) or max(others) < min(ones):
            return True
    return False
