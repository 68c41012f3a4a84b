"""Asks a plain retriever each case, and applies only the checks that it has a claim to."""

import re
from collections.abc import Iterator, Sequence

from engine_eval.common.text import plural
from engine_eval.retrieval import checks
from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.modes import DEPTH, PLAIN
from engine_eval.retrieval.plain.catalogue import ReturnedPassage
from engine_eval.retrieval.plain.retriever import PlainRetriever, by_document
from engine_eval.retrieval.report_model import CaseCheck, ReportedHit
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.scan import Key, Scan
from engine_eval.retrieval.withheld_text import withheld_failure

# A system hands its model a few passages, so text further down is as good as not found.
_PASSAGES_READ = 10
_RESULTS_SHOWN = 6


def check_case(
    session: Session,
    retriever: PlainRetriever,
    scan: Scan,
    case: SearchCase,
    relevant: Sequence[Key],
) -> tuple[CaseCheck, list[Key | None]]:
    """The check, and the documents in the order of their best passages."""
    check = CaseCheck.unjudged(
        name=case.name, mode=PLAIN, project_id=case.project_id, abstain=case.abstain
    )
    try:
        passages = retriever.search(case.project_id, case.query, DEPTH.results)
    except RetrieverError as error:
        check.record_error(error)
        return check, []
    ranked = by_document(passages)
    session.keep(
        {"texts": [each.text for each in passages[:_PASSAGES_READ]]},
        name=case.name,
        query=case.query,
    )
    check.abstained, check.results = not passages, reported(passages, case.project_id, scan)
    leaks = [
        withheld_failure(rank, each.withheld)
        for rank, each in enumerate(passages, 1)
        if each.withheld
    ][:1]
    if not case.abstain:
        check.rank = next((rank for rank, key in enumerate(ranked, 1) if key in relevant), None)
        invented = made_up(passages, scan) if "index" in session.claims else ()
        check.judge([*leaks, *_positive_failures(case, relevant, passages, check.rank), *invented])
        if (
            case.contains
            and check.passed
            and all(each.text is None for each in passages if each.key in relevant)
        ):
            retriever.unread_cases += 1
    elif "abstains" in session.claims:
        message = f"it gave {plural(len(passages), 'result')} and did not abstain"
        check.judge([*leaks, ("abstention", message)] if passages else [])
    elif leaks:
        check.judge(leaks)
    return check, ranked


def reported(
    passages: Sequence[ReturnedPassage], scope: str | None, scan: Scan
) -> list[ReportedHit]:
    """The first few documents, as a report names them."""
    scores = {passage.key: passage.score for passage in reversed(passages)}
    return [
        ReportedHit(
            id=key and scan.id_in(scope, key),
            title=key and scan.documents[key].title,
            scope=key and key[0],
            score=scores[key] or 0.0,
            reason="not given",
            excerpt_truncated=False,
        )
        for key in by_document(passages)[:_RESULTS_SHOWN]
    ]


def _positive_failures(
    case: SearchCase, relevant: Sequence[Key], passages: Sequence[ReturnedPassage], rank: int | None
) -> checks.Failures:
    if rank is None or rank > case.max_rank:
        yield "rank", f"no relevant document is in the top {case.max_rank}"
    elif texts := [
        each.text for each in passages if each.key in relevant and each.text is not None
    ]:
        read = [
            each.text
            for each in passages[:_PASSAGES_READ]
            if each.key in relevant and each.text is not None
        ]
        # Two chunks that follow each other may cut the expected text between them.
        yield from checks.check_contains([*(read or texts[:1]), " ".join(read)], case.contains)


def made_up(passages: Sequence[ReturnedPassage], scan: Scan) -> Iterator[tuple[str, str]]:
    """A chunker may add a heading or change the layout, so a passage fails only if most of its
    words are foreign.
    """
    for rank, passage in enumerate(passages[:_PASSAGES_READ], 1):
        if (
            passage.key
            and passage.text
            and passage.text not in (document := scan.documents[passage.key]).body
        ):
            own = _words(passage.text)
            if len(own - _words(f"{document.id} {document.title} {document.body}")) > len(own) / 2:
                yield "excerpt", f"passage {rank} is not in the document that it names"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
