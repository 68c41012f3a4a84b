"""Which keyed gaps a result reports."""

from collections import defaultdict
from dataclasses import dataclass

from engine_eval.cases.resolved_key import KeyedGap
from engine_eval.contract.models import GapEntry, InvestigationView
from engine_eval.investigation.measures.proposals import Identities


@dataclass(frozen=True)
class Gaps:
    """A result's gaps, sorted by what the key says of them."""

    found: list[KeyedGap]
    missing: list[KeyedGap]
    # Entries that point at anything unkeyed, each with its gap's kind.
    other: list[tuple[str, GapEntry]]
    # By each keyed kind, all that it points at besides what is keyed.
    strays: dict[str, set[str]]


def score_gaps(view: InvestigationView, rows: list[KeyedGap], identities: Identities) -> Gaps:
    """A keyed gap is found when gaps of its kind point at everything that it is about."""
    joints = {joint.id: joint for joint in view.joints}

    def targets(entry: GapEntry) -> frozenset[str]:
        if entry.kind == "joint":
            return (
                identities.of(joints[entry.joint_id]) if entry.joint_id in joints else frozenset()
            )
        if entry.kind == "subjects":
            return frozenset(map(identities, entry.subject_ids))
        return frozenset(
            [str(entry.exhibit_id) if entry.kind == "exhibit" else f"kind:{entry.exhibit_kind}"]
        )

    keyed: dict[str, set[str]] = {}
    for row in rows:
        keyed.setdefault(row.kind, set()).update(row.about)
    pointed: dict[str, set[str]] = defaultdict(set)
    other = []
    for group in view.gaps:
        for entry in group.entries:
            at = targets(entry)
            pointed[group.kind] |= at
            if not at or not at.issubset(keyed.get(group.kind, ())):
                other.append((str(group.kind), entry))
    found = [row for row in rows if pointed[row.kind].issuperset(row.about)]
    strays = {kind: pointed[kind] - about for kind, about in keyed.items()}
    return Gaps(found, [row for row in rows if row not in found], other, strays)
