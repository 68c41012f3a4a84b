"""A deployed service, which is asked over HTTP."""

import json
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self
from urllib.parse import urlsplit

from engine_eval.ask.answerers.lanes import ServerFault
from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.journal import Replied, ServiceReading
from engine_eval.ask.replies.service_output import (
    UnreadableReply,
    read_reply,
    without_streamed_keys,
)
from engine_eval.ask.servers import bodies
from engine_eval.cases.question_key import QuestionKey
from engine_eval.common.errors import EvalError
from engine_eval.common.text import shorten
from engine_eval.contract.ask import Question
from engine_eval.host.http_client import (
    BrokenStream,
    HttpResponse,
    ServerFailure,
    ServerTimeout,
    is_stream,
)
from engine_eval.services.client import ServiceClient
from engine_eval.services.description import Description, ReplyPaths

_API_BY_ENDING = {"/chat/completions": "chat", "/responses": "responses", "/messages": "messages"}
_BODIES: dict[str, dict[str, Any]] = {
    "plain": {"id": "{id}", "question": "{question}", "user": "{user}", "history": "{history}"},
    "chat": {"messages": "{messages}", "user": "{user}"},
    "responses": {"input": "{messages}", "user": "{user}"},
    "messages": {"messages": "{messages}", "max_tokens": 4096, "metadata": {"user_id": "{user}"}},
}
# No question causes these statuses. For another, we see whether it fails on other questions too.
_ABOUT_THE_SERVICE = (401, 402, 407, 429, 503)
_HARMLESS = {"id": "check", "question": "What are these documents about?", "history": []}
_HOW_TO_DESCRIBE = "`engine-eval init service` writes a file for --service"


def reading_of(service: Description) -> ServiceReading:
    """Returns how the service's responses are read.

    Its path tells whether it has a vendor's API.
    """
    path = _path_of(service)
    api = next((api for ending, api in _API_BY_ENDING.items() if path.endswith(ending)), "plain")
    paths = ReplyPaths(**service.ask.model_dump(include=set(ReplyPaths.model_fields)))
    return ServiceReading.model_validate({"api": api, "paths": paths})


def _path_of(service: Description) -> str:
    base, path = (urlsplit(each).path.strip("/") for each in (service.url, service.ask.path))
    return f"/{base}/{path}".rstrip("/")


def completed(service: Description, model: str | None, params: Mapping[str, Any]) -> Description:
    """Returns the description with its API's request and key, and with --model and --param."""
    service, api = service.model_copy(deep=True), reading_of(service).api
    ask, more = service.ask, {name: each for name, each in params.items() if name != "headers"}
    request = service.url + ask.model_dump_json()
    if "{question}" not in request and "{messages}" not in request:
        given = ask.body if isinstance(ask.body, dict) else {}
        ask.body = {
            **({"model": model} if model and api != "plain" else {}),
            **_BODIES[api],
            **given,
        }
    if isinstance(ask.body, dict):
        ask.body |= more
    else:
        ask.query |= more
    if api == "messages":
        service.headers = {"anthropic-version": "2023-06-01", **service.headers}
    has_a_key = {"authorization", "api-key", "x-api-key"} & set(map(str.lower, service.headers))
    # Many a chat service of the user's own has a path that ends in /messages.
    is_anthropics = _path_of(service).endswith("/v1/messages")
    if is_anthropics and not has_a_key and os.environ.get("ANTHROPIC_API_KEY"):
        service.headers["x-api-key"] = "$ANTHROPIC_API_KEY"
    elif api in ("chat", "responses") and not has_a_key and os.environ.get("OPENAI_API_KEY"):
        service.headers |= {"authorization": "Bearer $OPENAI_API_KEY", "api-key": "$OPENAI_API_KEY"}
    return service


def check_places_for(key: QuestionKey, service: Description) -> None:
    """Refuses requests that could not say who asks, what was said before, or who may read."""
    questions, upload = key.questions, service.upload
    if key.restrictions and upload and "{readers}" not in upload.model_dump_json():
        raise EvalError("--users restricts some files: put {readers} in the request of [upload]")
    request = service.url + service.ask.model_dump_json() + json.dumps(service.headers)
    if any(each.user for each in questions) and "{user}" not in request:
        raise EvalError("the questions have users: put {user} in the service's request or headers")
    has_a_place = "{history}" in request or "{messages}" in request
    if any(each.history for each in questions) and not has_a_place:
        raise EvalError("some questions have a history: put {history} or {messages} in the request")


class ServiceLane:
    """Asks the service. One serves all the lanes, and its first question goes alone, as a probe."""

    def __init__(
        self, service: Description, client: ServiceClient, case: QuestionCase, model: str | None
    ) -> None:
        self._service, self._client, self._case, self._model = service, client, case, model
        self._reading, self._name = reading_of(service), f"the service at {client.http.host}"
        # The latest question that it has answered.
        self._answered: Question | None = None
        self._failed_alone: set[str] = set()
        self._may_be_refused = {
            each.id for each in case.key.questions if each.user and each.status == "unknown"
        }

    @contextmanager
    def open_lane(self, lane: int, interrupted: threading.Event) -> Iterator[Self]:
        """Yields itself."""
        yield self

    def ask(self, question: Question) -> Replied:
        """Returns the raw response. Raises `EvalError` if the first one cannot be read."""
        try:
            response = self._client.call(self._service.ask, self._values(question))
        except ServerFailure as failure:
            return self._failed(question, failure)
        seconds = time.monotonic() - response.sent
        if response.status == 403 and question.id in self._may_be_refused:
            # To turn away a user who lacks the right is a reply, and may be the right one.
            return Replied(data={"status": "unknown"}, response=response.text, seconds=seconds)
        if not _is_a_reply(response):
            cause = self._client.http.describe(response)
            return self._failed(question, ServerFailure(cause, response.status, response.text))
        is_a_vendors_stream = is_stream(response.content_type) and self._reading.api != "plain"
        if is_a_vendors_stream and not bodies.has_ended(response.text):
            return self._failed(question, BrokenStream("broke off its stream", body=response.text))
        if not self._answered:
            self._check_readable(question, response.text)
        self._answered = question
        return Replied(response=self._to_keep(response.text), seconds=seconds)

    def _to_keep(self, body: str) -> str:
        """The journal itself finds only a key that stands whole."""
        return without_streamed_keys(body, self._client.http.without_keys)

    def _values(self, question: Question) -> dict[str, Any]:
        values = {"user": None, "history": None, "model": self._model, **question.model_dump()}
        asked = {"role": "user", "content": question.question}
        return {**values, "messages": [*(values["history"] or ()), asked]}

    def _failed(self, question: Question, failure: ServerFailure) -> Replied:
        """Returns the breakdown if the fault is the system's own, and otherwise ends the attempt.

        An error in its code, or a hang, is the system's. An outage or a wrong address is not.
        """
        cause, status = self._case.withheld.shown(str(failure)), failure.status
        # The body is kept, since an error may give away withheld text as well as a reply may.
        replied = Replied(
            data={"error": cause}, response=failure.body and self._to_keep(failure.body)
        )
        message, may_pass = f"{self._name} {cause}", isinstance(failure, BrokenStream)
        is_its_own = isinstance(failure, ServerTimeout) or bool(self._answered and status == 500)
        is_in_doubt = not (is_its_own or may_pass or status in _ABOUT_THE_SERVICE)
        if is_in_doubt and self._answers_another(question):
            # An outage may have ended just now, so the question gets one more attempt.
            is_its_own, may_pass = question.id in self._failed_alone, True
            self._failed_alone.add(question.id)
        if is_its_own:
            return replied.model_copy(update={"breakdown": cause})
        if status in (401, 402, 403, 407):
            message += (
                """; give its key as in --param 'headers={"Authorization": "Bearer $TOKEN"}'"""
            )
        elif is_in_doubt and status and status < 500 and not (self._answered or may_pass):
            sent = json.dumps(self._service.ask.body or self._service.ask.query)
            raise EvalError(
                f"{message} to {shorten(sent, 120)}. Check the address. If it takes another "
                "request, add to ours, as in --param 'message={question}', or set `json` under "
                f"[ask]; {_HOW_TO_DESCRIBE}"
            )
        raise ServerFault(message, replied, may_pass=may_pass)

    def _answers_another(self, question: Question) -> bool:
        """Returns True if the service still replies to an earlier question, or a harmless one."""
        values = self._values(self._answered or question.model_copy(update=_HARMLESS))
        with suppress(ServerFailure, UnreadableReply):
            response = self._client.call(self._service.ask, values, may_retry=False)
            return _is_a_reply(response) and "error" not in self._read(response.text)
        return False

    def _read(self, body: str) -> Any:
        return read_reply(body, self._reading, self._case.evidence.files.named)

    def _check_readable(self, question: Question, body: str) -> None:
        problem, advice = "reported an error", ""
        try:
            if "error" not in self._read(body) or self._answers_another(question):
                return
        except UnreadableReply:
            guess = _path_of_longest_text(bodies.values_in(body)[-1]) or "data.text"
            advice = (
                " Under [ask], set `answer` to the JMESPath expression for it, such as "
                f"answer = '{guess}'; {_HOW_TO_DESCRIBE}"
            )
            problem = "gave a reply in which we found no answer"
        shown = self._case.withheld.shown(self._client.http.without_keys(body))
        raise EvalError(f"{self._name} {problem}: {shorten(' '.join(shown.split()), 600)}{advice}")


def _is_a_reply(response: HttpResponse) -> bool:
    # With 202, the service has only put the question in a queue.
    return response.status < 300 and response.status != 202


def _path_of_longest_text(value: Any) -> str:
    """Returns the expression for the likeliest answer: the longest string that is in no
    long list.
    """
    best, waiting = (0, ""), [(value, "")]
    while waiting:
        value, path = waiting.pop()
        if isinstance(value, str):
            best = max(best, (len(value), path))
        elif isinstance(value, dict):
            steps = {
                name if name.isidentifier() else json.dumps(name): value[name] for name in value
            }
            waiting += [(each, f"{path}.{step}") for step, each in steps.items()]
        elif isinstance(value, list) and len(value) == 1:
            waiting.append((value[0], f"{path}[0]"))
    return shorten(best[1].lstrip("."), 100)
