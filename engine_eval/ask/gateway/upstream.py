"""The model's server. Its outages and rate limits are waited out here, so that an agent never meets them."""

import ipaddress
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from engine_eval.ask.gateway.bodies import is_a_failure, is_stream
from engine_eval.ask.journal import ModelRequest
from engine_eval.common.errors import EvalError
from engine_eval.common.text import shorten

KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY")
# A shorter key is a placeholder for a local server, and may be an ordinary word.
_SHORTEST_SECRET = 8
_WAITS = (0.5, 1.0, 2.0, 4.0)
_ASKED_WAITS, _LONGEST_WAIT = 10, 120.0
_PASSING = (408, 409, 425, 429)
_NO_FAULT_OF_THE_AGENT = (401, 402, 403, 407)
_NO_CREDIT = re.compile("credit balance|insufficient.(?:quota|credit|funds|balance)", re.IGNORECASE)


class NoAnswer(Exception):
    """The evaluation has no model, and must stop. The message is the cause."""


class StreamBroke(Exception):
    """A stream ended early, after part of it was passed on."""


@dataclass(frozen=True)
class Answer:
    """A response as it comes. Only a stream has more than one chunk."""

    status: int
    content_type: str
    chunks: Iterator[bytes]


def api_keys() -> list[str]:
    """The keys in our environment that are secrets."""
    keys = (os.environ.get(name, "").strip() for name in KEY_VARIABLES)
    return [key for key in keys if len(key) >= _SHORTEST_SECRET]


def check_base_url(url: str) -> None:
    """Refuses what is no address of a server. The message leaves it out, as it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and url.isprintable()
        ):
            return
    raise EvalError("--base-url takes an address such as http://localhost:11434/v1")


class Upstream:
    """`on_wait` is called before each wait for a retry."""

    def __init__(
        self, base_url: str, timeout: float, on_wait: Callable[[], None], closing: threading.Event
    ) -> None:
        import httpx2

        self._base, self._on_wait, self._closing = urlsplit(base_url), on_wait, closing
        self._name = f"the model's server at {self._base.netloc.rpartition('@')[2]}"
        # A proxy that the environment names cannot reach this machine's own ports.
        use_proxies = not _is_loopback(str(self._base.hostname))
        self._client = httpx2.Client(
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)), trust_env=use_proxies
        )
        self._has_answered = False

    def close(self) -> None:
        """Drops its connections."""
        self._client.close()

    def answer(self, request: ModelRequest, body: bytes) -> Answer:
        """Raises `NoAnswer` once the retries are spent, or at once if they could not help."""
        import httpx2

        url, headers = self._addressed(request)
        waits, asked_waits = iter(_WAITS), iter(range(_ASKED_WAITS))
        while True:
            wait = None
            try:
                sent = self._client.build_request(
                    request.method, url, headers=headers, content=body
                )
                response = self._client.send(sent, stream=True)
                status, content_type = (
                    response.status_code,
                    response.headers.get("content-type", ""),
                )
                if status == 200 and is_stream(content_type):
                    self._has_answered = True
                    return Answer(
                        status, content_type, _chunks(response.iter_bytes(), response.close)
                    )
                content = response.read()
            except httpx2.RequestError as error:
                cause = f"could not be reached ({error or type(error).__name__})"
            else:
                text = content.decode(errors="replace")
                cause = f"answered {status} ({shorten(' '.join(_without_keys(text).split()), 200)})"
                if (
                    status in (400, 429)
                    and "retry-after" not in response.headers
                    and _NO_CREDIT.search(text)
                ):
                    raise NoAnswer(f"{self._name} {cause}")
                if (
                    status < 500
                    and status not in _PASSING
                    and not (status == 200 and is_a_failure(content_type, text))
                ):
                    self._refuse_if_unusable(request, status, cause)
                    return Answer(status, content_type, iter([content]))
                wait = _asked_wait(response.headers.get("retry-after", ""))
            if wait is None:
                wait = next(waits, None)
            elif wait > _LONGEST_WAIT or next(asked_waits, None) is None:
                wait = None
            self._on_wait()
            if wait is None or self._closing.wait(wait):
                raise NoAnswer(f"{self._name} {cause}")

    def _addressed(self, request: ModelRequest) -> tuple[str, dict[str, str]]:
        """The URL on our one server, and the headers with the real key."""
        route, _, rest = request.path.partition("/")
        path, _, query = rest.partition("?")
        base = self._base.path.rstrip("/")
        openai_key, anthropic_key = (os.environ.get(name, "").strip() for name in KEY_VARIABLES)
        if route == "anthropic":
            # Anthropic's clients add /v1 themselves.
            base, key = (
                base.removesuffix("/v1"),
                {"x-api-key": anthropic_key or openai_key or "none"},
            )
        else:
            key = {"authorization": f"Bearer {openai_key}"} if openai_key else {}
        query = "&".join(filter(None, (self._base.query, query)))
        return self._base._replace(
            path=f"{base}/{path}", query=query
        ).geturl(), request.headers | key

    def _refuse_if_unusable(self, request: ModelRequest, status: int, cause: str) -> None:
        if status in _NO_FAULT_OF_THE_AGENT:
            raise NoAnswer(f"{self._name} {cause}; check {' or '.join(KEY_VARIABLES)}")
        if 300 <= status < 400 or (
            status in (404, 405) and request.method == "POST" and not self._has_answered
        ):
            raise NoAnswer(f"{self._name} {cause}; check --base-url and --model")
        self._has_answered |= status == 200


def _without_keys(text: str) -> str:
    """Before the text is cut short, which could leave part of a key that nothing would find."""
    for key in api_keys():
        text = text.replace(key, "[API key]")
    return text


def _chunks(chunks: Iterator[bytes], close: Callable[[], None]) -> Iterator[bytes]:
    import httpx2

    try:
        yield from chunks
    except httpx2.RequestError as error:
        raise StreamBroke from error
    finally:
        close()


def _asked_wait(header: str) -> float | None:
    """The seconds in a Retry-After header, which may be a date."""
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
