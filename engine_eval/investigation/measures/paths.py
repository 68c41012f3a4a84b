"""Whether the paths in a result follow its own Joints."""

from engine_eval.contract.models import InvestigationView
from engine_eval.investigation.measures.proposals import Identities


def unconnected_paths(view: InvestigationView, identities: Identities) -> int:
    """The number of paths whose two ends no chain of the result's Joints connects."""
    # Each Subject leads to another of its group, and at last to the one that stands for the group.
    leads_to: dict[str, str] = {}

    def group_of(subject: str) -> str:
        passed = []
        while subject in leads_to:
            passed.append(subject)
            subject = leads_to[subject]
        leads_to.update(dict.fromkeys(passed, subject))
        return subject

    for joint in view.joints:
        groups = list({group_of(subject) for subject in identities.of(joint)})
        leads_to.update(dict.fromkeys(groups[1:], groups[0]))
    ends = (
        (identities(path.from_subject_id), identities(path.to_subject_id)) for path in view.paths
    )
    return sum(group_of(start) != group_of(end) for start, end in ends)
