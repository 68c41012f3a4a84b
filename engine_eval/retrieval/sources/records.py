"""Reads a JSON-lines file into records. An error names the cause, and never quotes the file."""

from collections.abc import Iterator
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import validated
from engine_eval.documents.formats import JSON_LINES, format_named
from engine_eval.documents.lists import list_text
from engine_eval.documents.model import Unreadable
from engine_eval.documents.readers.json_lines import values_by_line
from engine_eval.retrieval.sources.record import SourceRecord


def holds_records(name: str) -> bool:
    """Whether a file with this name is JSON lines."""
    return format_named(name) is JSON_LINES


def read_records(path: Path) -> Iterator[SourceRecord | EvalError]:
    """The record on each line, or an error in its place.

    Raises an error that concerns the whole file.
    """
    for number, value in values_by_line(list_text(path)):
        where = f"{path}, line {number}"
        try:
            if isinstance(value, Unreadable):
                raise EvalError(f"{where}: {value}")
            record = validated(SourceRecord, value, where)
            if record.body is None and record.blob is None and not record.excluded:
                raise EvalError(f"{where}: a record needs a body or a blob")
            yield record.at_line(number)
        except EvalError as error:
            yield error
