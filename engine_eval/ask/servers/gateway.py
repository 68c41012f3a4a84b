"""Makes and records each call to the model, and notes when the model's server has failed
the agent.
"""

import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine_eval.ask.journal import Journal, ModelRequest, ModelResponse
from engine_eval.ask.servers import bodies
from engine_eval.ask.servers.replay import Replay
from engine_eval.ask.servers.upstream import NoAnswer, Upstream
from engine_eval.host.http_client import HttpResponse, ServerFailure

_SETTLING_SECONDS = 2.0


@dataclass(frozen=True)
class ModelOptions:
    """Where an agent's model calls are answered, if it has a model, and how much they may use."""

    base_url: str | None = None
    replay: Replay | None = None
    # Where the replay came from. The agent must not read it.
    recording_folder: Path | None = None
    max_tokens: int | None = None


class WithheldRequest(Exception):
    """A request holds withheld text. It was recorded, and not sent."""


@dataclass(eq=False)
class Turn:
    """How the model's server has treated one attempt at a question."""

    question_id: str
    # Whether a call got no answer, a stream broke off, or a retry was waited for.
    was_failed: bool = False
    was_cut: bool = False
    has_waited: bool = False
    # Why the last call was refused, if that was for a setting of the server.
    refusal: str | None = None
    # The last call and its response, if the server refused it for any other cause.
    refused: tuple[ModelRequest, HttpResponse] | None = None
    # The time that its calls have spent behind those of other questions.
    queued: float = 0.0


@dataclass(eq=False)
class _Call:
    """A call that is under way."""

    turn: Turn
    request: ModelRequest
    heard: float = field(default_factory=time.monotonic)
    is_sent: bool = False
    # The seconds for which it has been the oldest call, and its turn has had no credit.
    at_the_front: float = 0.0


class Gateway:
    """One for each Trial. The server's threads use `call`, and the lanes use the rest."""

    def __init__(
        self,
        source: Upstream | Replay,
        journal: Journal,
        max_tokens: int | None,
        may_leak: Callable[[ModelRequest], bool],
        private: Path,
    ) -> None:
        """`private` is the agent's folder.

        It is new on each run, so it is kept out of the record.
        """
        assert journal.record
        # Why no more can be asked.
        self.failure: str | None = None
        self._source, self._journal, self._may_leak = source, journal, may_leak
        self._private = str(private)
        self._tokens_left = (math.inf if max_tokens is None else max_tokens) - journal.record.tokens
        self._max_tokens, self._dearest_call = max_tokens, 0
        self._changed, self._ticked = threading.Condition(), time.monotonic()
        self._turns: dict[int, Turn] = {}
        # The oldest first.
        self._calls: list[_Call] = []

    def begin(self, lane: int, question_id: str) -> Turn:
        """Puts the lane's calls down to this question from now on."""
        self._turns[lane] = Turn(question_id)
        return self._turns[lane]

    def seconds_queued(self, turn: Turn) -> float:
        """Returns how long the turn has waited behind others, which a server may answer first."""
        with self._changed:
            self._tick()
            return turn.queued

    def longest_silence(self, turn: Turn) -> float:
        """Returns for how many seconds a call of the turn has had nothing from the server."""
        with self._changed:
            now = time.monotonic()
            return now - min((call.heard for call in self._calls_of(turn)), default=now)

    def settle(self, turn: Turn) -> None:
        """Waits a moment for the turn's calls, as an agent may reply before a stream has ended.

        If the last was refused, finds out whether the server would have refused any.
        """
        with self._changed:
            self._changed.wait_for(lambda: not self._calls_of(turn), _SETTLING_SECONDS)
            for call in self._calls_of(turn):
                self._end(call)
        if turn.refused and not turn.was_failed and isinstance(self._source, Upstream):
            try:
                self._source.require_working(*turn.refused)
            except NoAnswer as error:
                self.failure, turn.was_failed = self.failure or str(error), True

    def call(
        self, lane: int, method: str, path: str, headers: Mapping[str, str], body: bytes
    ) -> HttpResponse:
        """Returns the model's response. Raises `NoAnswer` if there can be none."""
        text = body.decode(errors="surrogateescape").replace(self._private, "")
        request = ModelRequest(
            lane=lane,
            call=uuid.uuid4().hex[:12],
            method=method,
            path=path,
            headers=dict(headers),
            body=text,
        )
        self._journal.write(request)
        if self._may_leak(request):
            raise WithheldRequest
        call = _Call(self._turns[lane], request)
        try:
            self._admit(call)
            response = self._answer(call, body)
        except NoAnswer as error:
            with self._changed:
                # The lane may have gone on from a call that it no longer waits for.
                if call in self._calls:
                    self.failure, call.turn.was_failed = self.failure or str(error), True
                self._end(call)
            raise
        call.turn.refusal = bodies.context_advice(response.status, response.text)
        is_refused = response.status >= 400 and not call.turn.refusal
        call.turn.refused = (request, response) if is_refused else None
        if response.chunks:
            return replace(response, chunks=self._recorded_stream(call, response))
        self._record(call, response, response.text, is_complete=True)
        return replace(response, text=self._journal.secrets.hidden_in(response.text))

    def _admit(self, call: _Call) -> None:
        """Near --max-tokens, calls go one at a time, so that no more is spent than in one lane."""

        def may_go() -> bool:
            others = sum(each.is_sent for each in self._calls)
            expected = others * self._dearest_call or math.inf
            return not others or self._max_tokens is None or expected < self._tokens_left

        with self._changed:
            self._tick()
            self._calls.append(call)
            self._changed.wait_for(may_go)
            if self.failure:
                raise NoAnswer(self.failure)
            if self._tokens_left <= 0:
                used = (self._max_tokens or 0) - self._tokens_left
                raise NoAnswer(f"{used:,} tokens were used, which is all that --max-tokens allows")
            call.is_sent = True

    def _answer(self, call: _Call, body: bytes) -> HttpResponse:
        def note_wait() -> None:
            call.turn.has_waited = True

        if isinstance(self._source, Replay):
            return self._source.answer(call.turn.question_id, call.request)
        return self._source.answer(call.request, body, note_wait)

    def _recorded_stream(self, call: _Call, response: HttpResponse) -> Iterator[bytes]:
        """Passes whole lines on, so that no chunk ends inside a key that the server repeats."""
        received, held, is_abandoned = [], b"", False
        try:
            for chunk in response.chunks or ():
                call.heard = time.monotonic()
                received.append(chunk)
                lines, line_end, held = (held + chunk).rpartition(b"\n")
                yield self._without_keys(lines + line_end)
            yield self._without_keys(held)
        except GeneratorExit:
            is_abandoned = True
            raise
        except ServerFailure:
            pass
        finally:
            body = b"".join(received).decode(errors="surrogateescape")
            self._record(call, response, body, is_complete=is_abandoned or bodies.has_ended(body))

    def _without_keys(self, data: bytes) -> bytes:
        text = self._journal.secrets.hidden_in(data.decode(errors="surrogateescape"))
        return text.encode(errors="surrogateescape")

    def _record(self, call: _Call, response: HttpResponse, body: str, *, is_complete: bool) -> None:
        recorded = ModelResponse(
            call=call.request.call,
            status=response.status,
            content_type=response.content_type,
            body=body,
            complete=is_complete,
        )
        recorded = bodies.with_tokens(call.request, recorded)
        self._journal.write(recorded)
        with self._changed:
            tokens = recorded.input_tokens + recorded.output_tokens
            self._tokens_left -= tokens
            self._dearest_call = max(self._dearest_call, tokens)
            call.turn.was_cut |= not is_complete and call in self._calls
            self._credit_the_overtaken(call)
            self._end(call)

    def _calls_of(self, turn: Turn) -> list[_Call]:
        return [call for call in self._calls if call.turn is turn]

    def _end(self, call: _Call) -> None:
        self._tick()
        self._calls = [each for each in self._calls if each is not call]
        self._changed.notify_all()

    def _credit_the_overtaken(self, answered: _Call) -> None:
        """If the server answered a later call first, the oldest one has been waiting too."""
        self._tick()
        if self._calls and (oldest := self._calls[0]).turn is not answered.turn:
            oldest.turn.queued += oldest.at_the_front
            oldest.at_the_front = 0.0

    def _tick(self) -> None:
        """Credits the time since the last tick to each waiting turn but that of the oldest call."""
        now = time.monotonic()
        if self._calls:
            self._calls[0].at_the_front += now - self._ticked
        for turn in {call.turn for call in self._calls if call.turn is not self._calls[0].turn}:
            turn.queued += now - self._ticked
        self._ticked = now
