"""Puts documents together: lines into a text, and the documents of an inner file into the file that holds it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from engine_eval.documents.model import Document, Place, Reading, Unread, Unreadable

# A longer heading is the text itself, and titles are shown in reports.
_MAX_TITLE = 200


def title_or_name(heading: str | None, name: str) -> str:
    """The heading if it can serve as a title, or else the file's name without its extension."""
    if heading and heading.strip() and len(heading) <= _MAX_TITLE:
        return heading.strip()
    return PurePosixPath(name).stem


def row_line(cells: Iterable[str]) -> str:
    """A table's row on one line, with tabs between its cells."""
    return "\t".join(map(" ".join, map(str.split, cells))).rstrip("\t")


class TextBuilder:
    """Collects lines, and the places that they came from."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._places: list[Place] = []
        self._next_start = 0

    def add(self, line: str, place: str | None = None) -> tuple[int, int]:
        """Adds the line unless it is blank, and returns its start and end. With no `place`, the last one goes on."""
        start = self._next_start
        if not line.strip():
            return start, start
        if place and (not self._places or self._places[-1].label != place):
            self._places.append(Place(start, place))
        self._lines.append(line)
        self._next_start += len(line) + 1
        return start, start + len(line)

    def document(self, name: str) -> Document:
        """The text so far, as the file's own document. A file that gave no line is refused."""
        if not self._lines:
            raise Unreadable("it holds no text")
        return Document(
            name, title_or_name(None, name), "\n".join(self._lines), places=tuple(self._places)
        )

    def reading(self, name: str, unread: list[Unread]) -> Reading:
        """The document, with the parts that were not read. If there is no text, those parts say why."""
        return Reading([self.document(name)] if self._lines or not unread else [], unread)


def as_part(inner: Reading, file: str, part: str, place: str | None = None) -> Reading:
    """What an attachment, a message or a response gave, as `part` of `file`. `place` goes before its own places."""
    outer = Reading(skipped=inner.skipped)
    for document in inner.documents:
        name = part if document.part is None else f"{part}/{document.part}"
        places = _within(place, document.places) if place else document.places
        outer.documents.append(replace(document, file=file, part=name, places=places))
    for unread in inner.unread:
        name = part if unread.part is None else f"{part}, {unread.part}"
        outer.unread.append(replace(unread, file=file, part=name))
    return outer


def _within(outer: str, places: tuple[Place, ...]) -> tuple[Place, ...]:
    inner = tuple(Place(place.start, f"{outer}, {place.label}") for place in places)
    return inner if inner and inner[0].start == 0 else (Place(0, outer), *inner)


class PartNames:
    """Tells apart the parts of one file that have the same name."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def unique(self, name: str) -> str:
        """NAME the first time, then NAME#2 and so on."""
        self._uses[name] += 1
        return name if self._uses[name] == 1 else self.unique(f"{name}#{self._uses[name]}")
