"""The runner's end of the JSON-lines protocol: a request out, progress lines and one reply back."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, Self

from pydantic import Field

from engine_eval.contract.base import Model
from engine_eval.host.launch import Program
from engine_eval.host.process import GuardedProcess, ProcessError, TimeIsUp
from engine_eval.host.spawn import Place
from engine_eval.host.watch import Watch

MAX_LINE_BYTES = 128 * 2**20
MAX_PROGRESS_BYTES = 16 * 2**20
MAX_DEPTH = 100
_GRACE_SECONDS = 2.0


class Reply(Model):
    """One answer, as the program gave it."""

    data: Any = Field(description="The reply's JSON value.")
    seconds: float = Field(description="The time from the request to the reply.")
    longest_stretch: float = Field(
        description="The longest time without a progress line, in seconds."
    )
    peak_memory: int = Field(description="The most bytes that the program had used so far.")


class Dialogue:
    """Starts a guarded program and asks it questions. Leaving the `with` block ends the program.

    A line with `progress` and none of `reply_fields` is a progress line.
    """

    def __init__(
        self,
        program: Program,
        place: Place,
        variables: Mapping[str, str],
        reply_fields: frozenset[str],
    ) -> None:
        self.progress: list[Any] = []
        # Output that was neither progress nor a reply.
        self.stray: list[str] = []
        # Why the program stopped answering altogether, if it did.
        self.breakdown: str | None = None
        self.timed_out = False
        self.watch = Watch()
        # Filled in when the program has ended.
        self.log = ""
        self._reply_fields = reply_fields
        self._progress_bytes = 0
        self._searched = 0
        self._started = False
        with suppress(ProcessError), self._noting_breakdown():
            self._process = GuardedProcess(program, place, variables)
            self.watch, self._started = self._process.watch, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if not self._started:
            return
        with self._process, suppress(ProcessError), self._noting_breakdown():
            if not error_type and not self.breakdown:
                self._finish()
        self.log = self._process.log.decode(errors="replace")
        if unread := self._process.output[:MAX_PROGRESS_BYTES]:
            self.stray.append(unread.decode(errors="replace"))

    def kill(self) -> None:
        """Ends the program at once, if it has not ended."""
        if self._started:
            self._process.kill()

    def log_bytes(self, start: int) -> bytes:
        """What the program has logged so far, from this byte on."""
        return bytes(self._process.log[start:]) if self._started else b""

    def ask(self, request: object, excused: Callable[[], float] = float) -> Reply:
        """Sends a request and waits for its reply. Raises `ProcessError` if the program breaks
        down.

        `excused` gives the seconds so far that do not count against the program's timeout.
        """
        if self.breakdown:
            raise ProcessError(self.breakdown)
        self._process.write(json.dumps(request).encode() + b"\n")
        started = yielded = time.monotonic()
        longest = 0.0
        with self._noting_breakdown():
            deadline = started + self._process.limits.timeout
            while line := self._next_line(deadline, excused):
                now = time.monotonic()
                longest, yielded = max(longest, now - yielded), now
                data = self._parse(line)
                if not self._took_progress(data, len(line)):
                    memory = self._process.peak_memory()
                    return Reply(
                        data=data,
                        seconds=now - started,
                        longest_stretch=longest,
                        peak_memory=memory,
                    )
            raise ProcessError(f"{self._process.ending()} before it answered")

    @contextmanager
    def _noting_breakdown(self) -> Iterator[None]:
        try:
            yield
        except ProcessError as error:
            self.breakdown, self.timed_out = str(error), isinstance(error, TimeIsUp)
            raise

    def _finish(self) -> None:
        """Lets the process end by itself.

        More replies than requests mean that none can be trusted.
        """
        self._process.end_input()
        deadline = time.monotonic() + _GRACE_SECONDS
        while True:
            line = None
            with suppress(ProcessError):
                line = self._next_line(deadline)
            if line is None:
                break
            if not self._took_progress(self._parse(line), len(line)):
                self.stray.append(line.decode(errors="replace"))
                raise ProcessError("wrote more replies than it was sent requests")
        # Exit handlers and threads go on after the output has closed, and the guard must see what
        # they do.
        with suppress(ProcessError):
            while self._process.pump(deadline, until_exit=True):
                pass

    def _next_line(self, deadline: float, excused: Callable[[], float] = float) -> bytes | None:
        output = self._process.output
        while True:
            end = output.find(b"\n", self._searched)
            if end < 0:
                self._searched = len(output)
                if len(output) > MAX_LINE_BYTES:
                    raise ProcessError(
                        f"flooded its output with a line of over {MAX_LINE_BYTES // 2**20} MiB"
                    )
                if self._process.pump(deadline + excused()) or len(output) > self._searched:
                    continue
                if not output:
                    return None
                end = len(output)
            line, self._searched = bytes(output[:end]), 0
            del output[: end + 1]
            if line.strip():
                return line

    def _parse(self, line: bytes) -> Any:
        try:
            return parse_reply(line)
        except ValueError as error:
            self.stray.append(line[:MAX_PROGRESS_BYTES].decode(errors="replace"))
            raise ProcessError(f"wrote a line {error}") from None

    def _took_progress(self, data: Any, size: int) -> bool:
        if not (
            isinstance(data, dict) and "progress" in data and self._reply_fields.isdisjoint(data)
        ):
            return False
        # A bare yield holds nothing, so it is neither kept nor counted.
        if data != {"progress": None}:
            self.progress.append(data["progress"] if len(data) == 1 else data)
            self._progress_bytes += size
            if self._progress_bytes > MAX_PROGRESS_BYTES:
                raise ProcessError(
                    f"flooded its output with over {MAX_PROGRESS_BYTES // 2**20} MiB of progress"
                )
        return True


def parse_reply(line: str | bytes) -> Any:
    """The line's JSON value. The message of a `ValueError` completes "a line ..."."""
    try:
        data = json.loads(line, parse_constant=_refuse_constant)
        if not _too_deep(data):
            return data
    except RecursionError:
        pass
    except ValueError as error:
        raise ValueError(
            f"that is not JSON ({error}); logging belongs on standard error"
        ) from error
    raise ValueError(f"nested more than {MAX_DEPTH} deep")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON number")


def _too_deep(data: Any) -> bool:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(MAX_DEPTH):
        inside = (held.values() if type(held) is dict else held for held in level)
        level = [item for items in inside for item in items if type(item) in (dict, list)]
        if not level:
            return False
    return True
