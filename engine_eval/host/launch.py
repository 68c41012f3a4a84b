"""What to start in a guarded process, and under which limits."""

import json
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from engine_eval.host.plugins import Plugin


@dataclass(frozen=True)
class Limits:
    # Seconds for one request.
    timeout: float = 300.0
    max_memory: int | None = None
    allow_read: Sequence[Path] = ()
    allow_connect: Sequence[tuple[str, int]] = ()


@dataclass(frozen=True)
class Program:
    """A command line. A Python plugin's runs the worker, which adds the audit hook."""

    argv: Sequence[str]
    plugins: Sequence[Plugin] = ()

    @classmethod
    def of_plugins(cls, server: str, plugins: Sequence[Plugin], limits: Limits) -> "Program":
        """`server` is the module whose `open_server` answers requests for these plugins."""
        plan = {
            "server": server,
            "plugins": [(plugin.group, plugin.name, plugin.target) for plugin in plugins],
            "path": [str(plugin.location) for plugin in plugins],
            "allowed": limits.allow_connect,
        }
        return cls([sys.executable, "-P", "-m", "engine_eval.host.worker", json.dumps(plan)], plugins)


@contextmanager
def private_folder() -> Iterator[Path]:
    """A folder for one process, whose name says nothing of what the process is for."""
    with tempfile.TemporaryDirectory(prefix="ee-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def make_scratch(folder: Path) -> Path:
    scratch = folder / "scratch"
    for name in ("home", "tmp"):
        (scratch / name).mkdir(parents=True)
    return scratch


def environment(scratch: Path, extra: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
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
