"""Makes and records each exchange with the model, and notes when the model has failed the agent."""

import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from engine_eval.ask.gateway import bodies
from engine_eval.ask.gateway.replay import Replay
from engine_eval.ask.gateway.upstream import Answer, NoAnswer, StreamBroke, Upstream, api_keys
from engine_eval.ask.journal import Journal, ModelRequest, ModelResponse, Record

_SETTLING_SECONDS = 2.0


@dataclass(frozen=True)
class ModelSource:
    """Where model calls are answered: by a server, or from a recording."""

    base_url: str | None = None
    recording: Record | None = None
    max_tokens: int | None = None


class Exchanges:
    """One for each Trial. The gateway's threads call `make`, and the runner calls the rest."""

    def __init__(
        self, source: ModelSource, journal: Journal, timeout: float, tokens_used: int, private: Path
    ) -> None:
        """`private` is the agent's folder. It is new on each run, so its name is kept out of the record."""
        # Why no more can be asked.
        self.failure: str | None = None
        # Whether a stream broke off during this question, and whether a retry was waited for.
        self.was_cut = self.has_waited = False
        self._journal, self._private, self._question_id = journal, str(private), ""
        self._tokens, self._max_tokens = tokens_used, source.max_tokens
        self._keys = [key.encode() for key in api_keys()]
        self._closing, self._changed = threading.Event(), threading.Condition()
        # For each call under way, when the server was last heard from.
        self._heard: dict[str, float] = {}
        self._replay = Replay(source.recording) if source.recording else None
        self._upstream = (
            Upstream(source.base_url, timeout, self._wait, self._closing)
            if source.base_url
            else None
        )

    def begin(self, question_id: str) -> None:
        """The calls that follow are for this question."""
        self._question_id, self.was_cut, self.has_waited = question_id, False, False

    def longest_silence(self) -> float:
        """For how many seconds a call under way has had nothing from the server."""
        with self._changed:
            return time.monotonic() - min(self._heard.values(), default=time.monotonic())

    def settle(self) -> None:
        """An agent may reply before its last stream has ended. This gives that a moment to be recorded."""
        with self._changed:
            self._changed.wait_for(lambda: not self._heard, _SETTLING_SECONDS)
            self._heard.clear()

    def close(self) -> None:
        """Ends any wait for a retry."""
        self._closing.set()
        if self._upstream:
            self._upstream.close()

    def make(self, method: str, path: str, headers: Mapping[str, str], body: bytes) -> Answer:
        """The response is recorded once its chunks have been taken. Raises `NoAnswer` if there can be none."""
        text = body.decode(errors="surrogateescape").replace(self._private, "")
        request = ModelRequest(
            call=uuid.uuid4().hex[:12], method=method, path=path, headers=dict(headers), body=text
        )
        self._journal.write(request)
        with self._changed:
            self._heard[request.call] = time.monotonic()
        try:
            answer = self._answer(request, body)
        except NoAnswer as error:
            # The runner has gone on from a call that it no longer knows of.
            if request.call in self._heard:
                self.failure = self.failure or str(error)
            self._end(request.call)
            raise
        return Answer(answer.status, answer.content_type, self._recorded(request, answer))

    def _answer(self, request: ModelRequest, body: bytes) -> Answer:
        if self.failure:
            raise NoAnswer(self.failure)
        if self._max_tokens is not None and self._tokens >= self._max_tokens:
            raise NoAnswer(
                f"{self._tokens:,} tokens were used, which is all that --max-tokens allows"
            )
        if self._upstream:
            return self._upstream.answer(request, body)
        assert self._replay
        return self._replay.answer(self._question_id, request)

    def _recorded(self, request: ModelRequest, answer: Answer) -> Iterator[bytes]:
        received, is_whole, is_abandoned = [], False, False
        try:
            for chunk in self._without_keys(answer.chunks):
                with self._changed:
                    if request.call in self._heard:
                        self._heard[request.call] = time.monotonic()
                received.append(chunk)
                yield chunk
            is_whole = True
        except GeneratorExit:
            is_abandoned = True
            raise
        except StreamBroke:
            pass
        finally:
            body = b"".join(received).decode(errors="surrogateescape")
            if self._upstream and bodies.is_stream(answer.content_type):
                is_whole = bodies.has_ended(body)
            complete = is_whole or is_abandoned
            response = ModelResponse(
                call=request.call,
                status=answer.status,
                content_type=answer.content_type,
                body=body,
                complete=complete,
            )
            response = bodies.with_tokens(request, response)
            self._journal.write(response)
            with self._changed:
                self._tokens += response.input_tokens + response.output_tokens
                self.was_cut |= not complete and request.call in self._heard
            self._end(request.call)

    def _without_keys(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """A server may repeat the key in an error. Whole lines are passed on, so that no chunk ends inside it."""
        held = b""
        for chunk in chunks:
            lines, line_end, held = (held + chunk).rpartition(b"\n")
            if line_end:
                yield self._scrubbed(lines + line_end)
        if held:
            yield self._scrubbed(held)

    def _scrubbed(self, data: bytes) -> bytes:
        for key in self._keys:
            data = data.replace(key, b"[API key]")
        return data

    def _wait(self) -> None:
        self.has_waited = True

    def _end(self, call: str) -> None:
        with self._changed:
            self._heard.pop(call, None)
            self._changed.notify_all()
