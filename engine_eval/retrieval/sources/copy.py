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
from engine_eval.documents import formats
from engine_eval.documents.folder import SkipRule, is_maildir, list_folder
from engine_eval.documents.formats import Format
from engine_eval.documents.jobs import format_at
from engine_eval.retrieval.sources.files import HOME, MAILBOX, blob_path
from engine_eval.retrieval.sources.record import SourceRecord
from engine_eval.retrieval.sources.records import holds_records, read_records
from engine_eval.retrieval.sources.withheld import refuse_unclear_withholding

# What a memory tool keeps in its own home. Among a user's folders, these names mean nothing.
_TOOLS_FOLDERS = {"indexes": "old index", "backup": "backup", "backups": "backup"}
_MAIL = (formats.MBOX, formats.MESSAGE, formats.OUTLOOK)
_BACKUP_ENDINGS = ("~", ".bak", ".old", ".orig")


def keep_out_of(origins: Iterable[Path], written: Sequence[Path | None]) -> None:
    """Refuses to write to any path inside the originals."""
    for origin in origins:
        for path in filter(None, written):
            if path.resolve().is_relative_to(origin):
                raise EvalError(
                    f"{path} is inside {origin}, which is never written to; choose another folder"
                )


class Copier:
    """Copies sources into `target`, and notes what it copied, left behind and could not read."""

    def __init__(self, target: Path) -> None:
        self.origins: list[Path] = []
        self.sources: list[str] = []
        self.left_behind: Counter[str] = Counter()
        self.faults: list[str] = []
        self._target = target

    def home(self, home: Path, *, is_a_tools: bool = False) -> None:
        """Copies each file that has a reader, and each blob that a record names."""
        files = self._list(home, _why_stale_in_tools_home if is_a_tools else _why_stale)
        refuse_unclear_withholding(home, [file.relative_to(home).as_posix() for file in files])
        # A blob is a record's body, and no document of its own, whatever its name ends in.
        blobs = {blob for file in files if holds_records(file.name) for blob in _blobs(file, home)}
        for file in sorted({*files, *blobs}):
            name = f"{HOME}/{file.relative_to(home).as_posix()}"
            if file in blobs:
                self._copy(file, name)
            elif kind := self._format(file):
                self.file(file, name, is_streamed=kind.is_streamed)

    def file(self, file: Path, name: str, *, is_streamed: bool = False) -> None:
        """Copies one source to the path `name` in the target.

        One that is read a piece at a time may be of any size.
        """
        if self._copy(file, name, is_streamed=is_streamed):
            self.sources.append(name)

    def data(self, data: bytes, name: str) -> None:
        """Writes a source that has no original."""
        (self._target / name).parent.mkdir(parents=True, exist_ok=True)
        (self._target / name).write_bytes(data)
        self.sources.append(name)

    def mailbox(self, path: Path) -> None:
        """Copies an mbox or EML file, or all of the mail in a Maildir or another folder."""
        if path.is_file():
            is_named = formats.format_named(path.name) in _MAIL
            self.file(
                path.resolve(),
                f"{MAILBOX}/{path.name}" + ("" if is_named else ".mbox"),
                is_streamed=True,
            )
            return
        root, has_mail = path.resolve(), is_maildir(path)
        for file in self._list(root, _why_stale) if root.is_dir() else []:
            kind = self._format(file)
            if kind and kind in _MAIL:
                has_mail = True
                self.file(
                    file,
                    f"{MAILBOX}/{file.relative_to(root).as_posix()}",
                    is_streamed=kind.is_streamed,
                )
            elif kind:
                self.left_behind[formats.kind_of(file.name)] += 1
        if not has_mail:
            raise EvalError(
                f"{path} is neither an mbox file nor a Maildir folder, and holds no mail"
            )

    def _list(self, root: Path, also_skip: SkipRule) -> list[Path]:
        listing = list_folder(root, also_skip)
        self.left_behind.update(listing.skipped)
        self.faults += [f"{root / folder.file}: {folder.cause}" for folder in listing.unread]
        return [root / file for file in listing.files]

    def _format(self, file: Path) -> Format | None:
        """None for a file that cannot be taken, which is then noted."""
        try:
            kind = format_at(file)
        except OSError as error:
            self.faults.append(f"{file}: {error.strerror}")
            return None
        if kind is None:
            self.left_behind[formats.kind_of(file.name)] += 1
        return kind

    def _copy(self, file: Path, name: str, *, is_streamed: bool = False) -> bool:
        copy = self._target / name
        try:
            with open(os.open(file, os.O_RDONLY | os.O_NOFOLLOW), "rb") as original:
                status = os.fstat(original.fileno())
                if status.st_size > MAX_BYTES and not is_streamed:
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


def _why_stale(entry: os.DirEntry[str]) -> str | None:
    if entry.name.lower().endswith(_BACKUP_ENDINGS):
        return "backup"
    return "old index" if entry.is_dir() and os.path.exists(os.path.join(entry, MARKER)) else None


def _why_stale_in_tools_home(entry: os.DirEntry[str]) -> str | None:
    return _why_stale(entry) or (_TOOLS_FOLDERS.get(entry.name) if entry.is_dir() else None)


def _blobs(file: Path, home: Path) -> Iterator[Path]:
    """Faults are passed over here. The scan of the copy reports them."""
    with suppress(EvalError):
        for record in read_records(file):
            with suppress(EvalError, OSError):
                if (
                    isinstance(record, SourceRecord)
                    and record.blob
                    and (path := blob_path(file, record.blob, home)).is_file()
                ):
                    yield path
