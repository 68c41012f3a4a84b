"""Temporary folders that go away even if the command is killed. They may hold a user's documents.

Each has a shell beside it that waits for this process to die, and then removes the folder. If the
shell dies too, as in a power cut, the next command that makes a folder in the same place removes
those whose lock nobody holds.
"""

import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from engine_eval.common.disk import writing
from engine_eval.common.removal import FORCED_REMOVAL, remove_tree

_PREFIX = "ee-"
_LOCK = ".engine-eval-temporary"
# The second try is for a guarded process that was still being ended, or that took away its own
# right to a folder.
_JANITOR = f'read -r _; command -p rm -rf "$0" || {{ command -p sleep 2; {FORCED_REMOVAL}; }}'


@contextmanager
def private_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder that only its owner can open, whose name says nothing of what it is for."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    _remove_abandoned(parent)
    root = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    with _janitor(root):
        try:
            with writing(root), _locked(root):
                (root / "in").mkdir()
                try:
                    yield root / "in"
                finally:
                    # The lock's file goes last, so that a removal that is cut short is taken up
                    # again.
                    remove_tree(root / "in")
        finally:
            remove_tree(root)


@contextmanager
def _janitor(root: Path) -> Iterator[None]:
    argv, silent = ["/bin/sh", "-c", _JANITOR, str(root)], subprocess.DEVNULL
    # A session of its own keeps it out of a signal to our process group.
    with subprocess.Popen(
        argv,
        stdin=subprocess.PIPE,
        stdout=silent,
        stderr=silent,
        cwd="/",
        env={},
        start_new_session=True,
    ) as shell:
        yield
        shell.kill()


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    with (root / "lock").open("x") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        # It gets its name once it is held, or another command could take the folder for abandoned.
        (root / "lock").rename(root / _LOCK)
        yield


@cache
def _remove_abandoned(parent: Path) -> None:
    with suppress(OSError):
        for root in parent.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if root.lstat().st_uid == os.geteuid() and not root.is_symlink():
                    with (root / _LOCK).open("r+") as held:
                        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        remove_tree(root / "in")
                        remove_tree(root)
