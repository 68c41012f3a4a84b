"""What to start in a guarded process, and under which limits."""

import json
import os
import secrets
import shlex
import shutil
import site
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.host import belongings
from engine_eval.host.access import Access, grant
from engine_eval.host.limits import Limits
from engine_eval.host.plugins import Plugin


@dataclass(frozen=True)
class Program:
    """A command line, with all that the guard needs to know about it."""

    argv: Sequence[str]
    limits: Limits
    # None switches the whole guard off, to measure what it costs.
    access: Access | None
    # A Python plugin runs in the worker, which adds the audit hook.
    in_worker: bool = False
    # By default the scratch folder.
    cwd: Path | None = None
    # The names of the variables that it takes from our environment. By default, all.
    inherits: frozenset[str] | None = None

    @classmethod
    def of_plugins(cls, server: str, plugins: Sequence[Plugin], limits: Limits, secret: Iterable[Path]) -> "Program":
        """`server` is the module whose `open_server` answers requests for these plugins."""
        plan = {
            "server": server,
            "plugins": [(plugin.group, plugin.name, plugin.target) for plugin in plugins],
            "path": [str(plugin.location) for plugin in plugins],
            "allowed": limits.allow_connect,
        }
        argv = [sys.executable, "-P", "-m", "engine_eval.host.worker", json.dumps(plan)]
        return cls(argv, limits, grant(belongings.of_plugins(plugins), limits.allow_read, secret), in_worker=True)

    @classmethod
    def of_command(cls, command: str | Sequence[str], limits: Limits, secret: Iterable[Path]) -> "Program":
        """The command runs where the user stands, so that relative paths mean what they mean to the user."""
        argv, cwd = split_command(command), Path.cwd()
        return cls(argv, limits, grant(belongings.of_command(argv, cwd), limits.allow_read, secret), cwd=cwd)


def split_command(command: str | Sequence[str]) -> list[str]:
    """Splits as a shell would, but no shell runs it."""
    try:
        argv = shlex.split(command) if isinstance(command, str) else list(map(os.fspath, command))
    except ValueError as error:
        raise EvalError(f"the command cannot be read: {error}: {command}") from error
    if not argv or not shutil.which(argv[0]):
        raise EvalError(f"the command's program was not found, or is not executable: '{argv[0] if argv else ''}'")
    return argv


@contextmanager
def private_folder(parent: Path | None = None) -> Iterator[Path]:
    """A folder for one process, whose name says nothing of what the process is for."""
    with tempfile.TemporaryDirectory(prefix="ee-", dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def make_scratch(folder: Path) -> Path:
    scratch = folder / "scratch"
    for name in ("home", "tmp"):
        (scratch / name).mkdir(parents=True)
    return scratch


def environment(scratch: Path, extra: Mapping[str, str], inherits: frozenset[str] | None) -> dict[str, str]:
    names = (name for name in os.environ if not name.startswith("XDG_") and (inherits is None or name in inherits))
    inherited = {name: os.environ[name] for name in names}
    if search := inherited.get("PYTHONPATH"):
        inherited["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search.split(os.pathsep)))
    return {
        **inherited,
        "HOME": str(scratch / "home"),
        "TMPDIR": str(scratch / "tmp"),
        # HOME moves, and packages installed with `pip --user` must not move with it.
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": str(secrets.randbelow(2**32 - 1) + 1),
        "ENGINE_EVAL_SCRATCH": str(scratch),
        **extra,
    }
