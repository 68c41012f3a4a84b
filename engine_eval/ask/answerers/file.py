"""Reads the replies of a system that ran elsewhere, and writes a Trial's replies in the
same form.
"""

import json
import re
from ast import literal_eval
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engine_eval.ask.journal import Asked, Event, Output, Record, Replied
from engine_eval.common.errors import EvalError
from engine_eval.common.files import by_field_name, write_text
from engine_eval.contract.ask import AgentReply
from engine_eval.documents.lists import Columns, list_text, read_list
from engine_eval.host.dialogue import parse_reply

NAME = "answers.jsonl"
_COLUMNS = Columns({"id": (), "status": (), "answer": ("reply",), "sources": ("source",)})


def read_answers(path: Path, question_ids: Iterable[str]) -> list[Event]:
    """The file as a journal's events.

    A line that is no reply is kept as stray output, and its question is missed.
    """
    ids, seen, stray = set(question_ids), set(), []
    by_folded = {id_.casefold(): id_ for id_ in sorted(ids)}
    events: list[Event] = []
    for where, text, value in _values(path):
        reply = by_field_name(value, ("id", "status", "answer", "quotes", "sources"))
        if not isinstance(reply, dict) or not isinstance(reply.get("id"), str | int):
            stray.append(text)
            continue
        id_ = str(reply["id"]).strip()
        id_ = reply["id"] = id_ if id_ in ids else by_folded.get(id_.casefold(), id_)
        if id_ not in ids:
            raise EvalError(
                f"{where}: no question has the id '{id_}'; give the flags that the export was "
                "made with"
            )
        if id_ in seen:
            raise EvalError(f"{where}: a second reply to {id_}")
        seen.add(id_)
        events += [Asked(id=id_), Replied(data=reply)]
    if not any(is_a_reply(event.data) for event in events if isinstance(event, Replied)):
        cause = "no line is a reply" if seen or stray else "it is empty"
        raise EvalError(f'{path}: {cause}; each is one JSON object with an "id" and an "answer"')
    return [*events, Output(stray=stray)] if stray else events


def write_answers(folder: Path, record: Record, question_ids: Iterable[str]) -> None:
    """Each reply as it arrived, with its question's id."""
    lines = []
    finished = record.finished
    for id_ in filter(finished.__contains__, question_ids):
        replied = finished[id_].replied
        data = replied.data if replied else None
        if isinstance(data, dict):
            # One that named another question was malformed, and must stay so.
            data = (
                {"id": id_, "reply": data}
                if data.get("id") not in (None, id_)
                else {**data, "id": id_}
            )
        elif data is not None:
            data = {"id": id_, "reply": data}
        if data:
            lines.append(json.dumps({"id": id_, **data}, ensure_ascii=False) + "\n")
    write_text(folder / NAME, "".join(lines))


def is_a_reply(data: object) -> bool:
    """Returns True if a JSON value is a well-formed reply."""
    with suppress(ValidationError):
        return bool(AgentReply.model_validate(data))
    return False


def _values(path: Path) -> Iterator[tuple[str, str, Any]]:
    """Where each entry is, its text, and its value if it is JSON. The file may also be one JSON
    list, or a table that a spreadsheet saved.
    """
    if path.suffix.lower() in (".csv", ".tsv"):
        for row in read_list(path, _COLUMNS):
            reply = row.values | {"sources": _sources_in(str(row.values.get("sources", "")))}
            yield row.where, json.dumps(reply), reply
        return
    text = list_text(path)
    if isinstance(whole := _value(text) if text.lstrip().startswith("[") else None, list):
        yield from (
            (f"{path}, entry {number}", json.dumps(value), value)
            for number, value in enumerate(whole, 1)
        )
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", line, _value(line)


def _sources_in(cell: str) -> list[Any]:
    """The cell has a list in JSON or as pandas writes one, or else names with ; between them."""
    listed = _value(cell)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        listed = listed or json.loads(json.dumps(literal_eval(cell)))
    if isinstance(listed, list):
        return listed
    return [name.strip() for name in re.split("[;\n]", cell) if name.strip()]


def _value(text: str) -> Any:
    with suppress(ValueError):
        return parse_reply(text)
    return None
