"""An HTTP client for a user's server.

It waits out outages and rate limits, and bounds what it reads.
"""

import ipaddress
import math
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

from engine_eval.common.errors import EvalError
from engine_eval.common.text import shorten
from engine_eval.host.variables import Secrets

MAX_RESPONSE_BYTES = 32 * 2**20
_WAITS = (0.5, 1.0, 2.0, 4.0)
_ASKED_WAITS, _LONGEST_WAIT = 10, 120.0
# For a plain HTTP server. It trusts no certificate, and so is quick to make.
_NO_TRUST = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_PASSING = (408, 409, 425, 429)
_NO_CREDIT = re.compile(
    r"credit balance|insufficient.(?:quota|credit|funds|balance)|usage limits?\b|billing is",
    re.IGNORECASE,
)
# Gemini says in the body how long to wait.
_RETRY_DELAY = re.compile(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')


class ServerFailure(Exception):
    """The server gave no usable response. The message completes "the server ..."."""

    def __init__(self, cause: str, status: int | None = None, body: str = "") -> None:
        super().__init__(cause)
        # `body` is as much as the server had sent.
        self.status, self.body = status, body


class ServerTimeout(ServerFailure):
    """The server took a request, and then took too long."""


class BrokenStream(ServerFailure):
    """A stream ended before the server had finished."""


class _PassingFailure(ServerFailure):
    """Another try may succeed."""

    # The seconds that the server asked us to wait.
    wait: float | None = None


@dataclass(frozen=True)
class HttpResponse:
    """A response. A stream's body is in `chunks`, which raise `ServerFailure` if it breaks off."""

    status: int
    content_type: str
    text: str = ""
    chunks: Iterator[bytes] | None = None
    # When the request that it answers was sent, by the monotonic clock.
    sent: float = 0.0
    # Whether the server may have carried out an earlier try as well.
    may_be_a_repeat: bool = False

    def read(self) -> "HttpResponse":
        """Returns the response with all of its body in `text`."""
        if self.chunks is None:
            return self
        content = bytearray()
        try:
            for chunk in self.chunks:
                content += chunk
        except ServerFailure as failure:
            failure.body = content.decode(errors="replace")
            raise
        return replace(self, text=content.decode(errors="surrogateescape"), chunks=None)


def is_stream(content_type: str) -> bool:
    """Returns True if the body is server-sent events."""
    return content_type.startswith("text/event-stream")


def check_url(url: str, flag: str, example: str) -> None:
    """Refuses what is no address of a server. The message leaves it out, as it may hold a key."""
    with suppress(ValueError):
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname
        if is_web and parts.port != 0 and url.isprintable():
            return
    raise EvalError(f"{flag} takes an address such as {example}")


class PatientClient:
    """Sends requests to one server, from any number of threads."""

    def __init__(
        self, url: str, timeout: float, secrets: Secrets, lanes: int, *, use_proxies: bool = True
    ) -> None:
        """`lanes` is how many callers may send at once."""
        import httpx2

        parts = urlsplit(url)
        self.host = parts.netloc.rpartition("@")[2]
        self._secrets, self._timeout, self._lanes = secrets, timeout, lanes
        self._closing, self._throttle = threading.Event(), _Throttle()
        try:
            self._client = httpx2.Client(
                timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
                limits=httpx2.Limits(max_connections=None),
                # A proxy that the environment names cannot reach this machine's own ports.
                trust_env=use_proxies and not _is_loopback(str(parts.hostname)),
                # This context honours SSL_CERT_FILE whether or not proxies are used.
                verify=ssl.create_default_context() if parts.scheme == "https" else _NO_TRUST,
            )
        except (OSError, ValueError) as error:
            raise EvalError(
                "a proxy or certificate that the environment names is unusable "
                f"({type(error).__name__})"
            ) from error

    def close(self) -> None:
        """Ends any wait for a retry, and drops its connections."""
        self._closing.set()
        self._client.close()

    def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        *,
        on_wait: Callable[[], None] = lambda: None,
        is_failure: Callable[[HttpResponse], bool] = lambda _: False,
        retries_timeouts: bool = True,
        may_retry: bool = True,
        **body: Any,
    ) -> HttpResponse:
        """Raises `ServerFailure` once the retries are spent, or at once if they could not help.

        `is_failure` recognises an error that comes with status 200. `body` is as httpx takes it.
        Without `retries_timeouts`, the whole response must come in time, not just each piece.
        """
        from tenacity import RetryCallState, Retrying, retry_if_exception_type

        waits, asked_waits = list(_WAITS), iter(range(_ASKED_WAITS))
        statuses: set[int | None] = set()

        def next_wait(state: RetryCallState) -> float:
            failure = state.outcome and state.outcome.exception()
            assert isinstance(failure, _PassingFailure)
            statuses.add(failure.status)
            if not may_retry:
                raise failure
            if failure.wait is None and waits:
                return waits.pop(0)
            is_bearable = failure.wait is not None and failure.wait <= _LONGEST_WAIT
            if is_bearable and next(asked_waits, None) is not None:
                return failure.wait or 0.0
            raise failure

        def pause(seconds: float) -> None:
            on_wait()
            if self._closing.wait(seconds):
                raise ServerFailure("was left as the run ended")

        retrying = Retrying(
            retry=retry_if_exception_type(_PassingFailure), wait=next_wait, sleep=pause
        )
        request = {"method": method, "url": url, "headers": headers, **body}
        response = retrying(self._send_once, request, is_failure, retries_timeouts)
        return replace(response, may_be_a_repeat=bool(statuses - {*_PASSING, 503}))

    def without_keys(self, text: str) -> str:
        """Returns text from the server, without any key that it repeats."""
        return self._secrets.hidden_in(text)

    def describe(self, response: HttpResponse) -> str:
        """Returns the status and the start of the body, as in "answered 404 (no such model)"."""
        text = " ".join(self._secrets.hidden_in(response.text)[:2000].split())
        return f"answered {response.status} ({shorten(text, 300)})"

    def _send_once(
        self,
        request: dict[str, Any],
        is_failure: Callable[[HttpResponse], bool],
        retries_timeouts: bool,
    ) -> HttpResponse:
        import httpx2

        too_slow = f"gave no answer within {self._timeout:g} s (--timeout)"
        try:
            with self._throttle.turn() as ahead:
                # A server with one slot may answer all the others first, even those sent later.
                longest = self._timeout * max(self._lanes, 1 + ahead)
                timeout = httpx2.Timeout(longest, connect=min(self._timeout, 10))
                built, sent = (
                    self._client.build_request(**request, timeout=timeout),
                    time.monotonic(),
                )
                got = self._client.send(built, stream=True)
                status, content_type = got.status_code, got.headers.get("content-type", "")
                if status == 429:
                    self._throttle.slow_down()
                deadline = math.inf if retries_timeouts else sent + longest
                chunks = _limited_chunks(got, deadline, too_slow)
                if status == 200 and is_stream(content_type):
                    return HttpResponse(status, content_type, chunks=chunks, sent=sent)
                content = b"".join(chunks)
        except httpx2.ReadTimeout as error:
            kind = _PassingFailure if retries_timeouts else ServerTimeout
            raise kind(too_slow) from error
        except httpx2.InvalidURL:
            raise ServerFailure("has no valid address") from None
        except (httpx2.RequestError, RuntimeError) as error:
            cause = self._secrets.hidden_in(str(error)) or type(error).__name__
            raise _PassingFailure(f"could not be reached ({cause})") from error
        text = content.decode(errors="surrogateescape")
        if got.has_redirect_location:
            text = f"moved to {got.headers['location']}"
        response = HttpResponse(status, content_type, text, sent=sent)
        wait = _asked_wait(got.headers.get("retry-after", ""), response.text)
        if status in (400, 429) and wait is None and _NO_CREDIT.search(response.text):
            # Under either status, it is a limit on the account and no fault of this request.
            raise ServerFailure(self.describe(response), 429)
        if status >= 500 or status in _PASSING or (status == 200 and is_failure(response)):
            failure = _PassingFailure(self.describe(response), status, text)
            failure.wait = wait
            raise failure
        return response


class _Throttle:
    """Halves the number of requests at once after a 429, and lets it grow again slowly."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._under_way, self._limit = 0, float("inf")

    @contextmanager
    def turn(self) -> Iterator[int]:
        """Waits until a request may be sent. Yields how many others are under way."""
        with self._changed:
            self._changed.wait_for(lambda: self._under_way + 1 <= self._limit)
            ahead = self._under_way
            self._under_way += 1
        try:
            yield ahead
        finally:
            with self._changed:
                self._under_way -= 1
                self._limit += 1 / (4 * self._limit)
                self._changed.notify_all()

    def slow_down(self) -> None:
        with self._changed:
            self._limit = max(1, min(self._limit, self._under_way) // 2)


def _limited_chunks(response: Any, deadline: float, too_slow: str) -> Iterator[bytes]:
    import httpx2

    size, is_streamed = 0, is_stream(response.headers.get("content-type", ""))
    try:
        for chunk in response.iter_bytes():
            size += len(chunk)
            if size > MAX_RESPONSE_BYTES:
                limit = MAX_RESPONSE_BYTES // 2**20
                raise ServerFailure(f"sent a response of over {limit} MiB, which is the limit")
            yield chunk
            if time.monotonic() > deadline:
                raise ServerTimeout(too_slow)
    except httpx2.RequestError as error:
        if time.monotonic() > deadline:
            raise ServerTimeout(too_slow) from error
        if is_streamed:
            raise BrokenStream("broke off its stream") from error
        raise
    finally:
        response.close()


def _asked_wait(header: str, body: str) -> float | None:
    """Returns the seconds in a Retry-After header, which may be a date, or else in the body."""
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    delay = _RETRY_DELAY.search(body[:20_000])
    return float(delay[1]) if delay else None


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
