"""What the retriever keeps between runs: documents, and the vectors of their passages."""

import sqlite3
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from pathlib import Path

from engine_eval import Document

Key = tuple[str, str]
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS documents (scope TEXT, id TEXT, json TEXT, PRIMARY KEY (scope, id));
CREATE TABLE IF NOT EXISTS vectors (digest TEXT, space TEXT, data BLOB, PRIMARY KEY (digest, space));
"""


def digest(*texts: str) -> str:
    """A short hash of the texts."""
    return blake2b("\0".join(texts).encode(), digest_size=12).hexdigest()


def text_digest(document: Document) -> str:
    """The key of a document's vectors. It changes only with the text that is embedded."""
    return digest(document.title, document.body)


class Store:
    """A SQLite file, whose documents are also held in memory."""

    def __init__(self, folder: Path) -> None:
        self._database = database = sqlite3.connect(folder / "store.db")
        database.executescript(_SCHEMA)
        stored = (
            Document.model_validate_json(json)
            for (json,) in database.execute("SELECT json FROM documents")
        )
        self.documents = {(document.scope, document.id): document for document in stored}
        # SQLite's user_version holds one flag of ours: 1 if the last scan was incomplete.
        self.scan_complete = database.execute("PRAGMA user_version").fetchone() == (0,)

    def update(
        self, changed: Sequence[Document], retired: Sequence[Key], scan_complete: bool
    ) -> None:
        """Stores the outcome of one sync, in one transaction."""
        with self._database as database:
            rows = (
                (document.scope, document.id, document.model_dump_json()) for document in changed
            )
            database.executemany("REPLACE INTO documents VALUES (?, ?, ?)", rows)
            database.executemany("DELETE FROM documents WHERE scope = ? AND id = ?", retired)
            database.execute(f"PRAGMA user_version = {int(not scan_complete)}")
        self.documents.update(((document.scope, document.id), document) for document in changed)
        for key in retired:
            del self.documents[key]
        self.scan_complete = scan_complete

    def embedded(self, space: str) -> set[str]:
        """The digests of the texts that have vectors in this space."""
        return {
            found
            for (found,) in self._database.execute(
                "SELECT digest FROM vectors WHERE space = ?", [space]
            )
        }

    def vectors(self, text_digest: str, space: str) -> bytes | None:
        """The vectors of a text's passages, as float32 bytes."""
        query = "SELECT data FROM vectors WHERE digest = ? AND space = ?"
        return next((data for (data,) in self._database.execute(query, [text_digest, space])), None)

    def add_vectors(self, rows: Iterable[tuple[str, str, bytes]]) -> None:
        """Each row is a text's digest, a space and the vectors."""
        with self._database as database:
            database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def drop_vectors(self, digests: Iterable[str]) -> None:
        """Deletes these texts' vectors, in every space."""
        with self._database as database:
            database.executemany(
                "DELETE FROM vectors WHERE digest = ?", ((found,) for found in digests)
            )
