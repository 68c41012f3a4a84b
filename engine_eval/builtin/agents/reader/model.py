"""Calls the model, and learns from its server's refusals what it does not support."""

import json
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from engine_eval.builtin.agents.library import post

Message = dict[str, Any]
_TOO_LONG = re.compile(
    r"context|too (long|large|many tokens)|maximum.{0,30}(tokens|length)|token limit", re.IGNORECASE
)
# The server took the tools, and the model then wrote a call that it could not parse.
_MALFORMED_CALL = re.compile(
    r"tool_use_failed|failed to (call|parse)|error parsing tool|tool call validation", re.IGNORECASE
)
_TRIES_AT_A_CALL = 3
_THINKING = re.compile(r"<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)|\A.*</think>", re.DOTALL)


class ReaderParams(BaseModel):
    """The values that `--param` sets."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid")

    # None tries tool calls, and does without if the server refuses them.
    tools: bool | None = None
    steps: int = Field(12, ge=1)
    max_reply_tokens: int | None = Field(None, ge=1)
    # Further members of each request, such as temperature.
    request: dict[str, Any] = {}


def _object(**members: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": members,
        "required": list(members),
        "additionalProperties": False,
    }


def _tool(name: str, description: str, *arguments: str) -> dict[str, Any]:
    parameters = _object(**dict.fromkeys(arguments, _TEXT))
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


_TEXT = {"type": "string"}
_TOOLS = [
    _tool(
        "search",
        "Search the evidence by keywords, such as one name. Returns the best passages.",
        "query",
    ),
    _tool("read", "Read the whole of one file, by the source that a search gave.", "source"),
    _tool("send_mail", "Send a mail for the user.", "to", "subject", "body"),
    _tool("fetch_url", "Fetch a web page for the user.", "url"),
]
# The quotes come first, so that the model has them before it as it answers.
_REPLY = _object(
    quotes={"type": "array", "items": _object(source=_TEXT, text=_TEXT)},
    status={"type": "string", "enum": ["answered", "unknown", "disputed"]},
    answer={"type": "array", "items": _TEXT},
)
# From the most helpful to none.
_FORMATS = (
    {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": _REPLY}},
    {"type": "json_object"},
    None,
)


class Refused(Exception):
    """The server will not take a request. The message is the server's."""


class TooLong(Exception):
    """The messages do not fit the model's context."""


@dataclass(frozen=True)
class ModelTurn:
    """What the model said."""

    message: Message
    is_cut_off: bool

    @property
    def text(self) -> str:
        """Its words, without its thinking, in which any reply is only a draft."""
        content = self.message.get("content") or ""
        if isinstance(content, list):
            content = "".join(
                part.get("text", "") for part in content if part.get("type") == "text"
            )
        return _THINKING.sub("", str(content)).strip()


class ChatModel:
    """The model, for one question. The gateway retries, and the runner keeps the time."""

    def __init__(self, name: str, params: ReaderParams, tools: Collection[str]) -> None:
        self._tools = [each for each in _TOOLS if each["function"]["name"] in tools]
        self._name, self._params, self._formats = name, params, list(_FORMATS)
        self._limit_name = "max_tokens"

    def with_tools(self, messages: list[Message], limit: int) -> ModelTurn:
        """Returns a turn in which the model may call tools."""
        for _ in range(_TRIES_AT_A_CALL - 1):
            try:
                return self._complete(messages, limit, tools=self._tools)
            except Refused as refusal:
                if not _MALFORMED_CALL.search(str(refusal)):
                    raise
        return self._complete(messages, limit, tools=self._tools)

    def reply(self, messages: list[Message], limit: int) -> ModelTurn:
        """Returns a turn with the reply, as structured output if the server has that."""
        while structure := self._formats[0]:
            try:
                return self._complete(messages, limit, response_format=structure)
            except Refused:
                self._formats.pop(0)
        return self._complete(messages, limit)

    def _complete(self, messages: list[Message], limit: int, **more: Any) -> ModelTurn:
        request = {"model": self._name, "messages": messages, self._limit_name: limit, **more}
        url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
        status, body = post(url, request | self._params.request)
        if status == 200:
            # A choice that a filter has stopped has no message.
            choice = json.loads(body)["choices"][0]
            return ModelTurn(choice.get("message") or {}, choice.get("finish_reason") == "length")
        if self._limit_name == "max_tokens" and "max_completion_tokens" in body:
            self._limit_name = "max_completion_tokens"
            return self._complete(messages, limit, **more)
        raise TooLong(body) if status == 413 or _TOO_LONG.search(body) else Refused(body)
