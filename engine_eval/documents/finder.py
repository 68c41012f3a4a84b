"""Finds quotes in a set of documents."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from engine_eval import _native
from engine_eval.documents.model import Document
from engine_eval.documents.quotable import quotable_forms

QuoteVerdict = Literal["exact", "normalised", "elided", "altered", "absent", "misattributed"]
SUPPORTED: tuple[QuoteVerdict, ...] = ("exact", "normalised", "elided")
# Under so many characters to search, waking the threads takes longer than the search.
_WORTH_THREADS = 50_000


@dataclass(frozen=True)
class Found:
    """Where a quote is, or the passage that is closest to it."""

    verdict: QuoteVerdict
    document: Document | None = None
    # The start and end of each stretch that matched. Only an elision has several.
    pieces: Sequence[tuple[int, int]] = ()

    @property
    def supported(self) -> bool:
        """Whether the document that the quote names, or any if it names none, says this."""
        return self.verdict in SUPPORTED


class Finder:
    """Looks for quotes in the documents that they name, and then in the others."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._by_path: defaultdict[str, list[Document]] = defaultdict(list)
        self._by_folded_name: defaultdict[str, list[Document]] = defaultdict(list)
        for document in documents:
            for path in {_as_path(document.file), _as_path(document.source)}:
                self._by_path[path].append(document)
            for name in _other_names(document):
                self._by_folded_name[name].append(document)

    def named(self, source: str) -> list[Document]:
        """The documents in the file or part that has this path. Failing that, those of any that has this name."""
        if exact := self._by_path.get(source):
            return exact
        path = _as_path(source)
        return self._by_path.get(path) or self._by_folded_name.get(path.casefold(), [])

    def find(self, quotes: Sequence[tuple[str, str | None]]) -> list[Found]:
        """The verdict on each pair of a quote and the source that it names, if any."""
        by_source: defaultdict[str | None, list[str]] = defaultdict(list)
        for text, source in quotes:
            by_source[source].append(text)
        in_source = {}
        for source, texts in by_source.items():
            if source is not None:
                found = _best(self.named(source), texts)
                in_source.update({(text, source): found[text] for text in texts})
        unsupported = [
            text
            for text, source in quotes
            if source is None or not in_source[text, source].supported
        ]
        anywhere = _best(self._documents, unsupported)

        def verdict(text: str, source: str | None) -> Found:
            if source is None:
                return anywhere[text]
            if not in_source[text, source].supported and anywhere[text].supported:
                return Found("misattributed", anywhere[text].document, anywhere[text].pieces)
            return in_source[text, source] if self.named(source) else anywhere[text]

        return [verdict(text, source) for text, source in quotes]


def _best(documents: Sequence[Document], quotes: Iterable[str]) -> dict[str, Found]:
    distinct = list(dict.fromkeys(quotes))
    if not distinct:
        return {}
    forms = [form for document in documents for form in quotable_forms(document)]
    if len(forms) == 1 and len(distinct) * len(forms[0].text) < _WORTH_THREADS:
        alone = (_native.locate(forms[0].text, quote) for quote in distinct)
        locations = [(0 if location.pieces else None, location) for location in alone]
    else:
        locations = _native.locate_in_many([form.text for form in forms], distinct)
    best = dict.fromkeys(distinct, Found("absent"))
    for quote, (index, location) in zip(distinct, locations, strict=True):
        if index is not None:
            best[quote] = Found(
                location.verdict, forms[index].document, forms[index].in_document(location.pieces)
            )
    return best


def _as_path(source: str) -> str:
    """One spelling of a path, whichever system it was typed on."""
    return re.sub(r"^(\./)+", "", unicodedata.normalize("NFC", source.strip()).replace("\\", "/"))


def _other_names(document: Document) -> set[str]:
    """Each ending of its path, such as the file's name alone, and its name within its file."""
    steps = PurePosixPath(_as_path(document.file)).parts
    names = {"/".join(steps[first:]) for first in range(len(steps))}
    if document.part:
        part = _as_path(document.part)
        names |= {part, part.rpartition("#")[2], *(f"{name}#{part}" for name in names)}
    return {name.casefold() for name in names}
