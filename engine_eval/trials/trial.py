"""The Trial: all that one system did on one Case, once.

Scoring reads it, and never starts the system.
"""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from engine_eval.cases.twin.alteration import Alteration
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated, write_json
from engine_eval.contract.base import Model
from engine_eval.host.dialogue import Reply
from engine_eval.host.watch import Watch
from engine_eval.migrations import upgraded
from engine_eval.profile import layout
from engine_eval.trials.job import Settings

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


class Trial(Model):
    """One system on one Case, once.

    It holds the system's own words, so it may hold withheld text.
    """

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


def load_trial(folder: Path) -> Trial:
    """The Trial in an output folder."""
    path = folder / layout.TRIAL
    if not path.is_file():
        raise EvalError(f"{folder} holds no Trial ({layout.TRIAL}); engine-eval run stores one")
    data = upgraded("trial", read_json(path), path)
    return validated(Trial, data, path)
