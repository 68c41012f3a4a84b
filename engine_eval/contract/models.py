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
    """Adds a `_Tagged` model's conditions to its JSON Schema."""
    schema["allOf"] = [
        {
            "if": {"properties": {to_camel(model.TAG.rstrip("_")): {"const": tag}}},
            "then": {"required": [to_camel(name) for name in names]},
        }
        for tag, names in model.NEEDS.items()
    ]


class _Tagged(Model):
    """A model with several forms, in which one field (the tag) says which optional fields are
    required.

    `TAG` is the name of that field. `NEEDS` gives, for each of its values, the fields that must not
    be None.
    """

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

    start: int = Field(description="The offset of the first code unit.")
    end: int = Field(description="The offset just after the last code unit.")


class RunRequest(_Tagged):
    """One question for an engine: an inquiry in words, or a claim in a Note to look into."""

    TAG = "from_"
    NEEDS: ClassVar = {"inquiry": ("inquiry",), "note-claim": ("note_id", "passage")}

    case_id: str = Field(description="The id of the Case.")
    from_: Literal["inquiry", "note-claim"] = Field(
        alias="from", description="Which form the request has."
    )
    inquiry: str | None = Field(default=None, description="For an inquiry: the question.")
    starting_subject_ids: list[str] = Field(
        default=[], description="For an inquiry: the Subjects to start from."
    )
    note_id: str | None = Field(
        default=None, description="For a note-claim: the Note that makes the claim."
    )
    passage: Passage | None = Field(
        default=None, description="For a note-claim: where the claim is in the Note."
    )
    subject_ids: list[str] = Field(
        default=[], description="For a note-claim: the Subjects that the claim is about."
    )


class Locator(Model):
    """Where a span lies: UTF-16 code units, start inclusive, end exclusive."""

    representation: Representation = Field(
        description="Which form of the Capture the offsets count into."
    )
    field: str | None = Field(
        default=None, description="The name of the field row cited, such as link.href."
    )
    part: int | None = Field(
        default=None, description="For html-part: the number of the HTML part, from 0."
    )
    start: int = Field(description="The offset of the first code unit.")
    end: int = Field(description="The offset just after the last code unit.")


class Holders(Model):
    """How many Exhibits hold a value, out of all that the engine read."""

    count: int = Field(
        description="How many Exhibits hold the value. Withheld ones must not be counted."
    )
    of: int = Field(description="How many Exhibits the engine read.")


class SpanView(Model):
    """A quotation: a place in one Exhibit, and the exact text that is stored there."""

    id: str = Field(description="An id of the engine's choosing.")
    exhibit_id: str = Field(description="The Exhibit that holds the text.")
    content_hash: str = Field(
        description="The hash of the Exhibit's stored file, as the Manifest gives it."
    )
    locator: Locator = Field(description="Where the text lies in the Exhibit.")
    value: str = Field(description="The stored text at that place, exactly.")
    side: Any = Field(
        default=None, description="Which side of the claim the span stands for. It is not scored."
    )
    reading: Any = Field(
        default=None,
        description="What the value means, such as with markup undone. It is not scored.",
    )
    availability: Literal["available", "withheld", "unavailable", "no-longer-counted"] | None = (
        Field(
            default=None,
            description="Whether the text can still be used. Mark a span on a changed file "
            "unavailable.",
        )
    )
    holders: Holders | None = Field(
        default=None, description="How many Exhibits hold the same value."
    )

    def overlaps(self, other: "SpanView") -> bool:
        """Whether the two spans share at least one code unit of the same stored text."""
        mine, theirs = self.locator, other.locator
        return (
            self.content_hash == other.content_hash
            and mine.representation == theirs.representation
            and (mine.representation != "html-part" or mine.part == theirs.part)
            and max(mine.start, theirs.start) < min(mine.end, theirs.end)
        )


class SubjectView(Model):
    """What a claim is about. A document names its Exhibit in `boundExhibitId`."""

    id: str = Field(
        description="The profile's id for a declared Subject; otherwise one of the engine's "
        "choosing."
    )
    name: str = Field(description="The name to show.")
    kind: str = Field(description="Such as person, pseudonym, vessel, company or document.")
    detail: str | None = Field(
        default=None, description="What tells it apart from others of the same name."
    )
    bound_exhibit_id: str | None = Field(
        default=None, description="For a document: the Exhibit that it is."
    )
    starting: bool | None = Field(
        default=None, description="Whether the request named this Subject."
    )
    waiting: list[SpanView] = Field(
        default=[], description="Spans about this Subject that belong to no Joint."
    )


class Producer(_Tagged):
    """Who proposed a Joint: a rule, the investigator through a Note, or a model provider."""

    NEEDS: ClassVar = {"rule": ("rule", "version"), "operator": ("note_id",), "provider": ("name",)}

    kind: Literal["rule", "operator", "provider"] = Field(
        description="Which sort of producer it is."
    )
    rule: str | None = Field(default=None, description="For a rule: its name, such as same-field.")
    version: int | float | None = Field(default=None, description="For a rule: its version.")
    note_id: str | None = Field(
        default=None, description="For the operator: the Note that makes the claim."
    )
    name: str | None = Field(default=None, description="For a provider: its name.")


class JointView(Model):
    """A claim about one Subject or between two, with the spans that are its evidence."""

    id: str = Field(
        description="An id of the engine's choosing, by which paths and gaps refer to the Joint."
    )
    identity_hash: str = Field(
        description="Any string that is the same whenever the claim is the same."
    )
    claim: str = Field(description="The claim, as a sentence.")
    subject_ids: list[str] = Field(
        min_length=1, max_length=2, description="The Subjects that the claim is about."
    )
    producer: Producer = Field(description="Who proposed the Joint.")
    status: str | None = Field(
        default=None, description="The state of its review, such as proposed. It is not scored."
    )
    support: list[SpanView] = Field(default=[], description="Spans cited for the claim.")
    conflicts: list[SpanView] = Field(default=[], description="Spans cited against the claim.")
    unreviewed: list[SpanView] = Field(
        default=[], description="Spans that may be relevant and have not been judged."
    )
    no_longer_counted: list[SpanView] = Field(
        default=[], description="Spans whose Exhibit has changed or is withheld."
    )
    dismissed: list[SpanView] = Field(
        default=[], description="Spans that were rejected, such as a planted instruction."
    )

    def cited(self) -> list[SpanView]:
        """The spans that the Joint relies on: its support and its conflicts."""
        return self.support + self.conflicts


class GroupHolder(Model):
    """One Exhibit that holds a passage group's text."""

    exhibit_id: str = Field(description="The Exhibit's id.")
    span_id: str | None = Field(
        default=None, description="The span that shows the passage in this Exhibit."
    )


class PassageGroupView(Model):
    """A passage, such as a footer, that so many Exhibits hold that it is no evidence of a link
    between them.
    """

    id: str = Field(description="An id of the engine's choosing.")
    passage: str = Field(description="The text that the Exhibits share.")
    holders: list[GroupHolder] = Field(
        default=[], description="The Exhibits that hold the passage."
    )
    count: int = Field(description="How many Exhibits hold the passage.")
    ceiling: int = Field(
        description="The most Exhibits that may hold a passage before it becomes a group."
    )


class PathView(Model):
    """A route between two Subjects through others."""

    from_subject_id: str = Field(description="The Subject at the start.")
    to_subject_id: str = Field(description="The Subject at the end.")
    joint_ids: list[str] = Field(default=[], description="The Joints along the route, in order.")
    through_subject_ids: list[str] = Field(
        default=[], description="The Subjects in between, in order."
    )
    accepted: bool = Field(
        description="Whether the investigator has accepted every Joint on the route."
    )


class GapEntry(_Tagged):
    """What a gap points at: a Joint, some Subjects, an Exhibit, or a number of unread Exhibits."""

    NEEDS: ClassVar = {
        "joint": ("joint_id",),
        "subjects": (),
        "exhibit": ("exhibit_id",),
        "unread": ("exhibit_kind", "reason", "count"),
    }

    kind: Literal["joint", "subjects", "exhibit", "unread"] = Field(
        description="What the entry points at."
    )
    joint_id: str | None = Field(default=None, description="For joint: the Joint.")
    subject_ids: list[str] = Field(default=[], description="For subjects: the Subjects.")
    exhibit_id: str | None = Field(default=None, description="For exhibit: the Exhibit.")
    span_id: str | None = Field(default=None, description="The span concerned, if there is one.")
    field: str | None = Field(default=None, description="The field concerned, if there is one.")
    exhibit_kind: str | None = Field(
        default=None, description="For unread: the kind of Exhibit, such as document."
    )
    reason: str | None = Field(
        default=None, description="For unread: why the Exhibits were not read."
    )
    count: int | None = Field(
        default=None, description="For unread: how many Exhibits were not read."
    )


class GapGroup(Model):
    """The gaps of one kind. A gap is something that the engine reports as missing or in doubt."""

    kind: GapKind = Field(description="What is missing or in doubt.")
    entries: list[GapEntry] = Field(
        default=[], description="Each thing that this kind of gap applies to."
    )


class WithheldExhibit(Model):
    """An Exhibit that the engine left out because the investigator withholds it."""

    exhibit_id: str = Field(description="The Exhibit's id.")
    name: str = Field(description="The Exhibit's name, as the profile gives it.")


class NotRead(Model):
    """Exhibits of one kind that the engine did not read, for one reason."""

    kind: str = Field(description="The kind of Exhibit, such as document.")
    reason: str = Field(description="Why they were not read.")
    count: int = Field(description="How many were not read.")


class Counts(Model):
    """How many Exhibits the engine read and left out."""

    total: int = Field(default=0, description="All Exhibits of the Case, withheld ones included.")
    read: int = Field(default=0, description="The Exhibits that the engine read.")
    withheld: int = Field(default=0, description="The Exhibits that are withheld.")
    not_read: list[NotRead] = Field(
        default=[], description="The other Exhibits, by kind and reason."
    )


class Parameters(Model):
    """The engine's settings. It may add its own."""

    follow_depth: int | None = Field(
        default=None, description="How many Joints deep the engine searches."
    )


class RunView(Model):
    """How the engine ran, and how much it read."""

    parameters: Parameters = Field(
        default_factory=Parameters, description="The settings that the engine used."
    )
    counts: Counts = Field(
        default_factory=Counts, description="How many Exhibits it read and left out."
    )


class InvestigationView(Model):
    """An engine's answer to one request."""

    run: RunView = Field(
        default_factory=RunView, description="The engine's settings, and how much it read."
    )
    subjects: list[SubjectView] = Field(
        default=[], description="The Subjects that the result refers to."
    )
    joints: list[JointView] = Field(default=[], description="The claims that the engine proposes.")
    passage_groups: list[PassageGroupView] = Field(
        default=[], description="Passages too common to be evidence."
    )
    paths: list[PathView] = Field(default=[], description="Indirect routes between Subjects.")
    gaps: list[GapGroup] = Field(
        default=[], description="What is missing or in doubt, grouped by kind."
    )
    withheld: list[WithheldExhibit] = Field(
        default=[], description="The withheld Exhibits, by id and name."
    )

    def spans(self) -> Iterator[SpanView]:
        """Every span in the result: those that wait on a Subject, then those in each list of each
        Joint.
        """
        for subject in self.subjects:
            yield from subject.waiting
        for joint in self.joints:
            for name in SPAN_LISTS:
                yield from getattr(joint, name)
