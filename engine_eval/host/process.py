"""One guarded process: its pipes, its log, its limits, and what the guard saw it do."""

import json
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from engine_eval.contract.gate import Connection
from engine_eval.host import audit, memory
from engine_eval.host.launch import Limits, Program

MAX_LOG_BYTES = 16 * 2**20
MAX_CONNECTIONS = 200
_POLL_SECONDS = 0.1


class ProcessError(Exception):
    """The process can give no more answers. The message completes "the engine ..."."""


class GuardedProcess:
    def __init__(self, program: Program, env: Mapping[str, str], cwd: Path, limits: Limits) -> None:
        self.output = bytearray()
        self.log = bytearray()
        self.connections: dict[Connection, None] = {}
        self.layers = [audit.LAYER] if program.plugins else []
        self.peak_memory = 0
        self._limits = limits
        self._input = memoryview(b"")
        self._events = bytearray()
        self._measured = time.monotonic()
        record, record_end = os.pipe()
        try:
            self._child = subprocess.Popen(
                program.argv,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**env, "ENGINE_EVAL_RECORD": str(record_end)},
                cwd=cwd,
                pass_fds=[record_end],
                start_new_session=True,
            )
        except OSError as error:
            os.close(record)
            raise ProcessError(f"could not be started: {error}") from error
        finally:
            os.close(record_end)
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self.pid = self._child.pid
        self._stdin, self._stdout = self._child.stdin, self._child.stdout
        os.set_blocking(self._stdin.fileno(), False)
        self._pipes = selectors.DefaultSelector()
        self._pipes.register(self._stdout, selectors.EVENT_READ, self.output)
        self._pipes.register(self._child.stderr, selectors.EVENT_READ, self.log)
        self._pipes.register(os.fdopen(record, "rb"), selectors.EVENT_READ, self._events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def write(self, data: bytes) -> None:
        """Queues input, which `pump` sends as the process takes it."""
        if not self._input:
            self._pipes.register(self._stdin, selectors.EVENT_WRITE)
        self._input = memoryview(bytes(self._input) + data)

    def pump(self, deadline: float) -> bool:
        """Moves bytes for a moment and enforces the limits. False once no more output can come."""
        if time.monotonic() > deadline:
            raise ProcessError(f"gave no answer within {self._limits.timeout:g} s (--timeout)")
        moved = self._move(min(_POLL_SECONDS, max(0, deadline - time.monotonic())))
        if len(self.log) > MAX_LOG_BYTES:
            raise ProcessError(f"flooded its log with more than {MAX_LOG_BYTES // 2**20} MiB")
        if time.monotonic() - self._measured > _POLL_SECONDS:
            self.measure()
        return not self._stdout.closed and (moved or self._child.poll() is None)

    def measure(self) -> None:
        self._measured = time.monotonic()
        with suppress(psutil.Error):
            root = psutil.Process(self.pid)
            self.peak_memory = max(self.peak_memory, memory.in_use([root, *root.children(recursive=True)]))
        if (limit := self._limits.max_memory) and self.peak_memory > limit:
            raise ProcessError(f"used more than {limit / 2**20:,.0f} MiB of memory (--max-memory)")

    def ending(self) -> str:
        """How the process ended, once its output has."""
        try:
            status = self._child.wait(timeout=1)
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"exited with status {status}" if status >= 0 else f"was killed by {signal.Signals(-status).name}"

    def end_input(self) -> None:
        if self._input:
            self._pipes.unregister(self._stdin)
            self._input = memoryview(b"")
        self._stdin.close()

    def kill(self) -> None:
        """Ends the process and all that it started, and takes what is left in the pipes."""
        self.end_input()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        for _ in range(16):
            if not self._move(0):
                break
        for key in list(self._pipes.get_map().values()):
            self._drop(key)
        self._pipes.close()

    def _move(self, wait: float) -> bool:
        ready = self._pipes.select(wait)
        for key, _ in ready:
            if key.fileobj is self._stdin:
                self._feed()
            elif chunk := os.read(key.fd, 2**20):
                key.data.extend(chunk)
            else:
                self._drop(key)
        self._take_events()
        return bool(ready)

    def _feed(self) -> None:
        try:
            self._input = self._input[os.write(self._stdin.fileno(), self._input) :]
        except BrokenPipeError:
            self._input = memoryview(b"")
        if not self._input:
            self._pipes.unregister(self._stdin)

    def _drop(self, key: selectors.SelectorKey) -> None:
        self._pipes.unregister(key.fileobj)
        key.fileobj.close()  # type: ignore[union-attr]

    def _take_events(self) -> None:
        *lines, rest = self._events.split(b"\n")
        self._events[:] = rest[:4096]
        for line in lines:
            try:
                event = json.loads(line)
                seen = Connection(audit.LAYER, str(event["call"]), str(event["destination"]), event["allowed"] is True)
            except (ValueError, TypeError, KeyError, RecursionError):
                seen = Connection(audit.LAYER, "write", "the guard's own record")
            # Allowed connections never crowd a refused one out of the record.
            if sum(known.allowed == seen.allowed for known in self.connections) < MAX_CONNECTIONS:
                self.connections[seen] = None
