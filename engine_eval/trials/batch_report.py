"""The report of a batch: one entry for each Trial, and the measures over all of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Self

from pydantic import Field

from engine_eval.cases.resolved_key import Track
from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.text import plural
from engine_eval.contract.base import Model
from engine_eval.host.system import SystemInfo
from engine_eval.profile.record import World
from engine_eval.reports.changes import Change, Effect, cost_change
from engine_eval.reports.junit import Ending, JunitCase
from engine_eval.reports.report import Ratio, Report
from engine_eval.reports.weak_spots import WeakSpot
from engine_eval.trials import intervals
from engine_eval.trials.paired import paired_change

# Opens each miss that concerns no one row of the key.
FELL_SHORT = "fell short of the bar on"
# More wrong Joints come with more right ones, so a change in them is shown and decides nothing.
_NOTED_ONLY = ("wrongJoints",)
_ENDINGS: dict[int, Ending] = {Exit.PASSED: "passed", Exit.FAILED: "failure"}


class TrialEntry(Model):
    """What one Trial adds to its batch."""

    variant: str = Field(description="The variant of its Case.")
    repeat: int = Field(description="Which Trial on that Case it is, from 1.")
    folder: str = Field(description="Its output folder, relative to the batch's.")
    verdict: str = Field(description="Its outcome in one line.")
    exit_code: int = Field(description="The exit status that it would have had alone.")
    counts: dict[str, Ratio] = Field(description="Its part in each of the batch's measures.")
    misses: list[str] = Field(
        [], description="Each way in which its answers fell short of the bar."
    )
    faults: list[str] = Field(
        [], description="The clauses of the gate that fired, and any failure to answer."
    )
    weak_spots: list[WeakSpot] = Field([], description="On a world, its mistakes by kind.")
    world: World | None = Field(
        None, description="The seed and the generator, if its Case is a world."
    )
    deterministic: bool = Field(False, description="Whether its two passes agreed.")
    seconds: float = Field(0, description="The time that the system took over its first pass.")
    manifest_head: str | None = Field(
        None, description="The hash of its Case; null if it could not be scored."
    )
    key_hash: str | None = Field(None, description="The hash of the key that it was scored by.")

    def common_misses(self) -> list[str]:
        """Those that mean the same in another Trial. A world's rows and runs are its own."""
        if not self.weak_spots:
            return self.misses
        return list(
            dict.fromkeys(
                miss.partition(" in ")[0] for miss in self.misses if miss.startswith(FELL_SHORT)
            )
        )


class Measure(Ratio):
    """A ratio over all Trials, with a 95% interval.

    Repeats of one Case or question count as one cluster.
    """

    low: float = Field(description="The interval's low end.")
    high: float = Field(description="The interval's high end.")

    @classmethod
    def over(cls, name: str, trials: Sequence[TrialEntry]) -> Self:
        """Pools the count of this name."""
        return cls.pooled(_counts(name, _by_case(trials).values()))

    @classmethod
    def pooled(cls, counts: Sequence[tuple[int, int]]) -> Self:
        """Pools a count and a total from each cluster."""
        count, of = map(sum, zip(*counts, strict=True))
        if not of:
            return cls(count=0, of=0, value=0.0, low=0.0, high=1.0)
        low, high = intervals.rate(intervals.pooled_shares(counts)).interval()
        value = count / of
        # Rounding must not leave the value outside its own interval.
        return cls(count=count, of=of, value=value, low=min(low, value), high=max(high, value))


class BatchReport(Report):
    """The report of `run` on several Cases, or with repeats."""

    kind: Literal["batch"] = Field("batch", description="Which evaluation made the report.")
    engine: SystemInfo = Field(description="The system under test.")
    track: Track = Field("rules", description="The track that it was scored on.")
    measures: dict[str, Measure] = Field(description="recall, wrongJoints, barMet and gatePassed.")
    weak_spots: list[WeakSpot] = Field(
        [], description="Over its worlds, the mistakes by rule, trap, markup and gap."
    )
    trials: list[TrialEntry] = Field(
        min_length=1, description="Every Trial of the plan, failed ones too."
    )

    def ranked_misses(self) -> list[tuple[str, int]]:
        """Each fault and miss with the number of Trials that had it, the most frequent first."""
        return Counter(
            what for trial in self.trials for what in (*trial.faults, *trial.common_misses())
        ).most_common()

    def material(self) -> dict[str, object]:
        """Batches are paired Case by Case, so they need not have all their Cases in common."""
        return {
            "the measures": {name for trial in self.trials for name in trial.counts},
            "the track": self.track,
        }

    def changes_since(self, old: Self) -> Iterator[Change]:
        """Each measure's difference with its interval, then the misses and faults that came or
        went.
        """
        before, after = _by_case(old.trials), _by_case(self.trials)
        common = [variant for variant in after if variant in before]
        if not common:
            raise EvalError("the reports are not comparable: the batches have no Case in common")
        for variant in common:
            _require_same_material(variant, before[variant][0], after[variant][0])
        if unpaired := len(before) + len(after) - 2 * len(common):
            yield Change(
                Effect.NOTE, f"left out: {plural(unpaired, 'Case')} that only one batch has"
            )
        old_cases, new_cases = (
            [before[variant] for variant in common],
            [after[variant] for variant in common],
        )
        for name in self.measures:
            yield from _measure_change(name, old_cases, new_cases)
        yield from _case_changes(old_cases, new_cases)
        yield from cost_change(
            "time for one Trial", _mean_seconds(old_cases), _mean_seconds(new_cases), "s"
        )

    def junit_cases(self) -> Iterator[JunitCase]:
        """One test for each Trial."""
        for trial in self.trials:
            ending = _ENDINGS.get(trial.exit_code, "error")
            if ending == "passed" and trial.misses:
                ending = "skipped"
            message = "; ".join([trial.verdict, *trial.faults, *trial.misses])
            yield JunitCase(trial.variant, f"repeat {trial.repeat}", ending, message)


# The Trials of one batch, grouped by Case.
_Cases = Sequence[Sequence[TrialEntry]]


def _by_case(trials: Iterable[TrialEntry]) -> dict[str, list[TrialEntry]]:
    cases = defaultdict(list)
    for trial in trials:
        cases[trial.variant].append(trial)
    return dict(cases)


def _counts(name: str, cases: Iterable[Sequence[TrialEntry]]) -> list[tuple[int, int]]:
    """For each Case, the count and the total over its repeats."""
    counts = []
    for trials in cases:
        ratios = [trial.counts[name] for trial in trials if name in trial.counts]
        counts.append((sum(ratio.count for ratio in ratios), sum(ratio.of for ratio in ratios)))
    return counts


def _require_same_material(variant: str, old: TrialEntry, new: TrialEntry) -> None:
    if old.manifest_head != new.manifest_head:
        raise EvalError(f"the reports are not comparable: they differ in the Case {variant}")
    if old.key_hash != new.key_hash:
        raise EvalError("the reports are not comparable: they differ in the key")


def _measure_change(name: str, old: _Cases, new: _Cases) -> Iterator[Change]:
    old_counts, new_counts = _counts(name, old), _counts(name, new)
    smaller_total = min(sum(of for _, of in counts) for counts in (old_counts, new_counts))
    if not smaller_total:
        return
    was, now = intervals.pooled_shares(old_counts), intervals.pooled_shares(new_counts)
    step = min(1.0, len(old) / smaller_total)
    yield paired_change(
        name, was, now, ("Case", "Cases"), step=step, decides=name not in _NOTED_ONLY
    )


def _case_changes(old: _Cases, new: _Cases) -> Iterator[Change]:
    """A fault on a Case that had none is always a loss.

    A miss counts only where chance cannot explain it.
    """
    is_exact = all(trial.deterministic for trials in (*old, *new) for trial in trials)
    tally: Counter[tuple[Effect, str]] = Counter()
    for before, after in zip(old, new, strict=True):
        old_faults, new_faults = (
            {what for trial in trials for what in trial.faults} for trials in (before, after)
        )
        old_misses, new_misses = (
            {what for trial in trials for what in trial.misses} for trials in (before, after)
        )
        tally.update((Effect.LOST, f"now {what}") for what in sorted(new_faults - old_faults))
        tally.update(
            (Effect.GAINED, f"no longer {what}") for what in sorted(old_faults - new_faults)
        )
        lost, gained = (Effect.LOST, Effect.GAINED) if is_exact else (Effect.NOTE, Effect.NOTE)
        tally.update((lost, f"now {what}") for what in sorted(new_misses - old_misses))
        tally.update((gained, f"no longer {what}") for what in sorted(old_misses - new_misses))
    for (effect, what), cases in tally.most_common():
        yield Change(effect, f"{what}, on {cases} of {plural(len(old), 'Case')}")


def _mean_seconds(cases: _Cases) -> float:
    seconds = [trial.seconds for trials in cases for trial in trials]
    return sum(seconds) / len(seconds)
