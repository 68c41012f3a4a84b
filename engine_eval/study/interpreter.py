"""The Python that a study's commands run in, and the package versions that the plan pins."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

_DESCRIBE = """
import importlib.metadata as m, json, sys
def version(name):
    try: return m.version(name)
    except m.PackageNotFoundError: return None
print(json.dumps([list(sys.version_info[:2]), {name: version(name) for name in sys.argv[1:]}]))
"""


@dataclass(frozen=True)
class Python:
    """The study's pinned environment, as the machine that runs a command has it."""

    program: str | None = None
    pins: tuple[tuple[str, str], ...] = ()

    @property
    def path(self) -> str:
        """The interpreter: by default, the one that runs engine-eval on this machine."""
        return self.program or sys.executable

    def resolve(self, argv: list[str]) -> list[str]:
        """The command, with this interpreter in place of the program `python`."""
        return [self.path, *argv[1:]] if argv[0] == "python" else argv

    def version(self) -> list[int]:
        """Its major and minor version."""
        return _describe(self)[0]

    def problem(self) -> str | None:
        """How this machine differs from the pins, if it does."""
        try:
            installed = _describe(self)[1]
        except (OSError, ValueError, subprocess.SubprocessError):
            return f"{self.path} does not run as Python"
        for name, pin in self.pins:
            if installed[name] != pin:
                return f"{name}=={pin} is pinned, and {installed[name] or 'none'} is installed"
        return None


@cache
def _describe(python: Python) -> tuple[list[int], dict[str, str | None]]:
    argv = [python.path, "-c", _DESCRIBE, *dict(python.pins)]
    version, installed = json.loads(
        subprocess.run(argv, capture_output=True, check=True, timeout=60).stdout
    )
    return version, installed
