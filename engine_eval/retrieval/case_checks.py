"""Asks a retriever each case in each mode, and checks its answers."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from engine_eval.common.progress import Progress
from engine_eval.contract.retrieval import SearchResult
from engine_eval.retrieval import checks
from engine_eval.retrieval.cases import Case
from engine_eval.retrieval.modes import BUDGETS
from engine_eval.retrieval.report_model import BudgetUse, CaseCheck, ReportedHit, SearchCheck
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.scan import Key, Scan


def check_cases(
    session: Session, scan: Scan, cases: Sequence[tuple[Case, list[Key]]], now: datetime, progress: Progress
) -> Iterator[CaseCheck]:
    """One check for each case in each of its modes. A case comes with the keys of its relevant documents."""
    for number, (case, relevant) in enumerate(cases):
        progress("Searching", number, len(cases))
        for mode in filter(case.runs_in, session.supports):
            check = CaseCheck.unjudged(name=case.name, mode=mode, project_id=case.project_id, abstain=case.abstain)
            if session.supports[mode]:
                _ask(session, scan, case, relevant, now, check)
            yield check


def record_answer(check: SearchCheck, result: SearchResult, scope: str | None, scan: Scan) -> None:
    """Ids and titles are taken from the scan, so that no text of the retriever's gets into a report."""
    budget = BUDGETS[check.mode]
    check.status = result.status
    check.abstained = result.abstained
    check.gaps = sorted(set(result.gaps))
    check.budget = BudgetUse(results=budget.results, bytes=budget.bytes, bytes_used=checks.bytes_used(result))
    check.results = []
    for hit in result.hits[: 2 * budget.results]:
        document = scan.documents.get((hit.scope, hit.id))
        reported = ReportedHit(
            id=scan.id_in(scope, (hit.scope, hit.id)) if document else None,
            title=document.title if document else None,
            scope=document.scope if document else None,
            score=hit.score,
            reason=hit.reason,
            excerpt_truncated=hit.excerpt_truncated,
        )
        check.results.append(reported)


def _ask(session: Session, scan: Scan, case: Case, relevant: list[Key], now: datetime, check: CaseCheck) -> None:
    budget = BUDGETS[check.mode]
    try:
        result = session.search(case.project_id, case.query, check.mode, budget, now)
    except RetrieverError as error:
        check.record_error(error)
        return
    session.keep(result, name=case.name, mode=check.mode, query=case.query)
    if case.abstain:
        own = checks.check_negative(result)
    else:
        own = checks.check_positive(result, relevant, case.max_rank, case.contains)
    check.judge([*own, *checks.check_result(result, case.project_id, budget, scan.documents, now)])
    check.rank = checks.rank_of(result, relevant)
    record_answer(check, result, case.project_id, scan)
