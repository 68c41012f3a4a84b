"""Puts other secret files into a copy of a profile, and leaves it sound: hashes, field rows and
Manifest all agree.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from blake3 import blake3

from engine_eval import _native
from engine_eval.cases.twin.secret_files import SecretContents
from engine_eval.profile.reader import DATABASE

_ENTRIES = (
    "SELECT id, kind, path, content_hash, text_path, text_hash, url, "
    "http_status FROM exhibits ORDER BY rowid"
)
_FIELD_COLUMNS = 'rowid, exhibit_id, name, representation, part, start, "end", value, reading, unit'


def rewrite(copy: Path, contents: SecretContents) -> None:
    """Changes the copy in place."""
    captures = [
        (page.id, page.path, str(page.text_path), data) for page, data in contents.pages.items()
    ]
    for path, data in contents.staged.items():
        (copy / path).write_bytes(data)
    stored, fields = _native.store_captures(copy, captures)
    with closing(sqlite3.connect(copy / DATABASE)) as database:
        # With secure_delete, the old words do not linger in the file's free space.
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
        )
        for page, capture in zip(contents.pages, stored, strict=True):
            database.execute(
                "UPDATE exhibits SET content_hash = ?, text_hash = ? WHERE id = ?",
                (capture.content_hash, capture.text_hash, page.id),
            )
            _replace_fields(database, page.id, [row for row in fields if row[0] == page.id])
        for note_id, text in contents.notes.items():
            database.execute("UPDATE notes SET text = ? WHERE id = ?", (text, note_id))
        database.commit()
        signing_secret = blake3(
            b"".join([*contents.pages.values(), *contents.staged.values()])
        ).digest()
        _native.write_manifest(copy, database.execute(_ENTRIES).fetchall(), signing_secret)


def _replace_fields(
    database: sqlite3.Connection, exhibit_id: str, rows: "list[_native._FieldRow]"
) -> None:
    """The new rows take the old ones' places if they fit.

    Otherwise they go to the end, still adjacent.
    """
    query = "SELECT rowid FROM fields WHERE exhibit_id = ? ORDER BY rowid"
    places = [rowid for (rowid,) in database.execute(query, (exhibit_id,))]
    if len(places) < len(rows):
        places = [None] * len(rows)
    database.execute("DELETE FROM fields WHERE exhibit_id = ?", (exhibit_id,))
    placed = [(rowid, *row) for rowid, row in zip(places, rows, strict=False)]
    database.executemany(
        f"INSERT INTO fields ({_FIELD_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", placed
    )
