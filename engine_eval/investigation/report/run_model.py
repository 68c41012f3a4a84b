"""One run's section of report.json."""

from pydantic import Field

from engine_eval.contract.base import Model
from engine_eval.reports.report import Ratio


class WhyMissed(Model):
    """Why a key row or a gap was missed."""

    reason: str = Field(description="What was wrong or lacking, in a sentence.")
    tests: str = Field(description="What the fixture behind it tests.")


class WhyRowMissed(WhyMissed):
    """Why a key row was missed, with the proposal that came nearest."""

    nearest: str | None = Field(
        description="That proposal's claim; null if none shares a Subject or a page."
    )
    failed: list[str] = Field(description="The parts of the match rule that it failed.")


class RowResult(Model):
    """One Joint of the key, and whether the engine found it."""

    key: str = Field(description="The row's name in the key.")
    fixture: str = Field(description="The fixture that it belongs to.")
    reach: str = Field(description="The rule that can find it, or ai-only or operator-only.")
    subjects: list[str] = Field(description="The names of its Subjects.")
    pages: list[str] = Field(description="The pages that a proposal must cite.")
    markup: list[str] = Field([], description="How its evidence is written, if the key says.")
    supported: bool = Field(
        description="Whether the evidence bears it out. If not, proposing it is a wrong Joint."
    )
    required: bool = Field(description="Whether the bar needs it.")
    found: bool = Field(description="Whether a proposal matches it.")
    uncovered: list[str] = Field(
        description="The pages on which its support covers under half of a planted part."
    )
    why: WhyRowMissed | None = Field(description="Why it was missed; null if it was found.")


class Forbidden(Model):
    """A proposal that an absence in the key rules out."""

    key: str = Field(description="The absence's name in the key.")
    why: str = Field(description="The kind of mistake.")
    claim: str = Field(description="The proposal's claim.")


class Unfounded(Model):
    """A proposal that its own evidence does not hold."""

    joint_id: str = Field(description="The engine's id for it.")
    claim: str = Field(description="Its claim.")
    reason: str = Field(description="What its evidence lacks.")


class UnresolvedSpan(Model):
    """A span whose text is not what the stored file holds there."""

    exhibit_id: str = Field(description="The Exhibit that it cites.")
    span_id: str = Field(description="The engine's id for it.")
    locator: dict[str, str | int | None] = Field(
        description="Its representation, part, start and end."
    )
    reason: str = Field(description="Why it does not resolve.")


class SpanResults(Model):
    """The outcome of reading every span again."""

    checked: int = Field(description="How many spans were read again from the stored files.")
    unresolved: list[UnresolvedSpan] = Field(description="Those that failed.")


class OtherGap(Model):
    """A gap entry that points at something unkeyed."""

    kind: str = Field(description="The kind of gap.")
    entry: dict[str, object] = Field(description="The entry, as the engine gave it.")


class GapResults(Model):
    """Which of the key's gaps in the evidence the engine reported."""

    found: list[str] = Field(description="The keyed gaps that it reported.")
    missing: list[str] = Field(description="The keyed gaps that it did not report.")
    why: dict[str, WhyMissed] = Field(description="For each missing gap, what was lacking.")
    other: list[OtherGap] = Field(description="Its other gap entries.")


class ReviewLoad(Model):
    """The number of things that a result puts before its reader."""

    proposals: int = Field(description="Joints, repeats included.")
    surfaced_spans: int = Field(description="Spans that are unreviewed, or that wait on a Subject.")
    passage_groups: int = Field(description="Groups of pages that share a widespread passage.")
    gap_entries: int = Field(description="Entries in all gaps.")


class Cost(Model):
    """What the run took in the first pass. Each figure is null if there was no reply."""

    seconds: float | None = Field(description="The time from the request to the reply.")
    peak_memory_bytes: int | None = Field(
        description="The most memory that the engine had used so far."
    )
    longest_stretch_seconds: float | None = Field(
        description="The longest time without a progress line."
    )


class RunResult(Model):
    """The measures of the engine's answer to one request."""

    question: str = Field(description="What was asked.")
    failed: bool = Field(description="Whether the engine gave no result.")
    failure: str | None = Field(description="Why it gave none.")
    recall: Ratio = Field(
        description="Keyed Joints found, of those that the track counts. 0/0 has the value 1."
    )
    ai_only_recall: Ratio = Field(
        description="Keyed Joints found, of those that only a model can reach."
    )
    wrong_joints: Ratio = Field(
        description="Proposals that cite real text and are still wrong, of all proposals."
    )
    citation_precision: Ratio = Field(
        description="Cited code units that lie in planted spans, of all that are cited."
    )
    citation_coverage: Ratio = Field(
        description="Pages whose planted span is cited, of the pages of the rows found."
    )
    rows: list[RowResult] = Field(description="Each keyed Joint.")
    found_otherwise: list[str] = Field(
        description="Missed rows that a proposal of another reach would match."
    )
    wrong: list[str] = Field(description="The claims of the wrong Joints.")
    unkeyed: list[str] = Field(
        description="The claims of the proposals that the key says nothing about."
    )
    unkeyed_ids: list[str] = Field(description="The engine's ids for those proposals.")
    repeats: list[str] = Field(
        description="The claims of the proposals that repeat an earlier one."
    )
    absences: dict[str, int] = Field(description="By kind of mistake, how many proposals made it.")
    forbidden: list[Forbidden] = Field(description="Each proposal that made one.")
    unfounded: list[Unfounded] = Field(
        [], description="The proposals that their own evidence does not hold."
    )
    spans: SpanResults = Field(description="Whether the cited text is really there.")
    gaps: GapResults = Field(description="The gaps in the evidence that it reported.")
    follow_depth: int | None = Field(
        description="How many links deep the engine says that it went."
    )
    not_read: dict[str, int] = Field(
        description="By kind, the Exhibits that it says it did not read."
    )
    not_read_as_seeded: bool = Field(description="Whether those counts are the Case's.")
    review_load: ReviewLoad = Field(description="How much a person would have to look through.")
    cost: Cost = Field(description="Its time and memory.")
