"""Writes a new profile: stored files, field rows, the database and the Manifest."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from blake3 import blake3

from engine_eval import _native
from engine_eval.profile.reader import DATABASE

if TYPE_CHECKING:
    from engine_eval._native import _Entry

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Incoming:
    """A file that is about to become an Exhibit. A Capture has a URL, and takes its name from its title."""

    id: str
    data: bytes
    kind: str = "capture"
    suffix: str = ".mhtml"
    name: str | None = None
    url: str | None = None
    status: int | None = None
    withheld: bool = False
    source_class: str | None = None

    def with_id(self, exhibit_id: str) -> "Incoming":
        """The same file under this id."""
        same = (self.data, self.kind, self.suffix, self.name, self.url, self.status, self.withheld, self.source_class)
        return Incoming(exhibit_id, *same)

    @property
    def path(self) -> str:
        """Where the file is stored, relative to the profile."""
        return f"exhibits/{self.id}{self.suffix}"

    @property
    def text_path(self) -> str:
        """Where a Capture's Extracted Text is stored, relative to the profile."""
        return f"exhibits/{self.id}.txt"


class ProfileWriter:
    """Fills a new profile folder. Add Exhibits and rows, then call `seal`, then `close`."""

    def __init__(self, path: Path, case_id: str) -> None:
        self.path = path
        self.outcomes: Counter[str] = Counter()
        self._entries: list[_Entry] = []
        (path / "exhibits").mkdir(parents=True)
        (path / "staging").mkdir()
        self._database = sqlite3.connect(path / DATABASE)
        # A half-written profile is thrown away whole, so the database needs no journal.
        self._database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        self._database.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        meta = {"formatVersion": FORMAT_VERSION, "caseId": case_id, "extractorVersion": _native.EXTRACTOR_VERSION}
        self.insert("meta", meta.items())

    def commit(self, batch: Sequence[Incoming]) -> None:
        """Stores each file as an Exhibit, with the text and field rows of those that are Captures."""
        captures = [(item.id, item.path, item.text_path, item.data) for item in batch if item.kind == "capture"]
        stored, fields = _native.store_captures(self.path, captures)
        results = iter(stored)
        exhibits, builds = [], []
        for item in batch:
            if item.kind == "capture":
                capture = next(results)
                name, has_text = capture.title or item.url, capture.has_text
                text_file = (item.text_path, capture.text_hash)
                entry: _Entry = (item.id, item.kind, item.path, capture.content_hash, *text_file, item.url, item.status)
                builds.append((item.id, _native.EXTRACTOR_VERSION, capture.outcome, capture.problem))
                self.outcomes[capture.outcome] += 1
            else:
                (self.path / item.path).write_bytes(item.data)
                name, has_text = item.name, False
                entry = (item.id, item.kind, item.path, blake3(item.data).hexdigest(), None, None, None, None)
            self._entries.append(entry)
            # A database row is the Manifest entry, with the name after the kind and three more columns at the end.
            exhibits.append((*entry[:2], name, *entry[2:], has_text, item.withheld, item.source_class))
        self.insert("exhibits", exhibits)
        self.insert("field_builds", builds)
        self.insert("fields", fields)

    def stage(self, file_id: str, name: str, data: bytes) -> None:
        """Stores a file that was uploaded and never committed. It is not an Exhibit."""
        path = f"staging/{file_id}{Path(name).suffix}"
        (self.path / path).write_bytes(data)
        self.insert("staging_pool", [(path, name)])

    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        """Adds rows to a table of `schema.sql`. Each has a value for every column, in order."""
        columns = len(self._database.execute(f"SELECT * FROM {table} LIMIT 0").description)
        self._database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * columns)})", rows)

    def seal(self, secret: bytes) -> tuple[str, str]:
        """Finishes the profile. Returns the Manifest's public key and head."""
        self._database.commit()
        return _native.write_manifest(self.path, self._entries, secret)

    def close(self) -> None:
        """Closes the database, whether or not the profile was sealed."""
        self._database.close()
