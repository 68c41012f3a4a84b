"""Reads the quotes that are to be checked: a list of them, or a report that has them."""

from dataclasses import dataclass, field
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.text import plural, shorten
from engine_eval.documents.lists import JSON_SUFFIXES, Columns, Row, read_list, sheet_list
from engine_eval.documents.reading import read_files
from engine_eval.prose.quotations import MIN_WORDS, quotations_in
from engine_eval.quotes.cited import LoggedReply, read_replies, report_as_replies

_COLUMNS = Columns(
    {"text": ["quote", "quotation"], "source": ["file", "file name", "document", "path"]}
)
_LIST_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv")
_SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_QUOTES = 1_000_000


@dataclass(frozen=True)
class GivenQuote:
    """One quote to check."""

    text: str
    source: str | None
    # The file and the line that gave it.
    where: str


@dataclass
class Given:
    """The quotes in a file, and what a reader must know of any that could not be taken."""

    quotes: list[GivenQuote] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    replies: list[LoggedReply] = field(default_factory=list)


def read_quotes(path: Path) -> Given:
    """A file that holds none is refused, so that a check of nothing cannot pass."""
    if not path.is_file():
        raise EvalError(
            f"{path}: {'a folder, not a file of quotes' if path.is_dir() else 'no such file'}"
        )
    if path.suffix.lower() in JSON_SUFFIXES and (replies := read_replies(path)):
        return Given(replies=replies)
    if path.suffix.lower() in _LIST_SUFFIXES:
        given, lack = Given([_quote(row) for row in read_list(path, _COLUMNS)]), "the list is empty"
    else:
        given, lack = (
            _from_report(path),
            f"it has no quoted passage or block quote of {MIN_WORDS} words or more",
        )
    if not given.quotes and not given.replies:
        raise EvalError(f"{path}: no quotes to check: {lack}")
    if len(given.quotes) > MAX_QUOTES:
        raise EvalError(f"{path}: more than the limit of {plural(MAX_QUOTES, 'quote')}")
    return given


def _quote(row: Row) -> GivenQuote:
    text, source = row.values.get("text", ""), row.values.get("source", "")
    if not isinstance(text, str) or not isinstance(source, str):
        raise EvalError(f'{row.where}: "text" and "source" must be strings')
    return GivenQuote(text, source.strip() or None, row.where)


def _from_report(path: Path) -> Given:
    real = path.resolve()
    reading = read_files(real.parent, [real.name])
    if reading.unread and not reading.documents:
        raise EvalError(f"{path}: {reading.unread[0].cause}")
    given = Given(
        notes=[
            f"{path.name}, {unread.part}, was not checked: {unread.cause}"
            for unread in reading.unread
        ]
    )
    for document in reading.documents:
        if (
            path.suffix.lower() in _SHEET_SUFFIXES
            and (rows := sheet_list(document, path, _COLUMNS)) is not None
        ):
            given.quotes += map(_quote, rows)
            continue
        given.replies += report_as_replies(document, str(path))
        found = quotations_in(document)
        given.quotes += [GivenQuote(text, None, str(path)) for text in found.texts]
        given.notes += [
            "A quotation mark is never closed, so this was not checked: "
            f"{shorten(' '.join(text.split()), 80)}"
            for text in found.unclosed
        ]
    return given
