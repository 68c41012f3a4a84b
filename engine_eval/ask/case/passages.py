"""Cuts documents into passages, and finds a reply's quotes in them."""

import re
from collections.abc import Iterator, Sequence

from engine_eval.ask.case.evidence import Evidence
from engine_eval.common.errors import UntrustedError
from engine_eval.contract.ask import Quote
from engine_eval.documents.finder import Found

MAX_QUOTE = 600
_MAX_PASSAGE = 500
# From the best place for a cut to the worst: a paragraph, a row, a sentence that ends in no initial, a line, a word.
_CUTS = tuple(
    map(
        re.compile,
        (
            r"(?s).+\n[ \t]*\n",
            r"(?s).*\t[^\n]*\n",
            r"(?s).+(?<=[^\s.]{2})[.!?。]\s",
            r"(?s).+\n",
            r"(?s).+\s",
        ),
    )
)
_VISIBLE = re.compile(r"\S")


def passages_of(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. One is short enough to be quoted whole."""
    end = 0
    while visible := _VISIBLE.search(text, end):
        start, end = visible.start(), min(visible.start() + _MAX_PASSAGE, len(text))
        if end < len(text):
            end = next(
                (found.end() for cut in _CUTS if (found := cut.match(text, start, end))), end
            )
        yield start, start + len(text[start:end].rstrip())


def find_quotes(evidence: Evidence, quotes: Sequence[Quote]) -> list[Found]:
    """The verdict on each."""
    return evidence.files.find([(quote.text, quote.source) for quote in quotes])


def locate_key(evidence: Evidence, passages: Sequence[Quote]) -> list[Found]:
    """Where the key's passages are. If one is not in its document, no score could be trusted."""
    places = find_quotes(evidence, passages)
    for passage, found in zip(passages, places, strict=True):
        if not found.supported:
            raise UntrustedError(f"the key quotes {passage.source}, which does not say that")
    return places
