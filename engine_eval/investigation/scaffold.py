"""Starting points for an engine or a suite of one's own."""

import re
import shutil
from pathlib import Path

from jinja2 import StrictUndefined, Template

from engine_eval.cases.worlds.as_suite import write_world
from engine_eval.common.data import DATA
from engine_eval.common.errors import EvalError
from engine_eval.common.folder import filled_whole


def write_suite(folder: Path, world: int | None = None) -> None:
    """Writes a small suite, or the world with this seed, into a new or empty folder."""
    with filled_whole(folder) as new:
        if world is not None:
            write_world(world, new)
        else:
            shutil.copytree(DATA / "fixtures" / "new-suite", new, dirs_exist_ok=True)


def write_engine(folder: Path) -> str:
    """Writes an installable engine, with a test, into a new or empty folder. Returns the engine's name."""
    name = "-".join(re.findall(r"[a-z0-9]+", folder.resolve().name.lower()))
    if name in ("", "key", "rules", "eval"):
        raise EvalError(f"{folder}: the engine is named after its folder, and '{name}' cannot be used")
    # A prefix keeps the module apart from the standard library's, and the project from others on PyPI.
    module = f"engine_{name.replace('-', '_')}"
    targets = {
        "engine.py": f"{module}.py",
        "pyproject.toml.jinja": "pyproject.toml",
        "test_engine.py.jinja": "test_engine.py",
    }
    with filled_whole(folder) as new:
        for source, target in targets.items():
            text = (DATA / "fixtures" / "new-engine" / source).read_text(encoding="utf-8")
            template = Template(text, undefined=StrictUndefined, keep_trailing_newline=True)
            (new / target).write_text(template.render(name=name, module=module), encoding="utf-8")
    return name
