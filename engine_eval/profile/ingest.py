"""Writes a new profile: stored files, field rows, the database and the Manifest."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from blake3 import blake3

from engine_eval import _native
from engine_eval.profile.reader import DATABASE

if TYPE_CHECKING:
    from engine_eval._native import _Entry

FORMAT_VERSION = 1
_ROWS_AT_ONCE = 250
_Row = Sequence[object]


@dataclass(frozen=True, slots=True)
class Incoming:
    """A file that is about to become an Exhibit.

    A Capture has a URL, and takes its name from its title.
    """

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
        same = (
            self.data,
            self.kind,
            self.suffix,
            self.name,
            self.url,
            self.status,
            self.withheld,
            self.source_class,
        )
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
    """Fills a new profile folder. Add Exhibits and rows, then call `seal`, then `close`.

    One batch is signed and put into the database, on another thread, while the next one's files are
    stored.
    """

    def __init__(self, path: Path, case_id: str, signing_secret: bytes) -> None:
        self.path = path
        self.outcomes: Counter[str] = Counter()
        (path / "exhibits").mkdir(parents=True)
        (path / "staging").mkdir()
        self._manifest = _native.ManifestWriter(path, signing_secret)
        self._lister = ThreadPoolExecutor(1)
        self._listing: Future[None] | None = None
        self._database = sqlite3.connect(path / DATABASE, check_same_thread=False)
        # A half-written profile is thrown away whole, so the database needs no journal.
        self._database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        self._database.executescript(
            Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        )
        meta = {
            "formatVersion": FORMAT_VERSION,
            "caseId": case_id,
            "extractorVersion": _native.EXTRACTOR_VERSION,
        }
        self.insert("meta", meta.items())

    def commit(self, batch: Sequence[Incoming]) -> None:
        """Stores each file as an Exhibit, with the text and field rows of those that
        are Captures.
        """
        captures = [
            (item.id, item.path, item.text_path, item.data)
            for item in batch
            if item.kind == "capture"
        ]
        stored, fields = _native.store_captures(self.path, captures)
        results = iter(stored)
        entries, exhibits, builds = [], [], []
        for item in batch:
            if item.kind == "capture":
                capture = next(results)
                name, has_text = capture.title or item.url, capture.has_text
                text_file = (item.text_path, capture.text_hash)
                entry: _Entry = (
                    item.id,
                    item.kind,
                    item.path,
                    capture.content_hash,
                    *text_file,
                    item.url,
                    item.status,
                )
                builds.append(
                    (item.id, _native.EXTRACTOR_VERSION, capture.outcome, capture.problem)
                )
                self.outcomes[capture.outcome] += 1
            else:
                (self.path / item.path).write_bytes(item.data)
                name, has_text = item.name, False
                entry = (
                    item.id,
                    item.kind,
                    item.path,
                    blake3(item.data).hexdigest(),
                    None,
                    None,
                    None,
                    None,
                )
            entries.append(entry)
            # A database row is the Manifest entry, with the name after the kind and three more
            # columns at the end.
            exhibits.append(
                (*entry[:2], name, *entry[2:], has_text, item.withheld, item.source_class)
            )
        self._finish_listing()
        tables: dict[str, Iterable[_Row]] = {
            "exhibits": exhibits,
            "field_builds": builds,
            "fields": fields,
        }
        self._listing = self._lister.submit(self._list, entries, tables)

    def stage(self, file_id: str, name: str, data: bytes) -> None:
        """Stores a file that was uploaded and never committed. It is not an Exhibit."""
        path = f"staging/{file_id}{Path(name).suffix}"
        (self.path / path).write_bytes(data)
        self.insert("staging_pool", [(path, name)])

    def insert(self, table: str, rows: Iterable[_Row]) -> None:
        """Adds rows to a table of `schema.sql`. Each has a value for every column, in order."""
        self._finish_listing()
        self._insert(table, rows)

    def seal(self) -> tuple[str, str]:
        """Finishes the profile. Returns the Manifest's public key and head."""
        self._finish_listing()
        self._database.commit()
        return self._manifest.seal()

    def close(self) -> None:
        """Closes the database, whether or not the profile was sealed."""
        self._lister.shutdown()
        self._database.close()

    def _list(self, entries: "list[_Entry]", tables: Mapping[str, Iterable[_Row]]) -> None:
        self._manifest.add(entries)
        for table, rows in tables.items():
            self._insert(table, rows)

    def _finish_listing(self) -> None:
        if self._listing:
            self._listing.result()

    def _insert(self, table: str, rows: Iterable[_Row]) -> None:
        """Many rows go into one statement, since each statement has to take the interpreter's lock
        again.
        """
        columns = len(self._database.execute(f"SELECT * FROM {table} LIMIT 0").description)
        marks = f"({', '.join('?' * columns)})"
        most_rows = min(
            _ROWS_AT_ONCE, self._database.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // columns
        )
        waiting = iter(rows)
        while some := list(islice(waiting, most_rows)):
            if len(some) == most_rows:
                statement = f"INSERT INTO {table} VALUES {', '.join([marks] * most_rows)}"
                self._database.execute(statement, list(chain.from_iterable(some)))
            else:
                self._database.executemany(f"INSERT INTO {table} VALUES {marks}", some)
