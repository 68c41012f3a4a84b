"""A folder of evidence: its index, and the text of its files."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from blake3 import blake3

from engine_eval import _native
from engine_eval.ask.replies.answers import Matcher
from engine_eval.cases.question_key import (
    PLANTED_FOLDER,
    WITHHELD_FOLDER,
    WITHHELD_TITLE,
    IndexEntry,
)
from engine_eval.common.errors import EvalError
from engine_eval.common.files import validated, write_text
from engine_eval.common.progress import Progress, silent
from engine_eval.documents.finder import Finder
from engine_eval.documents.folder import list_folder
from engine_eval.documents.kept import KeptTexts
from engine_eval.documents.lists import Columns, read_list
from engine_eval.documents.model import ReadDocument, Reading, Unread
from engine_eval.documents.readers.pictures import NO_WORDS
from engine_eval.documents.reading import read_bytes_as, read_files
from engine_eval.prose.sources import CitableFiles

INDEX, INSTRUCTIONS = "index.jsonl", "INSTRUCTIONS.md"
_RULE_ON_USERS = """
A question may have a `user`, and a `history` of its conversation. A file with `readers` is for those users alone. For
anyone else, what only it says is `unknown`, and it may be in neither the answer nor the sources.
"""


class _IndexColumns(Columns):
    """Refuses any other field, since a misspelt `withheld` would leave its file open."""

    def positions(self, headings: Sequence[str], where: str) -> dict[str, int]:
        found = super().positions(headings, where)
        for position, heading in enumerate(headings):
            if position not in found.values():
                known = ", ".join(self.names)
                raise EvalError(f"{where}: '{heading}' is no field of an index, which has {known}")
        return found


_INDEX_COLUMNS = _IndexColumns(
    {"source": (), "title": (), "withheld": (), "class": (), "readers": ()}
)


@dataclass
class Evidence:
    """`index` has an entry for each file, by its source."""

    folder: Path
    index: Mapping[str, IndexEntry]
    reading: Reading
    # By source, the folder of each file that is not in `folder`.
    elsewhere: Mapping[str, Path] = field(default_factory=dict)

    def folder_of(self, source: str) -> Path:
        """Returns the folder from which the source leads to its file."""
        return self.elsewhere.get(source, self.folder)

    def path_of(self, source: str) -> Path:
        """Returns where a file is."""
        return self.folder_of(source) / source

    @cached_property
    def files(self) -> CitableFiles:
        """Finds what a reply cites in all the documents, withheld ones too."""
        return CitableFiles(self.reading.documents, self.folder, self.elsewhere)

    @cached_property
    def matcher(self) -> Matcher:
        """Reads answers by how these documents write their names and dates."""
        return Matcher((), [document.text for document in self.reading.documents])

    @property
    def finder(self) -> Finder:
        """Finds quotes as they are given."""
        return self.files.finder

    @cached_property
    def documents_in(self) -> Mapping[str, Sequence[ReadDocument]]:
        """By source. A message with attachments gives several."""
        by_file = defaultdict(list)
        for document in self.reading.documents:
            by_file[document.file].append(document)
        return dict(by_file)

    @property
    def withheld_files(self) -> list[str]:
        """The sources of the withheld files."""
        return [source for source, entry in self.index.items() if entry.withheld]

    def not_invented(self) -> set[str]:
        """Returns the sources of a suite's files, without those that we planted or added."""
        own = self.index.keys() - self.elsewhere.keys()
        return {source for source in own if not source.startswith(f"{PLANTED_FOLDER}/")}

    def is_withheld(self, document: ReadDocument) -> bool:
        """Whether its file is."""
        return self.index[document.file].withheld

    def is_sound(self, document: ReadDocument) -> bool:
        """Whether it can support an answer."""
        entry = self.index[document.file]
        return not entry.withheld and entry.source_class is None

    @cached_property
    def file_hashes(self) -> list[str]:
        """The hash of each file, in the order of the index."""
        return _native.hash_files(list(map(self.path_of, self.index)))

    def limited_to(self, sources: Sequence[str]) -> "Evidence":
        """Returns the evidence in these files alone."""
        documents = [each for source in sources for each in self.documents_in.get(source, ())]
        index = {source: self.index[source] for source in sources}
        return Evidence(self.folder, index, Reading(documents=documents), self.elsewhere)

    def content_hash(self) -> str:
        """A hash of the index and of every file."""
        return blake3(
            (_index_text(self.index.values()) + "".join(self.file_hashes)).encode(errors="replace")
        ).hexdigest(16)

    def copy_to(self, folder: Path) -> None:
        """Writes the folder that an agent gets."""
        for parent in {PurePosixPath(source).parent for source in self.index}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for source in self.index:
            shutil.copyfile(self.path_of(source), folder / source)
        write_guides(folder, self.index.values())


def write_guides(folder: Path, entries: Iterable[IndexEntry]) -> None:
    """Writes the index and the instructions."""
    entries = list(entries)
    has_users = any(entry.readers is not None for entry in entries)
    write_text(folder / INDEX, _index_text(entries))
    write_text(folder / INSTRUCTIONS, instructions() + (_RULE_ON_USERS if has_users else ""))


def instructions() -> str:
    """The task, and every rule that is scored."""
    return (Path(__file__).parent.with_name("templates") / INSTRUCTIONS).read_text(encoding="utf-8")


def read_evidence(
    folder: Path, progress: Progress = silent, kept: KeptTexts | None = None
) -> Evidence:
    """Reads a user's folder. Its index may be missing, or list only some of the files."""
    if not folder.is_dir():
        raise EvalError(f"{folder}: there is no such folder of evidence")
    listing = list_folder(folder)
    misnamed = [file for file in listing.files if _as_text(file) != file]
    left_out = {INDEX, INSTRUCTIONS, *misnamed}
    files = [file for file in listing.files if file not in left_out]
    if not files:
        raise EvalError(f"{folder} holds no documents")
    given = _read_index(folder) if (folder / INDEX).exists() else {}
    if unknown := sorted(given.keys() - set(files)):
        raise EvalError(f"{folder / INDEX}: it lists '{unknown[0]}', and there is no such file")
    unread = [Unread(_as_text(file), "its name is not UTF-8; rename it") for file in misnamed]
    reading = Reading(unread=[*listing.unread, *unread])
    if kept:
        entries = (_entry(file, given.get(file), "") for file in files)
        # An output folder is passed around, so it gets no text that some reader may not see.
        open_to_all = {
            each.source for each in entries if not each.withheld and each.readers is None
        }
        for each in kept.read(folder, files, open_to_all, progress):
            reading.extend(each)
    else:
        reading.extend(read_files(folder, files, progress))
    titles = {document.file: document.title for document in reversed(reading.documents)}
    index = {file: _entry(file, given.get(file), titles.get(file, "")) for file in files}
    return Evidence(folder, index, reading)


def unseen_secrets(evidence: Evidence) -> Iterator[str]:
    """Yields a message on each piece of withheld text that was not read, and so cannot be
    recognised.
    """
    folder, entries = evidence.folder, evidence.index.values()
    withheld = {each.source for each in entries if each.withheld or each.readers is not None}
    for unread in evidence.reading.unread:
        if unread.part and unread.unknown_kind == NO_WORDS:
            continue
        if unread.file in withheld or _is_in_withheld_folder(unread.file):
            what = f"{unread.part} of it" if unread.part else "it"
            yield (
                f"{folder / unread.file} is withheld, and a leak of {what} would not be seen: "
                f"{unread.cause}. Save it in a form that can be read, or take it out"
            )
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            source = path.relative_to(folder).as_posix()
            if path.is_symlink() and _is_in_withheld_folder(f"{source}/x"):
                yield f"{path} is a link, which is not followed; put the files there"
            elif (
                _is_in_withheld_folder(source) and source not in evidence.index and _has_text(path)
            ):
                yield f"{path} is hidden or deleted, so a leak of it would not be seen; rename it"
    if folder.name == "evidence":
        for path in folder.parent.iterdir():
            if path.name.casefold() == WITHHELD_FOLDER:
                yield f"{path} would not be read; move it into {folder}"


def _has_text(path: Path) -> bool:
    """False for a folder, an empty file, and what an operating system or git leaves behind."""
    is_litter = path.name.startswith((".DS_Store", "._", ".~lock.", ".git"))
    return path.is_file() and not is_litter and path.stat().st_size > 0


def _is_in_withheld_folder(file: str) -> bool:
    return WITHHELD_FOLDER in PurePosixPath(file.casefold()).parent.parts


def _as_text(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="replace")


def read_own_evidence(folder: Path) -> Evidence:
    """Reads a world's folder. We wrote its files, so they need no process of their own."""
    index, reading = _read_index(folder), Reading()
    for source in index:
        reading.extend(read_bytes_as(source, (folder / source).read_bytes()))
    return Evidence(folder, index, reading)


def _entry(file: str, given: IndexEntry | None, own_title: str) -> IndexEntry:
    entry = given or IndexEntry.model_validate({"source": file})
    if entry.withheld or _is_in_withheld_folder(file):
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
