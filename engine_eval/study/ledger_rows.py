"""What the ledger holds. `ledger.sql` has the tables."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel, Field, Json

from engine_eval.contract.base import Model
from engine_eval.contract.receipt import Execution
from engine_eval.study.file_tree import digest
from engine_eval.study.hashes import Hashes
from engine_eval.study.plan import Plan

# The status of an attempt that was under way when the study itself was stopped. It is nobody's
# fault.
ABANDONED = "abandoned"


class FrozenGrader(BaseModel):
    """The grader's hash, and the text of its prompt and rubric."""

    hash: str
    prompt: str
    rubric: str


class Freeze(BaseModel):
    """The study as the first run froze it, or as an amendment left it."""

    at: str
    reason: str
    changed: Json[list[str]]
    hashes: Json[Hashes]
    plan: Json[Plan]
    grader: Json[FrozenGrader | None]


class Validation(Model):
    """How one oracle did on its seeded outputs."""

    correct: int = Field(description="The number of correct outputs.")
    wrong: int = Field(description="The number of wrong ones.")
    false_acceptances: int = Field(description="The wrong outputs that it accepted.")
    false_rejections: int = Field(description="The correct outputs that it rejected.")
    grader_agreed: int | None = Field(
        description="The outputs that the grader got right; null with no grader."
    )
    problems: list[str] = Field(
        description="Why no run may start. Each completes 'the oracle ...'."
    )


class Intervention(NamedTuple):
    """A time that a person stepped in."""

    at: str
    run: str
    minutes: float
    note: str


class RunAttempt(NamedTuple):
    """How an attempt ended, and its `Execution` as JSON. Both are None while it is under way."""

    status: str | None = None
    execution: str | None = None


class StoredReceipt(NamedTuple):
    """A receipt's exact text, with the hash of the oracle that made it and its own hash."""

    oracle_hash: str
    text: str
    hash: str


@dataclass
class Run:
    """One arm on one task, once, with every attempt at it."""

    id: str
    arm: str
    task: str
    repeat: int
    split: str
    basis: str
    attempts: list[RunAttempt] = field(default_factory=list)
    # The newest receipt of the last attempt.
    receipt: StoredReceipt | None = None

    @property
    def assignment_hash(self) -> str:
        """Ties a receipt to this run's arm, without naming the arm."""
        parts = {
            "run": self.id,
            "arm": self.arm,
            "task": self.task,
            "repeat": str(self.repeat),
            "basis": self.basis,
        }
        return digest(parts)

    def attempts_with(self, status: str) -> int:
        """How many attempts ended so."""
        return sum(attempt.status == status for attempt in self.attempts)

    def to_judge(self, rerun_limit: int) -> Execution | None:
        """The execution that decides the run, or None while it needs another attempt."""
        status, execution = self.attempts[-1] if self.attempts else RunAttempt()
        if not execution or (
            status == "infrastructure_error" and self.attempts_with(status) <= rerun_limit
        ):
            return None
        return Execution.model_validate_json(execution)
