"""Reads the bodies of the OpenAI and Anthropic APIs, streamed or not: their tokens, their words,
and their end.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from pydantic.alias_generators import to_snake

from engine_eval.ask.journal import ModelRequest, ModelResponse
from engine_eval.host.http_client import HttpResponse

_CHARACTERS_IN_A_TOKEN, _ROOM_FOR_A_REPLY = 4, 400
_MOST_TOKENS = 10**12
_MEMBER_BY_ENDPOINT = {"completions": "choices", "messages": "content", "responses": "output"}
_FREE_PATH = re.compile(r"/(?:count_tokens|input_tokens|tokenize)\b")
_CACHED = re.compile(r'"(?:cached_tokens|cache_read_input_tokens)":\s*(\d{1,12})')
_TOKEN_IDS = re.compile(r'"(?:input|prompt)"\s*:\s*\[[\s\[]*\d+\s*,')
_END_OF_STREAM = re.compile(
    r'\[DONE]|message_stop|response\.(?:completed|incomplete)|"finish_reason": ?"'
)
_GAVE_UP = re.compile(r'"finish_reason": ?"(?:error|abort|insufficient_system_resource)"')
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


def has_ended(stream: str) -> bool:
    """Whether the stream ran to its end, with no error."""
    return bool(_END_OF_STREAM.search(stream)) and not (
        _ERROR_IN_A_STREAM.search(stream) or _GAVE_UP.search(stream)
    )


def is_a_failure(path: str, response: HttpResponse) -> bool:
    """Returns True if a response with status 200 is an error, or is not what the path gives."""
    [value, *_] = values_in(response.text)
    wanted = _MEMBER_BY_ENDPOINT.get(_endpoint(path))
    if not isinstance(value, dict):
        is_empty = not response.text.strip()
        return bool(wanted) or is_empty or response.content_type.startswith("text/html")
    lacks_it = wanted and not isinstance(value.get(wanted), list)
    is_blank = isinstance(value.get("choices"), list) and not any(map(_is_a_turn, value["choices"]))
    return bool(lacks_it or is_blank or value.get("error") or _GAVE_UP.search(response.text))


def plainest_like(request: ModelRequest) -> str | None:
    """Returns the body of the least chat request to the same model, or None if this is no chat."""
    [value, *_] = values_in(request.body)
    is_a_chat = _endpoint(request.path) in ("completions", "messages")
    if not (is_a_chat and isinstance(value, dict) and "messages" in value):
        return None
    limit = "max_completion_tokens" if "max_completion_tokens" in value else "max_tokens"
    messages = [{"role": "user", "content": "Say yes."}]
    return json.dumps({"model": value.get("model"), "messages": messages, limit: 16})


def tokens_needed(body: str) -> int:
    """Returns an estimate, on the high side, of the context that a request and a short
    reply take.
    """
    [value, *_] = values_in(body)
    if not isinstance(value, dict) or "messages" not in value:
        return 0
    tools = json.dumps(value.get("tools", ""))
    text = " ".join(_words([value["messages"]])) + tools
    # Most small models take a token for each digit.
    digits = sum(map(str.isdigit, text))
    return digits + (len(text.encode(errors="replace")) - digits) * 10 // 33 + _ROOM_FOR_A_REPLY


def context_refusal(context: int) -> str:
    """Returns the body with which the gateway refuses a request that Ollama would cut short."""
    advice = (
        f"the request exceeds Ollama's context of {context:,} tokens; "
        f"start Ollama with OLLAMA_CONTEXT_LENGTH={max(16384, 2 * context)}"
    )
    return json.dumps({"error": {"code": "context_length_exceeded", "message": advice}})


def context_advice(status: int, body: str) -> str | None:
    """Returns the advice in a `context_refusal`, or None for any other response."""
    if status == 400 and "OLLAMA_CONTEXT_LENGTH" in body:
        return str(json.loads(body)["error"]["message"])
    return None


def has_token_ids(body: str) -> bool:
    """Returns True if a request gives its text as token ids, which we cannot read."""
    return bool(_TOKEN_IDS.search(body))


def token_counts(values: list[Any]) -> tuple[int, int]:
    """Returns the tokens in and out that a response, or the events of a stream, report."""
    counts: dict[str, int] = {}
    for value in values:
        for usage in _usages(value):
            counts |= {
                to_snake(name): count
                for name, count in usage.items()
                if type(count) is int and 0 < count < _MOST_TOKENS
            }
    used, made = (sum(counts.get(name, 0) for name in names) for names in (_INPUT, _OUTPUT))
    # Some servers give only the total, and Gemini counts its thinking nowhere else.
    rest = max(0, counts.get("total_tokens", 0) - used - made)
    return (used, made + rest) if used else (rest, made)


def values_in(body: str) -> list[Any]:
    """The JSON value of a body, or that of each event of a stream.

    A body that is neither stands for itself.
    """
    with suppress(ValueError, RecursionError):
        return [json.loads(body)]
    events = []
    for data in re.findall(r"^(?:data: ?)?(\{.*)", body, re.MULTILINE):
        with suppress(ValueError, RecursionError):
            events.append(json.loads(data))
    if events and body.lstrip().startswith(("{", "data:", "event:", "id:", "retry:", ":")):
        return events
    return [body]


def cached_tokens(body: str) -> int:
    """Returns how many of a response's input tokens were read from the vendor's cache."""
    return max(map(int, _CACHED.findall(body)), default=0)


def contents_of(request: ModelRequest) -> list[Any]:
    """Returns all that an agent chose to put in a request, as JSON values."""
    return [values_in(request.body), unquote(request.path), request.headers]


def with_tokens(request: ModelRequest, response: ModelResponse) -> ModelResponse:
    """The response, with the counts that the server gave, or else with estimates."""
    is_free = request.method != "POST" or _FREE_PATH.search(request.path)
    if response.status != 200 or is_free:
        return response
    used, made = token_counts(values_in(response.body))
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


def _endpoint(path: str) -> str:
    return path.partition("?")[0].rstrip("/").rpartition("/")[2]


def _is_a_turn(choice: Any) -> bool:
    """A choice that a filter has stopped has only its reason."""
    members = ("message", "text", "finish_reason")
    return isinstance(choice, dict) and any(choice.get(name) is not None for name in members)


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
