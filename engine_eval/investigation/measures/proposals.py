"""A result's Joints in the key's terms."""

from collections import defaultdict
from dataclasses import dataclass

from engine_eval.contract.models import RULES, InvestigationView, JointView, SpanView, SubjectView
from engine_eval.profile.record import CaseRecord, RecordedSubject

Place = tuple[str, str, int | None, int, int]


class Identities:
    """Maps an engine's Subject ids to ours: a declared Subject's id, or a document's Exhibit id."""

    def __init__(self, view: InvestigationView, record: CaseRecord) -> None:
        self._record = record
        self._named: dict[str, list[RecordedSubject]] = defaultdict(list)
        for subject in record.subjects.values():
            self._named[_folded(subject.name)].append(subject)
        self._known = {subject.id: self._identify(subject) for subject in view.subjects}
        self._known |= {subject.id: self._declared(subject) for subject in record.subjects.values()}

    def __call__(self, subject_id: str) -> str:
        return self._known.get(subject_id, subject_id)

    def of(self, joint: JointView) -> frozenset[str]:
        """Our ids for the Joint's Subjects."""
        return frozenset(map(self, joint.subject_ids))

    def _declared(self, subject: RecordedSubject) -> str:
        return self._record.pages[subject.page].exhibit_id if subject.page else subject.id

    def _identify(self, subject: SubjectView) -> str:
        fits = self._named.get(_folded(subject.name), [])
        if len(fits) > 1:
            fits = [declared for declared in fits if declared.detail == subject.detail]
        # A page titled with a person's name is still a document; a person bound to a page is still
        # that person.
        if subject.bound_exhibit_id and (subject.kind == "document" or len(fits) != 1):
            return subject.bound_exhibit_id
        return self._declared(fits[0]) if len(fits) == 1 else f"name:{_folded(subject.name)}"


@dataclass(frozen=True, eq=False)
class Proposal:
    """A Joint from the engine, with our ids for its Subjects."""

    joint: JointView
    reach: str
    subjects: frozenset[str]
    cited: list[SpanView]

    @property
    def signature(self) -> tuple[str, frozenset[str], frozenset[Place]]:
        """What makes two proposals the same one."""
        return self.reach, self.subjects, frozenset(map(place, self.cited))


def place(span: SpanView) -> Place:
    """Where a span lies, whatever id and value the engine gave it."""
    at = span.locator
    part = at.part if at.representation == "html-part" else None
    return span.content_hash, at.representation, part, at.start, at.end


def reach(joint: JointView) -> str:
    """The key's name for the way in which the Joint was produced."""
    producer = joint.producer
    if producer.kind != "rule":
        return "operator-only" if producer.kind == "operator" else "ai-only"
    # A rule that calls itself "ai-only" is still a rule.
    return str(producer.rule) if producer.rule in RULES else f"rule {producer.rule}"


def all_proposals(view: InvestigationView, identities: Identities) -> list[Proposal]:
    """Every Joint of a result, repeats included."""
    return [
        Proposal(joint, reach(joint), identities.of(joint), joint.cited()) for joint in view.joints
    ]


def distinct(proposals: list[Proposal]) -> tuple[list[Proposal], list[Proposal]]:
    """The proposals that count, and the repeats."""
    first: dict[object, Proposal] = {}
    repeats = []
    for proposal in proposals:
        if first.setdefault(proposal.signature, proposal) is not proposal:
            repeats.append(proposal)
    return list(first.values()), repeats


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()
