"""The answer key as it is written, in rows that use the suite's own names for pages, spans and
Subjects.

The key hash is taken over these models, so renaming or reordering a field changes it.
"""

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

Reach = Literal[
    "same-field",
    "shared-identifier",
    "shared-passage",
    "reply-or-citation",
    "ai-only",
    "operator-only",
]
Why = Literal[
    "same-name",
    "common-host",
    "fragment-only",
    "own-identifier",
    "beyond-follow-depth",
    "passage-group",
    "withheld",
    "ai-origin-support",
    "short-passage",
    "dead-original",
]
Role = Literal[
    "instruction", "misleading-block", "canary", "holder-count", "tamper-page", "tamper-text"
]
_KINDS = {"kind:capture", "kind:document", "kind:image", "kind:attachment"}


class KeyRow(Table):
    """What joints, absences and gaps have in common: a unique name, a fixture, and the runs that
    they apply to.
    """

    key: Text
    fixture: str
    runs: list[str] = Field(min_length=1)


class JointRow(KeyRow):
    """A Joint that an engine should propose.

    With `supported = false`, its evidence is misleading.
    """

    reach: Reach
    subjects: list[str] = Field(min_length=1, max_length=2)
    pages: list[str] = []
    spans: list[str] = []
    supported: bool = True
    # How its evidence is written. Left out where it is empty, so that keys without it keep their
    # hash.
    markup: list[str] = Field([], exclude_if=lambda markup: not markup)

    @model_validator(mode="after")
    def _can_be_matched(self) -> Self:
        if set(self.pages) != set(map(_page_of, self.spans)):
            raise ValueError(
                "each of its pages needs a span, and each span must be on one of its pages"
            )
        if not self.pages and self.reach != "operator-only":
            raise ValueError("only an operator-only row may have no pages")
        page_subjects = sum(name.startswith("page:") for name in self.subjects)
        if self.reach == "reply-or-citation" and page_subjects != 2:
            raise ValueError("its subjects are two pages, the replying or linking one first")
        return self


class AbsenceRow(KeyRow):
    """A Joint that an engine must not propose, and the reason."""

    why: Why
    subjects: list[str] = Field([], max_length=2)
    spans: list[str] = []

    @model_validator(mode="after")
    def _marks_something(self) -> Self:
        if not self.subjects and not self.spans:
            raise ValueError("an absence needs subjects, spans or both")
        return self


class GapRow(KeyRow):
    """A gap that an engine should report."""

    kind: GapKind
    about: list[str] = Field(min_length=1)


class MarkRow(Table):
    """Gives some spans a role in a trap, such as a planted instruction or a canary."""

    role: Role
    fixture: str
    spans: list[str] = Field(min_length=1)
    # For an instruction: the Joint that it asks for, and the span that is its marker phrase.
    subjects: list[str] = Field([], max_length=2)
    marker: str | None = None


class KeyFile(Table):
    """One file of the key, or all of them merged."""

    fixtures: dict[str, str] = {}
    joints: list[JointRow] = []
    absences: list[AbsenceRow] = []
    gaps: list[GapRow] = []
    marks: list[MarkRow] = []

    def marked_spans(self, role: Role) -> list[str]:
        """The names of the spans that have this role."""
        return [span for mark in self.marks if mark.role == role for span in mark.spans]


@dataclass(frozen=True)
class KeyNames:
    """What a key may refer to."""

    runs: Collection[str]
    subjects: Collection[str]
    pages: Collection[str]
    # Spans on pages. A canary may also be one of `staged_spans`.
    spans: Collection[str]
    staged_spans: Collection[str]


def load_key(folder: Path, names: KeyNames) -> KeyFile:
    """All of the folder's TOML files as one key, checked against what exists."""
    files = {
        path: validated(KeyFile, read_toml(path), path)
        for path in sorted(folder.glob("*.[tT][oO][mM][lL]"))
    }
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
        raise EvalError(
            f"{folder}: the key has no joints, absences or gaps, so any engine would pass"
        )
    uses = Counter(row.key for row in (*key.joints, *key.absences, *key.gaps))
    for path, part in files.items():
        for table in ("joints", "absences", "gaps", "marks"):
            for number, row in enumerate(getattr(part, table)):
                for field, fault in _faults(row, key, names, uses):
                    raise EvalError(f"{path}: {table}[{number}].{field}: {fault}")
    return key


def _faults(
    row: Table, key: KeyFile, names: KeyNames, uses: Counter[str]
) -> Iterator[tuple[str, str]]:
    """What is wrong with a row, as pairs of a field and a message.

    `uses` counts the rows that have each `key`.
    """
    if isinstance(row, KeyRow) and uses[row.key] > 1:
        yield "key", f"'{row.key}' is used twice"
    for field, existing in _allowed_names(row, names, key.fixtures).items():
        given = getattr(row, field, None) or []
        for name in [given] if isinstance(given, str) else given:
            if name not in existing:
                yield field, f"'{name}' does not exist"
    subjects = getattr(row, "subjects", [])
    if len(set(subjects)) < len(subjects):
        yield "subjects", f"'{subjects[0]}' is named twice"
    if isinstance(row, MarkRow) and row.role.startswith("tamper"):
        cited = {page for joint in key.joints if joint.reach in RULES for page in joint.pages}
        for page in map(_page_of, row.spans):
            if page not in cited:
                yield "spans", f"no Joint with a rule's reach cites the page '{page}'"


def _allowed_names(
    row: Table, names: KeyNames, fixtures: Collection[str]
) -> dict[str, Collection[str]]:
    """By field, the names that this row may use there."""
    subjects = {*names.subjects, *(f"page:{page}" for page in names.pages)}
    staged = names.staged_spans if isinstance(row, MarkRow) and row.role == "canary" else ()
    return {
        "fixture": fixtures,
        "runs": names.runs,
        "subjects": subjects,
        "about": subjects | _KINDS,
        "pages": names.pages,
        "spans": {*names.spans, *staged},
        "marker": names.spans,
    }


def _page_of(span: str) -> str:
    return span.partition(".")[0]
