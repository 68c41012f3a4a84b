"""All that an agent did on one Case, written as it happens. Resuming, replaying and scoring read nothing else.

It holds the agent's own words, so it may hold withheld text.
"""

import json
import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from engine_eval.ask.case.building import CaseChoice
from engine_eval.common.disk import sync, writing
from engine_eval.common.errors import EvalError
from engine_eval.common.files import describe, require_version
from engine_eval.contract.base import Model
from engine_eval.host.system import SystemInfo
from engine_eval.host.watch import Watch

FORMAT_VERSION = 1
NAME = "asked.jsonl"


class Settings(Model):
    """Which agent answers, and how it is held."""

    agent: SystemInfo
    # None for a file of answers.
    code_hash: str | None = None
    model: str | None = None
    allow_read: list[str] = []
    allow_connect: list[str] = []
    require_grounded: float | None = None

    def differences(self, other: Self) -> list[str]:
        """What keeps replies under these settings from being pooled."""
        mine, theirs = self._identity(), other._identity()
        return [name for name in mine if mine[name] != theirs[name]]

    def _identity(self) -> dict[str, object]:
        return {
            "the agent or its code": (str(self.agent), self.code_hash),
            "its parameters": json.dumps(self.agent.params, sort_keys=True),
            "the model": self.model,
            "what it may read or reach": (set(self.allow_read), set(self.allow_connect)),
        }


class Started(Model):
    """The first line, and the first of each resumption."""

    event: Literal["started"] = "started"
    format_version: int = FORMAT_VERSION
    settings: Settings
    case: CaseChoice
    case_hash: str
    repeat: int
    is_replay: bool = False


class Asked(Model):
    """An attempt at a question begins. The calls that follow belong to it."""

    event: Literal["asked"] = "asked"
    id: str


class Hit(Model):
    """A passage that a search gave, or a file that was read. A withheld one has no text."""

    source: str
    text: str | None = None


class ToolCall(Model):
    """One search, or one reading."""

    event: Literal["tool"] = "tool"
    tool: Literal["search", "read"]
    argument: str
    hits: list[Hit]


class ModelRequest(Model):
    """What the agent asked the gateway to send."""

    event: Literal["request"] = "request"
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
    """What the agent's process has put out beside its replies, since the last such line."""

    event: Literal["output"] = "output"
    log: str = ""
    progress: list[Any] = []
    stray: list[str] = []
    watch: Watch | None = None
    # A fault that came after its last reply.
    breakdown: str | None = None


class Replied(Model):
    """The end of an attempt: the reply as it arrived, or why there was none."""

    event: Literal["replied"] = "replied"
    data: Any = None
    breakdown: str | None = None
    # False if the model's server failed meanwhile, so that the question is still to be asked.
    counts: bool = True


class NetworkControl(Model):
    """What the guard saw of the `closed-port` control."""

    event: Literal["control"] = "control"
    watch: Watch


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
    | NetworkControl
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
    control: Watch | None = None
    stopped: str | None = None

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
                self.started, self.stopped = event, None
            case Asked():
                self.attempts.append(Attempt(event.id))
            case ToolCall() | ModelRequest():
                self.attempts[-1].calls.append(event)
            case ModelResponse():
                self.responses[event.call] = event
            case Output():
                self.outputs.append(event)
            case Replied():
                self.attempts[-1].replied = event
            case NetworkControl():
                self.control = event.watch
            case Stopped():
                self.stopped = event.cause


class Journal:
    """Appends events, from any thread. None of the `api_keys` is ever written."""

    def __init__(self, path: Path, api_keys: Iterable[str] = ()) -> None:
        self._lock = threading.Lock()
        self._keys = [json.dumps(key)[1:-1] for key in api_keys]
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
        """A killed run keeps every line that was written. A power cut keeps those up to the last `durable` one.

        Once a write has failed, on any thread, so do all later ones: no reply is kept without the calls behind it.
        """
        line = json.dumps(event.model_dump())
        for key in self._keys:
            line = line.replace(key, "[API key]")
        with self._lock:
            if self._file.closed:
                return
            if self._failure is None:
                self._failure = self._append(line.encode() + b"\n", durable)
            if self._failure:
                raise self._failure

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


def has_own_responses(path: Path) -> bool:
    """Whether a server answered any call in this journal. It reads no further than it must, and refuses no damage."""
    with path.open("rb") as file:
        is_replay = b'"isReplay": true' in file.readline()
        return not is_replay and any(line.startswith(b'{"event": "response"') for line in file)


def _events(path: Path) -> Iterator[tuple[str, Event]]:
    adapter: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            where = f"{path}, line {number}"
            try:
                if line.endswith(b"\n"):
                    data = json.loads(line)
                    if number == 1:
                        require_version(data, FORMAT_VERSION, path)
                    yield where, adapter.validate_python(data)
            except ValidationError as error:
                raise EvalError(f"{where} is damaged: {describe(error)}") from error
            except (ValueError, RecursionError) as error:
                raise EvalError(f"{where} is damaged: it is not JSON") from error
