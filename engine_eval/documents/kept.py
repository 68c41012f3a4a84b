"""Keeps the text of files between runs, so that only a new or changed file is read again.

An entry is named by a hash of all that decides its text: the file's bytes and name, and the
versions of the readers. It holds a checksum and then JSON. Any other entry is ignored.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from blake3 import blake3
from pydantic import TypeAdapter

from engine_eval import _native
from engine_eval.common.progress import Progress, silent
from engine_eval.documents import READERS_VERSION, formats
from engine_eval.documents.model import Reading
from engine_eval.documents.readers.pictures import NEEDS_OCR, has_ocr
from engine_eval.documents.reading import read_each

_ENTRY = re.compile(r"[0-9a-f]{64}")
_CHECKSUM_BYTES = 32


class KeptTexts:
    """The entries in one folder. Nothing there changes until `save`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: set[str] = set()
        self._new: dict[str, Reading] = {}

    def read(
        self, root: Path, files: Sequence[str], may_keep: set[str], progress: Progress = silent
    ) -> list[Reading]:
        """Returns what each file gives. Only those in `may_keep` are ever stored."""
        names = _entry_names(root, [file for file in may_keep if _is_worth_keeping(file)])
        found = {file: kept for file, name in names.items() if (kept := self._load(name))}
        self._used.update(names[file] for file in found)
        missing = [file for file in files if file not in found]
        found |= zip(missing, read_each(root, missing, progress), strict=True)
        lasting = [file for file in missing if file in names and _would_recur(found[file])]
        # A file may have changed while it was read.
        for file, name in _entry_names(root, lasting).items():
            if name == names[file]:
                self._new[name] = found[file]
        return [found[file] for file in files]

    def save(self) -> None:
        """Writes the new entries, and removes each that was not asked for."""
        for path in self._folder.glob("*"):
            if _ENTRY.fullmatch(path.name) and path.name not in self._used:
                path.unlink()
        # An entry that cannot be written costs only time. One that is cut short fails its checksum.
        for name, reading in self._new.items():
            with suppress(OSError, ValueError):
                data = _shape().dump_json(reading)
                self._folder.mkdir(exist_ok=True)
                (self._folder / name).write_bytes(_checksum(name, data) + data)

    def _load(self, name: str) -> Reading | None:
        with suppress(OSError, ValueError):
            stored = (self._folder / name).read_bytes()
            checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(name, data):
                return _shape().validate_json(data)
        return None


def _is_worth_keeping(file: str) -> bool:
    """Plain text is read in less time than its entry would be."""
    kind = formats.format_named(file)
    return not (kind and kind.reader.startswith("text."))


def _would_recur(reading: Reading) -> bool:
    """A failure may have come from the machine, such as a lack of time or memory."""
    return all(each.unknown_kind or each.cause == NEEDS_OCR for each in reading.unread)


def _entry_names(root: Path, files: Sequence[str]) -> dict[str, str]:
    if not files:
        return {}
    readers = (READERS_VERSION, has_ocr(), _library_versions())
    hashes = _native.hash_files([root / file for file in files])
    return {
        # The full path tells whether a file with no extension is in a Maildir.
        file: blake3(ascii((readers, str(root / file), content)).encode()).hexdigest()
        for file, content in zip(files, hashes, strict=True)
    }


@cache
def _library_versions() -> list[tuple[str, str]]:
    versions = []
    for name in sorted({"engine-eval", "chardet", "rapidocr", *formats.libraries()}):
        with suppress(metadata.PackageNotFoundError):
            versions.append((name, metadata.version(name)))
    return versions


def _checksum(name: str, data: bytes) -> bytes:
    return blake3(data, key=bytes.fromhex(name)).digest(_CHECKSUM_BYTES)


@cache
def _shape() -> TypeAdapter[Reading]:
    return TypeAdapter(Reading)
