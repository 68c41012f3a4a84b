"""What one Joint cites on one page."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from urllib.parse import unquote

from engine_eval.contract.models import SpanView
from engine_eval.investigation.evidence.identifiers import decoded_header, fold, words
from engine_eval.investigation.evidence.pages import Page, Tie

_TAG = re.compile(r"</?[a-zA-Z][^<>@]*>")


class Cited:
    """The cited text is compared by what it says, so it may be cited in any representation."""

    def __init__(self, page: Page, spans: Iterable[SpanView]) -> None:
        self.page = page
        self._readings = list(dict.fromkeys(reading for span in spans for reading in _readings(span)))

    @cached_property
    def text(self) -> str:
        """Every reading of every span, folded."""
        return fold("\n".join(self._readings))

    @cached_property
    def passages(self) -> list[list[str]]:
        """The words of each reading."""
        return [words(reading) for reading in self._readings]

    def holds_words(self, wanted: Iterable[str]) -> bool:
        """Whether each of these words is cited."""
        return self._words.issuperset(wanted)

    def holds_identifier(self, tie: Tie) -> bool:
        """Whether the whole of the tie's identifier is cited."""
        return any(spelling and spelling in self.text for spelling in tie.spellings)

    def holds_host(self, tie: Tie) -> bool:
        """Whether the host of the tie's address is cited."""
        return bool(tie.mail_host) and tie.spellings[0].rpartition("@")[2] in self.text

    @cached_property
    def _words(self) -> set[str]:
        return {word for passage in self.passages for word in passage}


def _readings(span: SpanView) -> Iterator[str]:
    value = span.value
    # A tag may lie inside a word or between two, and may itself hold the link.
    is_markup = span.locator.representation == "html-part"
    for text in map(html.unescape, (_TAG.sub("", value), _TAG.sub(" ", value), value)) if is_markup else (value,):
        yield from (text, unquote(text), decoded_header(text))
