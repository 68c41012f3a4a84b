"""Reads the bodies of the OpenAI and Anthropic APIs, streamed or not: their tokens, their words, and their end."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from engine_eval.ask.journal import ModelRequest, ModelResponse

_CHARACTERS_IN_A_TOKEN = 4
_END_OF_STREAM = re.compile(
    r'\[DONE]|message_stop|response\.(?:completed|incomplete)|"finish_reason": ?"'
)
_GAVE_UP = re.compile(r'"finish_reason": ?"(?:error|abort)"')
_ERROR_IN_A_STREAM = re.compile(
    r'^(?:event: ?error|(?:data|error): ?\{"(?:error|code)": ?[^n ])', re.MULTILINE
)
# Anthropic counts what it took from its cache, or put there, apart.
_INPUT = ("prompt_tokens", "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_OUTPUT = ("completion_tokens", "output_tokens")
_WORDS = (
    "content",
    "text",
    "name",
    "arguments",
    "partial_json",
    "delta",
    "input",
    "query",
    "source",
)


def is_stream(content_type: str) -> bool:
    """Whether the body is server-sent events."""
    return content_type.startswith("text/event-stream")


def has_ended(stream: str) -> bool:
    """Whether the stream ran to its end, with no error."""
    return bool(_END_OF_STREAM.search(stream)) and not (
        _ERROR_IN_A_STREAM.search(stream) or _GAVE_UP.search(stream)
    )


def is_a_failure(content_type: str, body: str) -> bool:
    """Whether a response with status 200 is an error all the same, as some routers and proxies send it."""
    [value, *_] = values_in(body)
    if not isinstance(value, dict):
        return content_type.startswith("text/html") or not body.strip()
    return bool(value.get("error") or value.get("choices") == [] or _GAVE_UP.search(body))


def values_in(body: str) -> list[Any]:
    """The JSON value of a body, or that of each event of a stream. A body that is neither stands for itself."""
    with suppress(ValueError, RecursionError):
        return [json.loads(body)]
    events = []
    for data in re.findall(r"^data: ?(\{.*)", body, re.MULTILINE):
        with suppress(ValueError, RecursionError):
            events.append(json.loads(data))
    return events or [body]


def with_tokens(request: ModelRequest, response: ModelResponse) -> ModelResponse:
    """The response, with the counts that the server gave, or else with estimates."""
    if response.status != 200 or request.method != "POST":
        return response
    counts: dict[str, int] = {}
    for value in values_in(response.body):
        for usage in _usages(value):
            counts |= {
                name: count for name, count in usage.items() if type(count) is int and count > 0
            }
    used, made = (sum(counts.get(name, 0) for name in names) for names in (_INPUT, _OUTPUT))
    estimated = not used
    if estimated:
        used, made = (
            len(text) // _CHARACTERS_IN_A_TOKEN + 1
            for text in (request.body, words_of(response.body))
        )
    return response.model_copy(
        update={"input_tokens": used, "output_tokens": made, "estimated": estimated}
    )


def words_of(body: str) -> str:
    """What a response says, with the pieces of a stream joined."""
    values = values_in(body)
    return ("" if len(values) > 1 else " ").join(_words(values))


def last_message(body: str) -> str:
    """The words of a request's last message. The others were in earlier requests."""
    [value, *_] = values_in(body)
    messages = (value.get("messages") or value.get("input")) if isinstance(value, dict) else None
    return " ".join(_words([messages[-1] if messages and isinstance(messages, list) else value]))


def _usages(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        for holder in (value, value.get("message"), value.get("response")):
            if isinstance(holder, dict) and isinstance(holder.get("usage"), dict):
                yield holder["usage"]


def _words(values: list[Any]) -> Iterator[str]:
    waiting = values[::-1]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, dict):
            kept = (
                item
                for name, item in value.items()
                if name in _WORDS or isinstance(item, dict | list)
            )
            waiting += reversed(list(kept))
