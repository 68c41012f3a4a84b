"""Writing that outlasts a power cut, and telling a failing machine from a failing system under
test.
"""

import errno
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

# With less room than this, a system that failed may have failed for the want of it.
MIN_FREE_BYTES = 16 * 2**20
_SYNC_THREADS = 16
_FAILED_WRITES = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS}
_RUN_OUT = {errno.ENOMEM, errno.EMFILE, errno.ENFILE}
_DATABASE_FAULTS = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
    sqlite3.SQLITE_READONLY: errno.EROFS,
    sqlite3.SQLITE_CANTOPEN: errno.EIO,
    sqlite3.SQLITE_PERM: errno.EACCES,
    sqlite3.SQLITE_NOMEM: errno.ENOMEM,
    sqlite3.SQLITE_BUSY: errno.EBUSY,
    sqlite3.SQLITE_LOCKED: errno.EBUSY,
}


def is_machine_fault(error: BaseException) -> bool:
    """Whether the machine has failed or run out of something, so that the next job would fail as
    well.
    """
    return isinstance(error, OSError) and error.errno in _FAILED_WRITES | _RUN_OUT


def require_room(folder: Path | None = None) -> None:
    """Call it when a system has failed, and before blaming it.

    By default it looks at the temporary folder.
    """
    folder = folder or Path(tempfile.gettempdir())
    if shutil.disk_usage(folder).free < MIN_FREE_BYTES:
        cause = (
            f"less than {MIN_FREE_BYTES >> 20} MiB is left on its disk, "
            "so a failure there counts against nobody"
        )
        raise OSError(errno.ENOSPC, cause, str(folder))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A write that fails in the block, by SQLite too, is an OSError that names its file, or else
    `path`.
    """
    try:
        yield
    except OSError as error:
        if error.filename is None and error.errno in _FAILED_WRITES:
            error.filename = str(path)
        raise
    except sqlite3.Error as error:
        # The low byte is the primary result code.
        number = _DATABASE_FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        if number is None:
            raise
        raise OSError(number, str(error), str(path)) from error


def replace_file(path: Path, data: bytes) -> None:
    """A kill, a full disk or a power cut leaves the old file or the new one.

    On return, the new one is on the disk.
    """
    make_folder(path.parent)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path), partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        partial.unlink(missing_ok=True)
        raise
    partial.replace(path)
    sync(path.parent)


def make_folder(folder: Path) -> None:
    """Makes the folder and any that lead to it, so that a power cut cannot take them away."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def sync_tree(folder: Path) -> None:
    """Returns once the folder's name and all its regular files are on the disk.

    No link is followed.
    """
    paths = [folder.parent]
    for parent, _, names in os.walk(folder):
        files = (Path(parent, name) for name in names)
        paths += [
            Path(parent),
            *(file for file in files if file.is_file() and not file.is_symlink()),
        ]
    # A file system commits the calls that wait together as one.
    with ThreadPoolExecutor(_SYNC_THREADS) as pool:
        list(pool.map(sync, paths))


def sync(path: Path) -> None:
    """Returns once a file's bytes, or a folder's names, are on the disk."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except PermissionError:
        return
    try:
        with writing(path):
            os.fsync(descriptor)
    except OSError as error:
        # Some shared and virtual file systems cannot sync a folder.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)
