"""What one Joint cites on one page."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import unquote

from engine_eval.common.text import unescape_html
from engine_eval.contract.models import SpanView
from engine_eval.investigation.evidence.identifiers import decoded_header, fold, with_signs, words
from engine_eval.investigation.evidence.pages import CitedPage, PageTie

_TAG = re.compile(r"</?[a-zA-Z][^<>@]*>")
_BLOCK_TAG = re.compile(
    r"</?(?:p|div|br|hr|li|dd|dt|t[dhr]|h[1-6]|pre|blockquote|title)\b[^<>]*>", re.IGNORECASE
)


class Cited:
    """The cited text is compared by what it says, so it may be cited in any representation."""

    def __init__(self, page: CitedPage, spans: Iterable[SpanView]) -> None:
        self.page = page
        readings = []
        for span in spans:
            readings += [*_readings(span), *page.readings_within(span.locator)]
        self._readings = list(dict.fromkeys(readings))

    @cached_property
    def text(self) -> str:
        """Every reading of every span, folded."""
        return fold("\n".join(self._readings))

    @cached_property
    def passages(self) -> list[list[str]]:
        """The words of each reading."""
        return [words(reading) for reading in self._readings]

    def holds(self, written: str) -> bool:
        """Whether this is cited, other than as the start of something longer."""
        return (
            bool(written) and re.search(rf"{re.escape(written)}(?![a-z0-9])", self.text) is not None
        )

    def holds_words(self, wanted: Iterable[str]) -> bool:
        """Whether each of these words, or symbols, is cited."""
        return all(
            word in self._words or (not word.isalnum() and word in self.text) for word in wanted
        )

    def holds_phrase(self, wanted: list[str]) -> bool:
        """Whether these words are cited in a row."""
        return any(f" {' '.join(wanted)} " in f" {' '.join(passage)} " for passage in self.passages)

    def holds_identifier(self, tie: PageTie) -> bool:
        """Whether the whole of the tie's identifier is cited.

        A handle that is just a word of the name is not.
        """
        if tie.handle and (
            tie.handle in self.text.splitlines()
            or any(self.holds(mark + tie.handle) for mark in "/@")
        ):
            return True
        return self.holds(tie.written)

    def holds_host(self, tie: PageTie) -> bool:
        """Whether the host of the tie's address is cited."""
        return bool(tie.mail_host) and self.holds(tie.written.rpartition("@")[2])

    @cached_property
    def _words(self) -> set[str]:
        return {word for passage in self.passages for word in passage}


def _readings(span: SpanView) -> Iterator[str]:
    texts = [span.value]
    if span.locator.representation == "html-part":
        # A tag may lie inside a word or between two, and may itself hold the link.
        as_shown = _TAG.sub("", _BLOCK_TAG.sub(" ", span.value))
        texts = [unescape_html(text) for text in (as_shown, _TAG.sub(" ", span.value), span.value)]
    for text in texts:
        yield from (text, unquote(text), decoded_header(text), with_signs(text))
