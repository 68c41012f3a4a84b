"""Runs one command to its end under the guard: an arm, a re-run, an oracle or a grader."""

import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from engine_eval.common.disk import require_room
from engine_eval.common.errors import EvalError
from engine_eval.common.temporary import private_folder
from engine_eval.host import program_files
from engine_eval.host.launch import Program, guarded
from engine_eval.host.limits import Limits
from engine_eval.host.process import MAX_LOG_BYTES, GuardedProcess, ProcessError, TimeIsUp
from engine_eval.host.spawn import Place
from engine_eval.host.watch import Watch
from engine_eval.study.file_tree import Tree
from engine_eval.study.interpreter import Python
from engine_eval.trials.executors import STOP

_ALWAYS_PASSED = ("PATH", "LANG", "LC_ALL", "TZ", "PYTHONPATH")


@dataclass(frozen=True)
class Launch:
    """A command with all that it needs, ready to be sent to any machine."""

    # "python" stands for the pinned interpreter, and a word that is one of `files` for that file's
    # copy.
    argv: list[str]
    python: Python
    # The study's own files, which it must not read.
    secret: tuple[Path, ...]
    files: Tree = field(default_factory=Tree)
    limits: Limits = field(default_factory=Limits)
    # The names of the variables that it is passed.
    env: tuple[str, ...] = ()


@dataclass
class Ended:
    """What a command did."""

    watch: Watch = field(default_factory=Watch)
    seconds: float = 0.0
    stdout: bytes = b""
    stderr: bytes = b""
    timed_out: bool = False
    not_started: bool = False
    # Killed for the size of its output or its log.
    flooded: bool = False
    # How it ended, unless it exited with status 0.
    failure: str | None = None


class Sandbox:
    """A command's private folder.

    Each run of it starts in `work`, and finds the HOME that the last one left.
    """

    def __init__(self, folder: Path, launch: Launch) -> None:
        self.work = folder / "work"
        self.has_failed = False
        self._launch, self._files = launch, folder / "files"
        self._place = Place(folder, writable=[self.work], readable=[self._files])
        launch.files.write(self._files)

    def run(self, seconds: float, variables: Mapping[str, str] | None = None) -> Ended:
        """Runs the command until it exits or `seconds` have passed."""
        ended = self._run(seconds, variables or {})
        self.has_failed |= bool(ended.failure) and not ended.timed_out
        return ended

    def _run(self, seconds: float, variables: Mapping[str, str]) -> Ended:
        try:
            process = GuardedProcess(self._program(), self._place, variables)
        except (ProcessError, EvalError) as error:
            return Ended(not_started=True, failure=str(error))
        ended, began = Ended(process.watch), time.monotonic()
        with process:
            try:
                ended.failure = _wait(process, began + seconds)
            except TimeIsUp:
                ended.timed_out, ended.failure = True, f"was still running after {seconds:g} s"
            except ProcessError as error:
                ended.flooded, ended.failure = not STOP.is_set(), str(error)
            ended.seconds = time.monotonic() - began
        ended.not_started = bool(process.watch.not_started)
        ended.stdout, ended.stderr = bytes(process.output), bytes(process.log)
        ended.failure = ended.failure and process.watch.explain(
            ended.failure, ended.stderr.decode(errors="replace")
        )
        return ended

    def _program(self) -> Program:
        launch, sent = self._launch, self._launch.files.files
        words = launch.python.resolve(launch.argv)
        installed = [
            word
            for word in words
            if word not in sent and (Path(word).is_absolute() or word == words[0])
        ]
        return replace(
            _guard(tuple(installed), launch.python.path, launch.limits, launch.secret),
            argv=[str(self._files / word) if word in sent else word for word in words],
            cwd=self.work,
            inherits=frozenset((*_ALWAYS_PASSED, *launch.env)),
            # It inherits only what the plan names, and may have those though they are secrets.
            withheld=frozenset(),
        )


@contextmanager
def open_sandbox(launch: Launch, task: Tree, out: Tree) -> Iterator[Sandbox]:
    """A sandbox whose working folder holds `input/` and `out/`. It is removed afterwards."""
    with private_folder() as folder:
        sandbox = Sandbox(folder, launch)
        task.write(sandbox.work / "input")
        out.write(sandbox.work / "out")
        yield sandbox
    # What it wrote is gone by now, so a command cannot earn another attempt by filling the disk.
    if sandbox.has_failed:
        require_room()


def _wait(process: GuardedProcess, deadline: float) -> str | None:
    """How the process failed, or None if it exited with status 0."""
    process.end_input()
    while process.pump(deadline, until_exit=True):
        if STOP.is_set():
            raise ProcessError("was stopped")
        if len(process.output) > MAX_LOG_BYTES:
            raise ProcessError(f"wrote more than {MAX_LOG_BYTES >> 20} MiB of output")
    return process.ending() if process.status() or process.watch.not_started else None


@cache
def _guard(
    installed: tuple[str, ...], python: str, limits: Limits, secret: tuple[Path, ...]
) -> Program:
    """Set up once for each command, since it searches folders.

    `installed` has the words that may name its code.
    """
    code = (
        program_files.of_plugins([])
        if python == sys.executable
        else program_files.of_command([python], Path("/"))
    )
    if installed and (shutil.which(installed[0]) or Path(installed[0]).is_absolute()):
        code |= program_files.of_command(installed, Path("/"))
    return guarded(installed, code, limits, secret)
