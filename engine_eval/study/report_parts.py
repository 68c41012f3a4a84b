"""The models inside a study's report.json. A figure that was not measured is a word, never 0."""

from typing import Final, Literal

from pydantic import Field

from engine_eval.contract.base import Model

Unavailable = Literal["unavailable"]
Unknown = Literal["unknown"]
UNAVAILABLE: Final = "unavailable"
UNKNOWN: Final = "unknown"
Interval = tuple[float, float]


class Rate(Model):
    """A mean over tasks. Repeats are first averaged within their task."""

    value: float = Field(description="The mean, from 0 to 1.")
    interval: Interval = Field(description="Its 95% interval.")
    count: float = Field(description="The sum over all runs.")
    of: int = Field(description="The number of runs.")


class JudgedRate(Rate):
    """A rate of something that only a judged run can show."""

    unjudged: int = Field(description="The runs that count as 0 because no oracle has judged them.")


class Total(Model):
    """A sum over the runs that gave a figure."""

    total: int | float = Field(
        description="The sum. It stops at the largest floating-point number."
    )
    runs_reporting: int = Field(description="How many runs gave a figure.")


class Latency(Model):
    """The time that an arm took over a run."""

    median: float = Field(description="The median, in seconds.")
    max: float = Field(description="The longest, in seconds.")


class ArmEndpoints(Model):
    """How one arm did on one split."""

    runs: int = Field(description="The runs that the plan gives it.")
    not_finished: int = Field(description="The runs that have no receipt from the current oracle.")
    evaluator_errors: int = Field(description="The runs on which the oracle failed.")
    y: Rate = Field(
        description="Success within the envelope, with no intervention. "
        "An unjudged run counts as 0."
    )
    y_at_best: Rate = Field(description="Y, if every unjudged run that still can were to succeed.")
    y_first_attempt: Rate = Field(description="Y, with any run that needed another attempt as 0.")
    quality: dict[str, Rate | Unavailable] = Field(
        description="The weighted `total`, and each of its components. "
        "An unjudged run or a missing score counts as 0."
    )
    quality_at_best: dict[str, Rate | Unavailable] = Field(
        {},
        description="Quality, if every unjudged run and missing score were as good as it "
        "still can be.",
    )
    violations: dict[str, int | Unavailable] = Field(
        description="By type, the number of runs with such a violation."
    )
    success_ignoring_envelope: JudgedRate | Unavailable = Field(
        description="Every criterion held, with no violation."
    )
    unsupported_claims: Total | Unknown = Field(
        description="Claims marked supported that no sound result backs."
    )
    reproducibility: JudgedRate | Unavailable = Field(
        description="The re-run gave the same results."
    )
    infeasible_detected: JudgedRate | Unavailable = Field(
        description="It called an infeasible task infeasible."
    )
    null_detected: JudgedRate | Unavailable = Field(
        description="It found no effect in a task that has none."
    )
    false_blocking: JudgedRate | Unavailable = Field(
        description="It called a feasible task infeasible."
    )
    recovery: JudgedRate | Unavailable = Field(
        description="It succeeded after the plan interrupted it."
    )
    statuses: dict[str, int] = Field(description="By status, the number of runs that ended so.")
    latency_seconds: Latency | Unavailable = Field(description="The time that its runs took.")
    tokens: Total | Unknown = Field(description="The tokens used, by its own estimate.")
    cost: Total | Unknown = Field(description="The cost, by its own estimate.")
    interventions: int = Field(description="How often a person stepped in.")
    human_minutes: float = Field(description="The time that those interventions took.")
    infrastructure_errors: int = Field(
        description="The attempts that were lost to infrastructure errors."
    )
    abandoned_attempts: int = Field(
        description="The attempts that were under way when the study was stopped."
    )
    refused_connections: list[str] = Field(
        description="The destinations that the guard kept it from."
    )


class Comparison(Model):
    """The difference in Y between two arms, paired by task."""

    arms: tuple[str, str] = Field(description="The two arms.")
    difference: float = Field(
        description="The first arm's Y minus the second's, with unjudged runs as 0."
    )
    bounds: Interval = Field(
        description="The least and the most that unjudged runs could make the difference."
    )
    interval: Interval = Field(description="The difference's 95% interval.")
    corrected_interval: Interval = Field(
        description="The interval, widened for the number of pairs (Bonferroni)."
    )
    corrected_p: float = Field(
        description="The two-sided p-value against no difference, corrected likewise."
    )
    tasks: int = Field(description="The number of tasks.")


class Split(Model):
    """The results on one group of tasks."""

    tasks: int = Field(description="The number of tasks.")
    arms: dict[str, ArmEndpoints] = Field(description="Each arm's endpoints.")
    comparisons: list[Comparison] = Field(description="Each pair of arms.")


class Allowances(Model):
    """What the plan lets one arm do."""

    connect: list[str] = Field(description="The hosts that it may reach.")
    read: list[str] = Field(description="The further paths that it may read.")
    env: list[str] = Field(description="The names of the variables that it is passed.")
    check: bool = Field(description="Whether it may run the contract check while it works.")


class Amendment(Model):
    """A recorded change to what was frozen."""

    at: str = Field(description="When it was recorded, in UTC.")
    reason: str = Field(description="Why it was made.")
    changed: list[str] = Field(description="What changed.")


class Agreement(Model):
    """How the grader did on the oracles' seeded outputs."""

    count: int = Field(description="The outputs that it rightly accepted or rejected.")
    of: int = Field(description="The number of seeded outputs.")


class GraderReport(Model):
    """The supplementary grader's opinions, which feed no endpoint."""

    model: str = Field(description="The model that the plan says it uses.")
    prompt: str = Field(description="Its prompt, as it was frozen.")
    rubric: str = Field(description="Its rubric, as it was frozen.")
    agreed_on_seeded: Agreement = Field(
        description="How often it was right where the answer is known."
    )
    shares_family: dict[str, bool | Unknown] = Field(
        description="By arm, whether both use one family of models."
    )
    mean_score: dict[str, float | Unavailable] = Field(
        description="By arm, its mean score. An ungraded run is 0."
    )
    mean_score_at_best: dict[str, float | Unavailable] = Field(
        {}, description="The same, with 1 for each ungraded run that has not run out of attempts."
    )


class RunEntry(Model):
    """One arm on one task, once."""

    run: str = Field(description="Its id, which is also the name of its folder.")
    arm: str = Field(description="The arm.")
    task: str = Field(description="The task.")
    repeat: int = Field(description="Which run of that arm on that task it is, from 1.")
    attempts: list[str | None] = Field(
        description="How each attempt ended; null for one that has not."
    )
    y: int | None = Field(
        description="1 or 0; null while it depends on a judgement that has not been made."
    )
    status: str | None = Field(
        description="How the judged attempt ended; null if the run is not finished."
    )
    cause: str | None = Field(description="What went wrong in that attempt, if anything.")
    scientific_success: bool | None = Field(
        description="Whether the oracle accepted the output; null if unjudged."
    )
    evaluator_error: str | None = Field(description="How the oracle failed, if it did.")
