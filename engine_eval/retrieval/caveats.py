"""What a reader must know so as not to trust a pass too far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from engine_eval.common.text import plural
from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.controls import trivial_retrievers
from engine_eval.retrieval.plain.retriever import PlainRetriever
from engine_eval.retrieval.report_model import TrivialRetriever
from engine_eval.retrieval.session import Session
from engine_eval.retrieval.sources import beir
from engine_eval.retrieval.sources.scan import Key, Scan

_ON_A_PASS = "A pass shows that a passage was retrieved, not that what it says is true or current."
_ON_FLOORS = (
    "Score floors are heuristics. A question that is on topic and has no answer may still get "
    "results."
)
_ON_DRAFTS = (
    "Drafted cases repeat their documents' words, so they flatter a search by words. "
    "Reword them as you would ask."
)
_ON_WITHHELD = (
    "Withheld documents were looked for only among the results of these cases. "
    "Add a case that asks about each."
)
Questions = Sequence[tuple[SearchCase, list[Key]]]


@dataclass(frozen=True)
class AskedCases:
    """The documents, with either cases or a collection's queries."""

    scan: Scan
    now: datetime
    questions: Questions
    collection: beir.Collection | None
    # How the originals differ from the copy.
    outdated: str | None


def cases_asked(session: Session, asked: AskedCases) -> Questions:
    """The cases that run in some mode that the retriever has."""
    modes = [mode for mode, is_supported in session.supports.items() if is_supported]
    return [each for each in asked.questions if session.claims or any(map(each[0].runs_in, modes))]


def controls_of(session: Session, asked: AskedCases) -> list[TrivialRetriever]:
    """On the cases that were asked in some mode."""
    may_abstain = not session.claims or "abstains" in session.claims
    return trivial_retrievers(
        cases_asked(session, asked), asked.scan, asked.now, may_abstain=may_abstain
    )


def remarks_on(
    asked: AskedCases, controls: Sequence[TrivialRetriever], plain: PlainRetriever | None
) -> Iterator[str]:
    """What the verdict adds to its count of checks."""
    if asked.scan.faults:
        yield f"{plural(len(asked.scan.faults), 'source')} could not be read"
    if asked.collection:
        yield "the ranking is measured, not judged"
    if asked.outdated:
        yield "the copy may be out of date"
    if drafted := sum(case.drafted for case, _ in asked.questions):
        yield f"{drafted:,} of the cases {'is' if drafted == 1 else 'are'} drafted"
    if plain and plain.unread_cases:
        yield (
            f"contains was not checked in {plural(plain.unread_cases, 'case')}, "
            "as no text came back"
        )
    if weak := [control.name for control in controls if control.passes]:
        yield f"the cases cannot tell it from a retriever that {' or '.join(weak)}"


def notes_on(
    asked: AskedCases,
    controls: Sequence[TrivialRetriever],
    session: Session,
    plain: PlainRetriever | None,
) -> Iterator[str]:
    """The report's notes."""
    yield from filter(None, [asked.outdated])
    yield from (
        f"A retriever that {each.name} would pass these cases: {each.advice}."
        for each in controls
        if each.passes
    )
    if any(case.drafted for case, _ in asked.questions):
        yield _ON_DRAFTS
    if session.store and "index" not in session.claims:
        yield f"It was only searched: {session.why_no_index()}."
    if asked.scan.withheld and not asked.collection:
        yield _ON_WITHHELD
    if plain and plain.strangers:
        yield (
            f"{plain.strangers:,} of its {plain.results:,} results fit none of the documents, "
            "by id or by text."
        )
    if (
        plain
        and "abstains" not in session.claims
        and any(case.abstain for case, _ in asked.questions)
    ):
        yield "It does not claim to abstain, so the cases with no answer were not checked."
    yield from [_ON_A_PASS] if plain else [_ON_A_PASS, _ON_FLOORS]
