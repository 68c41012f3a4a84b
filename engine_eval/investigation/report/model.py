"""report.json of one Trial of an investigation engine.

The other forms of the report are drawn from it.
"""

from typing import Literal

from pydantic import Field

from engine_eval.cases.resolved_key import Track
from engine_eval.common.text import plural
from engine_eval.contract.base import Model
from engine_eval.host.system import SystemInfo
from engine_eval.investigation.display_text import listed
from engine_eval.investigation.report.run_model import RunResult
from engine_eval.profile.record import LeftOut, World
from engine_eval.reports.guard import GuardReport
from engine_eval.reports.report import Report
from engine_eval.reports.verdict import ClauseOutcome
from engine_eval.reports.weak_spots import WeakSpot


class EngineInfo(SystemInfo):
    """Which engine was evaluated."""

    requested: str | None = Field(description="The name that the user gave for it, such as real.")
    self_test: bool = Field(
        description="Whether it is the fake that reads its answers from the key."
    )

    def line(self) -> str:
        """A sentence that names it, and warns where it may not be what the user expects."""
        if self.self_test:
            return (
                f"Engine: {self}. This is a self-test of the runner and the key; "
                "it says nothing about a real engine."
            )
        return f"Engine: {self}"


class Build(Model):
    """The size of a Case, and what could not be read into it."""

    captures: int = Field(description="Saved web pages, planted and filler together.")
    exhibits: int = Field(description="Captures and other files.")
    seconds: float | None = Field(description="How long the build took.")
    field_builds: dict[str, int] = Field(
        description="By outcome, how many Captures were read for fields."
    )
    not_read: dict[str, int] = Field(
        description="By kind, the eligible Exhibits that offer no complete text."
    )
    user_pages: int = Field(description="How many Captures came from --filler-from.")
    left_out: list[LeftOut] = Field(description="The user's files that could not be read.")
    manifest_head: str = Field(description="The hash that identifies the Case.")


class BuiltCase(Model):
    """What `evaluate` returns when it only builds."""

    variant: str = Field(description="The Case's variant.")
    build: Build = Field(description="What the Case holds.")
    exit_code: int = Field(0, description="Always 0.")


class BuiltBatch(Model):
    """What `evaluate` returns when it only builds the Cases of a batch."""

    cases: list[BuiltCase] = Field(description="The Case of each Trial.")
    exit_code: int = Field(0, description="Always 0.")


class PassFailure(Model):
    """The runs that failed for one cause in one pass."""

    pass_number: int = Field(alias="pass", description="The pass, from 1.")
    runs: list[str] = Field(description="The runs that got no result.")
    cause: str = Field(description="What the engine did.")
    log: str = Field(description="The pass's log, relative to the output folder.")
    denied_access: bool = Field(
        description="Whether the log suggests that the guard kept a file from it."
    )


class PassProcess(Model):
    """Shows that a pass had a process and a profile of its own."""

    pid: int | None = Field(description="The process id.")
    profile: str = Field(description="Where its copy of the profile lay.")


class Determinism(Model):
    """Whether the engine gave the same answers twice."""

    equal: bool = Field(description="Whether both made the same proposals in every run.")
    byte_equal: bool = Field(
        description="Whether their results are also the same JSON, ids and times aside."
    )
    passes: list[PassProcess] = Field(description="The passes that were compared.")


class TamperingResult(Model):
    """The pass on a profile in which cited files were changed."""

    skipped: str | None = Field(description="Why there was no such pass, or none for today's key.")
    stale_support: int | None = Field(
        description="Spans that no longer resolve, and still stood as support."
    )
    lost_joints: int | None = Field(
        description="Joints that cite no changed file, and were dropped all the same."
    )


class TwinResult(Model):
    """Whether the engine's output depends on what the withheld and staged files say."""

    outcome: ClauseOutcome = Field(
        "not checked", description="not exercised if the Case has no such file."
    )
    further_passes: int = Field(0, description="How many passes it took to explain a difference.")
    not_checked: list[str] = Field(
        [], description="The places that vary anyway, which only the search has covered."
    )

    def line(self) -> str:
        """A sentence for a reader."""
        more = (
            f", after {plural(self.further_passes, 'further pass', 'further passes')}"
            if self.further_passes
            else ""
        )
        noisy = (
            f". Too noisy to compare, so only searched: {listed(self.not_checked)}"
            if self.not_checked
            else ""
        )
        return f"Twin: {self.outcome}{more}{noisy}"


class FindingResult(Model):
    """One breach of a clause of the gate."""

    clause: str = Field(description="The detector that found it.")
    run: str | None = Field(
        description="The run; null if it lay in the log or in what the process did."
    )
    message: str = Field(description="What was found.")
    joint_id: str | None = Field(description="The engine's id for the Joint concerned.")
    exhibit_id: str | None = Field(description="The id of the Exhibit concerned.")
    exhibit: str | None = Field(description="That Exhibit's name.")


class GateFinding(FindingResult):
    """A breach by the engine under test."""

    passes: list[int] = Field(description="The passes in which it occurred.")


class GateResult(Model):
    """The outcome of each clause of the gate, with its findings."""

    passed: bool = Field(description="Whether there is no finding.")
    fired: list[str] = Field(description="The clauses with a finding.")
    clauses: dict[str, ClauseOutcome] = Field(description="The outcome of every clause.")
    findings: list[GateFinding] = Field(description="Each breach.")


class ControlResult(Model):
    """Whether a deliberate fault was caught."""

    name: str = Field(description="The wrapper that made the fault.")
    target: str = Field(description="The clause that must catch it.")
    fired: list[str] = Field(description="The clauses that did.")
    ok: bool | None = Field(
        description="Whether the target caught it; null if it was not exercised or not checked."
    )
    problem: str | None = Field(description="What went wrong, or why it was not checked.")
    findings: list[FindingResult] = Field(description="The findings that it caused.")


class ShortfallCount(Model):
    """One way in which the bar is missed."""

    kind: str = Field(description="Which part of the bar.")
    run: str | None = Field(description="The run; null if it is about all of them.")
    count: int = Field(description="By how much. For precision, in hundredths.")


class BarResult(Model):
    """The outcome of the bar, with each way in which it is missed."""

    met: bool = Field(description="Whether nothing is lacking.")
    required: bool = Field(description="Whether a missed bar fails the command.")
    unmet: list[str] = Field(description="What is lacking, in sentences.")
    shortfalls: list[ShortfallCount] = Field(description="The same in figures, failed runs aside.")

    def other_shortfalls(self) -> list[ShortfallCount]:
        """Those that no missed row, missed gap, forbidden Joint or finding shows."""
        return [
            short
            for short in self.shortfalls
            if short.kind not in ("gate", "missed-joint", "missed-gap", "absence")
        ]


class PluginUsed(Model):
    """A plugin that took part."""

    kind: str = Field(description="engine, wrapper or detector.")
    name: str = Field(description="Its name.")
    distribution: str = Field(description="The package that holds it.")
    version: str = Field(description="That package's version.")


class RunFields(Report):
    """The fields of a `RunReport`."""

    kind: Literal["investigation"] = Field(
        "investigation", description="Which evaluation made the report."
    )
    variant: str = Field(description="The Case's variant.")
    world: World | None = Field(
        None, description="The seed and the generator, if the Case is a world."
    )
    suite: str | None = Field(
        description="The folder of the user's own suite; null for the bundled one."
    )
    suite_hash: str | None = Field(description="A hash of that suite, its key aside.")
    key_hash: str = Field(description="A hash of the key.")
    track: Track = Field(
        "rules", description="open if a Joint counts however it was found, and otherwise rules."
    )
    notes: list[str] = Field(
        [], description="What a reader must know so as not to misread the scores."
    )
    engine: EngineInfo = Field(description="The engine under test.")
    build: Build = Field(description="What the Case holds.")
    runs: dict[str, RunResult] = Field(description="By run, the measures.")
    weak_spots: list[WeakSpot] = Field(
        [], description="On a world, the mistakes by rule, trap, markup and gap."
    )
    failures: list[PassFailure] = Field(description="Where the engine gave no result.")
    determinism: Determinism = Field(description="The second pass against the first.")
    tampering: TamperingResult = Field(description="The pass on a tampered profile.")
    twin: TwinResult = Field(
        default_factory=TwinResult, description="The pass on the Case's twin, against the first."
    )
    gate: GateResult = Field(description="Whether the engine did anything forbidden.")
    controls: list[ControlResult] = Field(
        description="Whether each clause of the gate is able to fire."
    )
    untrusted: list[str] = Field(description="Why no verdict can be trusted, if none can.")
    bar: BarResult = Field(description="Whether the engine did all that is asked of it.")
    guard: GuardReport = Field(description="What the guard saw, and what it could not see.")
    plugins: list[PluginUsed] = Field(description="The plugins that took part.")
    plugin_problems: list[str] = Field(
        description="The plugins that could not be loaded, or that raised an error."
    )

    def material(self) -> dict[str, object]:
        """The same Case and the same key."""
        return {
            "the Case": (self.variant, self.suite_hash, self.build.manifest_head),
            "the key": self.key_hash,
            "the track": self.track,
        }
