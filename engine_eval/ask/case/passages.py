"""Cuts documents into passages, and finds a reply's quotes in them."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from engine_eval.ask.case.evidence import Evidence
from engine_eval.common.errors import UntrustedError
from engine_eval.common.text import unescape_html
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
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,500}>")
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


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
    """The verdict on each. An agent may read the files by other means than we do, so it may copy their markup too."""
    asked = [(quote.text, _in_the_folder(quote.source, evidence)) for quote in quotes]
    verdicts = evidence.finder.find(asked)
    again = [
        (number, (respelt, source))
        for number, (text, source) in enumerate(asked)
        if not verdicts[number].supported
        for respelt in _respellings(text, source, evidence)
    ]
    for (number, _), found in zip(
        again, evidence.finder.find([quote for _, quote in again]), strict=True
    ):
        if found.supported:
            verdicts[number] = found
    return verdicts


def locate_key(evidence: Evidence, passages: Sequence[Quote]) -> list[Found]:
    """Where the key's passages are. If one is not in its document, no score could be trusted."""
    places = find_quotes(evidence, passages)
    for passage, found in zip(passages, places, strict=True):
        if not found.supported:
            raise UntrustedError(f"the key quotes {passage.source}, which does not say that")
    return places


def _in_the_folder(source: str, evidence: Evidence) -> str:
    """A path may start above the evidence folder."""
    return (
        source
        if evidence.finder.named(source)
        else source.replace("\\", "/").partition("evidence/")[2] or source
    )


def _respellings(text: str, source: str, evidence: Evidence) -> set[str]:
    """The quote without the tags of a page, or with tabs between the cells of a row."""
    suffixes = {
        PurePosixPath(document.source.lower()).suffix for document in evidence.finder.named(source)
    }
    forms = set()
    if not suffixes.isdisjoint((".html", ".htm")):
        forms |= {unescape_html(_TAG.sub(space, text)) for space in ("", " ")}
    if not suffixes.isdisjoint(_TABLES):
        forms |= {
            re.sub(r"\\t|\|", "\t", text).strip(),
            _without_added_commas(text, source, evidence),
        }
        lines = [line.strip().strip("()[]") for line in text.splitlines()]
        for separator, mark in ((",", '"'), (";", '"'), (",", "'")):
            with suppress(csv.Error):
                rows = csv.reader(lines, delimiter=separator, quotechar=mark, skipinitialspace=True)
                forms.add("\n".join(map("\t".join, rows)))
    return forms - {text}


def _without_added_commas(text: str, source: str, evidence: Evidence) -> str:
    """For cells that hold commas themselves, and were joined by more with no quotation marks."""
    table = "\n".join(document.text for document in evidence.finder.named(source))
    return re.sub(
        r"(\w+), ?(?=(\W?\w+))",
        lambda gap: gap[0] if gap[0] + gap[2] in table else f"{gap[1]}\t",
        text,
    )
