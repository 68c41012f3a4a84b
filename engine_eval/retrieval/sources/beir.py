"""A test collection in BEIR's layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from engine_eval.common.errors import EvalError
from engine_eval.retrieval.ranking.metrics import Needs
from engine_eval.retrieval.ranking.trec import read_qrels
from engine_eval.retrieval.sources.record import SourceRecord
from engine_eval.retrieval.sources.records import read_records

SCOPE = "corpus"
CORPUS, JUDGEMENTS = "corpus.jsonl", "qrels/test.tsv"


@dataclass(frozen=True)
class Collection:
    """Each query's text, and the grade of each document that was judged for it."""

    # Only the queries that have judgements.
    queries: dict[str, str]
    grades: dict[str, dict[str, int]]
    # Only a world has them.
    needs: Needs | None = None


def read_collection(folder: Path, qrels: Path | None = None) -> Collection:
    """The queries and judgements in a folder. Its corpus is read like any other source."""
    path, queries = folder / "queries.jsonl", dict[str, str]()
    for record in _strictly(path):
        name = normalize("NFC", str(record.id))
        if name in queries:
            raise EvalError(
                f"{record.place(str(path))}: the id '{name}' is that of an earlier query"
            )
        queries[name] = record.body or ""
    grades = read_qrels(qrels or folder / JUDGEMENTS, queries)
    return Collection({name: text for name, text in queries.items() if name in grades}, grades)


def _strictly(path: Path) -> Iterator[SourceRecord]:
    for record in read_records(path):
        if isinstance(record, EvalError):
            raise record
        if record.id is None:
            raise EvalError(f"{record.place(str(path))}: a query needs an _id")
        yield record
