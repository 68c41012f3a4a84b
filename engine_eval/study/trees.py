"""Folders held in memory, so that they can be hashed and sent to another machine."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from blake3 import blake3

MAX_BYTES, MAX_FILES, MAX_DEPTH = 512 * 2**20, 20_000, 32
# Control characters, and bytes that are not UTF-8.
_UNUSABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass
class Tree:
    files: dict[str, bytes] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)
    # Links, special files, and whatever lay past the limits.
    left_out: list[str] = field(default_factory=list)

    def hashes(self) -> dict[str, str]:
        return {name: blake3(data).hexdigest() for name, data in sorted(self.files.items())}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
            if name in self.executable:
                (folder / name).chmod(0o755)


def digest(hashes: Mapping[str, str]) -> str:
    return blake3(ascii(sorted(hashes.items())).encode()).hexdigest()


def read_tree(root: Path, names: list[str] | None = None) -> Tree:
    """The regular files in `root`, or those of it that are `names` or lie below them. No link is followed."""
    tree, room = Tree(), MAX_BYTES
    waiting = [root] if names is None else [root / name for name in names]
    while waiting:
        path = waiting.pop()
        name = path.relative_to(root).as_posix()
        fits = not _UNUSABLE.search(name) and len(tree.files) < MAX_FILES and name.count("/") < MAX_DEPTH
        try:
            if path.name == "__pycache__" or (path == root and not os.path.lexists(path)):
                continue
            if fits and not path.is_symlink() and path.is_dir():
                waiting += sorted(path.iterdir(), reverse=True)
            elif fits and path != root and not path.is_symlink() and path.is_file() and path.stat().st_size <= room:
                tree.files[name] = path.read_bytes()
                room -= len(tree.files[name])
                tree.executable |= {name} if path.stat().st_mode & 0o100 else set()
            else:
                tree.left_out.append(ascii(name)[1:-1])
        except OSError:
            tree.left_out.append(ascii(name)[1:-1])
    return tree
