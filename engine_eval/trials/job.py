"""What the runner needs to know of one Trial, whichever evaluation it belongs to."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import Field

from engine_eval.cases.resolved_key import Track
from engine_eval.common.progress import Progress, silent
from engine_eval.contract.base import Model
from engine_eval.host.system import System, SystemInfo, SystemOptions
from engine_eval.trials.batch_plan import Slot

Score = TypeVar("Score")
AnswererKind = Literal["process", "file", "service", "function"]


class Settings(Model):
    """The system under test, with its parameters and limits, and what it is held to."""

    system: SystemInfo = Field(description="Its name, version and parameters.")
    requested: str | None = Field(description="The name that the user gave for it, such as real.")
    code_hash: str = Field(description="A hash of its source files.")
    timeout: float = Field(description="The seconds that it had for each request.")
    max_memory: int | None = Field(description="The bytes of memory that it was allowed.")
    allow_read: list[str] = Field(description="The paths that the user let it read.")
    allow_connect: list[str] = Field(description="The servers that the user let it reach.")
    disabled: list[str] = Field(description="The plugins that were left out.")
    require_bar: bool = Field(description="Whether a missed bar fails the command.")
    track: Track = Field("rules", description="The track that an engine is scored on.")
    answerer: AnswererKind = Field("process", description="Where its output came from.")
    model: str | None = Field(None, description="An agent's model.")
    require_grounded: float | None = Field(
        None, description="The grounded share below which an agent fails."
    )
    price: tuple[float, float] | None = Field(
        None, description="The dollars for a million tokens in and out, if the user gave them."
    )

    @classmethod
    def of(cls, system: System, **more: Any) -> Self:
        """Returns the settings of a guarded program as it is now. `more` are further fields."""
        return cls.named(system.info(), system.options, code_hash=system.code_hash(), **more)

    @classmethod
    def named(cls, system: SystemInfo, options: SystemOptions, **more: Any) -> Self:
        """Returns the settings of any system."""
        limits = options.limits
        return cls(
            system=system,
            requested=options.name,
            timeout=limits.timeout,
            max_memory=limits.max_memory,
            allow_read=[str(path) for path in limits.allow_read],
            allow_connect=[f"{host}:{port}" for host, port in limits.allow_connect],
            disabled=list(options.disabled),
            **{"code_hash": "", "require_bar": False, **more},
        )

    @property
    def names_no_system(self) -> bool:
        """Whether this is the self-test that runs when the user names no system."""
        return self.system.is_self_test and self.requested is None

    def differences(self, other: Self) -> list[str]:
        """Returns what keeps Trials with these settings from being pooled.

        A limit on time or memory does not.
        """
        mine, theirs = self._identity(), other._identity()
        return [name for name in mine if mine[name] != theirs[name]]

    def _identity(self) -> dict[str, object]:
        return {
            "the system or its code": (str(self.system), self.code_hash),
            # As JSON, in which 1 and true differ, and a tuple is a list.
            "its parameters": json.dumps(
                json.loads(json.dumps(self.system.params)), sort_keys=True
            ),
            "the model": self.model,
            "what it may read or reach": (set(self.allow_read), set(self.allow_connect)),
            "the disabled plugins": set(self.disabled),
        }


@dataclass(frozen=True)
class Parcel:
    """What a worker of a cluster needs beside the job, as it shares no disk with us."""

    # By their path in the worker's folder.
    files: Mapping[str, Path]
    contents: Any


@dataclass(frozen=True, kw_only=True)
class TrialJob(ABC, Generic[Score]):
    """One Trial to make or to score again. It can be sent to another process.

    Each method claims the Trial's folder while it works there.
    """

    # The file in which a Trial keeps what the system did.
    STORED: ClassVar[str]

    out: Path
    slot: Slot
    settings: Settings
    system: SystemOptions
    # The output folder of the whole batch, which the system must not read.
    batch: Path | None = None
    resume: bool = False

    @property
    def is_stored(self) -> bool:
        """Whether its folder holds a Trial of this evaluation."""
        return (self.out / self.STORED).is_file()

    @abstractmethod
    def run(self, progress: Progress = silent) -> Score:
        """Makes the Case, runs the system, and scores what was stored.

        With `resume`, finished work is kept.
        """

    @abstractmethod
    def rescore(self) -> Score:
        """Scores what is stored, with today's key and detectors."""

    @abstractmethod
    def changes(self) -> list[str]:
        """Returns what has changed since the stored Trial was made."""

    @abstractmethod
    def pack(self) -> Parcel | None:
        """Makes the Case for a worker of a cluster.

        Returns None if the system has nothing left to do.
        """

    @abstractmethod
    def run_unpacked(self, contents: Any) -> None:
        """Runs the system on that worker, with the parcel's files in `out`.

        It passes its work to `send_back`.
        """

    @abstractmethod
    def receive(self, sent: Any) -> None:
        """Stores what the worker sent back."""
