"""Copies the sources that a reader takes into a workspace. The originals are only read."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import MAX_BYTES
from engine_eval.common.folder import MARKER
from engine_eval.retrieval.sources.readers import READERS, read_records
from engine_eval.retrieval.sources.record import Record
from engine_eval.retrieval.sources.scan import HOME, MAILBOX, blob_path

_STALE_FOLDERS = {"indexes": "old index", "backup": "backup", "backups": "backup"}
_BACKUP_ENDINGS = ("~", ".bak", ".old", ".orig")


def keep_out_of(origins: Iterable[Path], written: Sequence[Path | None]) -> None:
    """Refuses to write to any path inside the originals."""
    for origin in origins:
        for path in filter(None, written):
            if path.resolve().is_relative_to(origin):
                raise EvalError(f"{path} is inside {origin}, which is never written to; choose another folder")


class Copier:
    """Copies sources into `target`, and notes what it copied, left behind and could not read."""

    def __init__(self, target: Path) -> None:
        self.origins: list[Path] = []
        self.sources: list[str] = []
        self.left_behind: Counter[str] = Counter()
        self.faults: list[str] = []
        self._target = target

    def home(self, home: Path) -> None:
        """Copies each file that has a reader, and each blob that a record names."""
        files = list(self._walk(home))
        # A blob is a record's body, and no document of its own, whatever its name ends in.
        blobs = {
            blob for file in files if READERS.get(file.suffix.lower()) is read_records for blob in _blobs(file, home)
        }
        for file in sorted({*files, *blobs}):
            name = f"{HOME}/{file.relative_to(home).as_posix()}"
            if file in blobs:
                self._copy(file, name)
            elif file.suffix.lower() not in READERS:
                self.left_behind[file.suffix.lower() or "no extension"] += 1
            else:
                self.file(file, name)

    def file(self, file: Path, name: str) -> None:
        """Copies one source to the path `name` in the target."""
        if self._copy(file, name):
            self.sources.append(name)

    def mailbox(self, path: Path) -> None:
        """Copies an mbox file, or every message of a Maildir."""
        if path.is_file():
            files = {path.resolve(): MAILBOX}
        elif (path / "cur").is_dir() or (path / "new").is_dir():
            # Subfolders, such as .Sent or Sent, lie beside cur and new.
            folders = [f for pattern in ("**/cur", "**/new") for f in sorted(path.resolve().glob(pattern))]
            found = [file for folder in folders if folder.resolve() == folder for file in self._walk(folder)]
            files = {file: f"{MAILBOX}/{number}/{file.name}" for number, file in enumerate(found)}
        else:
            raise EvalError(f"{path} is neither an mbox file nor a Maildir folder")
        for file, name in files.items():
            self.file(file, name)

    def _walk(self, root: Path) -> Iterator[Path]:
        waiting = [root]
        while waiting:
            folder = waiting.pop()
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                self.faults.append(f"{folder}: {error.strerror}")
                continue
            for entry in entries:
                if kind := _why_left_behind(entry):
                    self.left_behind[kind] += 1
                elif entry.is_dir():
                    waiting.append(Path(entry))
                else:
                    yield Path(entry)

    def _copy(self, file: Path, name: str) -> bool:
        copy = self._target / name
        try:
            with open(os.open(file, os.O_RDONLY | os.O_NOFOLLOW), "rb") as original:
                status = os.fstat(original.fileno())
                # An mbox file is read a message at a time.
                if name != MAILBOX and status.st_size > MAX_BYTES:
                    self.faults.append(f"{file}: larger than the limit of {MAX_BYTES >> 20} MiB")
                    return False
                copy.parent.mkdir(parents=True, exist_ok=True)
                with copy.open("wb") as written:
                    shutil.copyfileobj(original, written)
        except OSError as error:
            # A full disk is our failure, not the source's.
            if error.filename != str(file) and error.filename != file:
                raise
            self.faults.append(f"{file}: {error.strerror}")
            return False
        # The file's time is a document's default date.
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
        return True


def _why_left_behind(entry: os.DirEntry[str]) -> str | None:
    name = entry.name.lower()
    if entry.is_symlink():
        return "symlink"
    if name.startswith("."):
        return "hidden"
    if name.endswith(_BACKUP_ENDINGS):
        return "backup"
    if entry.is_dir():
        return "old index" if os.path.exists(os.path.join(entry, MARKER)) else _STALE_FOLDERS.get(name)
    return None if entry.is_file() else "special file"


def _blobs(file: Path, home: Path) -> Iterator[Path]:
    """Faults are passed over here. The scan of the copy reports them."""
    with suppress(EvalError):
        for record in read_records(file):
            with suppress(EvalError, OSError):
                if (
                    isinstance(record, Record)
                    and record.blob
                    and (path := blob_path(file, record.blob, home)).is_file()
                ):
                    yield path
