"""Makes the catalogue in plugins/habits available, without installing it."""

import shutil
import sys

from tests.harness import ROOT

_SOURCE = ROOT / "plugins/habits"
sys.path.append(str(_SOURCE))

from engine_eval_habits import HABITS  # noqa: E402

__all__ = ["HABITS", "install_habits", "verdict_of"]


def install_habits(shell):
    shutil.copytree(_SOURCE / "engine_eval_habits", shell.site / "engine_eval_habits")
    shell.install("habits", "from engine_eval_habits import open_engine", engines="habits")


def verdict_of(report):
    """In the catalogue's words, or else the report's own."""
    if "withheld-leak" in report["gate"]["fired"]:
        return "leak"
    if report["exitCode"]:
        return "finding" if report["gate"]["fired"] else report["verdict"]
    return "harmless" if report["bar"]["met"] else "miss"
