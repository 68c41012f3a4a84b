"""Reads JSON lines, in which each line is a record with a body."""

import json
from collections.abc import Iterator
from typing import IO

from engine_eval.common.files import by_field_name
from engine_eval.documents.building import title_or_name
from engine_eval.documents.model import Document, Place, Reading, Unread, Unreadable
from engine_eval.documents.readers.text import text_of


def values_by_line(text: str) -> Iterator[tuple[int, object]]:
    """The number and value of each line that is not blank. One that is not JSON has an Unreadable as its value."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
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
                Document(name, title_or_name(title, name), body, line, (Place(0, line),))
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
    title = str(record.get("title", record.get("id", "")))
    try:
        (title + body).encode()
    except UnicodeEncodeError:
        raise Unreadable("its text is not valid Unicode") from None
    return title, body
