"""What to start in a guarded process, and under which limits."""

import json
import os
import secrets
import shlex
import site
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.host import program_files
from engine_eval.host.access import Access, grant
from engine_eval.host.limits import Limits
from engine_eval.host.plugins import Plugin
from engine_eval.host.variables import withheld_variables

# HTTP clients fail as they start if they cannot read the file that one of these names.
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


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
    # The names of those that are kept from it all the same.
    withheld: frozenset[str] = frozenset()


def guarded(
    argv: Sequence[str], code: Iterable[Path], limits: Limits, secret: Iterable[Path]
) -> Program:
    """Sets up the guard for a command.

    It may read its `code` and what the user allows, but nothing `secret`.
    """
    certificates = [Path(path) for name in _CERTIFICATES if (path := os.environ.get(name))]
    code = [*code, *certificates]
    return Program(
        argv, limits, grant(code, limits.allow_read, secret), withheld=withheld_variables(limits)
    )


def plugin_program(plugins: Sequence[Plugin], limits: Limits, secret: Iterable[Path]) -> Program:
    """A worker that answers requests with the first plugin. Any other wraps it."""
    plan = {
        "server": f"engine_eval.host.serve_{plugins[0].kind}",
        "plugins": [(plugin.group, plugin.name, plugin.target) for plugin in plugins],
        "path": [str(plugin.location) for plugin in plugins],
        "allowed": limits.allow_connect,
    }
    argv = [sys.executable, "-P", "-m", "engine_eval.host.worker", json.dumps(plan)]
    return replace(guarded(argv, program_files.of_plugins(plugins), limits, secret), in_worker=True)


def split_command(command: str | Sequence[str], cwd: Path) -> list[str]:
    """Splits as a shell would, but no shell runs it.

    A program named by a relative path is looked for in `cwd`.
    """
    try:
        argv = shlex.split(command) if isinstance(command, str) else list(map(os.fspath, command))
    except ValueError as error:
        raise EvalError(f"the command cannot be read: {error}: {command}") from error
    if not argv or not program_files.find_program(argv[0], cwd):
        raise EvalError(
            "the command's program was not found, or is not executable: "
            f"'{argv[0] if argv else ''}'"
        )
    return argv


def environment(program: Program, scratch: Path, extra: Mapping[str, str]) -> dict[str, str]:
    """The variables of a guarded process. Its home and its temporary files lie in `scratch`."""
    names = os.environ.keys() if program.inherits is None else os.environ.keys() & program.inherits
    inherited = {
        name: os.environ[name] for name in names - program.withheld if not name.startswith("XDG_")
    }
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
