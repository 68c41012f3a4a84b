"""Scores rankings with ir-measures, which runs trec_eval's code."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

from engine_eval.retrieval.ranking.model import LEADING_METRIC, Mean, QueryScore, Ranking
from engine_eval.trials import intervals

# By query, the grade of each judged document; and the documents that were returned, best first and
# each once.
Grades = Mapping[str, Mapping[str, int]]
Rankings = Mapping[str, Sequence[str]]
# By query, for each fact that its answer needs, the documents of which any one states it.
Needs = Mapping[str, Sequence[frozenset[str]]]

METRICS = (LEADING_METRIC, "RR@10", "R@100")
_EVIDENCE_DEPTHS = (5, 10, 20)


def score(grades: Grades, rankings: Rankings, needs: Needs | None = None) -> Ranking:
    """Every query in `grades` counts, ranked or not."""
    scores = _by_query(grades, rankings)
    queries = []
    for name, judged in grades.items():
        ranked = rankings.get(name, ())
        own = {metric: scores[name].get(metric, 0.0) for metric in METRICS}
        for depth in _EVIDENCE_DEPTHS if needs else ():
            assert needs
            own[f"AllEvidence@{depth}"] = float(
                all(not need.isdisjoint(ranked[:depth]) for need in needs[name])
            )
        rank = next(
            (rank for rank, document in enumerate(ranked[:100], 1) if judged.get(document, 0) > 0),
            None,
        )
        queries.append(QueryScore(id=name, rank=rank, scores=own))
    means = {
        metric: _mean([query.scores[metric] for query in queries]) for metric in queries[0].scores
    }
    return Ranking(metrics=means, queries=queries)


def _by_query(grades: Grades, rankings: Rankings) -> defaultdict[str, dict[str, float]]:
    """The library's C code crashes on a grade below -1 and on odd ids, so it is given numbers and
    no negative grade.
    """
    import ir_measures

    names, counter = list(grades), count()
    numbers = defaultdict[str, str](lambda: str(next(counter)))
    judged = {
        str(at): {numbers[document]: max(grade, 0) for document, grade in grades[name].items()}
        for at, name in enumerate(names)
    }
    # Ranks stand in for scores, so that the library cannot reorder ties.
    run = {
        str(at): {numbers[document]: float(-rank) for rank, document in enumerate(rankings[name])}
        for at, name in enumerate(names)
        if rankings.get(name)
    }
    scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for scored in ir_measures.iter_calc(list(map(ir_measures.parse_measure, METRICS)), judged, run):
        scores[names[int(scored.query_id)]][str(scored.measure)] = scored.value
    return scores


def _mean(values: Sequence[float]) -> Mean:
    estimate = intervals.rate(values)
    low, high = estimate.interval()
    return Mean(value=estimate.value, low=low, high=high)
