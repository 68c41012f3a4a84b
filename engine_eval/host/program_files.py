"""Where a program's own code and environment lie."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import distributions
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from engine_eval.common.data import CHECKOUT, PACKAGE
from engine_eval.host.plugins import Plugin

_LOCATE = """
import importlib.util, sys
spec = importlib.util.find_spec(sys.argv[1])
print(spec.origin, *(spec.submodule_search_locations or ()), sep="\\n")
"""


def of_plugins(plugins: Iterable[Plugin]) -> set[Path]:
    """This Python, its import path, and the source folders of editable installs."""
    # The runner imports from where it was started, and a checkout is on the path only for this
    # package's sake.
    incidental = {Path.cwd(), Path(sys.argv[0]).resolve().parent, CHECKOUT}
    return {
        Path(sys.prefix),
        Path(sys.base_prefix),
        *({Path(entry).resolve() for entry in sys.path} - incidental),
        *(folder for folder in _editable_folders() if folder != CHECKOUT),
        *(path for plugin in plugins for path in _code_of(plugin)),
        PACKAGE,
        *_search_paths("PYTHONPATH"),
        *_programs_on_path(),
    }


def of_command(argv: Sequence[str], cwd: Path) -> set[Path]:
    """The program and its interpreter, with their installations, and the folder of each file that
    it is given.
    """
    found = {*_programs_on_path(), *_search_paths("PYTHONPATH"), *_search_paths("NODE_PATH")}
    program = find_program(argv[0], cwd)
    interpreter = [find_program(word, cwd) for word in _interpreter(program or argv[0])]
    for path in (program, *interpreter, *(cwd / word for word in argv[1:])):
        if path and os.path.isfile(path):
            found.update(
                _surroundings(Path(os.path.abspath(path))), _surroundings(Path(path).resolve())
            )
    # `python -m NAME` imports from the working folder.
    for module in named_modules(argv):
        if (cwd / module).is_dir() or (cwd / f"{module}.py").is_file():
            found.update([cwd / module, cwd / f"{module}.py"] if _holds_more(cwd) else [cwd])
    return found


def find_program(word: str, cwd: Path) -> str | None:
    """The executable that a shell in `cwd` would start for this word."""
    return shutil.which(str(cwd / word) if os.sep in word else word)


def named_modules(argv: Sequence[str]) -> list[str]:
    """The top-level names of the modules that `-m` runs."""
    tops = (name.partition(".")[0] for flag, name in pairwise(argv) if flag == "-m")
    return list(filter(str.isidentifier, tops))


def module_files(module: str, python: str = sys.executable) -> list[Path]:
    """A module's source, with that of the package that it is or lies in.

    Empty if `python` does not have it.
    """
    # Only a top-level name can be found without importing anything.
    top, *inner = module.split(".")
    if python == sys.executable:
        spec = find_spec(top)
        origin, folders = (spec.origin, spec.submodule_search_locations) if spec else (None, None)
    else:
        told = subprocess.run(
            [python, "-c", _LOCATE, top], capture_output=True, check=False, cwd="/"
        )
        origin, *folders = os.fsdecode(told.stdout).split("\n")[:-1] or [""]
    places = [Path(folder, *inner) for folder in folders or ()]
    if inner and not any(
        place.is_dir() or any(place.parent.glob(f"{place.name}.*")) for place in places
    ):
        return []
    files = [Path(origin)] if origin and os.path.isfile(origin) else []
    for place in places:
        package = place if place.is_dir() else place.parent
        files += sorted(package.rglob("*.py"))
    return files


def _code_of(plugin: Plugin) -> list[Path]:
    """Its folder or, if that is one that all of a user's things share, its module alone."""
    top = plugin.location / plugin.target.partition(":")[0].partition(".")[0]
    return (
        [top, top.with_suffix(".py")]
        if plugin.is_loose and _holds_more(plugin.location)
        else [plugin.location]
    )


def _surroundings(file: Path) -> list[Path]:
    folder = file.parent
    if folder.name in ("bin", "sbin", "shims"):
        return [folder, folder.parent / "lib"] if _holds_more(folder.parent) else [folder.parent]
    return [file] if _holds_more(folder) else [folder]


def _holds_more(folder: Path) -> bool:
    """Whether a folder is one that all of a user's things share."""
    home = Path.home()
    return (
        home.is_relative_to(folder)
        or folder in (home / ".local", home / ".cargo")
        or len(folder.parts) <= 2
    )


def _interpreter(program: str) -> list[str]:
    with suppress(OSError), open(program, "rb") as file:
        line = file.readline(256)
        if line.startswith(b"#!"):
            return os.fsdecode(line[2:]).split()
    return []


def _programs_on_path() -> Iterator[Path]:
    for folder in _search_paths("PATH"):
        if folder.name in ("bin", "sbin"):
            yield folder


def _search_paths(variable: str) -> list[Path]:
    return [
        Path(folder).absolute()
        for folder in os.environ.get(variable, "").split(os.pathsep)
        if folder
    ]


def _editable_folders() -> Iterator[Path]:
    for distribution in distributions():
        with suppress(ValueError, KeyError, TypeError):
            origin = json.loads(distribution.read_text("direct_url.json") or "")
            if origin["dir_info"]["editable"]:
                yield Path(unquote(urlsplit(origin["url"]).path)).resolve()
