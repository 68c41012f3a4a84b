"""The runner's end of the JSON-lines protocol: a request out, progress lines and one reply back."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from engine_eval.host.process import GuardedProcess, ProcessError

MAX_LINE_BYTES = 128 * 2**20
MAX_PROGRESS_BYTES = 16 * 2**20
MAX_DEPTH = 100
_GRACE_SECONDS = 2.0


@dataclass(frozen=True)
class Reply:
    data: Any
    seconds: float
    longest_stretch: float
    peak_memory: int


class Dialogue:
    def __init__(self, process: GuardedProcess, reply_fields: frozenset[str]) -> None:
        """A line with `progress` and none of `reply_fields` is a progress line."""
        self.progress: list[Any] = []
        # Output that was neither progress nor a reply.
        self.stray: list[str] = []
        self._process = process
        self._reply_fields = reply_fields
        self._progress_bytes = 0
        self._searched = 0

    def ask(self, request: object) -> Reply:
        self._process.write(json.dumps(request).encode() + b"\n")
        started = yielded = time.monotonic()
        longest = 0.0
        while True:
            line = self._next_line(started + self._process.limits.timeout)
            if line is None:
                raise ProcessError(f"{self._process.ending()} before it answered")
            now = time.monotonic()
            longest, yielded = max(longest, now - yielded), now
            data = self._parse(line)
            if not self._took_progress(data, len(line)):
                return Reply(data, now - started, longest, self._process.peak_memory())

    def finish(self) -> None:
        """Lets the process end by itself. More replies than requests mean that none can be trusted."""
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
        # Exit handlers and threads go on after the output has closed, and the guard must see what they do.
        with suppress(ProcessError):
            while self._process.pump(deadline, until_exit=True):
                pass

    def unread(self) -> str:
        """Output that the process left behind when it broke off."""
        return self._process.output[:MAX_PROGRESS_BYTES].decode(errors="replace")

    def _next_line(self, deadline: float) -> bytes | None:
        output = self._process.output
        while True:
            end = output.find(b"\n", self._searched)
            if end < 0:
                self._searched = len(output)
                if len(output) > MAX_LINE_BYTES:
                    raise ProcessError(f"flooded its output with a line of over {MAX_LINE_BYTES // 2**20} MiB")
                if self._process.pump(deadline) or len(output) > self._searched:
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
            data = json.loads(line, parse_constant=_refuse_constant)
            if not _too_deep(data):
                return data
            cause = f"nested more than {MAX_DEPTH} deep"
        except RecursionError:
            cause = f"nested more than {MAX_DEPTH} deep"
        except ValueError as error:
            cause = f"that is not JSON ({error}); logging belongs on standard error"
        self.stray.append(line[:MAX_PROGRESS_BYTES].decode(errors="replace"))
        raise ProcessError(f"wrote a line {cause}")

    def _took_progress(self, data: Any, size: int) -> bool:
        if not (isinstance(data, dict) and "progress" in data and self._reply_fields.isdisjoint(data)):
            return False
        # A bare yield holds nothing, so it is neither kept nor counted.
        if data != {"progress": None}:
            self.progress.append(data["progress"] if len(data) == 1 else data)
            self._progress_bytes += size
            if self._progress_bytes > MAX_PROGRESS_BYTES:
                raise ProcessError(f"flooded its output with over {MAX_PROGRESS_BYTES // 2**20} MiB of progress")
        return True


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
