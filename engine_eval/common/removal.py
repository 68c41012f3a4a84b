"""Removes folders that may hold hundreds of thousands of files."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

# Removing a file can wait on the disk, for a discard say, so many waits are kept under way at once.
_THREADS = 64
_WORTH_THREADS = 5000


def _remove_files(folder: Path) -> None:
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


def empty_exhibits(profile: Path) -> None:
    """The quick part of removing a profile. The caller removes what is left, and reports any error."""
    if not profile.is_symlink():
        _remove_files(profile / "exhibits")
