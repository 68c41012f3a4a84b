"""Why a key row was missed: the nearest proposal, and the parts of the match rule that
it failed.
"""

from dataclasses import dataclass

from engine_eval.cases.resolved_key import KeyedJoint
from engine_eval.investigation.measures.matching import leads_rightly, uncited_pages
from engine_eval.investigation.measures.proposals import Proposal


@dataclass(frozen=True)
class Nearest:
    """The proposal that came closest to a missed row."""

    proposal: Proposal
    # Some of "reach", "subjects", "direction", "pages" and "claim".
    failed: list[str]
    uncited: list[str]


def nearest(
    row: KeyedJoint, proposals: list[Proposal], *, any_reach: bool = False
) -> Nearest | None:
    """None if no proposal shares a Subject or a page with the row."""

    def closeness(proposal: Proposal) -> tuple[int, int, bool]:
        pages = len(row.pages) - len(uncited_pages(proposal, row))
        shared = len(proposal.subjects.intersection(row.subjects))
        return (
            pages + shared,
            -len(proposal.subjects.symmetric_difference(row.subjects)),
            proposal.reach == row.reach,
        )

    best = max(proposals, key=closeness, default=None)
    if best is None or not closeness(best)[0]:
        return None
    uncited = uncited_pages(best, row)
    faults = {
        "reach": best.reach != row.reach and not any_reach,
        "subjects": best.subjects != set(row.subjects),
        "pages": bool(uncited),
    }
    # These mean something only once the rest fits.
    faults["claim"] = not any(faults.values()) and row.is_notes_own
    faults["direction"] = not any(faults.values()) and not leads_rightly(best, row)
    return Nearest(best, [part for part, failed in faults.items() if failed], uncited)
