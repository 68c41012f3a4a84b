"""Cuts documents into passages, and finds a reply's quotes in them."""

from collections.abc import Iterator, Sequence

from engine_eval._native import split_passages
from engine_eval.ask.case.evidence import Evidence
from engine_eval.common.errors import UntrustedError
from engine_eval.contract.ask import Quote
from engine_eval.documents.finder import Found

MAX_QUOTE = 600


def passages_of(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. One is short enough to be quoted whole."""
    return iter(split_passages(text))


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
