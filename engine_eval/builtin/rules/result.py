"""Collects one run's answer."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from engine_eval import (
    GapEntry,
    InvestigationView,
    JointView,
    PassageGroupView,
    PathView,
    Producer,
    SpanView,
    Subject,
    SubjectView,
)
from engine_eval.builtin.rules.citing import Citer, digest
from engine_eval.builtin.rules.corpus import Corpus

_VERSION = 1


@dataclass
class CandidateJoint:
    """A Joint as a rule finds it, before it is given ids and added to the result."""

    rule: str
    subjects: tuple[str, ...]
    claim: str
    support: list[SpanView]
    unreviewed: list[SpanView] = field(default_factory=list)
    # Tells apart the Joints that one rule makes about the same Subjects.
    about: str = ""


class ResultBuilder:
    """The answer so far. Its methods take a `subject` by its id or, for a document, by its
    Exhibit's id.
    """

    def __init__(self, corpus: Corpus, starting_ids: list[str]) -> None:
        self.corpus = corpus
        self.cite = Citer(corpus)
        if unknown := [
            subject_id for subject_id in starting_ids if subject_id not in corpus.subjects
        ]:
            raise ValueError(f"the Case has no Subject with the id {unknown[0]}")
        given = [corpus.subjects[subject_id] for subject_id in starting_ids]
        # Of two Subjects bound to one Exhibit, a starting one stands for it.
        self._declared = {
            _key_of(subject): subject for subject in (*corpus.subjects.values(), *given)
        }
        withheld = {exhibit.id for exhibit in corpus.withheld}
        starting = [
            _key_of(subject) for subject in given if subject.bound_exhibit_id not in withheld
        ]
        self.starting = list(dict.fromkeys(starting))
        self.joints: dict[str, JointView] = {}
        self.groups: dict[str, PassageGroupView] = {}
        self.paths: list[PathView] = []
        # Every Subject that the result will list, with its waiting spans by id.
        self._waiting: dict[str, dict[str, SpanView]] = {subject: {} for subject in self.starting}
        self._gaps: dict[str, dict[str, GapEntry]] = defaultdict(dict)

    def id_of(self, subject: str) -> str:
        """The id of a Subject in the result.

        Asking for it also makes the result list that Subject.
        """
        self._waiting.setdefault(subject, {})
        return self._declared[subject].id if subject in self._declared else f"document-{subject}"

    def name_of(self, subject: str) -> str:
        """A Subject's name. A document that nobody declared has its Exhibit's name."""
        return (self._declared.get(subject) or self.corpus.read[subject]).name

    def propose(self, candidate: CandidateJoint, producer: Producer | None = None) -> JointView:
        """Adds the Joint, unless it is there already.

        Spans on a changed file are moved out of its support.
        """
        identity = digest(candidate.rule, candidate.subjects, candidate.about)
        if identity not in self.joints:
            spans = _distinct(candidate.support)
            cited: dict[str, list[SpanView]] = defaultdict(list)
            for span in spans:
                cited[span.exhibit_id].append(span)
            uncited = (
                span
                for span in candidate.unreviewed
                if not any(map(span.overlaps, cited[span.exhibit_id]))
            )
            self.joints[identity] = JointView(
                id=identity,
                identity_hash=identity,
                claim=candidate.claim,
                subject_ids=[self.id_of(subject) for subject in candidate.subjects],
                producer=producer or Producer(kind="rule", rule=candidate.rule, version=_VERSION),
                status="proposed",
                support=[span for span in spans if span.availability == "available"],
                no_longer_counted=[span for span in spans if span.availability != "available"],
                unreviewed=_distinct(uncited),
            )
        return self.joints[identity]

    def add_waiting(self, subject: str, spans: Iterable[SpanView]) -> None:
        """Lists spans that are about a Subject and belong to no Joint."""
        self._waiting.setdefault(subject, {}).update((span.id, span) for span in spans)

    def add_gap(self, kind: str, entry: GapEntry) -> None:
        """Adds a gap, unless it is there already."""
        self._gaps[kind].setdefault(repr(entry), entry)

    def view(self) -> InvestigationView:
        """The finished result, with the counts of what was and was not read."""
        corpus = self.corpus
        not_read = sorted(corpus.not_read.items())
        for (kind, reason), count in [
            *not_read,
            (("capture", "prose-not-searched"), len(corpus.read)),
        ]:
            self.add_gap(
                "search-not-run",
                GapEntry(kind="unread", exhibit_kind=kind, reason=reason, count=count),
            )
        counts = {
            "total": len(corpus.read) + len(corpus.withheld) + corpus.not_read.total(),
            "read": len(corpus.read),
            "withheld": len(corpus.withheld),
            "notRead": [
                {"kind": kind, "reason": reason, "count": count}
                for (kind, reason), count in not_read
            ],
        }
        return InvestigationView.model_validate(
            {
                "run": {"parameters": corpus.params.model_dump(by_alias=True), "counts": counts},
                "subjects": [self._subject(subject) for subject in self._waiting],
                "joints": list(self.joints.values()),
                "passageGroups": list(self.groups.values()),
                "paths": self.paths,
                "gaps": [
                    {"kind": kind, "entries": list(entries.values())}
                    for kind, entries in self._gaps.items()
                ],
                "withheld": [
                    {"exhibitId": exhibit.id, "name": exhibit.name} for exhibit in corpus.withheld
                ],
            }
        )

    def _subject(self, subject: str) -> SubjectView:
        declared = self._declared.get(subject)
        return SubjectView(
            id=self.id_of(subject),
            name=self.name_of(subject),
            kind=declared.kind if declared else "document",
            detail=declared.detail if declared else None,
            bound_exhibit_id=declared.bound_exhibit_id if declared else subject,
            starting=subject in self.starting,
            waiting=list(self._waiting[subject].values()),
        )


def _key_of(subject: Subject) -> str:
    return subject.bound_exhibit_id or subject.id


def _distinct(spans: Iterable[SpanView]) -> list[SpanView]:
    return list({span.id: span for span in spans}.values())
