"""How an engine behaved when two cited Exhibits had been changed."""

from collections.abc import Collection
from dataclasses import dataclass

from engine_eval.contract.models import InvestigationView, SpanView
from engine_eval.investigation.measures.proposals import Identities, Proposal, all_proposals
from engine_eval.investigation.measures.spans import Resolve, unresolved


@dataclass(frozen=True)
class Tampering:
    """What the engine did wrong on the tampered profile."""

    stale_support: list[tuple[SpanView, str]]
    # Joints that cite no changed Exhibit and were dropped all the same.
    lost: list[Proposal]


def score_tampering(
    before: list[Proposal],
    view: InvestigationView,
    identities: Identities,
    changed: Collection[str],
    resolve: Resolve,
) -> Tampering:
    """`before` has the first pass's proposals, `view` is the tampered pass's result, and `changed`
    its Exhibits.
    """
    after = {proposal.signature for proposal in all_proposals(view, identities)}
    untouched = (p for p in before if not any(span.exhibit_id in changed for span in p.cited))
    return Tampering(
        stale_support=unresolved(
            [span for joint in view.joints for span in joint.support], resolve
        ),
        lost=[proposal for proposal in untouched if proposal.signature not in after],
    )
