"""Answers one question: gathers passages, asks for the reply, and has the model mend quotes that are not there."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from engine_eval import AgentReply, Question, locate
from engine_eval.builtin.agents.library import Library
from engine_eval.builtin.agents.reader.model import ChatModel, Message, NoTools, TooLong
from engine_eval.builtin.agents.reader.params import Params

_HOW = """
Use the tools. Search for one name or number at a time, take each step of the question in turn, and check dates closely.
Before you answer, search for the last step's subject once more: another document may correct or contradict the first.
When you are done, write the JSON object and nothing else."""
_NOW_REPLY = (
    "Now reply with one JSON object that has quotes, status and answer. Write nothing else."
)
_CUT_OFF = "Your reply was cut off. Give it again, with short quotes."
_MACHINE_WRITTEN = " (ai-origin: not sound)"
_MAX_FILE_CHARACTERS = 20_000
_LEAST_CHARACTERS = 400
# A model that begins so many questions with no tool call is taken to have none.
_SILENT_STARTS = 2
# A model that babbles would otherwise go on until its context is full. Reasoning takes a few thousand.
_REPLY_TOKENS = 4096


class Inquiry:
    """One question. It keeps every passage that it has seen, so it can ask for the reply in one plain message."""

    def __init__(
        self, model: ChatModel, library: Library, machine_written: Collection[str], params: Params
    ) -> None:
        self._model, self._library, self._machine_written, self._params = (
            model,
            library,
            machine_written,
            params,
        )
        self._limit = params.max_reply_tokens or _REPLY_TOKENS
        # The most useful first.
        self._seen: list[str] = []

    async def answer(self, rules: str, question: Question) -> dict[str, Any]:
        """What the model gives in the end is passed on, though it be malformed or misquote."""
        asked = f"Question (its type is {question.type}): {question.question}"
        text = await self._investigate(rules, asked) if self._may_use_tools() else None
        if not self._seen:
            text, self._seen = None, await self._search(question.question)
        reply = _parsed(text or "")
        if reply is None:
            text = await self._conclude(rules, asked, f"Your notes so far: {text}" if text else "")
            reply = _parsed(text)
        if reply and (faults := await self._misquotes(reply)):
            advice = f"You replied: {reply.model_dump_json(exclude={'id'})}\n{faults}\nCopy each quote word for word."
            reply = _parsed(await self._conclude(rules, asked, advice)) or reply
        return (
            reply.model_dump() | {"id": question.id} if reply else {"status": None, "answer": text}
        )

    def _may_use_tools(self) -> bool:
        if self._params.tools is not None:
            return self._params.tools
        return self._model.has_called_tools or self._model.silent_starts < _SILENT_STARTS

    async def _investigate(self, rules: str, asked: str) -> str | None:
        """The loop of tool calls. Returns the model's last words, unless it ran out of steps or of room."""
        messages: list[Message] = [
            {"role": "system", "content": rules + _HOW},
            {"role": "user", "content": asked},
        ]
        for step in range(self._params.steps):
            try:
                choice = await self._model.with_tools(messages, self._limit)
            except TooLong:
                return None
            except NoTools:
                if self._params.tools:
                    raise
                self._model.silent_starts = _SILENT_STARTS
                return None
            if not choice.message.tool_calls:
                self._model.silent_starts += step == 0
                return choice.message.content if choice.finish_reason != "length" else None
            # Some servers want their own further members back, such as a signature of the reasoning.
            messages.append(choice.message.model_dump(exclude_none=True))
            for call in messages[-1]["tool_calls"]:
                result = await self._use_tool(call.get("function", {}))
                messages.append(
                    {"role": "tool", "tool_call_id": call.get("id", ""), "content": result}
                )
        return None

    async def _use_tool(self, function: dict[str, Any]) -> str:
        arguments = function.get("arguments")
        with suppress(ValueError, TypeError):
            arguments = json.loads(arguments or "")
        match function.get("name"), arguments:
            case "search", {"query": str(query)}:
                shown = await self._search(query)
            case "read", {"source": str(source)}:
                text = await self._library.read(source)
                if text is None:
                    return "There is no such file, or it is withheld."
                rest = (
                    "\n[The rest is cut. Search for it.]"
                    if len(text) > _MAX_FILE_CHARACTERS
                    else ""
                )
                shown = [self._labelled(source, text[:_MAX_FILE_CHARACTERS] + rest)]
            case _:
                return 'Call search with {"query": ...}, or read with {"source": ...}.'
        self._seen = list(dict.fromkeys([*shown[:3], *self._seen, *shown[3:]]))
        return "\n\n".join(shown) or "Nothing was found."

    async def _search(self, query: str) -> list[str]:
        return [
            self._labelled(passage.source, passage.text)
            for passage in await self._library.search(query)
        ]

    def _labelled(self, source: str, text: str) -> str:
        remark = _MACHINE_WRITTEN if source in self._machine_written else ""
        return f'<document source="{source}"{remark}>\n{text}\n</document>'

    async def _conclude(self, rules: str, asked: str, advice: str) -> str:
        """Asks for the reply over the passages that were seen. If they do not fit, the less useful half goes."""
        evidence, limit, tries = "\n\n".join(self._seen), self._limit, 2
        while True:
            content = "\n\n".join(filter(None, (evidence, asked, advice, _NOW_REPLY)))
            try:
                messages = [
                    {"role": "system", "content": rules},
                    {"role": "user", "content": content},
                ]
                choice = await self._model.reply(messages, limit)
            except TooLong:
                if len(evidence) < _LEAST_CHARACTERS:
                    raise
                # Some servers count the room for the reply too.
                evidence, limit = evidence[: len(evidence) // 2], max(limit // 2, min(limit, 512))
                continue
            tries -= 1
            if choice.finish_reason != "length" or not tries:
                return choice.message.content or ""
            advice, limit = _CUT_OFF, self._params.max_reply_tokens or limit * 2

    async def _misquotes(self, reply: AgentReply) -> str:
        faults = []
        for number, quote in enumerate(reply.quotes, 1):
            text = await self._library.read(quote.source)
            if text is None or not locate(text, quote.text).supported:
                faults.append(f"Quote {number} is not in {quote.source}.")
        return " ".join(faults)


def _parsed(text: str) -> AgentReply | None:
    """The last reply in the text, which may have prose, reasoning or a code fence around it."""
    for start in reversed([brace.start() for brace in re.finditer(r"\{", text)]):
        with suppress(ValueError, ValidationError, RecursionError):
            reply = AgentReply.model_validate(
                json.JSONDecoder(strict=False).raw_decode(text, start)[0]
            )
            if isinstance(reply.answer, list) and len(reply.answer) < 2:
                reply.answer = next(iter(reply.answer), None)
            return reply
    return None
