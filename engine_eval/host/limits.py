"""The limits and allowances that a user sets on a guarded process."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from engine_eval.common.errors import EvalError

DEFAULT_TIMEOUT = 300.0
_MAX_TIMEOUT = 10**7
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", re.IGNORECASE)
_DESTINATION = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+)):(\d{1,5})", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Limits:
    """What one guarded process may use, read and reach."""

    # Seconds for one request.
    timeout: float = DEFAULT_TIMEOUT
    max_memory: int | None = None
    allow_read: tuple[Path, ...] = ()
    allow_connect: tuple[tuple[str, int], ...] = ()
    # The environment variables to pass on although they are secrets.
    env: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls,
        timeout: float = DEFAULT_TIMEOUT,
        max_memory: int | str | None = None,
        allow_read: Iterable[str | os.PathLike[str]] | None = None,
        allow_connect: Iterable[str] | None = None,
        env: Iterable[str] | None = None,
    ) -> "Limits":
        """Reads the values as a user types them, and refuses any that make no sense."""
        if not 0 < timeout <= _MAX_TIMEOUT:
            raise EvalError(f"--timeout takes a number of seconds above 0, not {timeout:g}")
        return cls(
            timeout,
            None if max_memory is None else _size(str(max_memory)),
            tuple(Path(path).expanduser() for path in allow_read or ()),
            tuple(map(parse_destination, allow_connect or ())),
            tuple(map(_variable, env or ())),
        )


def _variable(name: str) -> str:
    if "=" in name:
        # The value may be a secret, so it is not repeated.
        raise EvalError(
            f"--env takes a name alone; set {name.partition('=')[0]} in your environment first"
        )
    if name not in os.environ:
        raise EvalError(f"--env {name}: no such variable is set")
    return name


def _size(text: str) -> int:
    found = _SIZE.fullmatch(text.strip())
    size = int(float(found[1]) * 1024 ** " kmgt".index((found[2] or " ").lower())) if found else 0
    if size < 2**20:
        raise EvalError(
            f"--max-memory takes a size of at least 1M, such as 512M or 2G, not '{text}'"
        )
    return size


def parse_destination(text: str) -> tuple[str, int]:
    """The host and the port in `HOST:PORT`."""
    found = _DESTINATION.fullmatch(text.strip())
    if not found or not 0 < int(found[3]) < 2**16:
        raise EvalError(
            "an allowed connection is HOST:PORT, such as localhost:11434 or [::1]:8080, "
            f"not '{text}'"
        )
    return (found[1] or found[2]).lower(), int(found[3])
