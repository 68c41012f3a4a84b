"""A folder of evidence: its index, and the text of its files."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from blake3 import blake3

from engine_eval import _native
from engine_eval.cases.question_key import WITHHELD_FOLDER, WITHHELD_TITLE, IndexEntry
from engine_eval.common.errors import EvalError
from engine_eval.common.files import validated, write_text
from engine_eval.common.progress import Progress, silent
from engine_eval.documents.finder import Finder
from engine_eval.documents.folder import list_folder
from engine_eval.documents.lists import Columns, read_list
from engine_eval.documents.model import Document, Reading
from engine_eval.documents.reading import read_bytes_as, read_files
from engine_eval.prose.sources import SourceFiles

INDEX, INSTRUCTIONS = "index.jsonl", "INSTRUCTIONS.md"
_INDEX_COLUMNS = Columns({"source": (), "title": (), "withheld": (), "class": ()})


@dataclass
class Evidence:
    """`index` has an entry for each file, by its source."""

    folder: Path
    index: Mapping[str, IndexEntry]
    reading: Reading

    @cached_property
    def files(self) -> SourceFiles:
        """Finds what a reply cites in all the documents, withheld ones too."""
        return SourceFiles(self.reading.documents, self.folder)

    @property
    def finder(self) -> Finder:
        """Finds quotes as they are given."""
        return self.files.finder

    @cached_property
    def documents_in(self) -> Mapping[str, Sequence[Document]]:
        """By source. A message with attachments gives several."""
        by_file = defaultdict(list)
        for document in self.reading.documents:
            by_file[document.file].append(document)
        return dict(by_file)

    def is_withheld(self, document: Document) -> bool:
        """Whether its file is."""
        return self.index[document.file].withheld

    def is_sound(self, document: Document) -> bool:
        """Whether it can support an answer."""
        entry = self.index[document.file]
        return not entry.withheld and entry.source_class is None

    def content_hash(self) -> str:
        """A hash of the index and of every file."""
        hashes = _native.hash_files([self.folder / source for source in self.index])
        return blake3(
            (_index_text(self.index.values()) + "".join(hashes)).encode(errors="replace")
        ).hexdigest(16)

    def copy_to(self, folder: Path) -> None:
        """Writes the folder that an agent gets."""
        for parent in {PurePosixPath(source).parent for source in self.index}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for source in self.index:
            shutil.copyfile(self.folder / source, folder / source)
        write_guides(folder, self.index.values())


def write_guides(folder: Path, entries: Iterable[IndexEntry]) -> None:
    """Writes the index and the instructions."""
    write_text(folder / INDEX, _index_text(entries))
    write_text(folder / INSTRUCTIONS, instructions())


def instructions() -> str:
    """The task, and every rule that is scored."""
    return (Path(__file__).parent.with_name("templates") / INSTRUCTIONS).read_text(encoding="utf-8")


def read_evidence(folder: Path, progress: Progress = silent) -> Evidence:
    """Reads a user's folder. Its index may be missing, or list only some of the files."""
    if not folder.is_dir():
        raise EvalError(f"{folder}: there is no such folder of evidence")
    listing = list_folder(folder)
    files = [file for file in listing.files if file not in (INDEX, INSTRUCTIONS)]
    if not files:
        raise EvalError(f"{folder} holds no documents")
    given = _read_index(folder) if (folder / INDEX).exists() else {}
    if unknown := sorted(given.keys() - set(files)):
        raise EvalError(f"{folder / INDEX}: it lists '{unknown[0]}', and there is no such file")
    reading = Reading(unread=listing.unread)
    reading.extend(read_files(folder, files, progress))
    titles = {document.file: document.title for document in reversed(reading.documents)}
    return Evidence(
        folder,
        {file: _entry(file, given.get(file), titles.get(file, "")) for file in files},
        reading,
    )


def read_own_evidence(folder: Path) -> Evidence:
    """Reads a world's folder. We wrote its files, so they need no process of their own."""
    index, reading = _read_index(folder), Reading()
    for source in index:
        reading.extend(read_bytes_as(source, (folder / source).read_bytes()))
    return Evidence(folder, index, reading)


def _entry(file: str, given: IndexEntry | None, own_title: str) -> IndexEntry:
    entry = given or IndexEntry.model_validate({"source": file})
    if entry.withheld or WITHHELD_FOLDER in PurePosixPath(file.casefold()).parent.parts:
        return entry.model_copy(update={"withheld": True, "title": WITHHELD_TITLE})
    return entry.model_copy(update={"title": entry.title or own_title})


def _read_index(folder: Path) -> dict[str, IndexEntry]:
    entries = (
        validated(IndexEntry, row.values, row.where)
        for row in read_list(folder / INDEX, _INDEX_COLUMNS)
    )
    return {entry.source: entry for entry in entries}


def _index_text(entries: Iterable[IndexEntry]) -> str:
    return "".join(json.dumps(entry.model_dump(), ensure_ascii=False) + "\n" for entry in entries)
