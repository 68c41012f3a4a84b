"""One guarded process: its pipes, its log and its limits."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Self

from engine_eval.host.launch import Program
from engine_eval.host.memory import MemoryGauge
from engine_eval.host.spawn import Place, spawn
from engine_eval.host.watch import AUDIT_HOOK, Watch

MAX_LOG_BYTES = 16 * 2**20
_POLL_SECONDS = 0.2
_CLEAN_UP_SECONDS = 30
_MAX_EVENT_BYTES = 4096


class ProcessError(Exception):
    """The process can give no more answers. The message completes "the engine ..."."""


class TimeIsUp(ProcessError):
    """The process passed its deadline."""


class GuardedProcess:
    """A program, started under the guard.

    Leaving the `with` block kills it and all that it started.
    """

    def __init__(self, program: Program, place: Place, variables: Mapping[str, str]) -> None:
        self.limits = program.limits
        self.output = bytearray()
        self.log = bytearray()
        self.watch = Watch(env_withheld=sorted(program.withheld))
        try:
            self._spawned = spawned = spawn(program, place, variables)
        except OSError as error:
            raise ProcessError(f"could not be started: {error}") from error
        self._child = child = spawned.child
        assert child.stdin and child.stdout and child.stderr
        self._stdin, self._stdout = child.stdin, child.stdout
        self._killed = False
        self._input = memoryview(b"")
        self._gauge = MemoryGauge(child.pid, root_counts=not spawned.warden_events)
        self._measured = time.monotonic()
        os.set_blocking(self._stdin.fileno(), False)
        self._pipes = selectors.DefaultSelector()
        self._pipes.register(self._stdout, selectors.EVENT_READ, self.output.extend)
        self._pipes.register(child.stderr, selectors.EVENT_READ, self.log.extend)
        if spawned.hook_record:
            self.watch.layers.append(AUDIT_HOOK)
            self._read_lines(spawned.hook_record, self.watch.take_from_hook)
        if spawned.warden_events:
            self._read_lines(spawned.warden_events, self.watch.take_from_warden)
        else:
            self.watch.pid = child.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def write(self, data: bytes) -> None:
        """Queues input, which `pump` sends as the process takes it."""
        if not self._input:
            self._pipes.register(self._stdin, selectors.EVENT_WRITE)
        self._input = memoryview(bytes(self._input) + data)

    def pump(self, deadline: float, *, until_exit: bool = False) -> bool:
        """Moves bytes for a moment and enforces the limits. False once no more output can come."""
        if time.monotonic() > deadline:
            raise TimeIsUp(f"gave no answer within {self.limits.timeout:g} s (--timeout)")
        # Asked first: what it writes just before it ends must still be read.
        was_running = self._child.poll() is None
        moved = self._move(
            min(_POLL_SECONDS if self._pipes.get_map() else 0.001, deadline - time.monotonic())
        )
        if len(self.log) > MAX_LOG_BYTES:
            raise ProcessError(f"flooded its log with more than {MAX_LOG_BYTES // 2**20} MiB")
        if time.monotonic() - self._measured > _POLL_SECONDS:
            self._measured = time.monotonic()
            self.peak_memory(look_for_children=True)
        return (until_exit or not self._stdout.closed) and (moved or was_running)

    def peak_memory(self, *, look_for_children: bool = False) -> int:
        """The most bytes that it has used so far.

        Raises `ProcessError` if that is over its limit.
        """
        peak = self._gauge.read(look_for_children=look_for_children)
        if (limit := self.limits.max_memory) and peak > limit:
            raise ProcessError(f"used more than {limit / 2**20:,.0f} MiB of memory (--max-memory)")
        return peak

    def status(self) -> int | None:
        """The exit status, or minus the signal's number; None while the program runs."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout=1)
        self._drain()
        return self._child.returncode if self.watch.status is None else self.watch.status

    def ending(self) -> str:
        """How the process ended, once its output has."""
        status = self.status()
        if self.watch.not_started:
            return f"could not be started ({self.watch.not_started})"
        if status is None:
            return "closed its output"
        names = {number.value: number.name for number in signal.Signals}
        return (
            f"exited with status {status}"
            if status >= 0
            else f"was killed by {names.get(-status, 'a signal')}"
        )

    def end_input(self) -> None:
        """Closes its standard input, and drops whatever was still queued."""
        if self._input:
            self._pipes.unregister(self._stdin)
            self._input = memoryview(b"")
        self._stdin.close()

    def kill(self) -> None:
        """Ends the process and all that it started, and takes what is left in the pipes."""
        if self._killed:
            return
        self._killed = True
        if self._spawned.lifeline:
            self._spawned.lifeline.close()
            # The warden cannot finish while its last events wait for room in their pipe.
            deadline = time.monotonic() + _CLEAN_UP_SECONDS
            events = self._spawned.warden_events
            while events and not events.closed and time.monotonic() < deadline:
                self._move(_POLL_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self.end_input()
        self._drain()
        for key in list(self._pipes.get_map().values()):
            self._drop(key)
        self._pipes.close()

    def _drain(self) -> None:
        for _ in range(16):
            if not self._move(0):
                return

    def _move(self, wait: float) -> bool:
        ready = self._pipes.select(wait)
        for key, _ in ready:
            if key.fileobj is self._stdin:
                self._feed()
            elif chunk := os.read(key.fd, 2**18):
                key.data(chunk)
            else:
                self._drop(key)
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

    def _read_lines(self, pipe: IO[bytes], take: Callable[[bytes], None]) -> None:
        pending = b""

        def split(chunk: bytes) -> None:
            nonlocal pending
            *lines, rest = (pending + chunk).split(b"\n")
            pending = rest[:_MAX_EVENT_BYTES]
            for line in lines:
                take(line)

        self._pipes.register(pipe, selectors.EVENT_READ, split)
