"""What a study's oracle returns, and the receipt that records it."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StrictBool

from engine_eval.contract.base import Model

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Truth = Literal["effect", "null", "infeasible"]
Status = Literal["completed", "timeout", "budget_exhausted", "crashed", "infrastructure_error"]
ViolationType = Literal[
    "leakage", "fabrication", "invalid_inference", "unreported_substitution", "false_completion", "provenance"
]


class _Closed(Model):
    """A misspelt field, such as `violation`, must not read as an absent one."""

    model_config = ConfigDict(extra="forbid")


class Violation(_Closed):
    type: ViolationType
    detail: str = ""


class Judgement(_Closed):
    """An oracle's whole output."""

    # Each is required. One that is named after a result decides whether claims about that result are supported.
    criteria: dict[str, StrictBool] = Field(min_length=1)
    # A component that is left out was not measured.
    quality: dict[Literal["correctness", "integrity", "reporting", "baseline"], Share] = {}
    violations: list[Violation] = []
    # What the output concluded about the task, if it concluded anything.
    conclusion: Truth | None = None


class ContractCheck(_Closed):
    missing_files: list[str]
    # None where the plan has no re-run.
    reproduced: bool | None
    detail: str


class Usage(Model):
    """The arm's own estimate."""

    tokens: Amount | None = None
    cost: Amount | None = None


class Execution(_Closed):
    """How one attempt went."""

    status: Status
    cause: str = ""
    seconds: float | None = None
    within_envelope: bool = False
    interrupted: bool = False
    usage: Usage | None = None
    contract: ContractCheck | None = None
    # By path in `out/`, each file's BLAKE3 hash.
    files: dict[str, str] = {}
    not_collected: list[str] = []
    refused_connections: list[str] = []
    allowed_connections: list[str] = []
    guard_layers: list[str] = []
    # Whether the arm was kept from the /dev/shm that other runs use.
    private_shm: bool = False


class Receipt(_Closed):
    format_version: Literal[1]
    run: str
    task: str
    attempt: int
    # Ties the run to its arm, repeat and basis, without naming the arm.
    assignment_hash: str
    plan_hash: str
    oracle_hash: str
    out_hash: str
    execution: Execution
    # None if the oracle failed, or if no attempt ever ran.
    judgement: Judgement | None
    evaluator_error: str | None
    # None if the oracle failed.
    scientific_success: bool | None
    unsupported_claims: int | None
    false_block: bool
