"""Folders held in memory, so that they can be hashed and sent to another machine."""

import os
import re
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from blake3 import blake3

MAX_BYTES, MAX_FILES, MAX_DEPTH = 512 * 2**20, 20_000, 32
# Control characters, and bytes that are not UTF-8.
_UNUSABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass
class Tree:
    """The contents of a folder's files, by relative path."""

    files: dict[str, bytes] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)
    # Links, special files, and whatever lay past the limits.
    left_out: list[str] = field(default_factory=list)

    def hashes(self) -> dict[str, str]:
        """Each file's BLAKE3 hash."""
        return {name: blake3(data).hexdigest() for name, data in sorted(self.files.items())}

    def write(self, folder: Path) -> None:
        """Writes the files into `folder`, which is made even if there are none."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
            if name in self.executable:
                (folder / name).chmod(0o755)


def digest(parts: Mapping[str, str]) -> str:
    """One hash of named parts, whatever their order.

    Ledgers hold these hashes, so the method must not change.
    """
    return blake3(ascii(sorted(parts.items())).encode()).hexdigest()


def read_tree(root: Path, names: list[str] | None = None) -> Tree:
    """The regular files in `root`, or those of it that are `names` or lie below them.

    No link is followed.
    """
    tree, room = Tree(), MAX_BYTES
    waiting = [root] if names is None else [root / name for name in names]
    while waiting:
        path = waiting.pop()
        if path.name == "__pycache__" or (path == root and not os.path.lexists(path)):
            continue
        name = path.relative_to(root).as_posix()
        fits = (
            not _UNUSABLE.search(name)
            and len(tree.files) < MAX_FILES
            and name.count("/") < MAX_DEPTH
        )
        try:
            found = path.lstat()
            if fits and stat.S_ISDIR(found.st_mode):
                waiting += sorted(path.iterdir(), reverse=True)
            elif fits and stat.S_ISREG(found.st_mode) and path != root and found.st_size <= room:
                tree.files[name] = path.read_bytes()
                room -= len(tree.files[name])
                if found.st_mode & stat.S_IXUSR:
                    tree.executable.add(name)
            else:
                tree.left_out.append(ascii(name)[1:-1])
        except OSError:
            tree.left_out.append(ascii(name)[1:-1])
    return tree
