"""Answers an agent's model calls from an earlier run's journal."""

import json
from collections import defaultdict

from blake3 import blake3

from engine_eval.ask.journal import ModelRequest, ModelResponse, Record
from engine_eval.ask.servers.bodies import values_in
from engine_eval.ask.servers.upstream import NoAnswer
from engine_eval.host.http_client import HttpResponse


class Replay:
    """Answers a request if the same one was recorded. Those of the same question are preferred."""

    def __init__(self, record: Record) -> None:
        self.started = record.started
        finished = record.finished
        # By question, how long it took with the real model.
        replies = {id_: each.replied for id_, each in finished.items() if each.replied}
        self.times = {id_: (each.seconds, each.is_cold) for id_, each in replies.items()}
        self._by_question: defaultdict[tuple[str, str], list[ModelResponse]] = defaultdict(list)
        self._any: dict[str, ModelResponse] = {}
        for attempt in record.attempts:
            for request in attempt.requests:
                response = record.responses.get(request.call)
                if response and response.complete:
                    identity = _identity(request)
                    self._any[identity] = response
                    if finished.get(attempt.id) is attempt:
                        self._by_question[attempt.id, identity].append(response)

    def answer(self, question_id: str, request: ModelRequest) -> HttpResponse:
        """Raises `NoAnswer` if the recording lacks it."""
        identity = _identity(request)
        waiting = self._by_question[question_id, identity]
        response = waiting.pop(0) if waiting else self._any.get(identity)
        if response is None:
            raise NoAnswer(
                f"the recording lacks a request that the agent made for {question_id}; "
                "record again with --base-url"
            )
        return HttpResponse(response.status, response.content_type, response.body)


def _identity(request: ModelRequest) -> str:
    parts = [request.method, request.path, values_in(request.body)]
    return blake3(json.dumps(parts, sort_keys=True).encode()).hexdigest()
