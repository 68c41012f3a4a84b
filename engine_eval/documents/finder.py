"""Finds quotes in a set of documents."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal

from engine_eval import _native
from engine_eval.documents.model import ReadDocument
from engine_eval.documents.quotable import QuotableForm, other_forms, plain_form
from engine_eval.documents.typography import as_set

QuoteVerdict = Literal[
    "exact", "normalised", "elided", "altered", "uncertain", "absent", "misattributed"
]
SUPPORTED: tuple[QuoteVerdict, ...] = ("exact", "normalised", "elided")
# Under so many characters to search, waking the threads takes longer than the search.
_WORTH_THREADS = 50_000
_WORTH_SIFTING = 20
_PLAIN_WORD = re.compile(r"\b[a-z]{4,}\b")
_LETTER_GAP = re.compile(r"(?<=[^\W\d])\s+(?=[^\W\d])")
_FRACTIONS = {
    sign: unicodedata.normalize("NFKC", sign).replace("⁄", "/") for sign in "¼½¾⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
}
_FRACTION_SIGNS = {typed: sign for sign, typed in _FRACTIONS.items()}


@dataclass(frozen=True)
class Found:
    """Where a quote is, or the passage that is closest to it."""

    verdict: QuoteVerdict
    document: ReadDocument | None = None
    # The start and end of each stretch that matched. Only an elision has several.
    pieces: Sequence[tuple[int, int]] = ()
    # For a near miss, the passage in the form that came closest, such as without its markup.
    closest: str | None = field(default=None, compare=False)

    @property
    def supported(self) -> bool:
        """Whether the document that the quote names, or any if it names none, says this."""
        return self.verdict in SUPPORTED


class Finder:
    """Looks for quotes in the documents that they name, and then in the others."""

    def __init__(self, documents: Sequence[ReadDocument]) -> None:
        self._documents = documents
        # By the id of their document. They are made when a quote first needs them.
        self._other_forms: dict[int, list[QuotableForm]] = {}
        self._by_path: defaultdict[str, list[ReadDocument]] = defaultdict(list)
        self._by_folded_name: defaultdict[str, list[ReadDocument]] = defaultdict(list)
        for document in documents:
            for path in {_as_path(document.file), _as_path(document.source)}:
                self._by_path[path].append(document)
            for name in _other_names(document):
                self._by_folded_name[name].append(document)

    def named(self, source: str) -> list[ReadDocument]:
        """The documents in the file or part that has this path.

        Failing that, those of any that has this name.
        """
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
                found = self._best(self.named(source), texts)
                in_source.update({(text, source): found[text] for text in texts})
        unsupported = [
            text
            for text, source in quotes
            if source is None or not in_source[text, source].supported
        ]
        anywhere = self._best(self._documents, unsupported)

        def verdict(text: str, source: str | None) -> Found:
            if source is None:
                return anywhere[text]
            if not in_source[text, source].supported and anywhere[text].supported:
                return Found("misattributed", anywhere[text].document, anywhere[text].pieces)
            return in_source[text, source] if self.named(source) else anywhere[text]

        return [verdict(text, source) for text, source in quotes]

    def _best(self, documents: Sequence[ReadDocument], quotes: Iterable[str]) -> dict[str, Found]:
        """The other forms of the documents are searched only for what their plain text lacks."""
        distinct = list(dict.fromkeys(quotes))
        if not distinct:
            return {}
        plain = list(map(plain_form, documents))
        best = _located(plain, distinct)
        lacking = {quote: _spellings(quote) for quote in distinct if not best[quote].supported}
        if not lacking:
            return best
        likely = (document for document in documents if _may_show(document, lacking))
        others = [form for document in likely for form in self._other_forms_of(document)]
        again = [each for spellings in lacking.values() for each in spellings[not others :]]
        found = _located(plain + others, again)
        for quote, spellings in lacking.items():
            tried = [found.get(spelling, best[quote]) for spelling in spellings]
            best[quote] = next((each for each in tried if each.supported), tried[0])
            if best[quote].verdict == "exact":
                best[quote] = replace(best[quote], verdict="normalised")
        return best

    def _other_forms_of(self, document: ReadDocument) -> list[QuotableForm]:
        if id(document) not in self._other_forms:
            self._other_forms[id(document)] = other_forms(document)
        return self._other_forms[id(document)]


def _located(forms: Sequence[QuotableForm], quotes: Sequence[str]) -> dict[str, Found]:
    if not quotes:
        return {}
    if len(forms) == 1 and len(quotes) * len(forms[0].text) < _WORTH_THREADS:
        alone = (_native.locate(forms[0].text, quote) for quote in quotes)
        locations = [(0 if location.pieces else None, location) for location in alone]
    else:
        locations = _native.locate_in_many([form.text for form in forms], quotes)
    return {
        quote: Found("absent") if index is None else _found(forms[index], location, quote)
        for quote, (index, location) in zip(quotes, locations, strict=True)
    }


def _found(form: QuotableForm, location: _native.Location, quote: str) -> Found:
    pieces = [form.in_document(*piece) for piece in location.pieces]
    if location.supported:
        return Found(location.verdict, form.document, pieces)
    passage = form.text[location.start : location.end]
    if not form.document.is_by_ocr(*pieces[0]):
        return Found("altered", form.document, pieces, passage)
    # The difference may be the OCR's own mistake. Its commonest is to lose a space between words.
    if _native.locate(_LETTER_GAP.sub("", passage), _LETTER_GAP.sub("", quote)).supported:
        return Found("normalised", form.document, pieces)
    return Found("uncertain", form.document, pieces, passage)


def _may_show(document: ReadDocument, quotes: Collection[str]) -> bool:
    """Whether any of the quotes could be in another form of the document. True decides nothing.

    Taking out markup changes no word, and looking for a few words is much quicker than doing that.
    """
    if document.variants or not document.markup or len(quotes) > _WORTH_SIFTING:
        return True
    text = document.text.lower()
    longest = (sorted(_PLAIN_WORD.findall(quote.lower()), key=len)[-6:] for quote in quotes)
    return any(sum(word not in text for word in words) <= 1 for words in longest)


def _spellings(quote: str) -> list[str]:
    """The quote, and then with its powers and fractions written the other way: 10^5, ¼, 1/4."""
    raised = re.sub(
        r"\^(?:[({]([-−+]?\w{1,9})[)}]|([-−+]?\d+|[a-z]\b))",
        lambda power: as_set(power[1] or power[2], shift=1),
        quote,
    )
    typed = re.sub(f"[{''.join(_FRACTIONS)}]", lambda sign: f" {_FRACTIONS[sign[0]]}", raised)
    signed = re.sub(
        r"(?<![\d/.,])\d/\d(?![\d/])", lambda each: _FRACTION_SIGNS.get(each[0], each[0]), raised
    )
    return list(dict.fromkeys([quote, raised, typed, re.sub(r"(?<=\d) (?=[¼-¾⅓-⅞])", "", signed)]))


def _as_path(source: str) -> str:
    """One spelling of a path, whichever system it was typed on."""
    return re.sub(r"^(\./)+", "", unicodedata.normalize("NFC", source.strip()).replace("\\", "/"))


def _other_names(document: ReadDocument) -> set[str]:
    """Each ending of its path, such as the file's name alone, and its name within its file."""
    steps = PurePosixPath(_as_path(document.file)).parts
    names = {"/".join(steps[first:]) for first in range(len(steps))}
    if document.part:
        part = _as_path(document.part)
        names |= {part, part.rpartition("#")[2], *(f"{name}#{part}" for name in names)}
    return {name.casefold() for name in names}
