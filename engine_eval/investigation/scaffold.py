"""A starting point for a suite of one's own."""

import shutil
from pathlib import Path

from engine_eval.cases.worlds.as_suite import write_world
from engine_eval.common.data import DATA
from engine_eval.common.folder import filled_whole


def write_suite(folder: Path, world: int | None = None) -> None:
    """Writes a small suite, or the world with this seed, into a new or empty folder."""
    with filled_whole(folder) as new:
        if world is not None:
            write_world(world, new)
        else:
            shutil.copytree(DATA / "fixtures" / "new-suite", new, dirs_exist_ok=True)
