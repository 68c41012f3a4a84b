"""Answers an agent's model calls from an earlier run's journal."""

import json
from collections import defaultdict

from engine_eval.ask.gateway.bodies import values_in
from engine_eval.ask.gateway.upstream import Answer, NoAnswer
from engine_eval.ask.journal import ModelRequest, ModelResponse, Record


class Replay:
    """A request is answered only if the same one was recorded. Those of the same question are preferred."""

    def __init__(self, record: Record) -> None:
        self._by_question: defaultdict[tuple[str, str], list[ModelResponse]] = defaultdict(list)
        self._any: dict[str, ModelResponse] = {}
        finished = record.finished
        for attempt in record.attempts:
            for request in attempt.requests:
                response = record.responses.get(request.call)
                if response and response.complete:
                    self._any[_identity(request)] = response
                    if finished.get(attempt.id) is attempt:
                        self._by_question[attempt.id, _identity(request)].append(response)

    def answer(self, question_id: str, request: ModelRequest) -> Answer:
        """Raises `NoAnswer` if the recording lacks it."""
        identity = _identity(request)
        waiting = self._by_question[question_id, identity]
        response = waiting.pop(0) if waiting else self._any.get(identity)
        if response is None:
            raise NoAnswer(
                f"the recording lacks a request that the agent made for {question_id}; record again with --base-url"
            )
        return Answer(
            response.status,
            response.content_type,
            iter([response.body.encode(errors="surrogateescape")]),
        )


def _identity(request: ModelRequest) -> str:
    return json.dumps([request.method, request.path, values_in(request.body)], sort_keys=True)
