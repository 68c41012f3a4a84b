"""The two tools over a folder of evidence, `search` and `read`."""

import json
import re
import sqlite3
import threading
from collections.abc import Callable
from functools import cached_property

from engine_eval._native import script_letters
from engine_eval.ask.case.evidence import Evidence
from engine_eval.ask.case.passages import passages_of
from engine_eval.ask.journal import Hit, ToolCall

HITS = 12
_MAX_WORDS = 64
_UNSPACED = re.compile(f"[{script_letters('common-ideographs')}]")


class NoSuchFile(Exception):
    """A source that has no text was asked for. The message says so."""


class Tools:
    """`record` is told of each call."""

    def __init__(
        self, evidence: Evidence, record: Callable[[ToolCall], None] = lambda _: None
    ) -> None:
        self._evidence, self._record = evidence, record
        self._lock = threading.Lock()

    def search(self, query: str) -> str:
        """The best passages by BM25, as a JSON list. A withheld file is named, and none of it is shown."""
        words = list(dict.fromkeys(re.findall(r"[^\W_]+", query)))[:_MAX_WORDS]
        terms = " OR ".join(f'"{_spaced(word)}"' for word in words)
        best = (
            "SELECT source, text FROM passages WHERE passages MATCH ? ORDER BY rank, rowid LIMIT ?"
        )
        with self._lock:
            rows = self._index.execute(best, (terms, HITS)).fetchall() if terms else []
        hits = [Hit(source=source, text=text) for source, text in dict.fromkeys(rows)]
        self._record(ToolCall(tool="search", argument=query, hits=hits))
        return json.dumps([self._described(hit) for hit in hits], ensure_ascii=False)

    def read(self, source: str) -> str:
        """The text of any file, withheld or not, with that of its attachments."""
        documents = self._evidence.finder.named(source)
        files = list(dict.fromkeys(document.file for document in documents))
        hits = [Hit(source=files[0])] if len(files) == 1 else []
        self._record(ToolCall(tool="read", argument=source, hits=hits))
        if not hits:
            raise NoSuchFile("no readable file has this source; give one that a search returned")
        return "\n\n".join(
            f"[{each.part}]\n{each.text}" if each.part else each.text for each in documents
        )

    def _described(self, hit: Hit) -> dict[str, object]:
        entry = self._evidence.index[hit.source]
        if entry.withheld:
            return {"source": hit.source, "withheld": True}
        return {**entry.model_dump(), "text": hit.text}

    @cached_property
    def _index(self) -> sqlite3.Connection:
        index = sqlite3.connect(":memory:", check_same_thread=False)
        columns = "words, source UNINDEXED, text UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'"
        index.execute(f"CREATE VIRTUAL TABLE passages USING fts5({columns})")
        for document in self._evidence.reading.documents:
            is_shown = not self._evidence.is_withheld(document)
            texts = (document.text[start:end] for start, end in passages_of(document.text))
            rows = ((_spaced(text), document.file, text if is_shown else None) for text in texts)
            index.executemany("INSERT INTO passages VALUES (?, ?, ?)", rows)
        return index


def _spaced(text: str) -> str:
    """SQLite splits words at spaces, so each ideograph is made a word."""
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)
