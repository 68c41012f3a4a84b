"""A test collection in BEIR's layout."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_text
from engine_eval.retrieval.sources.record import Record
from engine_eval.retrieval.sources.records import read_records

SCOPE = "corpus"
CORPUS, JUDGEMENTS = "corpus.jsonl", "qrels/test.tsv"
_SCORE = re.compile(r"-?\d{1,9}(\.0*)?")


@dataclass(frozen=True)
class Collection:
    """Each query's text, and the grade of each document that was judged for it."""

    # Only the queries that have judgements.
    queries: dict[str, str]
    grades: dict[str, dict[str, int]]


def read_collection(folder: Path) -> Collection:
    """The queries and judgements in a folder. Its corpus is read like any other source."""
    queries = {str(record.id): record.body or "" for record in _strictly(folder / "queries.jsonl")}
    path = folder / JUDGEMENTS
    grades: dict[str, dict[str, int]] = {}
    for number, row in enumerate(csv.reader(read_text(path).splitlines(), delimiter="\t"), 1):
        row = [cell.strip() for cell in row]
        is_judgement = len(row) == 3 and _SCORE.fullmatch(row[2])
        if is_judgement and row[0] in queries:
            grades.setdefault(row[0], {})[row[1]] = int(row[2].partition(".")[0])
        elif is_judgement:
            raise EvalError(f"{path}, line {number}: queries.jsonl has no query '{row[0]}'")
        elif any(row) and (grades or any(map(str.isdecimal, row[-1][:1]))):
            raise EvalError(f"{path}, line {number}: expected a query, a document and a whole score, between tabs")
    if not grades:
        raise EvalError(f"{path}: no line has a query, a document and a whole score, between tabs")
    return Collection({name: text for name, text in queries.items() if name in grades}, grades)


def _strictly(path: Path) -> Iterator[Record]:
    for record in read_records(path):
        if isinstance(record, EvalError):
            raise record
        if record.id is None:
            raise EvalError(f"{record.place(str(path))}: a query needs an _id")
        yield record
