"""Has a retriever rank each query of a test collection."""

from collections.abc import Iterator
from datetime import datetime

from engine_eval.common.progress import Progress
from engine_eval.retrieval import checks
from engine_eval.retrieval.answers import Answers, RankedIds
from engine_eval.retrieval.modes import DEPTH, Budget
from engine_eval.retrieval.plain.retriever import PlainRetriever, by_document
from engine_eval.retrieval.report_model import CaseCheck
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.beir import SCOPE, Collection
from engine_eval.retrieval.sources.scan import Key, Scan

_FAILURES_KEPT = 100


def rank_collection(
    session: Session,
    plain: PlainRetriever | None,
    scan: Scan,
    collection: Collection,
    now: datetime,
    progress: Progress,
) -> Answers:
    """One check for each supported mode. A query that failed scores 0."""
    answers, ids = Answers(grades=collection.grades, needs=collection.needs), RankedIds(scan)
    for mode in _supported(session):
        rankings, failures, last_error = answers.rankings.setdefault(mode, {}), [], None
        for number, (name, query) in enumerate(collection.queries.items()):
            progress(f"Searching: {mode}", number, len(collection.queries))
            # A query may itself be in the corpus. BEIR leaves that result out, so one more is asked
            # for.
            own = (SCOPE, name)
            depth = Budget(DEPTH.results + (own in scan.documents), None)
            try:
                ranked: list[Key | None]
                if plain:
                    ranked = by_document(plain.search(SCOPE, query, depth.results))
                else:
                    result = session.search(SCOPE, query, mode, depth, now)
                    faults = checks.check_result(result, SCOPE, depth, scan.documents, now)
                    failures += [(rule, f"query {name}: {message}") for rule, message in faults]
                    ranked = [(hit.scope, hit.id) for hit in result.hits]
            except RetrieverError as error:
                last_error = error
            else:
                rankings[name] = ids.of([key for key in ranked if key != own])
        answers.checks.append(check := CaseCheck.unjudged(name="every query", mode=mode))
        if not last_error and not any(
            _has_a_relevant(ranked, collection, name) for name, ranked in rankings.items()
        ):
            failures.append(("rank", "no query got any of its relevant documents"))
        check.judge(failures[:_FAILURES_KEPT])
        if last_error and not failures:
            check.record_error(last_error)
    return answers


def _has_a_relevant(ranked: list[str], collection: Collection, query: str) -> bool:
    return any(collection.grades[query].get(name, 0) > 0 for name in ranked)


def _supported(session: Session) -> Iterator[str]:
    return (mode for mode, is_supported in session.supports.items() if is_supported)
