"""Runs one command to its end under the guard: an arm, a re-run, an oracle or a grader."""

import json
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.host import launch, program_files
from engine_eval.host.access import Access, grant
from engine_eval.host.limits import Limits, parse_destination
from engine_eval.host.process import MAX_LOG_BYTES, GuardedProcess, ProcessError, TimeIsUp
from engine_eval.host.spawn import Place
from engine_eval.host.watch import Watch
from engine_eval.study.trees import Tree

_ALWAYS_PASSED = ("PATH", "LANG", "LC_ALL", "TZ", "PYTHONPATH")
_DESCRIBE = """
import importlib.metadata as m, json, sys
def version(name):
    try: return m.version(name)
    except m.PackageNotFoundError: return None
print(json.dumps([list(sys.version_info[:2]), {name: version(name) for name in sys.argv[1:]}]))
"""
# Set when the study is interrupted, to end the commands that other threads are waiting on.
STOP = threading.Event()


@dataclass(frozen=True)
class Python:
    """The study's pinned environment, as the machine that runs a command has it."""

    program: str | None = None
    pins: tuple[tuple[str, str], ...] = ()

    @property
    def path(self) -> str:
        return self.program or sys.executable

    def version(self) -> list[int]:
        return _describe(self)[0]

    def problem(self) -> str | None:
        try:
            found = _describe(self)[1]
        except (OSError, ValueError, subprocess.SubprocessError):
            return f"{self.path} does not run as Python"
        wrong = (
            f"{name}=={pin} is pinned, and {found[name] or 'none'} is installed"
            for name, pin in self.pins
            if found[name] != pin
        )
        return next(wrong, None)


@cache
def _describe(python: Python) -> tuple[list[int], dict[str, str | None]]:
    told = subprocess.run(
        [python.path, "-c", _DESCRIBE, *dict(python.pins)], capture_output=True, check=True, timeout=60
    )
    version, installed = json.loads(told.stdout)
    return version, installed


@dataclass(frozen=True)
class Launch:
    # "python" stands for the pinned interpreter, and a word that is one of `files` for that file's copy.
    argv: tuple[str, ...]
    python: Python
    secret: tuple[Path, ...]
    files: Tree = field(default_factory=Tree)
    allow_read: tuple[Path, ...] = ()
    allow_connect: tuple[str, ...] = ()
    env: tuple[str, ...] = ()


@dataclass
class Ended:
    watch: Watch = field(default_factory=Watch)
    seconds: float = 0.0
    stdout: bytes = b""
    stderr: bytes = b""
    timed_out: bool = False
    not_started: bool = False
    # Killed for its output or its log.
    flooded: bool = False
    # How it ended, unless it exited with status 0.
    failure: str | None = None


class Sandbox:
    """A private folder. Commands start in its `work` folder, and share a HOME."""

    def __init__(self, folder: Path, what: Launch) -> None:
        self.work, self.files = folder / "work", folder / "files"
        self._what, self._scratch = what, launch.make_scratch(folder)
        self.work.mkdir()
        what.files.write(self.files)

    def run(self, seconds: float, variables: Mapping[str, str] | None = None) -> Ended:
        ended = Ended()
        try:
            process = GuardedProcess(
                self._program(seconds), Place(self._scratch, [self.work], [self.files]), variables or {}
            )
        except (ProcessError, EvalError) as error:
            return Ended(not_started=True, failure=str(error))
        began = time.monotonic()
        with process:
            process.end_input()
            try:
                while process.pump(began + seconds, until_exit=True):
                    if STOP.is_set():
                        raise ProcessError("was stopped")
                    if len(process.output) > MAX_LOG_BYTES:
                        raise ProcessError(f"wrote more than {MAX_LOG_BYTES >> 20} MiB of output")
                ended.failure = process.ending() if process.status() or process.watch.not_started else None
            except TimeIsUp:
                ended.timed_out, ended.failure = True, f"was still running after {seconds:g} s"
            except ProcessError as error:
                ended.flooded, ended.failure = not STOP.is_set(), str(error)
            ended.seconds = time.monotonic() - began
        ended.watch, ended.not_started = process.watch, bool(process.watch.not_started)
        ended.stdout, ended.stderr = bytes(process.output), bytes(process.log)
        return ended

    def _program(self, seconds: float) -> launch.Program:
        what = self._what
        first, *rest = what.argv
        words = [what.python.path if first == "python" else first, *rest]
        argv = [str(self.files / word) if word in what.files.files else word for word in words]
        outside = tuple(
            word for word in words if word not in what.files.files and (Path(word).is_absolute() or word == words[0])
        )
        access = _access(outside, what.python.path, what.allow_read, what.secret)
        limits = Limits(seconds, allow_connect=tuple(map(parse_destination, what.allow_connect)))
        return launch.Program(argv, limits, access, cwd=self.work, inherits=frozenset((*_ALWAYS_PASSED, *what.env)))


@cache
def _access(words: tuple[str, ...], python: str, allow_read: tuple[Path, ...], secret: tuple[Path, ...]) -> Access:
    """Worked out once for each command, since it means searching folders."""
    own = program_files.of_plugins([]) if python == sys.executable else program_files.of_command([python], Path("/"))
    if words and (shutil.which(words[0]) or Path(words[0]).is_absolute()):
        own |= program_files.of_command(words, Path("/"))
    return grant(own, allow_read, secret)
