"""Has `documents` read the files of a snapshot, and gives what each says as records."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.progress import Progress
from engine_eval.documents.formats import MARKDOWN, format_named
from engine_eval.documents.lists import list_text
from engine_eval.documents.model import Mail, ReadDocument, Reading
from engine_eval.documents.readers.pictures import NO_WORDS
from engine_eval.documents.reading import read_files
from engine_eval.retrieval.sources.notes import read_note
from engine_eval.retrieval.sources.record import SourceRecord
from engine_eval.retrieval.sources.records import holds_records, read_records

HOME, MAILBOX = "home", "mailbox"


class LostBlob(EvalError):
    """A record whose body is in a file that cannot be read."""

    record: SourceRecord


class SourceFiles:
    """Reads all of the files at once, and then gives the records of each."""

    def __init__(self, root: Path, sources: Sequence[str], progress: Progress) -> None:
        self._root = root
        files = [source for source in sources if not _is_json_lines(source)]
        reading = read_files(root, files, progress)
        self.left_behind = reading.skipped
        self._by_file: defaultdict[str, Reading] = defaultdict(Reading)
        for document in reading.documents:
            self._by_file[document.file].documents.append(document)
        for unread in reading.unread:
            if unread.unknown_kind and unread.part:
                self.left_behind[f"attached {unread.unknown_kind}"] += 1
            elif unread.unknown_kind == NO_WORDS:
                self.left_behind[NO_WORDS] += 1
            else:
                self._by_file[unread.file].unread.append(unread)

    def records(self, source: str) -> Iterator[SourceRecord | EvalError]:
        """Each record of one source, and an error for each part of it that could not be read."""
        try:
            yield from self._lines(source) if _is_json_lines(source) else self._documents(source)
        except EvalError as error:
            yield error

    def _lines(self, source: str) -> Iterator[SourceRecord | EvalError]:
        path = self._root / source
        for record in read_records(path):
            if isinstance(record, SourceRecord) and record.blob and record.body is None:
                yield _with_blob(record, path, self._root / HOME)
            else:
                yield record

    def _documents(self, source: str) -> Iterator[SourceRecord | EvalError]:
        reading = self._by_file[source]
        for document in reading.documents:
            if source.partition("/")[0] == MAILBOX and document.mail:
                yield _record(document, _mail_id(document, document.mail))
            elif format_named(source) is not MARKDOWN:
                yield _record(document).as_part(document.part)
            else:
                record, faults = read_note(document.text, as_typed(source))
                yield record
                yield from faults
        for unread in reading.unread:
            where = source if unread.part is None else f"{source}, {unread.part}"
            yield EvalError(f"{where}: {unread.cause}")


def _is_json_lines(source: str) -> bool:
    return source.startswith(f"{HOME}/") and holds_records(source)


def _record(document: ReadDocument, stated_id: str | None = None) -> SourceRecord:
    # A title may be the file's name, which need not be valid text.
    title = (
        as_typed(document.title) if document.title == Path(document.file).stem else document.title
    )
    date = document.mail.date if document.mail else None
    return SourceRecord(id=stated_id, title=title, body=document.text, observed_at=date)


def _mail_id(document: ReadDocument, mail: Mail) -> str:
    """The Message-ID, with #NAME after it for an attachment."""
    if mail.message_id:
        message = mail.message_id
    elif document.part != mail.attachment:
        # In an mbox file, a message with no id has a numbered part.
        message = str(document.part).partition("/")[0]
    else:
        message = as_typed(Path(document.file).name.partition(":")[0])
    return message if mail.attachment is None else f"{message}#{mail.attachment}"


def as_typed(name: str) -> str:
    """A file's name as valid text, with its accents composed whichever system saved it."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def blob_path(record_file: Path, blob: str, home: Path) -> Path:
    """Where a record's blob lies. It must be inside the home, and behind no link."""
    path = Path(os.path.normpath(record_file.parent / blob))
    if "\0" in blob or not path.is_relative_to(home) or path.resolve() != path:
        raise EvalError(f"{record_file}: a blob lies outside the home, or behind a link")
    return path


def _with_blob(record: SourceRecord, path: Path, home: Path) -> SourceRecord | EvalError:
    try:
        return record.model_copy(
            update={"body": list_text(blob_path(path, record.blob or "", home))}
        )
    except (EvalError, OSError):
        # Its name is left out: a field called blob may hold the text itself.
        lost = LostBlob(
            f"{record.place(str(path))}: its blob is missing, not text, "
            "outside the home or behind a link"
        )
        lost.record = record
        return lost
