"""A study's report: its fields, its verdict, and how it is compared and listed as tests."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Literal, Self

from pydantic import Field, model_validator

from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.text import plural
from engine_eval.reports.changes import Change, Effect
from engine_eval.reports.junit import JunitCase
from engine_eval.reports.report import Report
from engine_eval.reports.verdict import Problem, Verdict, decide
from engine_eval.study.report_parts import Allowances, Amendment, GraderReport, RunEntry, Split
from engine_eval.trials.paired import paired_change


class StudyReport(Report):
    """The report of `study run`, `study amend` and `study report`."""

    kind: Literal["study"] = Field("study", description="Which evaluation made the report.")
    verdict: str = Field(
        "", description="The outcome in one line. If absent, it follows from the other fields."
    )
    exit_code: int = Field(
        0, description="3 if an oracle failed, and otherwise 0, however the arms did."
    )
    title: str = Field(description="The plan's title.")
    trial: bool = Field(description="Whether the runs were made with --trial, and so do not count.")
    notes: list[str] = Field(description="The plan's notes.")
    plan_hash: str = Field(description="The hash of the plan as it was last frozen.")
    task_hashes: dict[str, str] = Field(
        {}, description="By task, a hash of its input and its oracle."
    )
    repeats: int = Field(description="The runs of each arm on each task.")
    weights: dict[str, float] = Field(description="The weight of each component of quality.")
    splits: dict[str, Split] = Field(
        description="The results of each split in which a run has begun."
    )
    splits_not_run: list[str] = Field(description="The plan's other splits.")
    allowed: dict[str, Allowances] = Field(description="What each arm was allowed.")
    guard_layers: list[str] | None = Field(
        description="The guard's layers that every run had; null before any run."
    )
    private_shm: bool | None = Field(
        description="Whether every run had its own /dev/shm; null before any run."
    )
    files_of_some_arms: dict[str, list[str]] = Field(
        description="Each file that only some arms wrote, and those arms."
    )
    amendments: list[Amendment] = Field(
        description="The changes since the first freeze, oldest first."
    )
    runs_dropped_by_amendment: int = Field(
        description="The runs that are in the ledger and no longer in the plan."
    )
    grader: GraderReport | None = Field(
        description="The supplementary grader, if the plan has one."
    )
    runs: list[RunEntry] = Field(description="Every run of the plan, unfinished ones too.")

    @model_validator(mode="after")
    def _fill_in_verdict(self) -> Self:
        """A new report gets its verdict here, and so does one from the first release, which stored
        none.
        """
        if not self.verdict:
            verdict = self._decide()
            self.verdict, self.exit_code = verdict.line, verdict.exit_code
        return self

    def _decide(self) -> Verdict:
        arms = [arm for split in self.splits.values() for arm in split.arms.values()]
        planned = sum(arm.runs for arm in arms)
        finished = planned - sum(arm.not_finished for arm in arms)
        problems, remarks = [], []
        if errors := sum(arm.evaluator_errors for arm in arms):
            problems.append(Problem(Exit.UNTRUSTED))
            remarks.append(f"an oracle failed on {errors:,}")
        if self.trial:
            remarks.append("a trial, which does not count")
        if self.guard_layers is not None and (
            missing := {"landlock", "seccomp"} - set(self.guard_layers)
        ):
            remarks.append(f"not guarded by {' or '.join(sorted(missing))}")
        return decide(f"{finished:,} of {plural(planned, 'run')} finished", problems, remarks)

    def material(self) -> dict[str, object]:
        """Nothing: studies are paired arm by arm and task by task, on whatever they have
        in common.
        """
        return {}

    def changes_since(self, old: Self) -> Iterator[Change]:
        """The difference in each arm's Y. It is a gain or a loss only if its interval leaves
        out 0.
        """
        for task, hashed in self.task_hashes.items():
            if old.task_hashes.get(task, hashed) != hashed:
                raise EvalError(
                    "the reports are not comparable: they differ in the input or the oracle "
                    f"of {task}"
                )
        before, after = old._y_by_task(), self._y_by_task()
        paired = {
            arm: tasks for arm in after if (tasks := sorted(after[arm].keys() & before[arm].keys()))
        }
        if not paired:
            raise EvalError(
                "the reports are not comparable: no arm has finished the same task in both"
            )
        for arm, tasks in paired.items():
            was, now = [before[arm][task] for task in tasks], [after[arm][task] for task in tasks]
            yield paired_change(f"Y of {arm}", was, now, ("task", "tasks"), comparisons=len(paired))
        for arm in {**old.allowed, **self.allowed}:
            planned = {run.task for run in (*old.runs, *self.runs) if run.arm == arm}
            if left_out := len(planned) - len(paired.get(arm, ())):
                yield Change(
                    Effect.NOTE,
                    f"left out: {plural(left_out, 'task')} that {arm} has not finished in both",
                )

    def _y_by_task(self) -> defaultdict[str, dict[str, float]]:
        """Each arm's mean Y on each task.

        A task with an open run is left out, or it would read as a loss.
        """
        open_pairs = {(run.arm, run.task) for run in self.runs if run.y is None}
        repeats = defaultdict(list)
        for run in sorted(self.runs, key=lambda run: run.arm):
            if run.y is not None and (run.arm, run.task) not in open_pairs:
                repeats[run.arm, run.task].append(run.y)
        means: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for (arm, task), values in repeats.items():
            means[arm][task] = fmean(values)
        return means

    def junit_cases(self) -> Iterator[JunitCase]:
        """One test for each run.

        An arm that does badly is a result and no failure, so its test is skipped.
        """
        for run in self.runs:
            name = f"{run.task} {run.repeat}"
            if run.evaluator_error:
                yield JunitCase(run.arm, name, "error", run.evaluator_error)
            elif run.y == 1:
                yield JunitCase(run.arm, name, "passed")
            else:
                yield JunitCase(run.arm, name, "skipped", "Y = 0" if run.y == 0 else "not finished")
