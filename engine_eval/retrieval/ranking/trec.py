"""Run files and judgements, in the formats that trec_eval reads."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_text, write_text
from engine_eval.retrieval.ranking.metrics import Grades, Rankings

# trec_eval keeps a table with a row for each grade up to the highest.
MAX_GRADE = 10_000
_GRADE = re.compile(r"-?\d{1,9}(\.0*)?")


def read_qrels(path: Path, queries: Container[str] | None = None) -> dict[str, dict[str, int]]:
    """Lines of TREC's "query 0 document grade", or of BEIR's three between tabs.

    Each must be of one of `queries`.
    """
    grades: dict[str, dict[str, int]] = {}
    for number, line in _lines(path):
        cells = [cell.strip().strip('"') for cell in line.strip().split("\t")]
        if len(cells) != 3:
            cells = line.split()
            cells = [cells[0], *cells[2:]] if len(cells) == 4 else []
        if not (cells and _GRADE.fullmatch(cells[2])):
            if grades or line.split()[-1][0].isdecimal():
                expected = (
                    "expected a query, a document and a whole score, "
                    "between tabs or as TREC writes them"
                )
                raise EvalError(f"{path}, line {number}: {expected}")
            continue
        name, document, grade = cells[0], cells[1], int(cells[2].partition(".")[0])
        if queries is not None and name not in queries:
            raise EvalError(f"{path}, line {number}: queries.jsonl has no query '{name}'")
        if grade > MAX_GRADE:
            raise EvalError(f"{path}, line {number}: a score is at most {MAX_GRADE:,}")
        if grades.setdefault(name, {}).setdefault(document, grade) != grade:
            raise EvalError(
                f"{path}, line {number}: the document '{document}' has another score for this "
                "query above"
            )
    if not grades:
        raise EvalError(f"{path}: no line has a query, a document and a whole score, between tabs")
    return grades


def read_run(path: Path) -> dict[str, list[str]]:
    """As in trec_eval, the rank column is ignored: the highest score is first, and of equal ones
    the greatest id.
    """
    scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for number, line in _lines(path):
        cells = line.split()
        score = _number(cells[4]) if len(cells) >= 6 else None
        if score is None:
            if number == 1 and len(cells) >= 6 and not re.search(r"\d", line.replace("Q0", "")):
                continue
            raise EvalError(
                f"{path}, line {number}: expected a query, Q0, a document, a rank, "
                "a score and a tag"
            )
        if cells[2] in scores[cells[0]]:
            raise EvalError(
                f"{path}, line {number}: the query '{cells[0]}' has the document '{cells[2]}' twice"
            )
        scores[cells[0]][cells[2]] = score
    return {
        name: sorted(of, key=lambda each: (of[each], each.encode()), reverse=True)
        for name, of in scores.items()
    }


def write_run(path: Path, rankings: Rankings, tag: str) -> None:
    """The scores fall with the rank, so that trec_eval keeps the retriever's order where its own
    scores were tied.
    """
    lines = (
        f"{_token(name)} Q0 {_token(document)} {rank} {len(ranked) + 1 - rank} {tag}\n"
        for name, ranked in rankings.items()
        for rank, document in enumerate(ranked, 1)
    )
    write_text(path, "".join(lines))


def write_qrels(path: Path, grades: Grades) -> None:
    """With the ids spelt as in `write_run`."""
    lines = (
        f"{_token(name)} 0 {_token(each)} {max(of[each], 0)}\n"
        for name, of in grades.items()
        for each in of
    )
    write_text(path, "".join(lines))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = enumerate(normalize("NFC", read_text(path)).split("\n"), 1)
    return ((number, line) for number, line in lines if line.strip())


def _number(text: str) -> float | None:
    """In single precision, which is all that trec_eval keeps."""
    with suppress(ValueError):
        if not math.isnan(value := array("f", [float(text)])[0]):
            return value
    return None


def _token(name: str) -> str:
    """An id with no white space in it."""
    return (
        re.sub(r"[\s%\x00-\x1f]", lambda found: quote(found[0]), name)
        if re.search(r"[\s\x00-\x1f]", name)
        else name
    )
