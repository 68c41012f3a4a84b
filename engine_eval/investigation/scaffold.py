"""Starting points for an engine or a suite of one's own."""

import re
import shutil
from pathlib import Path

from engine_eval.common.data import DATA
from engine_eval.common.errors import EvalError
from engine_eval.common.folder import filled_whole


def write_suite(folder: Path) -> None:
    with filled_whole(folder) as new:
        shutil.copytree(DATA / "fixtures" / "new-suite", new, dirs_exist_ok=True)


def write_engine(folder: Path) -> str:
    """Returns the engine's name, which is the folder's."""
    name = "-".join(re.findall(r"[a-z0-9]+", folder.resolve().name.lower()))
    if name in ("", "key", "rules", "eval"):
        raise EvalError(f"{folder}: the engine is named after its folder, and '{name}' cannot be used")
    # A prefix keeps the module apart from the standard library's, and the project from others on PyPI.
    module = f"engine_{name.replace('-', '_')}"
    with filled_whole(folder) as new:
        for file in (DATA / "fixtures" / "new-engine").glob("*.*"):
            text = file.read_text(encoding="utf-8").replace("NAME", name).replace("MODULE", module)
            (new / file.name.replace("MODULE", module)).write_text(text, encoding="utf-8")
    return name
