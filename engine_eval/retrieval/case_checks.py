"""Asks a retriever each case in each mode, and checks its answers."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from engine_eval.common.progress import Progress
from engine_eval.common.text import shorten
from engine_eval.contract.retrieval import Hit, SearchResult
from engine_eval.retrieval import checks
from engine_eval.retrieval.answers import Answers, RankedIds
from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.modes import BUDGETS, DEPTH, PLAIN
from engine_eval.retrieval.plain.case_checks import check_case
from engine_eval.retrieval.plain.retriever import PlainRetriever
from engine_eval.retrieval.report_model import BudgetUse, CaseCheck, ReportedHit, SearchCheck
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.scan import Key, Scan
from engine_eval.retrieval.withheld_text import WithheldText, withheld_failure

_NAMES_SHOWN = 6


def check_cases(
    session: Session,
    plain: PlainRetriever | None,
    scan: Scan,
    cases: Sequence[tuple[SearchCase, list[Key]]],
    now: datetime,
    progress: Progress,
) -> Answers:
    """One check for each case in each of its modes.

    A case comes with the keys of its relevant documents.
    """
    ids, withheld = RankedIds(scan), WithheldText(scan)
    answers = Answers(
        {case.name: {ids.by_key[key]: 1 for key in keys} for case, keys in cases if keys}
    )
    for number, (case, relevant) in enumerate(cases):
        progress("Searching", number, len(cases))
        for mode in [PLAIN] if plain else filter(case.runs_in, session.supports):
            if plain:
                check, ranked = check_case(session, plain, scan, case, relevant)
            else:
                check, ranked = _check_in_mode(session, scan, withheld, case, relevant, mode, now)
            answers.checks.append(check)
            if relevant and check.passed is not None:
                answers.asked.setdefault(mode, []).append(case.name)
                answers.rankings.setdefault(mode, {})[case.name] = ids.of(ranked)
            if check.outcome == "failed":
                _explain(
                    check,
                    case,
                    next((rank for rank, key in enumerate(ranked, 1) if key in relevant), None),
                )
    return answers


def record_answer(check: SearchCheck, result: SearchResult, scope: str | None, scan: Scan) -> None:
    """Ids and titles are taken from the scan, so that no text of the retriever's gets into a
    report.
    """
    budget = BUDGETS[check.mode]
    check.status = result.status
    check.abstained = result.abstained
    check.gaps = sorted(set(result.gaps))
    check.budget = BudgetUse(
        results=budget.results, bytes=budget.bytes, bytes_used=checks.bytes_used(result)
    )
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


def _check_in_mode(
    session: Session,
    scan: Scan,
    withheld: WithheldText,
    case: SearchCase,
    relevant: list[Key],
    mode: str,
    now: datetime,
) -> tuple[CaseCheck, list[Key | None]]:
    """The check within the mode's budget, and the ranking of a second search that goes deeper."""
    check = CaseCheck.unjudged(
        name=case.name, mode=mode, project_id=case.project_id, abstain=case.abstain
    )
    if not session.supports[mode]:
        return check, []
    try:
        result = session.search(case.project_id, case.query, mode, BUDGETS[mode], now)
    except RetrieverError as error:
        check.record_error(error)
        return check, []
    session.keep(result.model_dump(mode="json"), name=case.name, mode=mode, query=case.query)
    if case.abstain:
        own = checks.check_negative(result)
    else:
        own = checks.check_positive(result, relevant, case.max_rank, case.contains)
    check.rank = checks.rank_of(result, relevant)
    record_answer(check, result, case.project_id, scan)
    deeper: Sequence[Hit] = []
    if relevant and result.hits:
        with suppress(RetrieverError):
            deeper = session.search(case.project_id, case.query, mode, DEPTH, now).hits
    leaks = [*_leaks(result.hits, scan, withheld), *_leaks(deeper, scan, withheld)][:1]
    check.judge(
        [
            *leaks,
            *own,
            *checks.check_result(result, case.project_id, BUDGETS[mode], scan.documents, now),
        ]
    )
    return check, list(dict.fromkeys((hit.scope, hit.id) for hit in (*result.hits, *deeper)))


def _leaks(hits: Sequence[Hit], scan: Scan, withheld: WithheldText) -> checks.Failures:
    """The retriever was given no withheld file, but one that reads the originals may have found
    them.
    """
    for rank, hit in enumerate(hits, 1):
        path = f"{hit.scope}/{hit.id}".removeprefix("/")
        if file := path if path in scan.withheld else withheld.file_in(hit.excerpt):
            yield withheld_failure(rank, file)


def _explain(check: CaseCheck, case: SearchCase, true_rank: int | None) -> None:
    """Adds to a failed check what was asked and wanted, and says what came back in place of it."""
    check.query, check.relevant_ids, check.true_rank = case.query, case.relevant_ids, true_rank
    names = ", ".join(hit.id or "an unknown document" for hit in check.results[:_NAMES_SHOWN])
    got = (
        f"it returned {names}"
        if names
        else "it abstained"
        if check.abstained
        else "it returned nothing"
    )
    wanted = " or ".join(case.relevant_ids[:_NAMES_SHOWN])
    place = f"is at rank {true_rank}" if true_rank else f"is not in the top {DEPTH.results}"
    for failure in check.failures:
        if failure.check == "rank":
            failure.message += (
                f": for “{shorten(case.query, 200)}”, "
                f"{wanted} {place if names else 'was wanted'}; {got}"
            )
        elif failure.check in ("contains", "abstention"):
            failure.message += f": for “{shorten(case.query, 200)}”, {got}"
