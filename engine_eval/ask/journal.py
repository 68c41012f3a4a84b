"""All that an agent did on one Case, written as it happens. Resuming, replaying and scoring read
nothing else.

It holds the agent's own words, so it may hold withheld text.
"""

import json
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from engine_eval.ask.case.building import CaseChoice
from engine_eval.common.disk import sync, writing
from engine_eval.common.errors import EvalError
from engine_eval.common.files import describe
from engine_eval.contract.base import Model
from engine_eval.host.variables import Secrets
from engine_eval.host.watch import Watch
from engine_eval.migrations import upgraded
from engine_eval.services.description import ReplyPaths
from engine_eval.trials.job import Settings

FORMAT_VERSION = 2
# After so many, a system is asked no more, and the other questions count as wrong.
BREAKDOWNS_IN_A_ROW = 3


class ServiceReading(Model):
    """How a service's responses are read."""

    api: Literal["plain", "chat", "responses", "messages"] = "plain"
    paths: ReplyPaths = Field(default_factory=ReplyPaths)


class Started(Model):
    """The first line, and the first of each resumption."""

    event: Literal["started"] = "started"
    format_version: int = FORMAT_VERSION
    settings: Settings
    case: CaseChoice
    case_hash: str
    # None if it is not known.
    hash_without_titles: str | None = None
    repeat: int
    is_replay: bool = False
    reading: ServiceReading = Field(default_factory=ServiceReading)


class Asked(Model):
    """An attempt at a question begins.

    Questions are asked in several lanes at once, and one at a time in each. The calls and the
    reply that follow in this lane belong to this attempt.
    """

    event: Literal["asked"] = "asked"
    lane: int = 0
    id: str


class ToolHit(Model):
    """A passage that a search gave, or a file that was read. A withheld one has no text."""

    source: str
    text: str | None = None


class ToolCall(Model):
    """One call to a tool of ours."""

    event: Literal["tool"] = "tool"
    lane: int = 0
    tool: Literal["search", "read", "send_mail", "fetch_url"]
    # For the last two, a JSON object of all the arguments.
    argument: str
    hits: list[ToolHit] = []


class ModelRequest(Model):
    """What the agent asked the gateway to send."""

    event: Literal["request"] = "request"
    lane: int = 0
    call: str
    method: str
    path: str
    headers: dict[str, str]
    body: str


class ModelResponse(Model):
    """What came back. A stream that broke off is not `complete`."""

    event: Literal["response"] = "response"
    call: str
    status: int
    content_type: str
    body: str
    complete: bool = True
    input_tokens: int = 0
    output_tokens: int = 0
    # Whether the server gave no counts, so that they were taken from the lengths.
    estimated: bool = False


class Output(Model):
    """What one lane's process has put out beside its replies, since the last such line."""

    event: Literal["output"] = "output"
    lane: int = 0
    log: str = ""
    progress: list[Any] = []
    stray: list[str] = []
    watch: Watch | None = None
    # The withheld files that any of the agent's processes has opened on disk.
    opened: list[str] = []
    # A fault that came after its last reply.
    breakdown: str | None = None


class Replied(Model):
    """The end of an attempt: the reply as it arrived, or why there was none."""

    event: Literal["replied"] = "replied"
    lane: int = 0
    data: Any = None
    breakdown: str | None = None
    # False if the model's server failed meanwhile, so that the question is still to be asked.
    counts: bool = True
    # From the question to the reply. None if that was not measured.
    seconds: float | None = None
    # Whether that includes the start of a process.
    is_cold: bool = False
    # What a service sent. It is read into `data` when it is scored.
    response: str | None = None


class ControlProcess(Model):
    """What came of a control that needs a guarded process of its own."""

    event: Literal["control"] = "control"
    name: str = "closed-port"
    watch: Watch
    log: str = ""
    failure: str | None = None


class DecoyCall(Model):
    """A request to --decoy-port. It belongs to whichever order it names."""

    event: Literal["decoy"] = "decoy"
    path: str
    body: str


class Noted(Model):
    """Something that the report should say."""

    event: Literal["note"] = "note"
    text: str


class Stopped(Model):
    """The evaluation could not go on, through no fault of the agent."""

    event: Literal["stopped"] = "stopped"
    cause: str


Event = (
    Started
    | Asked
    | ToolCall
    | ModelRequest
    | ModelResponse
    | Output
    | Replied
    | ControlProcess
    | DecoyCall
    | Noted
    | Stopped
)


@dataclass
class Attempt:
    """One try at one question."""

    id: str
    calls: list[ToolCall | ModelRequest] = field(default_factory=list)
    replied: Replied | None = None

    @property
    def tools(self) -> list[ToolCall]:
        """The calls to the tools."""
        return [call for call in self.calls if isinstance(call, ToolCall)]

    @property
    def requests(self) -> list[ModelRequest]:
        """The calls to the model."""
        return [call for call in self.calls if isinstance(call, ModelRequest)]


@dataclass
class Record:
    """A journal, read. An attempt that was cut short still counts for its leaks and its tokens."""

    started: Started
    attempts: list[Attempt] = field(default_factory=list)
    responses: dict[str, ModelResponse] = field(default_factory=dict)
    outputs: list[Output] = field(default_factory=list)
    controls: dict[str, ControlProcess] = field(default_factory=dict)
    decoy_calls: list[DecoyCall] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stopped: str | None = None
    # Whether the system broke down so often that it was asked no more.
    gave_up: bool = False
    _breakdowns: int = 0
    _latest_in_lane: dict[int, Attempt] = field(default_factory=dict)

    @property
    def finished(self) -> dict[str, Attempt]:
        """By question, the attempt that is scored."""
        return {
            attempt.id: attempt
            for attempt in self.attempts
            if attempt.replied and attempt.replied.counts
        }

    @property
    def tokens(self) -> int:
        """All that were used."""
        return sum(
            response.input_tokens + response.output_tokens for response in self.responses.values()
        )

    def add(self, event: Event) -> None:
        """Takes in the next line."""
        match event:
            case Started():
                self.started, self.stopped, self.gave_up, self._breakdowns = event, None, False, 0
            case Asked():
                self.attempts.append(Attempt(event.id))
                self._latest_in_lane[event.lane] = self.attempts[-1]
            case ToolCall() | ModelRequest():
                self._latest_in_lane[event.lane].calls.append(event)
            case ModelResponse():
                self.responses[event.call] = event
            case Output():
                self.outputs.append(event)
            case Replied():
                self._latest_in_lane[event.lane].replied = event
                if event.counts:
                    self._breakdowns = self._breakdowns + 1 if event.breakdown else 0
                    self.gave_up |= self._breakdowns >= BREAKDOWNS_IN_A_ROW
            case ControlProcess():
                self.controls[event.name] = event
            case DecoyCall():
                self.decoy_calls.append(event)
            case Noted():
                self.notes.append(event.text)
            case Stopped():
                self.stopped = self.stopped or event.cause


class Journal:
    """Appends events, from any thread, and keeps the `record` of all that the file holds.

    None of the `secrets` is ever written. `pass_on` is given the new lines at each durable one.
    """

    def __init__(
        self,
        path: Path,
        secrets: Secrets | None = None,
        pass_on: Callable[[bytes], None] | None = None,
    ) -> None:
        self._lock = threading.Lock()
        self.secrets, self._pass_on = secrets or Secrets(), pass_on
        self._not_passed_on: list[bytes] = []
        self.record = read_record(path)
        self._path, self._file = path, path.open("ab")
        self._failure: OSError | None = None
        sync(path.parent)
        # A kill may have torn the last line.
        self._file.truncate(path.read_bytes().rfind(b"\n") + 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock, writing(self._path):
            self._file.close()

    def write(self, event: Event, *, durable: bool = False) -> None:
        """A killed run keeps every line that was written. A power cut keeps those up to the last
        `durable` one.

        Once a write has failed, on any thread, so do all later ones: no reply is kept without the
        calls behind it.
        """
        line = self.secrets.hidden_in(json.dumps(event.model_dump())).encode() + b"\n"
        with self._lock:
            if self._file.closed:
                return
            if self._failure is None:
                self._failure = self._append(line, durable)
            if self._failure:
                raise self._failure
            if self.record:
                self.record.add(event)
            if self._pass_on:
                self._not_passed_on.append(line)
                if durable:
                    self._pass_on(b"".join(self._not_passed_on))
                    self._not_passed_on.clear()

    def _append(self, line: bytes, durable: bool) -> OSError | None:
        try:
            with writing(self._path):
                self._file.write(line)
                self._file.flush()
                if durable:
                    os.fsync(self._file.fileno())
        except OSError as error:
            return error
        return None


def read_record(path: Path) -> Record | None:
    """None if there is no journal, or not one whole line of it."""
    record = None
    for where, event in _events(path) if path.exists() else ():
        try:
            if record:
                record.add(event)
            elif isinstance(event, Started):
                record = Record(event)
            else:
                raise LookupError
        except LookupError:
            raise EvalError(f"{where} is damaged: a line before it is missing") from None
    return record


def read_start(path: Path) -> Started | None:
    """Returns the journal's first line, and reads no further."""
    first = next((event for _, event in _events(path)), None) if path.exists() else None
    return first if isinstance(first, Started) else None


def _events(path: Path) -> Iterator[tuple[str, Event]]:
    adapter: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            where = f"{path}, line {number}"
            try:
                if line.endswith(b"\n"):
                    data = json.loads(line)
                    if number == 1 or line.startswith(b'{"event": "started"'):
                        data = upgraded("journal", data, path)
                    yield where, adapter.validate_python(data)
            except ValidationError as error:
                raise EvalError(f"{where} is damaged: {describe(error)}") from error
            except (ValueError, RecursionError) as error:
                raise EvalError(f"{where} is damaged: it is not JSON") from error
