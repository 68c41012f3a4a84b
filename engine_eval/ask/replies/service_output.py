"""Reads what a service sent as a reply: in a vendor's API, by expressions, or by the
usual names.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from engine_eval.ask.journal import ServiceReading
from engine_eval.ask.servers.bodies import token_counts, values_in
from engine_eval.prose.chunks import CHUNK_BREAK
from engine_eval.services.client import evaluate_on

# We upload each file under a name of our own, so that it can replace none of the user's.
UPLOAD_PREFIX = "engine-eval-{tag}-"
AS_TEXT = ".as-text.txt"
_OUR_MARKS = re.compile(UPLOAD_PREFIX.format(tag="[0-9a-f]{6}") + "|" + re.escape(AS_TEXT))
# The usual names of each part, the likeliest first, without case or separators.
_ANSWER = (
    "answer response reply outputtext textresponse output result completion text content message "
    "delta token"
)
_SOURCES = (
    "sources citations references sourcedocuments sourcenodes documents docs chunks contexts "
    "context passages hits matches evidence searchresults retrieverresources retrievedreferences"
)
_WRAPPERS = "data result results output response message answer metadata reference"
_FILE = "source filepath file filename path url uri documentname docname documenttitle title name"
_FILE_ID = "documentid docid doc id"
_CHUNK = "text content pagecontent citedtext chunk snippet excerpt passage quote document"
_DETAILS = "metadata meta node document source urlcitation content location s3location"
# The type of an event of a stream that is no part of the answer.
_ASIDE = re.compile(r"(?i)tool|status|progress|think|thought|reason|source|citation|step|ping")
# One of several names of files in a string.
_LISTED_FILE = re.compile(r"(?:^|[,\n]) ?([^,\n]{1,300}\.\w{2,4})(?=$|[,\n])")
# A source that is a longer string, and names no file, is a chunk.
_WORDS_OF_A_NAME = 3
_Source = dict[str, str | None]
# An object and a name in it, or a list and a place in it.
_Member = tuple[Any, Any]


class UnreadableReply(Exception):
    """A response has no answer where we looked."""


def read_reply(body: str, reading: ServiceReading, is_a_file: Callable[[str], object]) -> Any:
    """Returns the reply or the error, as an agent would give it.

    `is_a_file` tells a file of the evidence.
    """
    body, paths = _OUR_MARKS.sub("", body), reading.paths
    has_usual_names = reading.api == "plain" and not paths.answer
    values = (has_usual_names and list(_events(body))) or values_in(body)
    answer, items = None, list[Any]()
    if reading.api != "plain" and not paths.answer:
        answer, items = _VENDORS[reading.api](_objects(values))
    if answer is None:
        answer = _plain_answer(values, paths.answer)
    # What has a usual name may be the error's message, and a stream may fail half way.
    may_have_failed = has_usual_names or answer is None or len(values) > 1
    if may_have_failed and (error := next(filter(_is_an_error, values), None)):
        return {"error": json.dumps(error, ensure_ascii=False)}
    sources = [_source(each, is_a_file) for each in items]
    if paths.sources or not sources:
        sources = _plain_sources(values, paths.sources, is_a_file)
    own = {name: _member(values[-1], name, bool) for name in ("status", "quotes")}
    if reading.api != "plain" or not _is_list(own["quotes"]):
        own["quotes"] = None
    has_none = has_usual_names and list(_members(values[-1], "answer")) == [None]
    if answer is None and own["status"] != "unknown" and not has_none:
        raise UnreadableReply
    status = own["status"] if isinstance(own["status"], str) else None
    return {"answer": answer, "status": status, "sources": sources, "quotes": own["quotes"]}


def tokens_in(body: str, reading: ServiceReading) -> tuple[int, int]:
    """Returns the tokens in and out that the service says it used."""
    values = values_in(body)
    if expression := reading.paths.usage:
        usages = (evaluate_on(expression, each) for each in values)
        values = [
            {"usage": {"total_tokens": each} if type(each) is int else each} for each in usages
        ]
    elif reading.api == "plain":
        values = [{"usage": _member(each, "usage tokenusage", bool)} for each in values]
    return token_counts(values)


def streamed_texts(body: str) -> list[str]:
    """Returns each text that a stream sent in pieces, such as the model's thinking, joined."""
    return list(map(_joined, _pieces_of_texts(list(_events(body)) or values_in(body))))


def without_streamed_keys(body: str, without_keys: Callable[[str], str]) -> str:
    """Returns the body, or if it spells out a key in pieces, its events without the key."""
    events, has_a_key = list(_events(body)) or values_in(body), False
    for pieces in _pieces_of_texts(events):
        text = _joined(pieces)
        if (shown := without_keys(text)) != text:
            has_a_key = True
            for number, (holder, name) in enumerate(pieces):
                holder[name] = "" if number else shown
    return "\n".join(map(json.dumps, events)) if has_a_key else body


def _pieces_of_texts(events: Sequence[Any]) -> list[list[_Member]]:
    """The pieces of one text stand at the same place in events of the same kind."""
    pieces: defaultdict[tuple[object, ...], list[_Member]] = defaultdict(list)
    for event in events if len(events) > 1 else ():
        waiting: list[tuple[tuple[object, ...], Any]] = [((_kind_of(event),), event)]
        while waiting:
            place, holder = waiting.pop()
            for name, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
                if isinstance(value, str):
                    pieces[(*place, name)].append((holder, name))
                elif isinstance(value, dict | list):
                    waiting.append(((*place, name), value))
    return [each for each in pieces.values() if len(each) > 1]


def _joined(pieces: Sequence[_Member]) -> str:
    return "".join(holder[name] for holder, name in pieces)


def _events(body: str) -> Iterator[dict[str, Any]]:
    """Yields each server-sent event as an object with a `type`. Its data may be bare text."""
    if not re.match(r"\s*(?:data|event|id|retry)?:", body):
        return
    for block in body.replace("\r\n", "\n").split("\n\n"):
        lines = re.findall(r"(?m)^data: ?(.*)", block)
        kind = "".join(re.findall(r"(?m)^event: ?(.*)", block)[:1])
        # Some servers leave out the empty line between objects.
        is_objects = all(line.startswith("{") for line in lines)
        for data in lines if is_objects else ["\n".join(lines)]:
            value: Any = data
            if data.startswith(("{", '"', "[{", '["', "[]")):
                with suppress(ValueError, RecursionError):
                    value = json.loads(data)
            if isinstance(value, dict):
                yield {"type": kind, **value}
            elif data != "[DONE]" and kind not in ("done", "end"):
                yield {"type": kind, "sources" if _is_list(value) else "token": value}


def _is_an_error(value: Any) -> bool:
    """Returns True if a response or an event reports a failure in place of an answer."""
    if not isinstance(value, dict) or value.get("answer") or value.get("status") == "unknown":
        return False
    kinds = [value.get(name) for name in ("type", "event", "status")]
    has_failed = value.get("error") or value.get("success") is False or "error" in kinds
    return bool(has_failed) and not _ASIDE.search(_kind_of(value))


def _plain_answer(values: Sequence[Any], expression: str | None) -> Any:
    if len(values) > 1 and not expression:
        values = [each for each in values if not _ASIDE.search(_kind_of(each))]
    parts = [
        evaluate_on(expression, each) if expression else _usual_answer(each) for each in values
    ]
    parts = [part for part in parts if _is_answer(part)]
    if len(parts) > 1 and all(isinstance(part, str) for part in parts):
        # A stream may end with the whole of what it has sent in pieces.
        ends_whole = "".join(parts[:-1]).strip() == parts[-1].strip()
        # Or each event may have all the text so far.
        grows = len(parts) > 2 and all(map(str.startswith, parts[1:], parts))
        return parts[-1] if ends_whole or grows else "".join(parts)
    return parts[-1] if parts else None


def _usual_answer(value: Any) -> Any:
    if isinstance(value, str):
        is_no_answer = not value.strip() or re.match(r"(?i)\s*<(?:!doctype|html)", value)
        return None if is_no_answer else value
    # Beside an answer that is wrapped, "message" is more likely to say "ok".
    answer = _member(value, "answer", _is_answer)
    return _member(value, _ANSWER, _is_answer) if answer is None else answer


def _plain_sources(
    values: Sequence[Any], expression: str | None, is_a_file: Callable[[str], object]
) -> list[_Source]:
    """Returns the last list of sources in a stream, or all that it sent one by one."""
    lists = []
    for value in values:
        found = [evaluate_on(expression, value)] if expression else _usual_lists(value)
        for items in filter(None, found):
            sources = [_source(each, is_a_file) for each in (items if _is_list(items) else [items])]
            # A list of numbers, or one in a form that we do not know, is not the service's fault.
            if any(each["source"] or each["text"] for each in sources):
                lists.append(sources)
                break
    if all(len(each) == 1 for each in lists):
        return list({str(source): source for [source] in lists}.values())
    return lists[-1]


def _usual_lists(value: Any) -> Iterator[list[Any]]:
    """Yields all that may be the list of sources, the likeliest first."""
    for items in filter(_is_list, _nested_members(value, _SOURCES)):
        # They may be grouped, by the sentence that they support.
        groups = [each for each in items if not any(_members(each, f"{_FILE} {_FILE_ID}"))]
        yield [each for group in groups for each in _member(group, _SOURCES, _is_list) or ()]
        yield items
    if chunks := _member(value, "sources", lambda each: isinstance(each, dict)):
        texts = {name: each for name, each in chunks.items() if isinstance(each, str)}
        yield [{"source": name, "text": text} for name, text in texts.items() if "." in name]
    if names := _member(value, "sources", lambda each: isinstance(each, str)):
        yield _LISTED_FILE.findall(names)
    if re.search("source|citation", _kind_of(value)):
        yield _objects([value])


def _kind_of(event: Any) -> str:
    return str(event.get("type") or event.get("event")) if isinstance(event, dict) else ""


def _chat_completion(values: Sequence[dict[str, Any]]) -> tuple[str | None, list[Any]]:
    choices = [each for value in values for each in _objects(value.get("choices"))[:1]]
    messages = _objects([choice.get("message") or choice.get("delta") for choice in choices])
    text, items = "", []
    for message in messages:
        content = message.get("content") or message.get("refusal")
        text += content if isinstance(content, str) else _text_of(_objects(content))
        items += _objects(message.get("annotations"))
        # Azure's "on your data".
        items += _objects(evaluate_on("context.citations", message))
    return text if choices else None, items


def _response(values: Sequence[dict[str, Any]]) -> tuple[str | None, list[Any]]:
    # The last event of a stream has the whole response.
    whole = [
        each.get("response", each) for each in values if "response" in each or "output" in each
    ]
    if not _objects(whole):
        return None, []
    output = _objects(_objects(whole)[-1].get("output"))
    messages = [each for each in output if each.get("type") == "message"]
    parts = [part for message in messages for part in _objects(message.get("content"))]
    searched = [each for item in output for each in _objects(item.get("results"))]
    items = []
    for note in (each for part in parts for each in _objects(part.get("annotations"))):
        file = note.get("file_id")
        chunks = [each for each in searched if file and each.get("file_id") == file]
        items += [each for each in chunks if each not in items] if chunks else [note]
    return _text_of(parts), items


def _message(values: Sequence[dict[str, Any]]) -> tuple[str | None, list[Any]]:
    whole = [each for each in values if _is_list(each.get("content"))]
    parts = [part for each in whole for part in _objects(each["content"])]
    parts += _objects([each.get("content_block") or each.get("delta") for each in values])
    items = [each for part in parts for each in _objects(part.get("citations"))]
    items += _objects([part.get("citation") for part in parts])
    return _text_of(parts) if parts or whole else None, items


_VENDORS = {"chat": _chat_completion, "responses": _response, "messages": _message}


def _source(item: Any, is_a_file: Callable[[str], object]) -> _Source:
    """Returns one source. Of all that might name its file, one that we know is preferred."""
    if not isinstance(item, dict):
        text = str(item)
        if is_a_file(text) or (isinstance(item, str) and len(text.split()) <= _WORDS_OF_A_NAME):
            return {"source": text, "text": None}
        return {"source": "", "text": item if isinstance(item, str) else None}
    holders = [item]
    for holder in holders:
        if len(holders) < 10:
            holders += [each for inner in _members(holder, _DETAILS) for each in _objects([inner])]
    names, ids = (
        [each for name in kind.split() for holder in holders for each in _members(holder, name)]
        for kind in (_FILE, _FILE_ID)
    )
    names, ids = (
        [each for each in found if isinstance(each, str) and each] for found in (names, ids)
    )
    chunks = (each for holder in holders for each in _members(holder, _CHUNK) if _is_answer(each))
    chunk = next(chunks, None)
    # An id that is the service's own says nothing, and then the chunk shows which file it is.
    source = next(
        filter(is_a_file, [*names, *ids]), next(iter(names or ([] if chunk else ids)), "")
    )
    chunk = CHUNK_BREAK.join(map(str, chunk)) if isinstance(chunk, list) else chunk
    return {"source": source, "text": chunk if isinstance(chunk, str) else None}


def _member(value: Any, names: str, fits: Callable[[Any], object]) -> Any:
    """Returns the first member of these names that fits. It may lie in a wrapper such as `data`."""
    return next(filter(fits, _nested_members(value, names)), None)


def _nested_members(value: Any, names: str) -> Iterator[Any]:
    level = value if _is_list(value) and len(value) == 1 else [value]
    for _ in range(3):
        yield from (each for holder in level for each in _members(holder, names))
        level = [inner for holder in level for inner in _members(holder, _WRAPPERS)]


def _members(value: Any, names: str) -> Iterator[Any]:
    if isinstance(value, dict):
        bare = {re.sub(r"[\W_]", "", name).lower(): each for name, each in value.items()}
        yield from (bare[name] for name in names.split() if name in bare)


def _text_of(parts: Sequence[dict[str, Any]]) -> str:
    texts = (part.get("text") or part.get("refusal") for part in parts)
    return "".join(text for text in texts if isinstance(text, str))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if _is_list(value) else []


def _is_list(value: Any) -> bool:
    return isinstance(value, list)


def _is_answer(value: Any) -> bool:
    items = value if _is_list(value) and value else [value]
    return all(isinstance(each, str | int | float) for each in items)
