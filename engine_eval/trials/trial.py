"""The Trial: all that one system did on one Case, once. Scoring reads it, and never starts the system."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from engine_eval.cases.resolved_key import Track
from engine_eval.cases.twin.alteration import Alteration
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, require_version, validated, write_json
from engine_eval.contract.base import Model
from engine_eval.host.dialogue import Reply
from engine_eval.host.system import System, SystemInfo
from engine_eval.host.watch import Watch
from engine_eval.profile import layout

FORMAT_VERSION = 1


class Pass(Model):
    """One process of the system, which was asked every request of the Case."""

    replies: dict[str, Reply] = Field({}, description="By run, the reply as it arrived.")
    breakdown: str | None = Field(None, description="Why the process stopped answering, if it did.")
    timed_out: bool = Field(False, description="Whether that was because its time ran out.")
    log: str = Field("", description="What it wrote to standard error.")
    progress: list[Any] = Field([], description="Its progress lines.")
    stray: list[str] = Field([], description="Output that was neither progress nor a reply.")
    watch: Watch = Field(default_factory=Watch, description="What the guard saw.")
    profile: str = Field("", description="Where its copy of the profile lay.")
    tampered_pages: list[str] = Field(
        [], description="The Exhibits whose stored file was changed in that copy."
    )
    tampered_texts: list[str] = Field(
        [], description="The Exhibits whose text file was changed in that copy."
    )
    alteration: Alteration | None = Field(
        None, description="How its withheld and staged files were changed, if at all."
    )

    @property
    def tampered(self) -> set[str]:
        """The ids of all the Exhibits that were changed for this pass."""
        return {*self.tampered_pages, *self.tampered_texts}


class Settings(Model):
    """The system under test, with its parameters and limits."""

    system: SystemInfo = Field(description="Its name, version and parameters.")
    requested: str | None = Field(description="The name that the user gave for it, such as real.")
    code_hash: str = Field(description="A hash of its source files.")
    timeout: float = Field(description="The seconds that it had for each request.")
    max_memory: int | None = Field(description="The bytes of memory that it was allowed.")
    allow_read: list[str] = Field(description="The paths that the user let it read.")
    allow_connect: list[str] = Field(description="The servers that the user let it reach.")
    disabled: list[str] = Field(description="The plugins that were left out.")
    require_bar: bool = Field(description="Whether a missed bar fails the command.")
    track: Track = Field("rules", description="The track that it is scored on.")

    @classmethod
    def of(cls, system: System, *, require_bar: bool, track: Track) -> Self:
        """The settings of a system as it is now."""
        options, limits = system.options, system.options.limits
        return cls(
            system=system.info(),
            requested=options.name,
            code_hash=system.code_hash(),
            timeout=limits.timeout,
            max_memory=limits.max_memory,
            allow_read=[str(path) for path in limits.allow_read],
            allow_connect=[f"{host}:{port}" for host, port in limits.allow_connect],
            disabled=list(options.disabled),
            require_bar=require_bar,
            track=track,
        )

    def differences(self, other: Self) -> list[str]:
        """What keeps Trials with these settings from being pooled. A limit on time or memory does not."""
        mine, theirs = self._identity(), other._identity()
        return [name for name in mine if mine[name] != theirs[name]]

    def _identity(self) -> dict[str, object]:
        return {
            "the system or its code": (str(self.system), self.code_hash),
            # As JSON, in which 1 and true differ, and a tuple is a list.
            "its parameters": json.dumps(
                json.loads(json.dumps(self.system.params)), sort_keys=True
            ),
            "what it may read or reach": (set(self.allow_read), set(self.allow_connect)),
            "the disabled plugins": set(self.disabled),
        }


class Trial(Model):
    """One system on one Case, once. It holds the system's own words, so it may hold withheld text."""

    format_version: int = Field(FORMAT_VERSION, description="The version of this file's format.")
    kind: Literal["trial"] = Field("trial", description="Tells this file from a report.")
    settings: Settings = Field(description="Which system ran, and how.")
    manifest_head: str = Field(description="The hash that identifies the Case.")
    case_inputs: str | None = Field(
        description="A hash of what the Case was built from; null if it was there already."
    )
    passes: list[Pass] = Field(
        min_length=1, description="The system's processes, in the order in which they ran."
    )
    control_passes: dict[str, Pass] = Field(
        {}, description="By wrapper, the pass of each control that needs one."
    )

    def store(self, folder: Path) -> None:
        """Writes the Trial whole or not at all, so a Trial that is there is finished."""
        write_json(folder / layout.TRIAL, self.model_dump(), indent=None)


def is_stored(folder: Path) -> bool:
    """Whether the folder holds a finished Trial."""
    return (folder / layout.TRIAL).is_file()


def load_trial(folder: Path) -> Trial:
    """The Trial in an output folder."""
    path = folder / layout.TRIAL
    if not is_stored(folder):
        raise EvalError(f"{folder} holds no Trial ({layout.TRIAL}); engine-eval run stores one")
    data = read_json(path)
    require_version(data, FORMAT_VERSION, path)
    return validated(Trial, data, path)
