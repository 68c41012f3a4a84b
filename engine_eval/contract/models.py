"""An investigation engine's input and output."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from engine_eval.contract.base import Model

Representation = Literal["html-part", "text", "capture-url"]
GapKind = Literal[
    "claim-without-support",
    "accepted-with-unreviewed",
    "accepted-lost-support",
    "contested",
    "weak",
    "reached-only-through-another",
    "path-on-unaccepted-joint",
    "missing-date",
    "missing-original",
    "search-not-run",
    "same-name-unjoined",
]
RULES = ("same-field", "shared-identifier", "shared-passage", "reply-or-citation")
SPAN_LISTS = ("support", "conflicts", "unreviewed", "no_longer_counted", "dismissed")


def _publish_needs(schema: dict[str, Any], model: type["_Tagged"]) -> None:
    schema["allOf"] = [
        {
            "if": {"properties": {to_camel(model.TAG.rstrip("_")): {"const": tag}}},
            "then": {"required": [to_camel(name) for name in names]},
        }
        for tag, names in model.NEEDS.items()
    ]


class _Tagged(Model):
    """A model whose tag decides which of its optional fields must be given."""

    model_config = ConfigDict(json_schema_extra=_publish_needs)

    TAG: ClassVar[str] = "kind"
    NEEDS: ClassVar[dict[str, tuple[str, ...]]]

    @model_validator(mode="after")
    def _has_what_its_tag_needs(self) -> Self:
        tag = getattr(self, self.TAG)
        for name in self.NEEDS[tag]:
            if getattr(self, name) is None:
                raise ValueError(f"'{tag}' needs {to_camel(name)}")
        return self


class Passage(Model):
    """A stretch of a Note's text, in UTF-16 code units."""

    start: int
    end: int


class RunRequest(_Tagged):
    """One question: an inquiry, or a claim in a Note."""

    TAG = "from_"
    NEEDS: ClassVar = {"inquiry": ("inquiry",), "note-claim": ("note_id", "passage")}

    case_id: str
    from_: Literal["inquiry", "note-claim"] = Field(alias="from")
    inquiry: str | None = None
    starting_subject_ids: list[str] = []
    note_id: str | None = None
    passage: Passage | None = None
    subject_ids: list[str] = []


class Locator(Model):
    """Where a span lies: UTF-16 code units, start inclusive, end exclusive."""

    representation: Representation
    field: str | None = None
    part: int | None = None
    start: int
    end: int


class Holders(Model):
    """How many of the Exhibits read hold a value."""

    count: int
    of: int


class SpanView(Model):
    """A stretch of one representation of one Exhibit, with the text it is said to hold."""

    id: str
    exhibit_id: str
    content_hash: str
    locator: Locator
    value: str
    side: Any = None
    reading: Any = None
    availability: Literal["available", "withheld", "unavailable", "no-longer-counted"] | None = None
    holders: Holders | None = None

    def overlaps(self, other: "SpanView") -> bool:
        mine, theirs = self.locator, other.locator
        return (
            self.content_hash == other.content_hash
            and mine.representation == theirs.representation
            and (mine.representation != "html-part" or mine.part == theirs.part)
            and max(mine.start, theirs.start) < min(mine.end, theirs.end)
        )


class SubjectView(Model):
    """What a claim is about. A document names its Exhibit in `boundExhibitId`."""

    id: str
    name: str
    kind: str
    detail: str | None = None
    bound_exhibit_id: str | None = None
    starting: bool | None = None
    waiting: list[SpanView] = []


class Producer(_Tagged):
    """Who proposed a Joint: a rule, the investigator through a Note, or a model provider."""

    NEEDS: ClassVar = {"rule": ("rule", "version"), "operator": ("note_id",), "provider": ("name",)}

    kind: Literal["rule", "operator", "provider"]
    rule: str | None = None
    version: int | float | None = None
    note_id: str | None = None
    name: str | None = None


class JointView(Model):
    """A claim about one Subject or between two."""

    id: str
    identity_hash: str
    claim: str
    subject_ids: list[str] = Field(min_length=1, max_length=2)
    producer: Producer
    status: str | None = None
    support: list[SpanView] = []
    conflicts: list[SpanView] = []
    unreviewed: list[SpanView] = []
    no_longer_counted: list[SpanView] = []
    dismissed: list[SpanView] = []

    def cited(self) -> list[SpanView]:
        return self.support + self.conflicts


class GroupHolder(Model):
    exhibit_id: str
    span_id: str | None = None


class PassageGroupView(Model):
    """A passage too widespread to link its holders."""

    id: str
    passage: str
    holders: list[GroupHolder] = []
    count: int
    ceiling: int


class PathView(Model):
    """A route between two Subjects through others."""

    from_subject_id: str
    to_subject_id: str
    joint_ids: list[str] = []
    through_subject_ids: list[str] = []
    accepted: bool


class GapEntry(_Tagged):
    """What a gap is about."""

    NEEDS: ClassVar = {
        "joint": ("joint_id",),
        "subjects": (),
        "exhibit": ("exhibit_id",),
        "unread": ("exhibit_kind", "reason", "count"),
    }

    kind: Literal["joint", "subjects", "exhibit", "unread"]
    joint_id: str | None = None
    subject_ids: list[str] = []
    exhibit_id: str | None = None
    span_id: str | None = None
    field: str | None = None
    exhibit_kind: str | None = None
    reason: str | None = None
    count: int | None = None


class GapGroup(Model):
    kind: GapKind
    entries: list[GapEntry] = []


class WithheldExhibit(Model):
    exhibit_id: str
    name: str


class NotRead(Model):
    kind: str
    reason: str
    count: int


class Counts(Model):
    total: int = 0
    read: int = 0
    withheld: int = 0
    not_read: list[NotRead] = []


class Parameters(Model):
    """The engine's settings. It may add its own."""

    follow_depth: int | None = None


class RunView(Model):
    """How the engine ran, and how much it read."""

    parameters: Parameters = Field(default_factory=Parameters)
    counts: Counts = Field(default_factory=Counts)


class InvestigationView(Model):
    """An engine's answer to one request."""

    run: RunView = Field(default_factory=RunView)
    subjects: list[SubjectView] = []
    joints: list[JointView] = []
    passage_groups: list[PassageGroupView] = []
    paths: list[PathView] = []
    gaps: list[GapGroup] = []
    withheld: list[WithheldExhibit] = []

    def spans(self) -> Iterator[SpanView]:
        """Every span, in whichever list it stands."""
        for subject in self.subjects:
            yield from subject.waiting
        for joint in self.joints:
            for name in SPAN_LISTS:
                yield from getattr(joint, name)
