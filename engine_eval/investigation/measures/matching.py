"""The match rule."""

from collections.abc import Iterable

from engine_eval.cases.resolved_key import KeyedAbsence, KeyedJoint
from engine_eval.contract.models import SpanView
from engine_eval.investigation.measures.proposals import Proposal

LEADING_FIELDS = ("header.in-reply-to", "header.references", "link.href")


def matches(proposal: Proposal, row: KeyedJoint) -> bool:
    """Whether the proposal has the row's reach, Subjects and direction, and cites all of
    its pages.
    """
    return (
        proposal.reach == row.reach
        and matches_but_for_reach(proposal, row)
        and leads_rightly(proposal, row)
    )


def matches_but_for_reach(proposal: Proposal, row: KeyedJoint) -> bool:
    """Whether the proposal has the row's Subjects, and cites all of its pages."""
    return proposal.subjects == set(row.subjects) and not uncited_pages(proposal, row)


def uncited_pages(proposal: Proposal, row: KeyedJoint) -> list[str]:
    """The names of the row's pages that the proposal does not cite."""
    cited = {span.content_hash for span in proposal.cited}
    return [name for name, page in row.pages.items() if page.content_hash not in cited]


def leads_rightly(proposal: Proposal, row: KeyedJoint) -> bool:
    """For a reply or a link: whether the proposal cites the reference on the page that makes it,
    and there alone.
    """
    if row.reach != "reply-or-citation":
        return True
    leading = {span.exhibit_id for span in proposal.cited if span.locator.field in LEADING_FIELDS}
    return leading.intersection(row.subjects) == {row.subjects[0]}


def is_forbidden(proposal: Proposal, row: KeyedAbsence) -> bool:
    """Whether the proposal makes the mistake that this absence describes."""
    if row.subjects and proposal.subjects != row.subjects:
        return False
    if row.why == "ai-origin-support" and row.spans:
        # No part of such a page may support a Joint, planted or not.
        return not {span.exhibit_id for span in row.spans}.isdisjoint(
            s.exhibit_id for s in proposal.joint.support
        )
    return not row.spans or any_overlap(proposal.joint.support, row.spans)


def any_overlap(spans: Iterable[SpanView], others: list[SpanView]) -> bool:
    """Whether any of `spans` shares text with any of `others`."""
    return any(span.overlaps(other) for span in spans for other in others)
