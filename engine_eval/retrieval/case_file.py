"""Reads and writes files of cases: a JSON list, JSON lines, or CSV."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.files import validated
from engine_eval.common.text import inert_cell, inert_json, typed_cell
from engine_eval.documents.lists import Columns, list_text, read_list
from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.modes import BUDGETS

_COLUMNS = Columns(
    {
        "query": ("question",),
        "name": (),
        "relevantIds": ("relevantId", "relevant"),
        "projectId": ("scope",),
        **dict.fromkeys(("contains", "maxRank", "abstain", "modes", "drafted"), ()),
    }
)
_DRAFT_COLUMNS = ("name", "query", "relevantIds", "contains", "abstain", "drafted")
_PROBLEMS_SHOWN = 50


@dataclass
class CaseFile:
    """The cases that could be read, and what is wrong with the others."""

    path: Path
    cases: list[SearchCase] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def refuse_problems(self) -> None:
        """Raises one error that has them all."""
        if self.problems:
            more = len(self.problems) - _PROBLEMS_SHOWN
            listed = " | ".join(
                [*self.problems[:_PROBLEMS_SHOWN], *([f"and {more:,} more"] if more > 0 else [])]
            )
            raise EvalError(
                listed if len(self.problems) == 1 else f"{len(self.problems)} bad cases: {listed}"
            )


class _Members(dict[str, Any]):
    """A JSON object that remembers which of its names came twice, in any spelling."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        counts = Counter(re.sub(r"[\W_]", "", name.lower()) for name, _ in pairs)
        self.repeated = [
            name for name, _ in pairs if counts[re.sub(r"[\W_]", "", name.lower())] > 1
        ]


def read_cases(path: Path, modes: Collection[str] = tuple(BUDGETS)) -> CaseFile:
    """A fault in the whole file is raised at once. At least one case must run in one of `modes`."""
    file, names = CaseFile(path), set()
    for number, (where, given) in enumerate(_entries(path), 1):
        try:
            if repeated := getattr(given, "repeated", None):
                raise EvalError(f"{where}: '{repeated[0]}' is given twice")
            case = validated(SearchCase, given, where)
            case.name = case.name or f"case {number}"
            if case.name in names:
                raise EvalError(f"{path}: two cases are named '{case.name}'")
            names.add(case.name)
            file.cases.append(case)
        except EvalError as error:
            file.problems.append(str(error))
    if not file.cases:
        file.refuse_problems()
        raise EvalError(f"{path}: there are no cases, so any retriever would pass")
    if not any(case.runs_in(mode) for case in file.cases for mode in modes):
        file.problems.append(f"{path}: no case runs in the modes asked for")
    return file


def read_one(path: Path) -> object:
    """The value of a JSON file that holds one case."""
    given = _json(list_text(path), path)
    if repeated := getattr(given, "repeated", None):
        raise EvalError(f"{path}: '{repeated[0]}' is given twice")
    return given


def write_cases(path: Path, cases: Sequence[SearchCase]) -> None:
    """Writes a new file, in the format that its name gives, which only its owner can read."""
    rows = [case.model_dump(by_alias=True, exclude_defaults=True) for case in cases]
    if path.suffix.lower() == ".csv":
        written = io.StringIO()
        csv.writer(written).writerows(
            [_DRAFT_COLUMNS, *([_cell(row.get(name)) for name in _DRAFT_COLUMNS] for row in rows)]
        )
        # Without the mark, Excel reads the file in a legacy encoding.
        text = f"\ufeff{written.getvalue()}"
    else:
        lines = [inert_json(row) for row in rows]
        text = (
            "\n".join([*lines, ""]) if _is_lines(path) else "[\n  " + ",\n  ".join(lines) + "\n]\n"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(text.encode(errors="replace"))


def _entries(path: Path) -> Iterator[tuple[str, object]]:
    if path.suffix.lower() in (".csv", ".tsv"):
        for row in read_list(path, _COLUMNS):
            values: dict[str, object] = {
                name: typed_cell(str(cell)).strip() for name, cell in row.values.items()
            }
            for name in values.keys() & {"relevantIds", "modes"}:
                separators = r"[;\n]" if name == "relevantIds" else r"[;,\s]"
                values[name] = [
                    item for item in re.split(separators, str(values[name])) if item.strip()
                ]
            yield row.where, values
    elif _is_lines(path):
        lines = (
            (f"{path}, line {number}", line)
            for number, line in enumerate(list_text(path).split("\n"), 1)
        )
        yield from ((where, _json(line, where)) for where, line in lines if line.strip())
    else:
        values_in_file = validated(list[Any], _json(list_text(path), path), path)
        yield from ((f"{path}: [{index}]", value) for index, value in enumerate(values_in_file))


def _is_lines(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson")


def _json(text: str, where: object) -> object:
    try:
        return json.loads(text, object_pairs_hook=_Members)
    except ValueError as error:
        raise EvalError(f"{where}: not valid JSON: {error}") from error
    except RecursionError as error:
        raise EvalError(f"{where}: nested too deeply") from error


def _cell(value: object) -> str:
    if isinstance(value, list):
        value = ";".join(value)
    return "" if value is None else "true" if value is True else inert_cell(str(value))
