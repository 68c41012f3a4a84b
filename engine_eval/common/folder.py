"""An output folder that is ours: claimed when empty, marked, and used by one command at a time."""

import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine_eval.common.disk import make_folder, writing
from engine_eval.common.errors import EvalError

# The guard also looks for this file, to keep an engine out of every earlier run's folder.
MARKER = ".engine-eval"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Makes the folder ours, if it is new or empty, and keeps other commands out while the block
    runs.

    What is stored there may be a user's private text, so only its owner can read it.
    """
    marker = folder / MARKER
    if folder.exists() and not folder.is_dir():
        raise EvalError(f"{folder} is a file; the output needs a folder")
    if folder.exists() and not marker.is_file() and any(folder.iterdir()):
        raise EvalError(
            f"{folder} holds files that engine-eval did not make; choose a new or empty folder"
        )
    make_folder(folder.parent)
    with private_files():
        make_folder(folder)
    with private_files(), writing(folder), marker.open("a") as held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EvalError(f"another engine-eval command is using {folder}") from None
        yield


@contextmanager
def private_files() -> Iterator[None]:
    """Only their owner can open the files and folders that are made while the block runs."""
    previous = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(previous)


def wait_until_free(folder: Path) -> None:
    """Returns once no command has the folder claimed."""
    with suppress(FileNotFoundError), (folder / MARKER).open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)


@contextmanager
def filled_whole(folder: Path) -> Iterator[Path]:
    """Yields a folder that becomes `folder` if all goes well, so that nothing is ever left half
    written.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise EvalError(f"{folder} exists and is not empty; choose a new folder")
    new = folder / f".new-{uuid.uuid4().hex}"
    existed = folder.exists()
    new.mkdir(parents=True)
    try:
        with writing(folder):
            yield new
    except BaseException:
        shutil.rmtree(new if existed else folder)
        raise
    for entry in new.iterdir():
        entry.rename(folder / entry.name)
    new.rmdir()
