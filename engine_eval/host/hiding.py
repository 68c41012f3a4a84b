"""How the layers above tell the guard which of their files hold answers.

A package that owns such files lists them as `RULES` in a module named `hidden_files`. The guard
applies every package's rules to every program, because an engine must not read a study's oracle any
more than a suite's key.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

from engine_eval.common.data import PACKAGE


@dataclass(frozen=True)
class HiddenFiles:
    """In any folder that holds all of `marks`, the entries `names` are kept from
    guarded programs.
    """

    marks: tuple[str, ...]
    names: tuple[str, ...]

    def inside(self, folder: Path) -> list[Path]:
        """The paths to hide in a folder that is known to be of this kind."""
        return [folder / name for name in self.names]


def hidden_in(folder: Path, entries: Collection[str]) -> list[Path]:
    """What the rules hide in a folder that has these entries."""
    fitting = [rule for rule in _rules() if all(mark in entries for mark in rule.marks)]
    return [path for rule in fitting for path in rule.inside(folder)]


@cache
def _rules() -> list[HiddenFiles]:
    owners = sorted(module.parent.name for module in PACKAGE.glob("*/hidden_files.py"))
    return [
        rule
        for owner in owners
        for rule in import_module(f"engine_eval.{owner}.hidden_files").RULES
    ]
