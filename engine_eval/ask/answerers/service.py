"""A deployed service, which is asked over HTTP."""

import json
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import urlsplit

from engine_eval.ask.answerers.lanes import ServerFault
from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.journal import Replied, ServiceReading
from engine_eval.ask.replies.service_output import UnreadableReply, read_reply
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
_HOW_TO_DESCRIBE = "`engine-eval init service` writes a file for --service"


def reading_of(service: Description) -> ServiceReading:
    """Returns how the service's responses are read.

    Its path tells whether it has a vendor's API.
    """
    path = urlsplit(service.ask.path or service.url).path.rstrip("/")
    api = next((api for ending, api in _API_BY_ENDING.items() if path.endswith(ending)), "plain")
    paths = ReplyPaths(**service.ask.model_dump(include=set(ReplyPaths.model_fields)))
    return ServiceReading.model_validate({"api": api, "paths": paths})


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
    if api == "messages" and not has_a_key and os.environ.get("ANTHROPIC_API_KEY"):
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
        self._has_answered = False
        self._may_be_refused = {
            each.id for each in case.key.questions if each.user and each.status == "unknown"
        }

    @contextmanager
    def open_lane(self, lane: int, interrupted: threading.Event) -> Iterator[Self]:
        """Yields itself."""
        yield self

    def ask(self, question: Question) -> Replied:
        """Returns the raw response. Raises `EvalError` if the first one cannot be read."""
        values = {"user": None, "history": None, "model": self._model, **question.model_dump()}
        values["messages"] = [
            *(values["history"] or ()),
            {"role": "user", "content": question.question},
        ]
        try:
            response = self._client.call(self._service.ask, values)
        except BrokenStream as failure:
            raise ServerFault(f"{self._name} {failure}", may_pass=True) from None
        except ServerFailure as failure:
            # An error in its own code, or a hang, is the system's. An outage is not.
            if isinstance(failure, ServerTimeout) or (failure.status == 500 and self._has_answered):
                return Replied(breakdown=str(failure))
            raise ServerFault(f"{self._name} {failure}", may_pass=False) from None
        seconds = time.monotonic() - response.sent
        if response.status == 403 and question.id in self._may_be_refused:
            # To turn away a user who lacks the right is a reply, and may be the right one.
            return Replied(data={"status": "unknown"}, response=response.text, seconds=seconds)
        if response.status >= 300:
            return self._refused(response)
        is_a_vendors_stream = is_stream(response.content_type) and self._reading.api != "plain"
        if is_a_vendors_stream and not bodies.has_ended(response.text):
            raise ServerFault(f"{self._name} broke off its stream", may_pass=True)
        if not self._has_answered:
            self._check_readable(response.text)
        self._has_answered = True
        return Replied(response=response.text, seconds=seconds)

    def _refused(self, response: HttpResponse) -> Replied:
        cause = self._case.withheld.shown(self._client.http.describe(response))
        is_about_the_key = response.status in (401, 402, 407) or (
            response.status == 403 and not self._has_answered
        )
        if is_about_the_key:
            advice = """give its key as in --param 'headers={"Authorization": "Bearer $TOKEN"}'"""
            raise ServerFault(f"{self._name} {cause}; {advice}", may_pass=False)
        if not self._has_answered:
            sent = json.dumps(self._service.ask.body or self._service.ask.query)
            raise EvalError(
                f"{self._name} {cause} to {shorten(sent, 120)}. Check the address. If it takes "
                f"another request, set `json` under [ask]; {_HOW_TO_DESCRIBE}"
            )
        if response.status in (404, 405) or response.status < 400:
            raise ServerFault(f"{self._name} {cause}", may_pass=False)
        return Replied(breakdown=cause)

    def _check_readable(self, body: str) -> None:
        try:
            read_reply(body, self._reading, self._case.evidence.files.named)
        except UnreadableReply:
            shown = self._case.withheld.shown(self._client.http.without_keys(body))
            guess = _path_of_longest_text(bodies.values_in(body)[-1])
            raise EvalError(
                f"{self._name} gave a reply in which we found no answer: "
                f"{shorten(' '.join(shown.split()), 600)} Under [ask], "
                "set `answer` to the JMESPath "
                f"expression for it, such as answer = '{guess or 'data.text'}'; {_HOW_TO_DESCRIBE}"
            ) from None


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
