"""Collects one run's answer. Until the end, a document Subject goes by its Exhibit's id."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from engine_eval import (
    GapEntry,
    InvestigationView,
    JointView,
    PassageGroupView,
    PathView,
    Producer,
    SpanView,
    SubjectView,
)
from engine_eval.builtin.rules.citing import Citer, digest
from engine_eval.builtin.rules.corpus import Corpus

_VERSION = 1


@dataclass
class Link:
    """A Joint that a rule would propose, if one of its Subjects is near enough."""

    rule: str
    subjects: tuple[str, ...]
    claim: str
    support: list[SpanView]
    unreviewed: list[SpanView] = field(default_factory=list)
    # Tells apart the Joints that one rule makes about the same Subjects.
    about: str = ""


class Result:
    def __init__(self, corpus: Corpus, starting_ids: list[str]) -> None:
        self.corpus = corpus
        self.cite = Citer(corpus)
        if unknown := [subject_id for subject_id in starting_ids if subject_id not in corpus.subjects]:
            raise ValueError(f"the Case has no Subject with the id {unknown[0]}")
        given = [corpus.subjects[subject_id] for subject_id in starting_ids]
        # Of two Subjects bound to one Exhibit, a starting one stands for it.
        self._declared = {s.bound_exhibit_id or s.id: s for s in (*corpus.subjects.values(), *given)}
        withheld = {exhibit.id for exhibit in corpus.withheld}
        self.starting = list(
            dict.fromkeys(s.bound_exhibit_id or s.id for s in given if s.bound_exhibit_id not in withheld)
        )
        self.joints: dict[str, JointView] = {}
        self.groups: dict[str, PassageGroupView] = {}
        self.paths: list[PathView] = []
        self._waiting: dict[str, dict[str, SpanView]] = {subject: {} for subject in self.starting}
        self._gaps: dict[str, dict[str, GapEntry]] = defaultdict(dict)

    def id_of(self, subject: str) -> str:
        """The id under which a Subject is listed in the result."""
        self._waiting.setdefault(subject, {})
        return self._declared[subject].id if subject in self._declared else f"document-{subject}"

    def name_of(self, subject: str) -> str:
        return (self._declared.get(subject) or self.corpus.read[subject]).name

    def propose(self, link: Link, producer: Producer | None = None) -> JointView:
        identity = digest(link.rule, link.subjects, link.about)
        if identity not in self.joints:
            spans = list({span.id: span for span in link.support}.values())
            cited: dict[str, list[SpanView]] = defaultdict(list)
            for span in spans:
                cited[span.exhibit_id].append(span)
            others = {s.id: s for s in link.unreviewed if not any(map(s.overlaps, cited[s.exhibit_id]))}
            self.joints[identity] = JointView(
                id=identity,
                identity_hash=identity,
                claim=link.claim,
                subject_ids=[self.id_of(subject) for subject in link.subjects],
                producer=producer or Producer(kind="rule", rule=link.rule, version=_VERSION),
                status="proposed",
                support=[span for span in spans if span.availability == "available"],
                no_longer_counted=[span for span in spans if span.availability != "available"],
                unreviewed=list(others.values()),
            )
        return self.joints[identity]

    def wait(self, subject: str, spans: Iterable[SpanView]) -> None:
        self._waiting.setdefault(subject, {}).update((span.id, span) for span in spans)

    def gap(self, gap_kind: str, **entry: Any) -> None:
        self._gaps[gap_kind].setdefault(repr(entry), GapEntry(**entry))

    def view(self) -> InvestigationView:
        corpus = self.corpus
        not_read = sorted(corpus.not_read.items())
        for (kind, reason), count in [*not_read, (("capture", "prose-not-searched"), len(corpus.read))]:
            self.gap("search-not-run", kind="unread", exhibit_kind=kind, reason=reason, count=count)
        counts = {
            "total": len(corpus.read) + len(corpus.withheld) + corpus.not_read.total(),
            "read": len(corpus.read),
            "withheld": len(corpus.withheld),
            "notRead": [{"kind": kind, "reason": reason, "count": count} for (kind, reason), count in not_read],
        }
        return InvestigationView.model_validate(
            {
                "run": {"parameters": corpus.params.model_dump(by_alias=True), "counts": counts},
                "subjects": [self._subject(subject) for subject in self._waiting],
                "joints": list(self.joints.values()),
                "passageGroups": list(self.groups.values()),
                "paths": self.paths,
                "gaps": [{"kind": kind, "entries": list(entries.values())} for kind, entries in self._gaps.items()],
                "withheld": [{"exhibitId": exhibit.id, "name": exhibit.name} for exhibit in corpus.withheld],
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
