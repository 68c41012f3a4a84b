"""Reads a set of sources into the newest revision of each document."""

import os
import posixpath
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.progress import Progress, silent
from engine_eval.contract.retrieval import Document
from engine_eval.retrieval.sources.files import HOME, MAILBOX, LostBlob, SourceFiles, as_typed
from engine_eval.retrieval.sources.record import SourceRecord
from engine_eval.retrieval.sources.withheld import WITHHELD, is_in_withheld_folder, read_indexes

Key = tuple[str, str]


@dataclass
class WithheldFile:
    """A file that no retriever is given, and none may return."""

    # The ids of its documents, and their text. There are none if it could not be read.
    ids: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


@dataclass
class Scan:
    """The documents that were read, by scope and id. Any fault makes the scan incomplete."""

    documents: dict[Key, Document] = field(default_factory=dict)
    # Documents whose id is their path, which starts one folder higher when the whole home is
    # searched.
    by_path: set[Key] = field(default_factory=set)
    # The first file that gave each document, by its path in the home.
    files: dict[Key, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    # What the sources hold that is no document, by kind: deleted mail, and attachments that no
    # reader takes.
    left_behind: Counter[str] = field(default_factory=Counter)
    # By path in the home. Their documents are not among `documents`.
    withheld: dict[str, WithheldFile] = field(default_factory=dict)

    def id_in(self, scope: str | None, key: Key) -> str:
        """The id by which a case that searches `scope` names the document."""
        return "/".join(key) if scope is None and key[0] and key in self.by_path else key[1]

    def add(self, document: Document) -> None:
        """Keeps the document, unless a newer revision of it is known."""
        key = (document.scope, document.id)
        known = self.documents.get(key)
        if known is None or _age(known) <= _age(document):
            self.documents[key] = document


def _age(document: Document) -> tuple[int, datetime]:
    return document.revision or 0, document.observed_at


def scan(root: Path, sources: Sequence[str], progress: Progress = silent) -> Scan:
    """`sources` are paths below `root`: "home/SCOPE/...", "home/FILE", "mailbox"
    or "mailbox/...".
    """
    indexes = read_indexes(root, sources)
    sources = [source for source in sources if source not in indexes]
    marked = {as_typed(file) for withheld in indexes.values() for file in withheld}

    def is_withheld(source: str) -> bool:
        return as_typed(source) in marked or is_in_withheld_folder(source)

    files = SourceFiles(root, sources, progress)
    done = Scan(left_behind=files.left_behind)
    for source in sorted({*marked, *filter(is_withheld, sources)}):
        done.withheld[_in_home(source)] = WithheldFile()
    unreadable: list[Document] = []
    mail: defaultdict[str | None, set[str]] = defaultdict(set)
    for source in sources:
        top, _, inside = as_typed(source).partition("/")
        scope, _, name = inside.partition("/") if "/" in inside else ("", "", inside)
        path = root / source
        for record in files.records(source):
            if isinstance(record, EvalError):
                done.faults.append(
                    str(record).replace(f"{root}{os.sep}", "").removeprefix(f"{HOME}/")
                )
                if isinstance(record, LostBlob):
                    unreadable.append(_document(record.record, scope, name, path))
            elif is_withheld(source):
                _withhold(done, source, record)
            elif record.blob and is_withheld(
                blob := posixpath.normpath(f"{source}/../{record.blob}")
            ):
                _withhold(done, blob, record)
            elif top == MAILBOX:
                _add_mail(done, _document(record, MAILBOX, name, path), mail[record.id])
            else:
                _add_record(done, _document(record, scope, name, path), record, inside)
    # An older revision must not stand in for one that cannot be read.
    for lost in unreadable:
        if (older := done.documents.get((lost.scope, lost.id))) and _age(older) < _age(lost):
            del done.documents[lost.scope, lost.id]
    if done.withheld:
        done.left_behind[WITHHELD] = len(done.withheld)
    return done


def _in_home(source: str) -> str:
    return as_typed(source).removeprefix(f"{HOME}/")


def _withhold(done: Scan, source: str, record: SourceRecord) -> None:
    file = done.withheld.setdefault(_in_home(source), WithheldFile())
    file.ids += filter(None, [record.id])
    file.texts.append(record.body or "")


def _document(record: SourceRecord, scope: str, name: str, path: Path) -> Document:
    return Document(
        scope=scope,
        id=unicodedata.normalize("NFC", record.id or record.place(name)),
        title=" ".join((record.title or record.id or Path(name).stem).split()),
        body=record.body or "",
        observed_at=record.observed_at or datetime.fromtimestamp(path.stat().st_mtime, UTC),
        **record.model_dump(include={"revision", "valid_from", "valid_to", "excluded"}),
    )


def _add_record(done: Scan, document: Document, record: SourceRecord, file: str) -> None:
    key = (document.scope, document.id)
    first = done.files.setdefault(key, file)
    if first != file and document.revision is None:
        done.faults.append(
            f"{record.place(file)}: {first} gives the same id, and no revision orders them"
        )
        return
    done.add(document)
    if record.id is None:
        done.by_path.add(key)


def _add_mail(done: Scan, message: Document, bodies: set[str]) -> None:
    """Mail is often filed twice.

    `bodies` are those seen under this id; a second one is kept too, as ID#2.
    """
    if message.body not in bodies:
        bodies.add(message.body)
        message.id += f"#{len(bodies)}" * (len(bodies) > 1)
        done.add(message)
