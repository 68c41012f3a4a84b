"""The source files of a plugin or a command, by which we tell that it was edited."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from engine_eval.common.folder import MARKER
from engine_eval.host.plugins import Plugin
from engine_eval.host.program_files import module_files, named_modules

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".sh")
_WORD = re.compile(r"[\w-]+")


def of_plugin(plugin: Plugin) -> list[Path]:
    """Its module or package, and the scripts that those name."""
    module = plugin.target.partition(":")[0]
    top = plugin.location / module.partition(".")[0]
    beside = [top.with_suffix(".py"), *top.rglob("*.py")] if plugin.is_loose else []
    return _with_named_scripts(
        filter(os.path.isfile, beside) if any(map(os.path.isfile, beside)) else module_files(module)
    )


def of_command(argv: Sequence[str], cwd: Path) -> list[Path]:
    """The files that a command names, a package that `-m` names, and the scripts that
    those name.
    """
    files = [cwd / word for word in argv]
    for top in named_modules(argv):
        files += [cwd / f"{top}.py", *(cwd / top).rglob("*.py")]
    return _with_named_scripts(files)


def _with_named_scripts(files: Iterable[Path]) -> list[Path]:
    found: set[Path] = set()
    waiting = list(files)
    # By folder, its entries that no script has named yet.
    unnamed: dict[Path, list[Path]] = {}
    while waiting:
        file = waiting.pop()
        if file not in found and os.path.isfile(file):
            found.add(file)
            waiting += _named_beside(file, unnamed)
    return sorted(found)


def _named_beside(script: Path, unnamed: dict[Path, list[Path]]) -> Iterator[Path]:
    """The scripts, and folders of scripts, beside this one whose names it holds.

    That finds imports in any language.
    """
    folder = script.parent
    # Beside an installed module lie other people's packages.
    if script.suffix not in _SCRIPTS or folder.name.endswith("-packages"):
        return
    if folder not in unnamed:
        unnamed[folder] = list(folder.iterdir())
    text = script.read_text(encoding="utf-8", errors="replace")
    for entry in [entry for entry in unnamed[folder] if _holds_word(text, entry.stem)]:
        unnamed[folder].remove(entry)
        if not os.path.exists(entry / MARKER):
            yield from (file for file in (entry, *entry.glob("**/*")) if file.suffix in _SCRIPTS)


def _holds_word(text: str, word: str) -> bool:
    # Splitting a text into words is slow, and most names are nowhere in it.
    lines = (line for line in text.splitlines() if word in line) if word in text else ()
    return any(word in _WORD.findall(line) for line in lines)
