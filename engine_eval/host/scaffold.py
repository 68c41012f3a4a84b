"""A starting point for a plugin of one's own."""

import re
from pathlib import Path
from typing import Literal

from jinja2 import StrictUndefined, Template

from engine_eval.common.data import DATA
from engine_eval.common.errors import EvalError
from engine_eval.common.folder import filled_whole
from engine_eval.host.plugins import installed


def write_plugin(kind: Literal["engine", "agent"], folder: Path) -> str:
    """Writes an installable plugin, with a test, into a new or empty folder.

    Returns the plugin's name.
    """
    name = "-".join(re.findall(r"[a-z0-9]+", folder.resolve().name.lower()))
    if name in (
        "",
        "eval",
        *(plugin.name for plugin in installed() if plugin.bundled and plugin.kind == kind),
    ):
        raise EvalError(
            f"{folder}: the {kind} is named after its folder, and '{name}' cannot be used"
        )
    # A prefix keeps the module apart from the standard library's, and the project from others on
    # PyPI.
    module = f"{kind}_{name.replace('-', '_')}"
    targets = {
        f"{kind}.py": f"{module}.py",
        "pyproject.toml.jinja": "pyproject.toml",
        f"test_{kind}.py.jinja": f"test_{kind}.py",
    }
    with filled_whole(folder) as new:
        for source, target in targets.items():
            text = (DATA / "fixtures" / f"new-{kind}" / source).read_text(encoding="utf-8")
            template = Template(text, undefined=StrictUndefined, keep_trailing_newline=True)
            (new / target).write_text(template.render(name=name, module=module), encoding="utf-8")
    return name
