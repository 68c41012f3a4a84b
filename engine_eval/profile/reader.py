"""The `Profile` that an engine is given."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any

from engine_eval import _native
from engine_eval.contract.models import RunRequest, SpanView
from engine_eval.contract.profile import (
    Exhibit,
    Field,
    Note,
    Profile,
    ProfileRule,
    Subject,
    WaybackRef,
)

DATABASE = "case.db"


class NativeWordIndex:
    """Implements `contract.profile.WordIndex`, where the methods are described, on the
    Rust index.
    """

    def __init__(self, profile: Path, exhibits: list[Exhibit]) -> None:
        self._ids = [exhibit.id for exhibit in exhibits]
        self._index = _native.WordIndex(profile, [_text_path(exhibit) for exhibit in exhibits])

    def find(self, phrases: Sequence[str], limit: int | None = None) -> list[tuple[int, list[str]]]:
        found = self._index.find(phrases, limit)
        return [(count, [self._ids[holder] for holder in holders]) for count, holders in found]

    def split(self, text: str) -> list[tuple[int, int]]:
        return _native.split_words(text)


class StoredProfile:
    """Implements `contract.profile.Profile`, where the methods are described, on a
    profile folder.
    """

    extractor_version = _native.EXTRACTOR_VERSION

    def __init__(self, path: Path) -> None:
        self.path = path

    def exhibits(self) -> list[Exhibit]:
        return list(self._exhibits.values())

    def exhibit(self, exhibit_id: str) -> Exhibit:
        return self._exhibits[exhibit_id]

    def subjects(self) -> list[Subject]:
        return list(starmap(Subject, self._rows("SELECT * FROM subjects")))

    def notes(self) -> list[Note]:
        return list(starmap(Note, self._rows("SELECT * FROM notes")))

    def own_identifiers(self) -> list[str]:
        return [value for (value,) in self._rows("SELECT value FROM own_identifiers")]

    def shared_hosts(self) -> list[str]:
        return [host for (host,) in self._rows("SELECT host FROM shared_hosts")]

    def profile_rules(self) -> list[ProfileRule]:
        return list(starmap(ProfileRule, self._rows("SELECT * FROM profile_rules")))

    def wayback_refs(self) -> list[WaybackRef]:
        return list(starmap(WaybackRef, self._rows("SELECT * FROM wayback_refs")))

    def fields(
        self, exhibit_id: str | None = None, *, names: Iterable[str] | None = None
    ) -> Iterator[Field]:
        query = (
            'SELECT exhibit_id, name, representation, part, start, "end", value, coalesce(reading, '
            "value), "
            "unit FROM fields WHERE true"
        )
        values = []
        if exhibit_id is not None:
            query += " AND exhibit_id = ?"
            values.append(exhibit_id)
        if names is not None:
            wanted = [names] if isinstance(names, str) else list(names)
            query += f" AND name IN ({', '.join('?' * len(wanted))})"
            values += wanted
        return starmap(Field, self._rows(f"{query} ORDER BY rowid", values))

    def text(self, exhibit_id: str) -> str:
        # Bytes first: reading as text would translate line ends and move every offset after them.
        return (
            (self.path / _text_path(self.exhibit(exhibit_id)))
            .read_bytes()
            .decode("utf-8", "replace")
        )

    def html(self, exhibit_id: str) -> list[str]:
        data = (self.path / self.exhibit(exhibit_id).path).read_bytes()
        return [part.text for part in _native.read_html_parts(data, partial=True)]

    def is_intact(self, exhibit_id: str) -> bool:
        exhibit = self.exhibit(exhibit_id)
        recorded = {self.path / exhibit.path: exhibit.content_hash}
        if exhibit.text_path and exhibit.text_hash:
            recorded[self.path / exhibit.text_path] = exhibit.text_hash
        try:
            return _native.hash_files(list(recorded)) == list(recorded.values())
        except OSError:
            return False

    def word_index(self, exhibit_ids: Iterable[str]) -> NativeWordIndex:
        return NativeWordIndex(self.path, [self.exhibit(exhibit_id) for exhibit_id in exhibit_ids])

    def cite(self, exhibit_id: str, quote: str) -> SpanView | None:
        return Profile.cite(self, exhibit_id, quote)

    @cached_property
    def _exhibits(self) -> dict[str, Exhibit]:
        rows = self._rows(
            "SELECT exhibits.*, outcome, extractor_version FROM exhibits "
            "LEFT JOIN field_builds ON exhibit_id = id ORDER BY exhibits.rowid"
        )
        # SQLite has no booleans, so has_text and withheld come as 0 or 1.
        converted = ((*row[:9], bool(row[9]), bool(row[10]), *row[11:]) for row in rows)
        return {exhibit.id: exhibit for exhibit in starmap(Exhibit, converted)}

    def _rows(self, query: str, values: Sequence[object] = ()) -> Iterator[tuple[Any, ...]]:
        # A connection for each query lets an engine use its profile from any thread or forked
        # process.
        uri = f"{(self.path / DATABASE).absolute().as_uri()}?mode=ro&immutable=1"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
            yield from database.execute(query, values)


def passage_of(request: RunRequest, notes: Mapping[str, str]) -> str | None:
    """The words of a Note that the request asks about, if it asks about any.

    `notes` has each Note's text by id.
    """
    if request.note_id is None or request.note_id not in notes or request.passage is None:
        return None
    units = notes[request.note_id].encode("utf-16-le")
    return units[2 * request.passage.start : 2 * request.passage.end].decode("utf-16-le", "replace")


def _text_path(exhibit: Exhibit) -> str:
    if exhibit.text_path is None:
        raise ValueError(f"Exhibit {exhibit.id} is of kind {exhibit.kind}; only a Capture has text")
    return exhibit.text_path
