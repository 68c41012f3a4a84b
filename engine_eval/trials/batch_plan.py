"""Which Trials a batch has, and where each is stored."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated, write_json
from engine_eval.contract.base import Model
from engine_eval.migrations import upgraded
from engine_eval.profile import layout

FORMAT_VERSION = 1
MAX_TRIALS = 10_000
_NUMBERED = re.compile(r"(\w+):([0-9]{1,18})(?:\s*(?:-|–|\.\.)\s*([0-9]{1,18}))?")


@dataclass(frozen=True)
class Slot:
    """The place of one Trial in a batch."""

    variant: str
    repeat: int

    @property
    def folder(self) -> str:
        """Its output folder, relative to the batch's."""
        name = re.sub(r"[:/]", "-", self.variant)
        return f"{layout.TRIALS}/{name}-r{self.repeat}"


class BatchPlan(Model):
    """`batch.json`. It is written before the first Trial, so that a missing Trial is known to be
    missing.
    """

    format_version: int = Field(FORMAT_VERSION, description="The version of this file's format.")
    variants: list[str] = Field(min_length=1, description="The variant of each Case.")
    repeats: int = Field(ge=1, le=MAX_TRIALS, description="The number of Trials on each Case.")
    suite: str | None = Field(None, description="The folder of the user's own suite.")

    def slots(self) -> list[Slot]:
        """Every Case once before any is repeated, so that a batch that stops early has seen the
        most Cases.
        """
        return [
            Slot(variant, repeat)
            for repeat in range(1, self.repeats + 1)
            for variant in self.variants
        ]

    def store(self, folder: Path) -> None:
        """Writes the plan into the batch's folder."""
        write_json(folder / layout.BATCH, self.model_dump())

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The plan in a batch's folder."""
        path = folder / layout.BATCH
        data = upgraded("batch", read_json(path), path)
        return validated(cls, data, path)


def parse_variants(text: str, repeats: int) -> list[str]:
    """The names in a list such as `a,b,gen:1-50`."""
    names: list[str] = []
    for item in filter(None, map(str.strip, text.split(","))):
        numbered = _NUMBERED.fullmatch(item)
        if numbered is None:
            names.append(item)
            continue
        first, last = int(numbered[2]), int(numbered[3] or numbered[2])
        if last < first:
            raise EvalError(f"--variant {item}: a range rises, as in {numbered[1]}:{last}-{first}")
        require_size(len(names) + last - first + 1, repeats)
        names += [f"{numbered[1]}:{number}" for number in range(first, last + 1)]
    if not names:
        raise EvalError(f"--variant takes a name or a list, such as a,b,gen:1-20, not '{text}'")
    folders = Counter(Slot(name, 1).folder for name in names)
    if twice := [name for name in names if folders[Slot(name, 1).folder] > 1]:
        raise EvalError(
            f"--variant names {twice[0]} twice; for several Trials on one Case, use --repeats"
        )
    return names


def require_size(cases: int, repeats: int) -> None:
    """Refuses a batch that is past the limit."""
    if cases * repeats > MAX_TRIALS:
        raise EvalError(
            f"the batch would have {cases * repeats:,} Trials, and the limit is {MAX_TRIALS:,}"
        )
