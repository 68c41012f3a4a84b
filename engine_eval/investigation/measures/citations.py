"""Whether matched proposals cite the planted text: no more, and no less."""

from collections import defaultdict
from collections.abc import Iterable

from engine_eval.cases.resolved_key import KeyedJoint
from engine_eval.contract.models import SpanView
from engine_eval.investigation.measures.proposals import Proposal, place
from engine_eval.reports.report import Ratio

Matches = list[tuple[KeyedJoint, list[Proposal]]]


def precision(found: Matches) -> Ratio:
    """The cited code units that lie in planted spans, out of all that the matched
    proposals cite.
    """
    planted: dict[Proposal, list[SpanView]] = defaultdict(list)
    for row, proposals in found:
        for proposal in proposals:
            planted[proposal] += row.places()
    return Ratio.share(
        sum(_common_units(proposal.cited, places) for proposal, places in planted.items()),
        sum(_units(proposal.cited) for proposal in planted),
    )


def uncovered_pages(row: KeyedJoint, proposals: list[Proposal]) -> list[str]:
    """The row's pages on which no proposal's support covers half of each part that the claim rests
    on.
    """
    return [
        page
        for page in row.pages
        if not any(_covers(row, page, each.joint.support, 0.5) for each in proposals)
    ]


def cites_all_that_is_planted(row: KeyedJoint, proposal: Proposal) -> bool:
    """Whether the proposal cites the whole of each part, on every page of the row."""
    return all(_covers(row, page, proposal.cited, 1.0) for page in row.pages)


def _covers(row: KeyedJoint, page: str, spans: list[SpanView], share: float) -> bool:
    """A tie rests on both its name and its identifier.

    For any other claim, one planted span on a page is enough.
    """
    is_covered: dict[str, bool] = defaultdict(bool)
    for name, places in row.spans.items():
        for planted in places:
            if planted.content_hash == row.pages[page].content_hash:
                is_covered[row.values[name]] |= _common_units(spans, [planted]) >= share * _units(
                    [planted]
                )
    if row.reach in ("same-field", "shared-identifier"):
        return bool(is_covered) and all(is_covered.values())
    return any(is_covered.values())


def coverage(found: Matches) -> Ratio:
    """The pages on which the planted evidence is cited, out of the pages of the rows that were
    found.
    """
    pages = sum(len(row.pages) for row, _ in found)
    return Ratio.share(
        pages - sum(len(uncovered_pages(row, proposals)) for row, proposals in found), pages
    )


def _units(spans: Iterable[SpanView]) -> int:
    """Code units that the spans cover, each counted once."""
    total, text, reached = 0, None, 0
    for *where, start, end in sorted(map(place, spans), key=lambda at: (at[:2], str(at[2]), at[3])):
        if where != text:
            text, reached = where, start
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


def _common_units(some: list[SpanView], others: list[SpanView]) -> int:
    return _units(some) + _units(others) - _units(some + others)
