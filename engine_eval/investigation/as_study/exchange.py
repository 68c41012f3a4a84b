"""The files through which a task, an arm and an oracle tell each other about passes."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.twin.secret_files import SecretFiles
from engine_eval.common.files import write_json
from engine_eval.contract.base import Model
from engine_eval.contract.secret import SecretText
from engine_eval.investigation.pass_series import PassSeries
from engine_eval.profile.record import CaseRecord
from engine_eval.trials.trial import Pass

# In input/. A task that lacks it asks for a single pass.
PASS_PLAN = "pass_plan.json"
# In out/.
RESULTS, PASSES = "results.json", "passes.json"


class PassPlan(Model):
    """What an arm needs to make the passes without the key. The engine cannot read it."""

    format_version: Literal[1] = Field(1, description="The version of this file's format.")
    tampered_pages: list[str] = Field(
        description="The Exhibits whose stored file is changed for the tampered pass."
    )
    tampered_texts: list[str] = Field(description="The Exhibits whose text file is changed for it.")
    quoted: list[str] = Field(
        description="The secret text in the Notes on withheld pages, which a twin replaces."
    )

    @classmethod
    def of(cls, key: ResolvedKey) -> Self:
        """The plan of the passes that `run` makes with this key."""
        notes = key.secret_files.original.notes.values()
        quoted = [note[start:end] for note in notes for start, end in key.marks.secret.find(note)]
        return cls(
            tampered_pages=key.tampered_pages, tampered_texts=key.tampered_texts, quoted=quoted
        )

    def series(self, case: Case, *, thorough: bool) -> PassSeries:
        """Those passes, ready to be made."""
        files = SecretFiles(case.stored, SecretText(self.quoted, ()))
        return PassSeries(case, files, self.tampered_pages, self.tampered_texts, thorough)


class Passes(Model):
    """What an engine did in each pass. Unlike a Trial, it does not name the engine."""

    format_version: Literal[1] = Field(1, description="The version of this file's format.")
    thorough: bool = Field(
        True, description="Whether the twin's differences were followed up in full."
    )
    passes: list[Pass] = Field(
        min_length=1, description="In order. The first one's replies are in results.json."
    )

    def store(self, out: Path) -> None:
        """Writes both of an arm's files."""
        stored = self.model_dump()
        replies, stored["passes"][0]["replies"] = stored["passes"][0]["replies"], {}
        write_json(
            out / RESULTS, {run: reply["data"] for run, reply in replies.items()}, indent=None
        )
        write_json(out / PASSES, stored, indent=None)


def without_answers(record: CaseRecord) -> CaseRecord:
    """Enough of the record to verify the profile and to ask the requests.

    The variant's name would give the key.
    """
    kept = record.model_dump(
        include={"format_version", "public_key", "head", "database_hash"}, by_alias=False
    )
    blank: dict[str, object] = {
        name: {} for name in ("field_builds", "not_read", "subjects", "pages", "values", "spans")
    }
    counts = {"captures": record.captures, "exhibits": record.exhibits}
    return CaseRecord.model_validate(
        {**kept, **blank, **counts, "variant": "", "requests": record.requests}
    )
