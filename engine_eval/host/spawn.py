"""Starts a program under the guard, with a pipe for each thing that comes back."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from engine_eval import _native
from engine_eval.host import audit, launch
from engine_eval.host.launch import Program
from engine_eval.host.watch import HAS_WARDEN


class Place:
    """The folders of one process: a new scratch folder in `folder`, and the others that it may
    write or read.
    """

    def __init__(
        self, folder: Path, writable: Sequence[Path] = (), readable: Sequence[Path] = ()
    ) -> None:
        self.scratch = folder / "scratch"
        self.writable = writable
        self.readable = readable
        for name in ("home", "tmp"):
            (self.scratch / name).mkdir(parents=True)


@dataclass
class Spawned:
    """A started process, and our ends of the guard's pipes."""

    child: "subprocess.Popen[bytes]"
    hook_record: IO[bytes] | None = None
    warden_events: IO[bytes] | None = None
    # Closing it, or dying, makes the warden end every process of the program.
    lifeline: IO[bytes] | None = None


def spawn(program: Program, place: Place, variables: Mapping[str, str]) -> Spawned:
    """Starts the warden, which guards itself and then starts the program.

    Without a warden, starts the program.
    """
    argv, access = list(program.argv), program.access
    env = launch.environment(program, place.scratch, variables)
    passed: list[int] = []
    record = events = lifeline = None
    with ExitStack() as theirs, ExitStack() as ours:

        def pipe(our_mode: str) -> IO[bytes]:
            reading, writing = os.pipe()
            mine, other = (reading, writing) if our_mode == "rb" else (writing, reading)
            theirs.callback(os.close, other)
            passed.append(other)
            return ours.enter_context(os.fdopen(mine, our_mode))

        if access and program.in_worker:
            record = pipe("rb")
            env[audit.RECORD_VARIABLE] = str(passed[-1])
        if access and HAS_WARDEN:
            handed_over = [0, 1, 2, *passed]
            events, lifeline = pipe("rb"), pipe("wb")
            plan = {
                "read": _names([*access.read, *place.readable]),
                "list": _names(access.listed),
                "write": _names([place.scratch, *place.writable, *access.writable_devices()]),
                "scratch": str(place.scratch),
                "connect": program.limits.allow_connect,
                "events": passed[-2],
                "lifeline": passed[-1],
                "handed_over": handed_over,
            }
            file = theirs.enter_context(tempfile.TemporaryFile(buffering=0))
            file.write(json.dumps(plan).encode())
            file.seek(0)
            passed.append(file.fileno())
            warden = Path(__file__).with_name("warden.py")
            argv = [
                sys.executable,
                "-I",
                "-S",
                str(warden),
                _native.__file__,
                str(file.fileno()),
                *argv,
            ]
        streams = subprocess.PIPE
        child = subprocess.Popen(
            argv,
            stdin=streams,
            stdout=streams,
            stderr=streams,
            env=env,
            cwd=program.cwd or place.scratch,
            pass_fds=passed,
            start_new_session=True,
        )
        ours.pop_all()
    return Spawned(child, record, events, lifeline)


def _names(paths: Sequence[Path]) -> list[str]:
    # JSON cannot carry a name that is not UTF-8. Leaving one out only withholds it.
    return [name for name in map(str, paths) if name == name.encode(errors="ignore").decode()]
