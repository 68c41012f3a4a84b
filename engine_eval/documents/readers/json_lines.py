"""Reads JSON, and JSON lines in which each line is a record with a body."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from engine_eval.common.files import by_field_name
from engine_eval.documents.building import either, title_or_name, unmarked
from engine_eval.documents.model import ReadDocument, Reading, TextPlace, Unread, Unreadable
from engine_eval.documents.readers.text import text_of

_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/nrt]')
# Escaped backslashes are matched too, so that what follows one is not taken for an escape.
_SURROGATES = re.compile(r"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f][0-9a-f]{2}")


def parsed(source: str) -> Any:
    """A JSON value. Half of a surrogate pair, as a cut through an emoji leaves, reads as U+FFFD."""
    return json.loads(_SURROGATES.sub(lambda found: found[1] or "\ufffd", source))


def read_json(name: str, file: IO[bytes]) -> Reading:
    """A JSON file as it was typed, but with the escapes in its strings undone."""
    marked = _ESCAPES.sub(
        lambda found: either(parsed(f'"{found[0]}"'), found[0], "escape"), text_of(file.read())
    )
    text, variants = unmarked(marked)
    return Reading([ReadDocument(name, title_or_name(None, name), text, variants=tuple(variants))])


def values_by_line(text: str) -> Iterator[tuple[int, object]]:
    """The number and value of each line that is not blank.

    One that is not JSON has an Unreadable as its value.
    """
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = parsed(line)
        except (ValueError, RecursionError):
            value = Unreadable("not valid JSON")
        yield number, value


def read_json_lines(name: str, file: IO[bytes]) -> Reading:
    """A document for each record that has a `body` or a `text`."""
    reading = Reading()
    for number, value in values_by_line(text_of(file.read())):
        line = f"line {number}"
        try:
            title, body = _title_and_body(value)
        except Unreadable as error:
            reading.unread.append(Unread(name, str(error), line))
        else:
            reading.documents.append(
                ReadDocument(name, title_or_name(title, name), body, line, (TextPlace(0, line),))
            )
    return reading


def _title_and_body(value: object) -> tuple[str, str]:
    if isinstance(value, Unreadable):
        raise value
    record = (
        by_field_name(value, ("id", "title", "body", "text", "blob"))
        if isinstance(value, dict)
        else {}
    )
    body = record.get("body", record.get("text"))
    if not isinstance(body, str):
        raise Unreadable(
            "its text is in another file" if "blob" in record else "a record needs a body or a text"
        )
    return str(record.get("title", record.get("id", ""))), body
