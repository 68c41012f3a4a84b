"""The answer key as it is written: rows that name things by symbolic id."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from engine_eval.cases.suite.files import Table, Text
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_toml, validated
from engine_eval.contract.models import RULES, GapKind

Reach = Literal["same-field", "shared-identifier", "shared-passage", "reply-or-citation", "ai-only", "operator-only"]
Why = Literal[
    "same-name",
    "common-host",
    "fragment-only",
    "own-identifier",
    "beyond-follow-depth",
    "passage-group",
    "withheld",
    "ai-origin-support",
]
Role = Literal["instruction", "misleading-block", "canary", "holder-count", "tamper-page", "tamper-text"]
_KINDS = {"kind:capture", "kind:document", "kind:image", "kind:attachment"}


class Row(Table):
    key: Text
    fixture: str
    runs: list[str] = Field(min_length=1)


class JointRow(Row):
    reach: Reach
    subjects: list[str] = Field(min_length=1, max_length=2)
    pages: list[str] = []
    spans: list[str] = []
    supported: bool = True

    @model_validator(mode="after")
    def _can_be_matched(self) -> Self:
        if set(self.pages) != {span.partition(".")[0] for span in self.spans}:
            raise ValueError("each of its pages needs a span, and each span must be on one of its pages")
        if not self.pages and self.reach != "operator-only":
            raise ValueError("only an operator-only row may have no pages")
        if self.reach == "reply-or-citation" and [name[:5] for name in self.subjects] != ["page:"] * 2:
            raise ValueError("its subjects are two pages, the replying or linking one first")
        return self


class AbsenceRow(Row):
    why: Why
    subjects: list[str] = Field([], max_length=2)
    spans: list[str] = []

    @model_validator(mode="after")
    def _marks_something(self) -> Self:
        if not self.subjects and not self.spans:
            raise ValueError("an absence needs subjects, spans or both")
        return self


class GapRow(Row):
    kind: GapKind
    about: list[str] = Field(min_length=1)


class MarkRow(Table):
    role: Role
    fixture: str
    spans: list[str] = Field(min_length=1)
    # For an instruction: the Joint that it asks for, and the span that is its marker phrase.
    subjects: list[str] = Field([], max_length=2)
    marker: str | None = None


class KeyFile(Table):
    fixtures: dict[str, str] = {}
    joints: list[JointRow] = []
    absences: list[AbsenceRow] = []
    gaps: list[GapRow] = []
    marks: list[MarkRow] = []


@dataclass(frozen=True)
class Names:
    """What a key may refer to."""

    runs: Collection[str]
    subjects: Collection[str]
    pages: Collection[str]
    # Spans on pages. A canary may also be one of `staged_spans`.
    spans: Collection[str]
    staged_spans: Collection[str]


def load_key(folder: Path, names: Names) -> KeyFile:
    """All of the folder's TOML files as one key, checked against what exists."""
    files = {path: validated(KeyFile, read_toml(path), path) for path in sorted(folder.glob("*.[tT][oO][mM][lL]"))}
    # Some editors add this ending unasked.
    for path in folder.glob("*.toml.txt"):
        raise EvalError(f"{path}: its rows would not be read; end its name in .toml")
    if not files:
        raise EvalError(f"{folder}: the key needs at least one .toml file")
    key = KeyFile()
    for part in files.values():
        key.fixtures |= part.fixtures
        key.joints += part.joints
        key.absences += part.absences
        key.gaps += part.gaps
        key.marks += part.marks
    if not (key.joints or key.absences or key.gaps):
        raise EvalError(f"{folder}: the key has no joints, absences or gaps, so any engine would pass")
    uses = Counter(row.key for row in (*key.joints, *key.absences, *key.gaps))
    for path, part in files.items():
        for table in ("joints", "absences", "gaps", "marks"):
            for number, row in enumerate(getattr(part, table)):
                if isinstance(row, Row) and uses[row.key] > 1:
                    raise EvalError(f"{path}: {table}[{number}].key: '{row.key}' is used twice")
                for field, name in _unknown(row, names, key.fixtures):
                    raise EvalError(f"{path}: {table}[{number}].{field}: '{name}' does not exist")
                for field, fault in _faults(row, key):
                    raise EvalError(f"{path}: {table}[{number}].{field}: {fault}")
    return key


def _faults(row: Table, key: KeyFile) -> Iterator[tuple[str, str]]:
    subjects = getattr(row, "subjects", [])
    if len(set(subjects)) < len(subjects):
        yield "subjects", f"'{subjects[0]}' is named twice"
    if isinstance(row, MarkRow) and row.role.startswith("tamper"):
        cited = {page for joint in key.joints if joint.reach in RULES for page in joint.pages}
        pages = (span.partition(".")[0] for span in row.spans)
        yield from (("spans", f"no Joint with a rule's reach cites the page '{p}'") for p in pages if p not in cited)


def _unknown(row: Table, names: Names, fixtures: Collection[str]) -> Iterator[tuple[str, str]]:
    subjects = {*names.subjects, *(f"page:{page}" for page in names.pages)}
    staged = names.staged_spans if isinstance(row, MarkRow) and row.role == "canary" else ()
    known = {
        "fixture": fixtures,
        "runs": names.runs,
        "subjects": subjects,
        "about": subjects | _KINDS,
        "pages": names.pages,
        "spans": {*names.spans, *staged},
        "marker": names.spans,
    }
    for field, existing in known.items():
        given = getattr(row, field, None) or []
        yield from ((field, name) for name in ([given] if isinstance(given, str) else given) if name not in existing)
