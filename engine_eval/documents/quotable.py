"""The forms in which a printed document may fairly be quoted."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from engine_eval.documents.model import Document

_LINE_END_HYPHEN = "-\n"


@dataclass(frozen=True)
class Form:
    """One form of a document's text."""

    document: Document
    text: str
    # Where a line-end hyphen was put back into `text`.
    insertions: tuple[int, ...] = ()

    def in_document(self, spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        """The same stretches, as offsets into the document's own text."""
        return [(self._offset(start), self._offset(end)) for start, end in spans]

    def _offset(self, at: int) -> int:
        before = bisect_left(self.insertions, at)
        inside_the_last = (
            max(self.insertions[before - 1] + len(_LINE_END_HYPHEN) - at, 0) if before else 0
        )
        return at - before * len(_LINE_END_HYPHEN) + inside_the_last


def quotable_forms(document: Document) -> list[Form]:
    """The text as it was read; with its line-end hyphens, which may be a word's own; and without running headers."""
    forms = [Form(document, document.text)]
    if document.joined_hyphens:
        forms.append(_with_hyphens(document, document.text))
    if document.margins:
        forms.append(_with_hyphens(document, without_margins(document)))
    return forms


def without_margins(document: Document) -> str:
    """The text, with spaces in place of its running headers, footers and page numbers."""
    pieces, position = [], 0
    for start, end in sorted(document.margins):
        pieces += [document.text[position:start], " " * (end - start)]
        position = end
    return "".join(pieces) + document.text[position:]


def _with_hyphens(document: Document, text: str) -> Form:
    offsets = sorted(document.joined_hyphens)
    pieces = (text[start:end] for start, end in pairwise([0, *offsets, len(text)]))
    insertions = tuple(at + number * len(_LINE_END_HYPHEN) for number, at in enumerate(offsets))
    return Form(document, _LINE_END_HYPHEN.join(pieces), insertions)
