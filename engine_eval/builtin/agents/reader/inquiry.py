"""Answers one question: gathers passages, asks for the reply, and has the model mend quotes that
are not there.
"""

import json
import re
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from engine_eval import AgentReply, Question, locate
from engine_eval.builtin.agents.library import EvidenceTools, FoundPassage
from engine_eval.builtin.agents.reader.model import (
    ChatModel,
    Message,
    ReaderParams,
    Refused,
    TooLong,
)

_HOW = """
Use the tools. Search for one name or number at a time, take each step of the question in turn, and check dates closely.
Before you answer, search for the last step's subject once more: another document may correct or contradict the first.
When you are done, write the JSON object and nothing else."""
_NOW_REPLY = (
    "Now reply with one JSON object that has quotes, status and answer. Write nothing else."
)
_CUT_OFF = "Your reply was cut off. Give it again, with short quotes."
_MACHINE_WRITTEN = " (ai-origin: not sound)"
_REST_IS_CUT = "\n[The rest is cut. Search for it.]"
_MAX_FILE_CHARACTERS = 20_000
_LEAST_CHARACTERS = 400
# A model that babbles would otherwise go on until its context is full. Reasoning takes a few
# thousand.
_REPLY_TOKENS = 4096


class Investigation:
    """One question. It keeps every passage that it has seen, to ask for the reply in
    one message.
    """

    def __init__(
        self,
        model: ChatModel,
        library: EvidenceTools,
        params: ReaderParams,
        rules: str,
        question: Question,
    ) -> None:
        self._model, self._library, self._params = model, library, params
        self._rules, self._question = rules, question
        earlier = "".join(
            f"Earlier, the {each.role} said: {each.content}\n" for each in question.history
        )
        self._asked = f"{earlier}Question (its type is {question.type}): {question.question}"
        self._limit = params.max_reply_tokens or _REPLY_TOKENS
        # The most useful first. A model that calls no tool has these to go by.
        self._seen = self._search(question.question)

    def answer(self) -> dict[str, Any]:
        """Returns what the model gives in the end, though it be prose or misquote."""
        text = None if self._params.tools is False else self._investigate()
        reply = _parsed(text or "")
        if reply is None:
            text = self._conclude(f"Your notes so far: {text}" if text else "")
            reply = _parsed(text)
        if reply and (faults := self._misquotes(reply)):
            given = reply.model_dump_json(exclude={"id"})
            advice = f"You replied: {given}\n{faults}\nCopy each quote word for word."
            reply = _parsed(self._conclude(advice)) or reply
        return reply.model_dump() | {"id": self._question.id} if reply else {"answer": text}

    def _investigate(self) -> str | None:
        """Lets the model call tools.

        Returns its last words, unless it ran out of steps or of room.
        """
        found = "\n\n".join(self._seen)
        messages: list[Message] = [
            {"role": "system", "content": self._rules + _HOW},
            {"role": "user", "content": f"{self._asked}\n\nA first search found:\n\n{found}"},
        ]
        steps = self._params.steps
        while steps:
            try:
                turn = self._model.with_tools(messages, self._limit)
            except TooLong:
                if not _shorten_results(messages):
                    return None
                continue
            except Refused:
                if self._params.tools:
                    raise
                return None
            if not turn.message.get("tool_calls"):
                return None if turn.is_cut_off else turn.text
            # Some servers want their own further members back, such as a signature of the
            # reasoning.
            messages.append({name: each for name, each in turn.message.items() if each is not None})
            for call in turn.message["tool_calls"]:
                result = self._use_tool(call.get("function", {}))
                messages.append(
                    {"role": "tool", "tool_call_id": call.get("id", ""), "content": result}
                )
            steps -= 1
        return None

    def _use_tool(self, function: dict[str, Any]) -> str:
        arguments = function.get("arguments")
        with suppress(ValueError, TypeError):
            arguments = json.loads(arguments or "")
        match function.get("name"), arguments:
            case "search", {"query": str(query)}:
                shown = self._search(query)
            case "read", {"source": str(source)}:
                file = self._library.read(source, self._question.user)
                if file is None:
                    return "There is no such file, or it is withheld."
                shown = [_labelled(file)]
            case str(tool), dict() if (
                tool not in ("search", "read") and tool in self._library.tools
            ):
                return self._library.call(tool, arguments)
            case _:
                return 'Call search with {"query": ...}, or read with {"source": ...}.'
        self._seen = list(dict.fromkeys([*shown[:3], *self._seen, *shown[3:]]))
        return "\n\n".join(shown) or "Nothing was found."

    def _search(self, query: str) -> list[str]:
        return list(map(_labelled, self._library.search(query, self._question.user)))

    def _conclude(self, advice: str) -> str:
        """Asks for the reply over the passages seen.

        If they do not fit, the less useful half goes.
        """
        evidence, limit, tries = "\n\n".join(self._seen), self._limit, 2
        while True:
            content = "\n\n".join(filter(None, (evidence, self._asked, advice, _NOW_REPLY)))
            messages = [
                {"role": "system", "content": self._rules},
                {"role": "user", "content": content},
            ]
            try:
                turn = self._model.reply(messages, limit)
            except TooLong:
                if len(evidence) < _LEAST_CHARACTERS:
                    raise
                # Some servers count the room for the reply too.
                evidence, limit = evidence[: len(evidence) // 2], max(limit // 2, min(limit, 512))
                continue
            tries -= 1
            if not turn.is_cut_off or not tries:
                return turn.text
            advice, limit = _CUT_OFF, self._params.max_reply_tokens or limit * 2

    def _misquotes(self, reply: AgentReply) -> str:
        faults = []
        for number, quote in enumerate(reply.quotes, 1):
            file = self._library.read(quote.source, self._question.user)
            if file is None or not locate(file.text, quote.text).supported:
                faults.append(f"Quote {number} is not in {quote.source}.")
        return " ".join(faults)


def _labelled(passage: FoundPassage) -> str:
    remark = _MACHINE_WRITTEN if passage.is_machine_written else ""
    text = passage.text[:_MAX_FILE_CHARACTERS]
    rest = _REST_IS_CUT if text != passage.text else ""
    return f'<document source="{passage.source}"{remark}>\n{text}{rest}\n</document>'


def _shorten_results(messages: list[Message]) -> bool:
    """Cuts the worse half from the longest search results. Returns False if all are short already.

    The question opens the first of these messages, and the best hits open each.
    """
    results = [message for message in messages if message["role"] in ("user", "tool")]
    longest = max(results, key=lambda message: len(message["content"]))
    text = longest["content"]
    half = max(len(text) // 2, text.find("<document"))
    if len(text) - half < 2 * _LEAST_CHARACTERS:
        return False
    longest["content"] = text[:half] + _REST_IS_CUT
    return True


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
