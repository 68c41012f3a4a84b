"""The forms in which a document may fairly be quoted."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from engine_eval.documents.displayed import displayed_variants
from engine_eval.documents.model import HIDDEN, OtherSpelling, ReadDocument

# Each kind of variant doubles the forms. Past this many kinds, they are taken one or all at a time.
_MOST_COMBINED = 4


class QuotableForm:
    """A document's text, with some of its variants in place."""

    def __init__(self, document: ReadDocument, variants: Iterable[OtherSpelling] = ()) -> None:
        self.document = document
        self._variants: list[OtherSpelling] = []
        # Where the text of each variant starts and ends in this form.
        self._starts: list[int] = []
        self._ends: list[int] = []
        pieces, position, length = [], 0, 0
        # Of two that overlap, the one that starts first is taken.
        for variant in sorted(
            variants, key=lambda each: (each.start, each.end > each.start, -each.end)
        ):
            if variant.start >= position:
                pieces += [document.text[position : variant.start], variant.text]
                self._starts.append(length + variant.start - position)
                length, position = self._starts[-1] + len(variant.text), variant.end
                self._ends.append(length)
                self._variants.append(variant)
        self.text = "".join([*pieces, document.text[position:]]) if pieces else document.text

    def in_document(self, start: int, end: int) -> tuple[int, int]:
        """The same stretch, as offsets into the document's own text."""
        if count := bisect_right(self._starts, start):
            variant, past = self._variants[count - 1], start - self._ends[count - 1]
            start = variant.start if past < 0 else variant.end + past
        if count := bisect_left(self._starts, end):
            end = self._variants[count - 1].end + max(end - self._ends[count - 1], 0)
        return start, end


def plain_form(document: ReadDocument) -> QuotableForm:
    """The text as it was read, less what is hidden."""
    return QuotableForm(
        document, (variant for variant in document.variants if variant.kind == HIDDEN)
    )


def other_forms(document: ReadDocument) -> list[QuotableForm]:
    """A form for each choice among the kinds of variant that the document has."""
    by_kind: defaultdict[str, list[OtherSpelling]] = defaultdict(list)
    for variant in (*document.variants, *displayed_variants(document), *_margins(document)):
        by_kind[variant.kind].append(variant)
    hidden = by_kind.pop(HIDDEN, [])
    sizes = range(1, len(by_kind) + 1) if len(by_kind) <= _MOST_COMBINED else (1, 2, len(by_kind))
    return [
        QuotableForm(document, hidden + [variant for kind in kinds for variant in by_kind[kind]])
        for size in sizes
        for kinds in combinations(by_kind, size)
    ]


def with_stored_values(document: ReadDocument) -> list[str]:
    """The text once for each kind of its own variants, such as with its cells as they
    are stored.
    """
    kinds = sorted({variant.kind for variant in document.variants} - {HIDDEN})
    return [
        QuotableForm(
            document, (variant for variant in document.variants if variant.kind == kind)
        ).text
        for kind in kinds
    ]


def without_margins(document: ReadDocument) -> str:
    """The text, with spaces in place of its running headers, footers and page numbers."""
    return QuotableForm(document, _margins(document)).text


def _margins(document: ReadDocument) -> list[OtherSpelling]:
    return [
        OtherSpelling(start, end, " " * (end - start), "margin") for start, end in document.margins
    ]
