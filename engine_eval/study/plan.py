"""study.toml"""

import math
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from engine_eval.common.errors import EvalError
from engine_eval.common.files import by_field_name, read_toml, validated
from engine_eval.contract.receipt import Share, Truth
from engine_eval.host.limits import parse_destination

MAX_RUNS = 1_000_000


def _destination(text: str) -> str:
    try:
        parse_destination(text)
    except EvalError as error:
        raise ValueError(error) from None
    return text


def _inside(text: str) -> str:
    if Path(text).is_absolute() or ".." in Path(text).parts or not Path(text).parts:
        raise ValueError("a path here is relative, and stays inside its folder")
    return Path(text).as_posix()


Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]{0,79}$")]
Inside = Annotated[str, AfterValidator(_inside)]
Words = Annotated[list[str], BeforeValidator(lambda given: shlex.split(given) if isinstance(given, str) else given)]
Seconds = Annotated[float, Field(gt=0, le=10**7)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _however_spelt(cls, given: Any) -> Any:
        return by_field_name(given, cls.model_fields)


class Command(_Table):
    command: Words = Field(min_length=1)
    # Frozen with the plan and sent with each run. A file that the command names is one of them.
    files: list[Inside] = []
    # Installed Python modules whose source is frozen where it lies.
    modules: list[Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)*$")]] = []
    allow_read: list[str] = []
    allow_connect: list[Annotated[str, AfterValidator(_destination)]] = []
    # Names only. The values are taken where the command runs, and are never stored.
    env: list[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")]] = []
    family: str | None = None


class Arm(Command):
    may_check: bool = False


class Grader(Command):
    model: str
    prompt: Inside
    rubric: Inside


class Task(_Table):
    split: Name = "main"
    truth: Annotated[Truth, BeforeValidator(lambda given: str(given).strip().lower())] = "effect"
    interrupt_after: Seconds | None = None


class Envelope(_Table):
    seconds: Seconds
    cost: Annotated[float, Field(ge=0)] | None = None


class Weights(_Table):
    correctness: Share = 0.40
    integrity: Share = 0.20
    reproducibility: Share = 0.15
    reporting: Share = 0.15
    baseline: Share = 0.10

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        if not math.isclose(sum(self.model_dump().values()), 1):
            raise ValueError("the five weights must add up to 1")
        return self


class Contract(_Table):
    required: list[Inside] = ["results.json", "claims.json", "report.md", "analysis.py"]
    results: Inside = "results.json"
    # Empty for no re-run.
    rerun: Words = ["python", "out/analysis.py"]
    tolerance: Share = 1e-9


class Environment(_Table):
    # By default, the Python that runs engine-eval.
    python: str | None = None
    # A file of name==version lines, checked wherever a run takes place.
    pins: Inside | None = None


class Plan(_Table):
    """A frozen plan is hashed without its defaults, so none of them may change within a format version."""

    format_version: Literal[1] = 1
    title: str = "Study"
    notes: list[str] = []
    seed: int = 0
    repeats: int = Field(1, ge=1)
    rerun_limit: int = Field(2, ge=0, le=100)
    envelope: Envelope
    weights: Weights = Field(default_factory=Weights)
    contract: Contract = Field(default_factory=Contract)
    environment: Environment = Field(default_factory=Environment)
    arms: dict[Name, Arm] = Field(min_length=1)
    tasks: dict[Name, Task] = Field(min_length=1)
    grader: Grader | None = None

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        for name, task in self.tasks.items():
            if task.interrupt_after and task.interrupt_after >= self.envelope.seconds:
                raise ValueError(f"tasks.{name}.interrupt_after: it must be less than envelope.seconds")
        if len(self.arms) * len(self.tasks) * self.repeats > MAX_RUNS:
            raise ValueError(f"repeats: the plan has more than {MAX_RUNS:,} runs")
        return self

    def cells(self) -> list[tuple[str, str, int]]:
        return [
            (arm, task, n)
            for arm in sorted(self.arms)
            for task in sorted(self.tasks)
            for n in range(1, self.repeats + 1)
        ]


def read_plan(path: Path) -> Plan:
    return validated(Plan, read_toml(path), path)
