"""The registry of source readers. A reader's error names the cause, and never quotes the file."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_bytes, read_text, validated
from engine_eval.profile.html import wrap_html
from engine_eval.retrieval.sources.record import Record

# A reader yields an error in place of a record that it cannot read, and raises one for a whole file.
Reader = Callable[[Path], Iterator[Record | EvalError]]
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"\s*# +(.+)")
_MAX_FRONT_MATTER = 2**16
# A longer heading is the text itself, and titles are shown in reports.
_MAX_HEADING = 200


def read_plain(path: Path) -> Iterator[Record]:
    """A text file, whole."""
    yield Record(body=read_text(path))


def read_markdown(path: Path) -> Iterator[Record]:
    """A Markdown file. Its front matter gives the fields, and the rest is the body."""
    body, stated = read_text(path), None
    if found := _FRONT_MATTER.match(body[:_MAX_FRONT_MATTER]):
        try:
            # Every value is read as text, so that an id such as 007 or no stays as it was typed.
            stated = yaml.load(found[1] or "", yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            where = f", line {mark.line + 2}" if mark else ""
            raise EvalError(f"{path}{where}: its front matter is not valid YAML") from None
    # Two rules with prose between them are not front matter.
    if found and (isinstance(stated, dict) or not (found[1] or "").strip()):
        body = body[found.end() :]
    fields = {name: value for name, value in stated.items() if value != "null"} if isinstance(stated, dict) else {}
    record = validated(Record, fields, path)
    heading = _HEADING.match(body)
    yield record.model_copy(
        update={"body": body, "blob": None, "title": record.title or _title(heading and heading[1])}
    )


def read_archive(path: Path) -> Iterator[Record]:
    """A page saved as MHTML."""
    yield read_page(read_bytes(path), path)


def read_html(path: Path) -> Iterator[Record]:
    """A page saved as HTML."""
    yield read_page(wrap_html(read_bytes(path)), path)


def read_page(mhtml: bytes, path: Path) -> Record:
    """A page's title and Extracted Text. `path` is for the error message."""
    try:
        title, text = _native.extract_text(mhtml)
    except _native.MhtmlError as error:
        raise EvalError(f"{path}: {error}") from error
    return Record(title=_title(title), body=text)


def _title(heading: str | None) -> str | None:
    return heading.strip() if heading and len(heading) <= _MAX_HEADING else None


def read_records(path: Path) -> Iterator[Record | EvalError]:
    """The record on each line of a JSON-lines file, or an error in its place."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        where = f"{path}, line {number}"
        try:
            if line.strip():
                record = validated(Record, json.loads(line), where)
                if record.body is None and record.blob is None and not record.excluded:
                    raise EvalError(f"{where}: a record needs a body or a blob")
                yield record.at_line(number)
        except EvalError as error:
            yield error
        except (ValueError, RecursionError):
            yield EvalError(f"{where}: not valid JSON")


READERS: dict[str, Reader] = {
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".txt": read_plain,
    ".html": read_html,
    ".htm": read_html,
    ".mhtml": read_archive,
    ".mht": read_archive,
    ".jsonl": read_records,
    ".ndjson": read_records,
}
