"""Writes the sample study."""

import shutil
from pathlib import Path

from engine_eval.common.data import DATA

_SAMPLE = DATA / "fixtures" / "study"


def write_sample(folder: Path) -> None:
    """Each oracle and seeded output is completed from the common files, so that every task stands
    alone.
    """
    shutil.copytree(
        _SAMPLE, folder, ignore=shutil.ignore_patterns("common", "__pycache__"), dirs_exist_ok=True
    )
    for oracle in folder.glob("tasks/*/oracle"):
        shutil.copy(_SAMPLE / "common" / "judge.py", oracle)
        for seeded in oracle.glob("validation/*"):
            for file in ("common/claims.json", "common/report.md", "arms/analysis.py"):
                shutil.copy(_SAMPLE / file, seeded)
