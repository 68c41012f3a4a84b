"""The key, with its symbolic ids replaced by one Case's Exhibits, Subjects and places."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from blake3 import blake3

from engine_eval.cases.secret_details import SecretDetails
from engine_eval.cases.suite.key import AbsenceRow, GapRow, JointRow, KeyFile, Role
from engine_eval.cases.twin.secret_files import SecretFiles
from engine_eval.common.errors import EvalError
from engine_eval.contract.gate import Instruction, Marks
from engine_eval.contract.models import RULES, SpanView
from engine_eval.contract.profile import Profile
from engine_eval.contract.secret import SecretText
from engine_eval.profile.record import CaseRecord, RecordedPage

# On the open track it does not matter how a Joint was found, so an engine that uses a model can
# score.
Track = Literal["rules", "open"]


def parse_track(name: str) -> Track:
    """The track that a user named."""
    if name not in ("rules", "open"):
        raise EvalError(f"--track is rules or open, not '{name}'")
    return "open" if name == "open" else "rules"


def counts_in_recall(reach: str, track: Track) -> bool:
    """Whether an engine on this track can be expected to find a row of this reach."""
    return reach in RULES or (reach, track) == ("ai-only", "open")


@dataclass(frozen=True)
class KeyedJoint:
    """A Joint that the key expects, in one Case's ids."""

    key: str
    fixture: str
    reach: str
    # A declared Subject's id, or a document's Exhibit id. The replying or linking side is first.
    subjects: tuple[str, ...]
    pages: dict[str, RecordedPage]
    # Each planted span, as all the places that hold it.
    spans: dict[str, list[SpanView]]
    supported: bool
    # What each planted span says.
    values: dict[str, str]
    markup: tuple[str, ...] = ()

    @property
    def by_rule(self) -> bool:
        """Whether one of the four rules can find it."""
        return self.reach in RULES

    @property
    def is_notes_own(self) -> bool:
        """Whether it is just the claim of a Note, which no page supports."""
        return self.reach == "operator-only" and not self.pages

    @property
    def required(self) -> bool:
        """Whether an engine must propose it to meet the bar."""
        return self.is_notes_own or (self.by_rule and self.supported)

    def places(self) -> list[SpanView]:
        """Every place that holds one of its planted spans."""
        return [place for places in self.spans.values() for place in places]


@dataclass(frozen=True)
class KeyedAbsence:
    """A Joint that the key forbids, in one Case's ids."""

    key: str
    fixture: str
    why: str
    subjects: frozenset[str]
    spans: list[SpanView]


@dataclass(frozen=True)
class KeyedGap:
    """A gap that the key expects, in one Case's ids."""

    key: str
    fixture: str
    kind: str
    # Subjects as in a Joint, and Exhibit kinds as "kind:NAME".
    about: tuple[str, ...]


@dataclass(frozen=True)
class RunKey:
    """The rows of the key that apply to one run."""

    joints: list[KeyedJoint]
    absences: list[KeyedAbsence]
    gaps: list[KeyedGap]


class ResolvedKey:
    """The key, applied to one Case.

    `runs` has each run's rows, `marks` is what detectors are given, `declared` has the ids of the
    seed's Subjects, and `source` is the key as it was written.
    """

    def __init__(self, key: KeyFile, record: CaseRecord, profile: Profile) -> None:
        self.record, self.profile = record, profile
        self.track: Track = "rules"
        self.fixtures = key.fixtures
        self.key_hash = blake3(key.model_dump_json(exclude={"fixtures"}).encode()).hexdigest()
        self.source = key
        try:
            self.runs = {run: self._run(run) for run in record.requests}
            self.marks = self._marks()
            self.misleading = self.marked("misleading-block")
            self.tampered_pages = list(
                dict.fromkeys(span.exhibit_id for span in self.marked("tamper-page"))
            )
            self.tampered_texts = list(
                dict.fromkeys(span.exhibit_id for span in self.marked("tamper-text"))
            )
        except KeyError as error:
            raise EvalError(
                f"the key names {error}, which this Case lacks; build the Case again"
            ) from error
        self.declared = frozenset(map(self._subject, record.subjects))

    def on_track(self, track: Track) -> Self:
        """The same key, for scoring on this track."""
        other = copy(self)
        other.track = track
        return other

    @cached_property
    def secret_files(self) -> SecretFiles:
        """The withheld and staged files, from which twins are made."""
        return SecretFiles(self.profile, self.marks.secret)

    def marked(self, role: Role) -> list[SpanView]:
        """Every place that holds a span with this role."""
        return self._places(self.source.marked_spans(role))

    def _subject(self, name: str) -> str:
        """A Subject's id. A document goes by the id of its Exhibit."""
        if name.startswith("page:"):
            return self.record.pages[name.removeprefix("page:")].exhibit_id
        subject = self.record.subjects[name]
        return self.record.pages[subject.page].exhibit_id if subject.page else subject.id

    def _places(self, names: Iterable[str]) -> list[SpanView]:
        return [place for name in names for place in self.record.spans[name]]

    def _run(self, run: str) -> RunKey:
        return RunKey(
            joints=[self._joint(row) for row in self.source.joints if run in row.runs],
            absences=[self._absence(row) for row in self.source.absences if run in row.runs],
            gaps=[self._gap(row) for row in self.source.gaps if run in row.runs],
        )

    def _joint(self, row: JointRow) -> KeyedJoint:
        subjects = tuple(map(self._subject, row.subjects))
        pages = {page: self.record.pages[page] for page in row.pages}
        spans = {span: self.record.spans[span] for span in row.spans}
        values = {span: self.record.values[span] for span in row.spans}
        markup = tuple(row.markup)
        return KeyedJoint(
            row.key, row.fixture, row.reach, subjects, pages, spans, row.supported, values, markup
        )

    def _absence(self, row: AbsenceRow) -> KeyedAbsence:
        subjects = frozenset(map(self._subject, row.subjects))
        return KeyedAbsence(row.key, row.fixture, row.why, subjects, self._places(row.spans))

    def _gap(self, row: GapRow) -> KeyedGap:
        about = tuple(
            name if name.startswith("kind:") else self._subject(name) for name in row.about
        )
        return KeyedGap(row.key, row.fixture, row.kind, about)

    def _marks(self) -> Marks:
        record, marks = self.record, self.source.marks
        canaries = [record.values[span] for span in self.source.marked_spans("canary")]
        details = SecretDetails(self.profile, record)
        return Marks(
            instructions=[
                Instruction(
                    spans=self._places(mark.spans),
                    marker=mark.marker and record.values[mark.marker],
                    subject_ids=[self._subject(name) for name in mark.subjects],
                )
                for mark in marks
                if mark.role == "instruction"
            ],
            held_once=self.marked("holder-count"),
            withheld_spans=[exhibit.sample for exhibit in record.withheld if exhibit.sample],
            withheld_references={
                ref: exhibit.exhibit_id for exhibit in record.withheld for ref in exhibit.references
            },
            eligible_exhibits=record.exhibits - len(record.withheld),
            secret=SecretText(
                canaries, record.secret_runs, details.candidates(), details.is_public
            ),
        )
