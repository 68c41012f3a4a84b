"""Which keyed gaps a result reports."""

from collections import defaultdict
from dataclasses import dataclass

from engine_eval.contract.models import GapEntry, InvestigationView
from engine_eval.investigation.answers import KeyedGap
from engine_eval.investigation.measures.proposals import Identities


@dataclass(frozen=True)
class Gaps:
    found: list[KeyedGap]
    missing: list[KeyedGap]
    # Entries that point at anything unkeyed, each with its gap's kind.
    other: list[tuple[str, GapEntry]]
    # By each keyed kind, all that it points at besides what is keyed.
    strays: dict[str, set[str]]


def score_gaps(view: InvestigationView, rows: list[KeyedGap], identities: Identities) -> Gaps:
    joints = {joint.id: joint for joint in view.joints}

    def targets(entry: GapEntry) -> frozenset[str]:
        if entry.kind == "joint":
            return identities.of(joints[entry.joint_id]) if entry.joint_id in joints else frozenset()
        if entry.kind == "subjects":
            return frozenset(map(identities, entry.subject_ids))
        return frozenset([str(entry.exhibit_id) if entry.kind == "exhibit" else f"kind:{entry.exhibit_kind}"])

    pointed: dict[str, set[str]] = defaultdict(set)
    other = []
    for group in view.gaps:
        keyed = {about for row in rows if row.kind == group.kind for about in row.about}
        for entry in group.entries:
            pointed[group.kind] |= targets(entry)
            if not targets(entry) or not keyed.issuperset(targets(entry)):
                other.append((str(group.kind), entry))
    found = [row for row in rows if pointed[row.kind].issuperset(row.about)]
    strays = {row.kind: pointed[row.kind] for row in rows}
    for row in rows:
        strays[row.kind] = strays[row.kind].difference(row.about)
    return Gaps(found, [row for row in rows if row not in found], other, strays)
