"""The changes that make a sibling, and how they are carried from a file's text into the file."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from engine_eval.documents.model import ReadDocument
from engine_eval.prose.excerpts import Span

_CONTEXT = 40


@dataclass(frozen=True, order=True)
class Edit:
    """New text for a span of the text that our reader gave."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Revision:
    """All that a writer needs."""

    path: Path
    original: ReadDocument
    # In order, and with no overlap. They put the new title wherever the old one was a line.
    edits: Sequence[Edit]
    title: str
    # The end of the last such line. None if there is none.
    title_end: int | None
    opening: str


def edited(text: str, edits: Iterable[Edit], span: Span | None = None) -> str:
    """Returns the text, or a span of it, with the edits that lie inside made."""
    position, end = span or (0, len(text))
    pieces = []
    for edit in edits:
        if position <= edit.start and edit.end <= end:
            pieces += [text[position : edit.start], edit.text]
            position = edit.end
    return "".join(pieces) + text[position:end]


def squeezed(text: str) -> str:
    """Returns the text without its white space, in which a file and its reading differ."""
    return "".join(text.split())


def line_around(text: str, edit: Edit) -> Span:
    """Returns the span of an edit with some of its line on each side."""
    line_end = text.find("\n", edit.end, edit.end + _CONTEXT)
    earliest = max(0, edit.start - _CONTEXT)
    return (
        max(earliest, text.rfind("\n", earliest, edit.start) + 1),
        min(len(text), edit.end + _CONTEXT) if line_end < 0 else line_end,
    )


def edited_runs(runs: Sequence[str], revision: Revision) -> dict[int, str]:
    """Makes the edits in a file's runs of text, and returns those that changed, by index.

    An edit is found by the words around it, and may lie across runs. One that is not found is
    left out, which shows when the sibling is read back.
    """
    text, changed = revision.original.text, dict[int, str]()
    stream = "".join(map(squeezed, runs))
    starts = [0, *accumulate(len(squeezed(run)) for run in runs)]
    found = ((_place_in(stream, text, edit), edit.text) for edit in revision.edits)
    for (start, end), new in sorted(((span, new) for span, new in found if span), reverse=True):
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        for index in range(first, last + 1):
            run = changed.get(index, runs[index])
            visible = [at for at, letter in enumerate(runs[index]) if not letter.isspace()]
            head = run[: visible[start - starts[index]]] + new if index == first else ""
            tail = run[visible[end - 1 - starts[index]] + 1 :] if index == last else ""
            changed[index] = head + tail
    return changed


def _place_in(stream: str, text: str, edit: Edit) -> Span | None:
    """Tries one side of the edit if both fail, as a reading may add a list's or a note's number."""
    start, end = line_around(text, edit)
    stretches = ((start, end), (edit.start, end), (start, edit.end))
    return next(filter(None, (_found_by(stream, text, edit, each) for each in stretches)), None)


def _found_by(stream: str, text: str, edit: Edit, stretch: Span) -> Span | None:
    """Where the same words stand several times, the edit is at the same one of them in both."""
    start, end = stretch
    words, place = squeezed(text[start:end]), -1
    for _ in range(squeezed(text[:start]).count(words) + 1):
        place = stream.find(words, 0 if place < 0 else place + len(words))
        if place < 0:
            return None
    first = place + len(squeezed(text[start : edit.start]))
    return first, first + len(squeezed(text[edit.start : edit.end]))
