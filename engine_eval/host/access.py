"""What a guarded process may read.

Landlock has no rule that denies. To keep something inside a granted folder out of reach, the folder
is granted entry by entry around it.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from engine_eval.common.data import CHECKOUT, PACKAGE
from engine_eval.common.errors import EvalError
from engine_eval.common.folder import MARKER
from engine_eval.host.hiding import hidden_in

MAX_FOLDERS = 200_000
_SYSTEM = (
    *(
        "/usr",
        "/bin",
        "/sbin",
        "/lib",
        "/lib32",
        "/lib64",
        "/etc",
        "/etc/resolv.conf",
        "/proc",
        "/sys",
    ),
    *("/nix/store", "/dev/zero", "/dev/random", "/dev/urandom"),
)
# People keep projects here, so these are not system folders.
_NOT_SYSTEM = ("/usr/src", "/usr/local/src")
_INSTALLED_KEY = "*-packages/engine_eval/_data"


@dataclass(frozen=True)
class Access:
    """The files and folders that one program may read."""

    read: tuple[Path, ...]
    # Folders that were granted entry by entry. Python must list them to import from them.
    listed: tuple[Path, ...]
    hidden: frozenset[Path]

    def writable_devices(self) -> list[Path]:
        """The devices that it may write to."""
        # A right on a folder covers all below it, so /dev/shm is withheld when it holds something
        # hidden.
        shared = Path("/dev/shm")
        if any(path.is_relative_to(shared) for path in self.hidden):
            return [Path(os.devnull)]
        return [Path(os.devnull), shared]


def grant(own: Iterable[Path], asked: Iterable[Path], secret: Iterable[Path]) -> Access:
    """`own` is the program's code and environment, and `asked` what the user adds.

    `secret` is never granted.
    """
    asked = [_existing(path) for path in asked]
    trees = _outermost({*(path.resolve() for path in own if path.exists()), *asked})
    system = _outermost({Path(path).resolve() for path in _SYSTEM if os.path.exists(path)})
    hidden = {path.resolve() for path in secret} | {PACKAGE / "_data"}
    # Other guarded processes have their folders here. Naming one makes any grant above it go entry
    # by entry.
    hidden.add(Path(tempfile.gettempdir()).resolve() / MARKER)
    if CHECKOUT:
        hidden.update(hidden_in(CHECKOUT, os.listdir(CHECKOUT)), [CHECKOUT / ".git"])
    for prefix in ("/usr", "/usr/local"):
        hidden.update(Path(prefix).glob(f"lib*/python3*/{_INSTALLED_KEY}"))
    projects = {Path(path) for path in _NOT_SYSTEM}
    for tree in trees:
        if not any(map(tree.is_relative_to, system)) or any(map(tree.is_relative_to, projects)):
            hidden.update(_secrets_in(tree))
    for path in asked:
        if any(map(path.is_relative_to, hidden)):
            raise EvalError(
                f"--allow-read: {path} holds answers or earlier results, which no engine may read"
            )
    read: list[Path] = []
    listed: list[Path] = [CHECKOUT] if CHECKOUT else []
    for roots, around in ((system, hidden | projects), (trees, hidden)):
        above = {parent for path in around for parent in path.parents}
        for root in roots:
            if not any(map(root.is_relative_to, around)):
                read += _carve(root, around, above)
                if root in above:
                    listed.append(root)
    return Access(tuple(read), tuple(listed), frozenset(hidden))


def _existing(path: Path) -> Path:
    if not path.exists():
        raise EvalError(f"--allow-read: {path} does not exist")
    return path.resolve()


def _outermost(paths: set[Path]) -> list[Path]:
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def _carve(path: Path, hidden: set[Path], above: set[Path]) -> Iterator[Path]:
    """The fewest paths that cover `path` without what is hidden.

    `above` has the folders that hold any of it.
    """
    if path not in above:
        yield path
    elif os.access(path, os.R_OK):
        # A rule on a link would grant its target, wherever that is.
        with os.scandir(path) as entries:
            inside = [path / entry.name for entry in entries if not entry.is_symlink()]
        for child in inside:
            if child not in hidden:
                yield from _carve(child, hidden, above)


def _secrets_in(tree: Path) -> Iterator[Path]:
    """Git histories, earlier output, and any other copy of a key or an oracle."""
    for count, (parent, folders, files) in enumerate(os.walk(tree)):
        if count > MAX_FOLDERS:
            raise EvalError(
                f"{tree} has too many folders to check for answers; grant a narrower path"
            )
        here = Path(parent)
        if MARKER in files:
            folders.clear()
            yield here
        elif here.name.startswith("python3") and here.parent.name.startswith("lib"):
            folders.clear()
            yield from here.glob(_INSTALLED_KEY)
        else:
            found = _secrets_among(here, {*folders, *files})
            folders[:] = [
                name for name in folders if here / name not in found and name != "node_modules"
            ]
            yield from found


def _secrets_among(folder: Path, entries: set[str]) -> list[Path]:
    names = [
        name
        for name in entries
        if name.startswith("engine_eval-") and name.endswith((".whl", ".gz"))
    ]
    if ".git" in entries:
        names.append(".git")
    if folder.name == "engine_eval" and "_data" in entries:
        names.append("_data")
    return [folder / name for name in names] + [
        path for path in hidden_in(folder, entries) if os.path.lexists(path)
    ]
