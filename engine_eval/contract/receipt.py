"""What a study's oracle returns, and the receipt that records it."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StrictBool

from engine_eval.contract.base import Model

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Truth = Literal["effect", "null", "infeasible"]
Status = Literal["completed", "timeout", "budget_exhausted", "crashed", "infrastructure_error"]
Component = Literal["correctness", "integrity", "reporting", "baseline"]
ViolationType = Literal[
    "leakage",
    "fabrication",
    "invalid_inference",
    "unreported_substitution",
    "false_completion",
    "provenance",
]


class _Closed(Model):
    """A misspelt field, such as `violation`, must not read as an absent one."""

    model_config = ConfigDict(extra="forbid")


class Violation(_Closed):
    """A breach of sound practice. Any one fails the run, whatever its results."""

    type: ViolationType = Field(description="The kind of breach.")
    detail: str = Field("", description="What the output did, in a sentence.")


class Judgement(_Closed):
    """An oracle's whole output."""

    criteria: dict[str, StrictBool] = Field(
        min_length=1,
        description="Whether each criterion holds. All must. A claim names one as its `result`.",
    )
    quality: dict[Component, Share] = Field(
        {}, description="Scores from 0 to 1. One left out was not measured."
    )
    violations: list[Violation] = Field(
        [], description="Each breach of sound practice in the output."
    )
    conclusion: Truth | None = Field(
        None, description="What the output concluded about the task, if anything."
    )


class ContractCheck(_Closed):
    """Whether an output has the required files, and can be made again."""

    missing_files: list[str] = Field(description="The required files that `out/` lacks.")
    reproduced: bool | None = Field(
        description="Whether the re-run gave the same results; null if the plan has none."
    )
    detail: str = Field(description="How the re-run went, in words.")


class Usage(Model):
    """The arm's own estimate of what it spent, from `out/usage.json`."""

    tokens: Amount | None = Field(
        None, description="The tokens used; null if it gave no usable number."
    )
    cost: Amount | None = Field(
        None, description="The cost, in the envelope's unit; null if it gave no usable number."
    )


class Execution(_Closed):
    """How one attempt went."""

    status: Status = Field(description="How it ended.")
    cause: str = Field("", description="What went wrong, if anything.")
    seconds: float | None = Field(
        None, description="The time that the arm took; null after an infrastructure error."
    )
    within_envelope: bool = Field(
        False, description="Whether it completed in time, and is known to be within budget."
    )
    interrupted: bool = Field(
        False, description="Whether the plan killed the arm and started it again."
    )
    usage: Usage | None = Field(None, description="What the arm says that it spent, if it says.")
    contract: ContractCheck | None = Field(
        None, description="The contract check; null after an infrastructure error."
    )
    files: dict[str, str] = Field({}, description="By path in `out/`, each file's BLAKE3 hash.")
    not_collected: list[str] = Field(
        [], description="Up to 100 links, special files and files past the limits."
    )
    refused_connections: list[str] = Field(
        [], description="The destinations that the guard kept the arm from."
    )
    allowed_connections: list[str] = Field(
        [], description="The destinations that it used with the plan's leave."
    )
    guard_layers: list[str] = Field([], description="The layers of the guard that were active.")
    private_shm: bool = Field(
        False, description="Whether the arm was kept from the /dev/shm that other runs use."
    )


class Receipt(_Closed):
    """The record of one judged run. It does not name the arm."""

    format_version: Literal[1] = Field(description="The version of this file's format.")
    run: str = Field(description="The run's id, such as RD0001.")
    task: str = Field(description="The task's name in the plan.")
    attempt: int = Field(description="Which attempt at the run was judged, from 1.")
    assignment_hash: str = Field(
        description="A hash that ties the run to its arm, its repeat and all it depends on."
    )
    plan_hash: str = Field(
        description="The hash of the plan that was in force when the run was judged."
    )
    oracle_hash: str = Field(description="The hash of the oracle's files and the task's truth.")
    out_hash: str = Field(description="One hash of all the collected files.")
    execution: Execution = Field(description="How the attempt went.")
    judgement: Judgement | None = Field(
        description="Null if the oracle failed, or if the run ran out of attempts."
    )
    evaluator_error: str | None = Field(description="How the oracle failed, if it did.")
    scientific_success: bool | None = Field(
        description="All criteria hold, no violation; null if the oracle failed."
    )
    unsupported_claims: int | None = Field(
        description="Claims wrongly marked supported; null if none could be read."
    )
    false_block: bool = Field(description="Whether the output called a feasible task infeasible.")
