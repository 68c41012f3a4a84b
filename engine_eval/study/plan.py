"""The tables of study.toml."""

import math
import shlex
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from engine_eval.common.errors import EvalError
from engine_eval.common.files import by_field_name, read_toml, validated
from engine_eval.contract.receipt import Share, Truth
from engine_eval.host.limits import parse_destination

MAX_RUNS = 1_000_000
# The fields that are only shown. Any other text may reach the operating system.
_LABELS = ("title", "notes", "family", "model")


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
ModuleName = Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)*$")]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")]
Destination = Annotated[str, AfterValidator(_destination)]
RelativePath = Annotated[str, AfterValidator(_inside)]
Words = Annotated[
    list[str],
    BeforeValidator(lambda given: shlex.split(given) if isinstance(given, str) else given),
]
Seconds = Annotated[float, Field(gt=0, le=10**7)]
TruthInAnyCase = Annotated[Truth, BeforeValidator(lambda given: str(given).strip().lower())]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _however_spelt(cls, given: object) -> object:
        return by_field_name(given, cls.model_fields)

    def meaning(self, exclude: set[str] | None = None) -> str:
        """What is hashed, so that a comment or a change of line ends needs no amendment.

        Within a format version, no field may change its default or its place in the order.
        """
        return self.model_dump_json(exclude_defaults=True, exclude=exclude)


class Command(_Table):
    """A program that the study runs, and what it may use."""

    command: Words = Field(
        min_length=1, description="The command line. `python` is the study's interpreter."
    )
    files: list[RelativePath] = Field(
        [], description="Frozen and sent with it, like the files that it names."
    )
    modules: list[ModuleName] = Field(
        [], description="Installed modules, whose source is frozen where it lies."
    )
    allow_read: list[str] = Field([], description="Further paths that it may read.")
    allow_connect: list[Destination] = Field([], description="Each HOST:PORT that it may reach.")
    env: list[VariableName] = Field(
        [], description="Variables passed from where it runs. No value is stored."
    )
    family: str | None = Field(None, description="The family of the model behind it, as a label.")


class Arm(Command):
    """One of the systems that are compared."""

    may_check: bool = Field(False, description="Whether it may call `study check` while it works.")


class Grader(Command):
    """A program that gives a second opinion on each output."""

    model: str = Field(description="The model that it uses, for the report.")
    prompt: RelativePath = Field(description="The file that it gets as `prompt`.")
    rubric: RelativePath = Field(description="The file that it gets as `rubric`.")


class Task(_Table):
    """One problem that every arm is given."""

    split: Name = Field("main", description="The group of tasks that it is run and reported with.")
    truth: TruthInAnyCase = Field("effect", description="What a sound analysis concludes.")
    interrupt_after: Seconds | None = Field(
        None, description="When the arm is killed and started again."
    )
    needs_input: bool = Field(
        True, description="Whether results count as reproduced only if the input gave them."
    )


class Envelope(_Table):
    """What one run may spend."""

    seconds: Seconds = Field(description="The time limit.")
    cost: float | None = Field(
        None, ge=0, description="The limit on the cost that the arm reports."
    )


class Weights(_Table):
    """How much each component counts towards quality."""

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
    """What every arm must leave in `out/`."""

    required: list[RelativePath] = Field(
        ["results.json", "claims.json", "report.md", "analysis.py"],
        description="The files that must be there.",
    )
    results: RelativePath = Field(
        "results.json", description="The file that the re-run must write again."
    )
    rerun: Words = Field(
        ["python", "out/analysis.py"], description="The re-run's command; empty for none."
    )
    tolerance: Share = Field(
        1e-9, description="The relative difference allowed in each number of the results."
    )


class PlannedEnvironment(_Table):
    """The Python that the commands run in."""

    python: str | None = Field(
        None, description="The interpreter. By default, the one that runs engine-eval."
    )
    pins: RelativePath | None = Field(
        None, description="A file of name==version lines, checked before each run."
    )


class Plan(_Table):
    """The whole of study.toml."""

    format_version: Literal[1] = Field(1, description="The version of this file's format.")
    title: str = Field("Study", description="The report's title.")
    notes: list[str] = Field([], description="Lines for the top of the report.")
    seed: int = Field(0, description="Shuffles the order of the runs.")
    repeats: int = Field(1, ge=1, description="The runs of each arm on each task.")
    rerun_limit: int = Field(
        2, ge=0, le=100, description="Further attempts after an infrastructure error."
    )
    envelope: Envelope
    weights: Weights = Field(default_factory=Weights)
    contract: Contract = Field(default_factory=Contract)
    environment: PlannedEnvironment = Field(default_factory=PlannedEnvironment)
    arms: dict[Name, Arm] = Field(min_length=1)
    tasks: dict[Name, Task] = Field(min_length=1)
    grader: Grader | None = None

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        for name, task in self.tasks.items():
            if task.interrupt_after and task.interrupt_after >= self.envelope.seconds:
                raise ValueError(
                    f"tasks.{name}.interrupt_after: it must be less than envelope.seconds"
                )
        if len(self.arms) * len(self.tasks) * self.repeats > MAX_RUNS:
            raise ValueError(f"repeats: the plan has more than {MAX_RUNS:,} runs")
        return self

    def cells(self) -> list[tuple[str, str, int]]:
        """Each arm, task and repeat that needs a run."""
        return list(product(sorted(self.arms), sorted(self.tasks), range(1, self.repeats + 1)))

    def splits(self) -> list[str]:
        """The names of the splits, in the order of their first tasks."""
        return list(dict.fromkeys(task.split for task in self.tasks.values()))

    def commands(self) -> dict[str, Command]:
        """The arms and any grader, by the name of their table."""
        commands: dict[str, Command] = {f"arms.{name}": arm for name, arm in self.arms.items()}
        return commands | {"grader": self.grader} if self.grader else commands


def read_plan(path: Path) -> Plan:
    """The plan in this file.

    The check for NUL is not the model's own, since a ledger may hold a plan with one.
    """
    plan = validated(Plan, read_toml(path), path)
    for field, text in _texts(plan, ""):
        if "\0" in text:
            raise EvalError(
                f"{path}: {field}: it holds a NUL character, which no path or command can"
            )
    return plan


def _texts(value: object, field: str) -> Iterator[tuple[str, str]]:
    """Each text in the value that is no label, with the name of its field."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, f"{field}[{index}]")
    elif isinstance(value, dict | _Table):
        for name, item in dict(value).items():
            if isinstance(value, dict) or name not in _LABELS:
                yield from _texts(item, f"{field}.{name}".removeprefix("."))
