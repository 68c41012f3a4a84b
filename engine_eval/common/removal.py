"""Removes folders that may hold hundreds of thousands of files, or that a guarded process has had
its way with.
"""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

# Removing a file can wait on the disk, for a discard say, so many waits are kept under way at once.
_THREADS = 64
_WORTH_THREADS = 300
# A shell script that removes the folder $0. Neither program follows a link inside it.
FORCED_REMOVAL = 'command -p chmod -R u+rwx "$0"; command -p rm -rf "$0"'


def remove_tree(folder: Path) -> None:
    """Removes as much as can be removed, and raises nothing."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not os.path.islink(folder):
        # What is left has no permissions, or lies too deep for Python.
        with suppress(OSError):
            subprocess.run(
                ["/bin/sh", "-c", FORCED_REMOVAL, folder.absolute()],
                stderr=subprocess.DEVNULL,
                check=False,
            )


def remove_many_files(folder: Path) -> None:
    """The quick part of removing a large, flat folder.

    The caller removes what is left, and reports any error.
    """
    with suppress(OSError):
        # An engine may have put a link where one of our folders was.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            names = os.listdir(descriptor)
            if len(names) > _WORTH_THREADS:
                with ThreadPoolExecutor(_THREADS) as pool:
                    for first in range(_THREADS):
                        pool.submit(_unlink, names[first::_THREADS], descriptor)
        finally:
            os.close(descriptor)


def _unlink(names: list[str], folder: int) -> None:
    for name in names:
        os.unlink(name, dir_fd=folder)
