"""Reads a list that a user wrote, as JSON lines or as a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_bytes
from engine_eval.documents.model import ReadDocument, Unreadable
from engine_eval.documents.readers.csv_table import SEPARATORS, split_rows
from engine_eval.documents.readers.json_lines import parsed, values_by_line
from engine_eval.documents.readers.text import text_of

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
# No text holds it, so a line that is split at it stays whole.
_NO_SEPARATOR = "\x1f"
_ROWS_ABOVE_THE_HEADER = 50


@dataclass(frozen=True)
class Row:
    """One entry of a list."""

    # The file and the line, for an error message.
    where: str
    # By the column's own name. A blank value is left out.
    values: dict[str, object]


@dataclass(frozen=True)
class Columns:
    """The columns of a list, each with the other names that it may go by.

    The first column is required.
    """

    names: Mapping[str, Sequence[str]]

    @property
    def required(self) -> str:
        """The column by which the header is recognised."""
        return next(iter(self.names))

    def positions(self, headings: Sequence[str], where: str) -> dict[str, int]:
        """Where each column is among the headings, whatever their case and spacing.

        Its own name beats another.
        """
        bare = [_bare(heading) for heading in headings]
        found = {}
        for name, others in self.names.items():
            if present := [
                spelling for spelling in map(_bare, (name, *others)) if spelling in bare
            ]:
                if bare.count(present[0]) > 1:
                    raise EvalError(f"{where}: two columns are named '{present[0]}'")
                found[name] = bare.index(present[0])
        return found


def read_list(path: Path, columns: Columns) -> list[Row]:
    """The entries of a file of JSON lines, a JSON list, or separated values."""
    if path.suffix.lower() in JSON_SUFFIXES:
        return [_object_row(where, value, columns) for where, value in _json_values(path)]
    return _separated_rows(list_text(path), path, columns)


def sheet_list(sheets: ReadDocument, path: Path, columns: Columns) -> list[Row] | None:
    """The entries of a spreadsheet that has been read, or None if none of its sheets has the
    header.
    """
    lines = zip(sheets.places, sheets.text.split("\n"), strict=False)
    tables = []
    for _, rows in groupby(lines, lambda row: row[0].label.rpartition(", row")[0]):
        table = [(f"{path}, {place.label}", line.split("\t")) for place, line in rows]
        width = max(len(cells) for _, cells in table)
        tables.append(
            _table_rows(
                [(where, [*cells, *[""] * (width - len(cells))]) for where, cells in table], columns
            )
        )
    return (
        None
        if all(table is None for table in tables)
        else [row for table in tables for row in table or ()]
    )


def list_text(path: Path) -> str:
    """The text of a list that a user saved, or an error that names the file."""
    try:
        return text_of(read_bytes(path))
    except Unreadable as error:
        raise EvalError(f"{path}: {error}") from None


def _table_rows(table: Iterable[tuple[str, Sequence[str]]], columns: Columns) -> list[Row] | None:
    """The rows below the header, or None if there is none.

    Each row of `table` comes with where it is.
    """
    rows = iter(table)
    header = _header(rows, columns)
    if header is None:
        return None
    positions = columns.positions(header, "")
    entries = []
    for where, cells in rows:
        if any(map(str.strip, cells[len(header) :])):
            raise EvalError(
                f"{where}: more cells than the header has; put quotation marks around a cell "
                "with a comma"
            )
        values = {
            name: cells[at]
            for name, at in positions.items()
            if at < len(cells) and cells[at].strip()
        }
        # A list that was copied from a chat ends with the fence of its code block.
        if values and list(cells) != list(header) and "".join(cells).strip() != "```":
            entries.append(Row(where, dict(values)))
    return entries


def _header(rows: Iterator[tuple[str, Sequence[str]]], columns: Columns) -> Sequence[str] | None:
    for where, cells in islice(rows, _ROWS_ABOVE_THE_HEADER):
        if columns.required in columns.positions(cells, where):
            return cells
    return None


def _separated_rows(text: str, path: Path, columns: Columns) -> list[Row]:
    headers = {
        separator: _header(_split(text, separator, path, strict=False), columns) or ()
        for separator in SEPARATORS
    }
    separator = max(headers, key=lambda separator: len(headers[separator]))
    if not headers[separator] and text.strip():
        raise EvalError(f"{path}: no column is headed '{columns.required}'")
    # With one column the file does not show its separator, so a comma in a cell may be unquoted.
    separator = separator if len(headers[separator]) > 1 else _NO_SEPARATOR
    return _table_rows(_split(text, separator, path, strict=True), columns) or []


def _split(
    text: str, separator: str, path: Path, *, strict: bool
) -> Iterator[tuple[str, list[str]]]:
    reader = split_rows(text, separator, strict=strict)
    line = 1
    try:
        for cells, last_line in reader:
            yield f"{path}, line {line}", cells
            line = last_line + 1
    except csv.Error as error:
        cause = "a cell's quotation marks do not pair up; inside a cell, each is written twice"
        raise EvalError(f"{path}, line {line}: {cause}") from error


def _json_values(path: Path) -> Iterator[tuple[str, object]]:
    text = list_text(path)
    if text.lstrip().startswith("["):
        try:
            entries = parsed(text)
        except (ValueError, RecursionError) as error:
            raise EvalError(f"{path}: not valid JSON: {error}") from None
        yield from ((f"{path}, entry {number}", value) for number, value in enumerate(entries, 1))
        return
    for number, value in values_by_line(text):
        if isinstance(value, Unreadable):
            raise EvalError(f"{path}, line {number}: not valid JSON; each line must be one object")
        yield f"{path}, line {number}", value


def _object_row(where: str, value: object, columns: Columns) -> Row:
    if not isinstance(value, dict):
        raise EvalError(f'{where}: expected an object with "{columns.required}"')
    members = list(value.values())
    positions = columns.positions(list(value), where)
    if columns.required not in positions:
        raise EvalError(f'{where}: "{columns.required}" is missing')
    return Row(
        where,
        {name: members[at] for name, at in positions.items() if members[at] not in (None, "")},
    )


def _bare(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).lower()
