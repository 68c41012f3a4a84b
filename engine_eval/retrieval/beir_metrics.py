"""Scores a retriever's rankings of a test collection, with ir-measures."""

from datetime import datetime

from engine_eval.common.progress import Progress
from engine_eval.retrieval import checks
from engine_eval.retrieval.modes import Budget
from engine_eval.retrieval.report_model import CaseCheck, Metrics
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.beir import SCOPE, Collection
from engine_eval.retrieval.sources.scan import Scan

# For each query, the score of each document that was returned.
_Rankings = dict[str, dict[str, float]]
_METRICS = ("nDCG@10", "RR@10", "R@100")
_DEPTH = Budget(results=100, bytes=None)
_FAILURES_KEPT = 100


def score_collection(
    session: Session, scan: Scan, collection: Collection, now: datetime, progress: Progress
) -> tuple[list[CaseCheck], Metrics]:
    """A check for each supported mode, and each mode's metrics. A query that failed scores 0."""
    mode_checks = []
    metrics: Metrics = dict.fromkeys(session.supports, "not supported")
    for mode, supported in session.supports.items():
        if supported:
            check, rankings = _rank(session, scan, collection, mode, now, progress)
            mode_checks.append(check)
            metrics[mode] = _means(collection, rankings)
    return mode_checks, metrics


def _rank(
    session: Session, scan: Scan, collection: Collection, mode: str, now: datetime, progress: Progress
) -> tuple[CaseCheck, _Rankings]:
    rankings: _Rankings = {}
    failures = []
    last_error = None
    for number, (name, query) in enumerate(collection.queries.items()):
        progress(f"Searching: {mode}", number, len(collection.queries))
        try:
            result = session.search(SCOPE, query, mode, _DEPTH, now)
        except RetrieverError as error:
            last_error = error
            continue
        for rule, message in checks.check_result(result, SCOPE, _DEPTH, scan.documents, now):
            failures.append((rule, f"query {name}: {message}"))
        # Ranks stand in for scores, so that the library cannot reorder ties.
        for rank, hit in enumerate(result.hits):
            rankings.setdefault(name, {}).setdefault(hit.id, float(-rank))
    check = CaseCheck.unjudged(name="every query", mode=mode)
    check.judge(failures[:_FAILURES_KEPT])
    if last_error and not failures:
        check.record_error(last_error)
    return check, rankings


def _means(collection: Collection, rankings: _Rankings) -> dict[str, float]:
    """Each metric's mean over all the queries, ranked or not."""
    import ir_measures

    totals = dict.fromkeys(map(ir_measures.parse_measure, _METRICS), 0.0)
    for scored in ir_measures.iter_calc(list(totals), collection.grades, rankings):
        totals[scored.measure] += scored.value
    return {str(measure): total / len(collection.queries) for measure, total in totals.items()}
