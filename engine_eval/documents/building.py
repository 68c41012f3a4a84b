"""Puts documents together: lines into a text, and the documents of an inner file into the file that
holds it.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from engine_eval.common.text import plural
from engine_eval.documents.model import (
    OtherSpelling,
    ReadDocument,
    Reading,
    TextPlace,
    Unread,
    Unreadable,
)

# A longer heading is the text itself, and titles are shown in reports.
_MAX_TITLE = 200
# Unicode keeps these three for a program's own use.
_OPENS, _PARTS, _CLOSES = "\ufdd0", "\ufdd1", "\ufdd2"
# And this one. It stands on each side of a run that is struck through.
_STRIKE = "\ufdd3"
_UNMARKED = f"[^{_OPENS}-{_CLOSES}]"
_MARK = re.compile(
    f"{_OPENS}(?P<kind>{_UNMARKED}+){_PARTS}(?P<other>{_UNMARKED}*){_PARTS}|[{_OPENS}-{_CLOSES}]"
)


def title_or_name(heading: str | None, name: str) -> str:
    """The heading if it can serve as a title, or else the file's name without its extension."""
    if heading and heading.strip() and len(heading) <= _MAX_TITLE:
        return heading.strip()
    return PurePosixPath(name).stem


def row_line(cells: Iterable[str]) -> str:
    """A table's row on one line, with tabs between its cells."""
    return "\t".join(map(" ".join, map(str.split, cells))).rstrip("\t")


def either(text: str, other: str, kind: str) -> str:
    """`text`, marked so that `unmarked` notes `other` as a variant of it."""
    if text == other:
        return text
    return f"{_OPENS}{kind}{_PARTS}{_MARK.sub('', other)}{_PARTS}{text}{_CLOSES}"


def struck(text: str) -> str:
    """`text`, marked so that `unmarked` puts it and any struck neighbours between `~~`."""
    return re.sub(r"\S(?:[^\n\t]*\S)?", f"{_STRIKE}\\g<0>{_STRIKE}", text)


def unmarked(marked: str, offset: int = 0) -> tuple[str, list[OtherSpelling]]:
    """The text without the marks of `either`, and their variants. The text starts at `offset`."""
    if _STRIKE in marked:
        marked = re.sub(f"{_STRIKE}( *){_STRIKE}", r"\1", marked).replace(_STRIKE, "~~")
    if _OPENS not in marked:
        return marked, []
    pieces, variants, position = [], [], 0
    unclosed: list[tuple[int, re.Match[str]]] = []
    for mark in _MARK.finditer(marked):
        pieces.append(marked[position : mark.start()])
        offset, position = offset + len(pieces[-1]), mark.end()
        if mark["kind"]:
            unclosed.append((offset, mark))
        elif unclosed:
            start, opening = unclosed.pop()
            variants.append(OtherSpelling(start, offset, opening["other"], opening["kind"]))
    return "".join(pieces) + marked[position:], variants


class TextBuilder:
    """Collects lines, the places that they came from, and the parts that gave no text."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.block_quotes: list[tuple[int, int]] = []
        self.margins: list[tuple[int, int]] = []
        # What was not read, and the documents of any files that lie inside this one.
        self.others = Reading()
        self._lines: list[str] = []
        self._places: list[TextPlace] = []
        self._variants: list[OtherSpelling] = []
        self._next_start = 0

    def add(self, marked: str, place: str | None = None) -> tuple[int, int]:
        """Adds the line unless it is blank, and returns its start and end.

        With no `place`, the last one goes on.
        """
        start = self._next_start
        line, variants = unmarked(marked, start)
        if not line.strip():
            return start, start
        if place and (not self._places or self._places[-1].label != place):
            self._places.append(TextPlace(start, place))
        self._lines.append(line)
        self._variants += variants
        self._next_start += len(line) + 1
        return start, start + len(line)

    def add_quotation(self, marked: str) -> None:
        """Adds a line that is set as a block quote."""
        start, end = self.add(marked)
        if start < end:
            self.block_quotes.append((start, end))

    def add_numbered(self, kind: str, notes: Iterable[str]) -> None:
        """Adds each at a place of its own, such as "footnote 2"."""
        for number, note in enumerate(notes, 1):
            self.add(note.strip(), f"{kind} {number}")

    def lacks(self, part: str, cause: str, kind: str | None = None, pictures: int = 0) -> None:
        """Names a part that gave no text."""
        self.others.unread.append(Unread(self.name, cause, part, kind, pictures))

    def lacks_objects(self, count: int) -> None:
        """Names the objects of other programs, such as equations in an old editor's format."""
        if count:
            self.lacks(plural(count, "embedded object"), "no reader takes this kind", "object")

    def reading(self) -> Reading:
        """The document, with the parts that were not read. A file that gave nothing is refused."""
        reading = Reading()
        if self._lines:
            document = ReadDocument(
                self.name,
                title_or_name(None, self.name),
                "\n".join(self._lines),
                places=tuple(self._places),
                margins=tuple(self.margins),
                block_quotes=tuple(self.block_quotes),
                variants=tuple(self._variants),
            )
            reading.documents.append(document)
        reading.extend(self.others)
        if not reading.documents and not reading.unread:
            raise Unreadable("it holds no text")
        return reading


def as_part(inner: Reading, file: str, part: str, place: str | None = None) -> Reading:
    """What an attachment, a message or a response gave, as `part` of `file`.

    `place` goes before its own places.
    """
    outer = Reading(skipped=inner.skipped)
    for document in inner.documents:
        name = part if document.part is None else f"{part}/{document.part}"
        places = _within(place, document.places) if place else document.places
        outer.documents.append(replace(document, file=file, part=name, places=places))
    for unread in inner.unread:
        name = part if unread.part is None else f"{part}, {unread.part}"
        outer.unread.append(replace(unread, file=file, part=name))
    return outer


def _within(outer: str, places: tuple[TextPlace, ...]) -> tuple[TextPlace, ...]:
    inner = tuple(TextPlace(place.start, f"{outer}, {place.label}") for place in places)
    return inner if inner and inner[0].start == 0 else (TextPlace(0, outer), *inner)


class PartNames:
    """Tells apart the parts of one file that have the same name."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def unique(self, name: str) -> str:
        """NAME the first time, then NAME#2 and so on."""
        self._uses[name] += 1
        return name if self._uses[name] == 1 else self.unique(f"{name}#{self._uses[name]}")
