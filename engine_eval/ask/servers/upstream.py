"""The model's server. Tells its own failures from its refusals of what an agent asked."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from engine_eval.ask.journal import ModelRequest
from engine_eval.ask.servers import bodies
from engine_eval.host.http_client import HttpResponse, PatientClient, ServerFailure
from engine_eval.host.variables import Secrets

KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY")
_NO_FAULT_OF_THE_AGENT = (401, 402, 403, 407)
# Some vendors send these with status 400.
_BAD_KEY = re.compile(
    r"api[ _-]?key[^.]{0,20}(?:not valid|invalid|expired)|(?:invalid|incorrect)[ _](?:x-)?api[ _-]?key"
    r"|location is not supported|organization has been disabled|exceeded your current quota",
    re.IGNORECASE,
)
_BAD_MODEL = re.compile(
    r"model_not_found|model_decommissioned|(?:invalid|unknown) model|not a valid model",
    re.IGNORECASE,
)
# Such as a request's id, or a sum that was spent.
_NUMBERED = re.compile(r"(?<![\w-])[\w-]*\d[\w-]*")
_OLLAMA_MARK, _OLLAMA_DEFAULT_CONTEXT = '"fp_ollama"', 4096


class NoAnswer(Exception):
    """The evaluation has no model, and must stop. The message is the cause."""


class Upstream:
    """Passes requests on to the server at --base-url, with the real key."""

    def __init__(self, base_url: str, timeout: float, secrets: Secrets, lanes: int) -> None:
        self._base = urlsplit(base_url)
        self._client = PatientClient(base_url, timeout, secrets, lanes)
        self._name = f"the model's server at {self._client.host}"
        self._answered_paths: set[str] = set()
        # The tokens that fit, if the server is Ollama.
        self._context: int | None = None

    def close(self) -> None:
        """Drops its connections."""
        self._client.close()

    def answer(
        self, request: ModelRequest, body: bytes, on_wait: Callable[[], None]
    ) -> HttpResponse:
        """Raises `NoAnswer` if the server fails.

        `on_wait` is called before each wait for a retry.
        """
        if refusal := self._refusal_of_too_much(request):
            return refusal
        url, headers = self._addressed(request)
        try:
            response = self._client.send(
                request.method,
                url,
                headers,
                content=body,
                on_wait=on_wait,
                is_failure=partial(bodies.is_a_failure, request.path),
            )
        except ServerFailure as failure:
            raise NoAnswer(f"{self._name} {failure}") from None
        self._stop_if_unusable(request, response)
        if self._context is None and _OLLAMA_MARK in response.text:
            self._context = self._ollama_context(request, headers)
        return self._refusal_of_too_much(request) or response

    def require_working(self, request: ModelRequest, refusal: HttpResponse) -> None:
        """Raises `NoAnswer` if the server refuses even the plainest request in the same words.

        No list knows every server's words for a spent budget or a model that is gone.
        """
        if refusal.status in (404, 405) or not (body := bodies.plainest_like(request)):
            return
        again = self.answer(request.model_copy(update={"body": body}), body.encode(), lambda: None)
        if _NUMBERED.sub("", again.text) == _NUMBERED.sub("", refusal.text):
            raise NoAnswer(f"{self._name} {self._client.describe(again)} even to a plain request")

    def _addressed(self, request: ModelRequest) -> tuple[str, dict[str, str]]:
        """Returns the URL on our one server, and the headers with the real key."""
        route, _, rest = request.path.partition("/")
        path, _, query = rest.partition("?")
        base = self._base.path.rstrip("/")
        openai_key, anthropic_key = (os.environ.get(name, "").strip() for name in KEY_VARIABLES)
        key = {}
        if route == "anthropic":
            # Anthropic's clients add /v1 themselves.
            base, key = (
                base.removesuffix("/v1"),
                {"x-api-key": anthropic_key or openai_key or "none"},
            )
        elif openai_key:
            # Azure's API Management reads the second.
            key = {"authorization": f"Bearer {openai_key}", "api-key": openai_key}
        if not all(value.isascii() and value.isprintable() for value in key.values()):
            raise NoAnswer("the API key in the environment has a character that no key has")
        query = "&".join(filter(None, (self._base.query, query)))
        url = self._base._replace(path=f"{base}/{path}", query=query).geturl()
        return url, request.headers | key

    def _stop_if_unusable(self, request: ModelRequest, response: HttpResponse) -> None:
        status, text = response.status, response.text
        if status == 200:
            self._answered_paths.add(request.path)
            return
        cause = f"{self._name} {self._client.describe(response)}"
        if status in _NO_FAULT_OF_THE_AGENT or _BAD_KEY.search(text):
            raise NoAnswer(f"{cause}; check {' or '.join(KEY_VARIABLES)}")
        # An agent may try for a feature that a working server lacks.
        is_a_try = self._answered_paths and request.path not in self._answered_paths
        is_missing = status in (404, 405) and request.method == "POST" and not is_a_try
        if status < 400 or _BAD_MODEL.search(text) or (is_missing and "tool use" not in text):
            raise NoAnswer(f"{cause}; check --base-url and --model")

    def _ollama_context(self, request: ModelRequest, headers: dict[str, str]) -> int:
        """Asks Ollama how many tokens it has given the model that is loaded."""
        path = self._base.path.rstrip("/").removesuffix("/v1") + "/api/ps"
        with suppress(ServerFailure, ValueError, LookupError, TypeError):
            name = json.loads(request.body)["model"]
            listed = self._client.send("GET", self._base._replace(path=path).geturl(), headers)
            for model in json.loads(listed.text)["models"]:
                if model["name"] in (name, f"{name}:latest"):
                    return int(model["context_length"])
        return _OLLAMA_DEFAULT_CONTEXT

    def _refusal_of_too_much(self, request: ModelRequest) -> HttpResponse | None:
        """Refuses what does not fit, as other servers do. Ollama would drop messages in silence."""
        if self._context is None or bodies.tokens_needed(request.body) <= self._context:
            return None
        return HttpResponse(400, "application/json", bodies.context_refusal(self._context))
