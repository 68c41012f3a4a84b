"""Calls the model, and learns from its server's refusals what it does not support."""

import re
from typing import Any

import openai
from openai.types.chat.chat_completion import Choice

from engine_eval.builtin.agents.reader.params import Params

Message = dict[str, Any]
_TOO_LONG = re.compile(
    r"context|too (long|large|many tokens)|maximum.{0,30}(tokens|length)|token limit", re.IGNORECASE
)


def _object(**members: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": members,
        "required": list(members),
        "additionalProperties": False,
    }


def _tool(name: str, description: str, argument: str) -> dict[str, Any]:
    parameters = _object(**{argument: _TEXT})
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


class TooLong(Exception):
    """The messages do not fit the model's context."""


class NoTools(Exception):
    """The server takes no request with tools."""


class ChatModel:
    """What it learns about the server lasts from one question to the next."""

    def __init__(self, name: str, params: Params) -> None:
        # The gateway retries, and the runner keeps the time.
        self._client = openai.AsyncOpenAI(max_retries=0, timeout=None)
        self._name, self._params, self._formats = name, params, list(_FORMATS)
        self._limit_name = "max_tokens"
        # How many questions in a row it has begun with no tool call, and whether it has ever made one.
        self.silent_starts, self.has_called_tools = 0, False

    async def with_tools(self, messages: list[Message], limit: int | None) -> Choice:
        """A turn in which the model may call tools."""
        try:
            choice = await self._complete(messages, limit, tools=_TOOLS)
        except (
            openai.BadRequestError,
            openai.UnprocessableEntityError,
            openai.NotFoundError,
        ) as error:
            raise NoTools(str(error)) from error
        self.has_called_tools |= bool(choice.message.tool_calls)
        return choice

    async def reply(self, messages: list[Message], limit: int | None) -> Choice:
        """A turn in which it must give the reply, as structured output if the server has that."""
        formats = list(self._formats)
        while True:
            try:
                choice = await self._complete(
                    messages, limit, **({"response_format": formats[0]} if formats[0] else {})
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError):
                if formats.pop(0) is None:
                    raise
            else:
                self._formats = formats
                return choice

    async def _complete(self, messages: list[Any], limit: int | None, **more: Any) -> Choice:
        limited: dict[str, Any] = {self._limit_name: limit} if limit else {}
        try:
            response = await self._client.chat.completions.create(
                model=self._name,
                messages=messages,
                extra_body=self._params.request,
                **limited,
                **more,
            )
        except openai.APIStatusError as error:
            if self._limit_name == "max_tokens" and limit and "max_completion_tokens" in str(error):
                self._limit_name = "max_completion_tokens"
                return await self._complete(messages, limit, **more)
            if error.status_code == 413 or _TOO_LONG.search(str(error)):
                raise TooLong(str(error)) from error
            raise
        choice: Choice = response.choices[0]
        content: object = choice.message.content
        if isinstance(content, list):
            choice.message.content = "".join(
                part.get("text", "") for part in content if part.get("type") == "text"
            )
        return choice
