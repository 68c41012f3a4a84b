"""Finds the files that a reply names, however it names them, and its quotes in them."""

import csv
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from engine_eval import _native
from engine_eval.common.text import unescape_html
from engine_eval.documents.finder import Finder, Found
from engine_eval.documents.model import TABLE_SUFFIXES, ReadDocument
from engine_eval.prose.chunks import FileText, skeleton
from engine_eval.prose.marks import without_marks
from engine_eval.prose.words import folded_words

_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,500}>")
_PLACE = re.compile(r"[\s,:(]+(?:(?:pp?\.|pages?|sheet|row|lines?|section|§) ?\S.*|\d+)\Z", re.I)
# In a longer document a quote is first looked for word for word, with so much text around it.
_LONG_DOCUMENT, _CONTEXT = 10_000, 300


class CitableFiles:
    """The documents in a folder, as replies cite them."""

    def __init__(
        self, documents: Sequence[ReadDocument], folder: Path, elsewhere: Mapping[str, Path] = {}
    ) -> None:
        """`elsewhere` has the folder of any file that is not in `folder`."""
        self._elsewhere = elsewhere
        self.finder, self._documents, self._folder = Finder(documents), documents, folder
        self._texts: dict[str, FileText] = {}

    def named(self, source: str) -> list[str]:
        """The files that a path, a bare name, a URL or a title fits.

        It may have a page after it.
        """
        source = source.strip().replace("\\", "/")
        without_place = (re.sub(r"[#?].*", "", source), _PLACE.sub("", source))
        for name in dict.fromkeys([source, *without_place, *map(unquote, without_place)]):
            if documents := self._ending(name):
                return list(dict.fromkeys(document.file for document in documents))
        return self._by_title.get(folded_words(without_place[1]), [])

    def text_of(self, file: str) -> FileText:
        """What a chunk of this file is compared with."""
        if file not in self._texts:
            self._texts[file] = FileText(
                self.finder.named(file), self._elsewhere.get(file, self._folder)
            )
        return self._texts[file]

    def likely_for(self, chunk: str) -> list[str]:
        """The files that hold the most of a chunk that names none, the best first."""
        whole = skeleton(chunk)
        samples = [whole[at : at + 16] for at in range(0, len(whole), len(whole) // 8 + 1)]
        held = {file: sum(map(text.__contains__, samples)) for file, text in self._skeletons}
        return sorted(filter(held.get, held), key=held.__getitem__, reverse=True)[:5]

    def find(self, quotes: Sequence[tuple[str, str | None]]) -> list[Found]:
        """The verdict on each pair of a quote and its source.

        It may copy markup or end in a mark.
        """
        found: dict[int, Found] = {}
        attempts: list[tuple[int, tuple[str, str | None]]] = []
        for number, (text, source) in enumerate(quotes):
            if source and not self.finder.named(source) and len(files := self.named(source)) == 1:
                source = files[0]
            if source and (at_once := self._word_for_word(text, source)):
                found[number] = at_once
            else:
                attempts.append((number, (text, source)))
        found |= dict(self._found(attempts))
        respelt = [
            (number, (spelling, source))
            for number, (text, source) in attempts
            if not found[number].supported
            for spelling in self._respellings(text, source)
        ]
        found |= {number: each for number, each in self._found(respelt) if each.supported}
        return [found[number] for number in range(len(quotes))]

    def _found(
        self, attempts: Sequence[tuple[int, tuple[str, str | None]]]
    ) -> list[tuple[int, Found]]:
        verdicts = self.finder.find([quote for _, quote in attempts])
        return [(number, found) for (number, _), found in zip(attempts, verdicts, strict=True)]

    def _word_for_word(self, quote: str, source: str) -> Found | None:
        """Spares a long document the search that allows for changes."""
        for document in self.finder.named(source):
            if len(document.text) < _LONG_DOCUMENT or not quote.strip():
                continue
            first = document.text.find(quote)
            if first < 0:
                wrapped = re.search(r"\s+".join(map(re.escape, quote.split())), document.text)
                first = wrapped.start() if wrapped else -1
            start = max(first - _CONTEXT, 0)
            place = _native.locate(document.text[start : first + len(quote) + _CONTEXT], quote)
            if first >= 0 and place.supported and start + place.pieces[0][0] == first:
                pieces = [(start + one, start + other) for one, other in place.pieces]
                return Found(place.verdict, document, pieces)
        return None

    def _ending(self, name: str) -> list[ReadDocument]:
        """A system keeps the files in a folder of its own, but may not move one between ours."""
        steps = name.split("/")
        for first in range(max(len(steps) - 30, 0), len(steps)):
            ending = "/".join(steps[first:])
            if documents := self.finder.named(ending):
                is_moved = first and steps[first - 1] in self._folders
                return [each for each in documents if not is_moved or each.file == ending]
        return []

    @cached_property
    def _folders(self) -> set[str]:
        return {step for each in self._documents for step in each.file.split("/")[:-1]}

    @cached_property
    def _by_title(self) -> dict[tuple[str, ...], list[str]]:
        """Also by the name without its extension, and by the path with other marks for
        its slashes.
        """
        files = defaultdict(set)
        for each in self._documents:
            path = PurePosixPath(each.file)
            for name in (each.title, path.stem, each.file, each.file.removesuffix(path.suffix)):
                files[folded_words(name)].add(each.file)
        return {name: sorted(found) for name, found in files.items() if name}

    @cached_property
    def _skeletons(self) -> list[tuple[str, str]]:
        texts: defaultdict[str, str] = defaultdict(str)
        for document in self._documents:
            texts[document.file] += skeleton(document.text)
        return list(texts.items())

    def _respellings(self, text: str, source: str | None) -> set[str]:
        """The quote without its marks or a page's tags, or with tabs between the cells of a row."""
        documents = self.finder.named(source) if source else []
        suffixes = {PurePosixPath(document.source.lower()).suffix for document in documents}
        bare = without_marks(text)
        forms = {bare}
        if not suffixes.isdisjoint((".html", ".htm")):
            forms |= {unescape_html(_TAG.sub(space, bare)) for space in ("", " ")}
        if not suffixes.isdisjoint(TABLE_SUFFIXES):
            table = "\n".join(document.text for document in documents)
            forms |= {re.sub(r"\\t|\|", "\t", bare).strip(), _without_added_commas(bare, table)}
            lines = [line.strip().strip("()[]") for line in bare.splitlines()]
            for separator, mark in ((",", '"'), (";", '"'), (",", "'")):
                with suppress(csv.Error):
                    rows = csv.reader(
                        lines, delimiter=separator, quotechar=mark, skipinitialspace=True
                    )
                    forms.add("\n".join(map("\t".join, rows)))
        return forms - {text}


def _without_added_commas(text: str, table: str) -> str:
    """For cells that hold commas themselves, and were joined by more with no quotation marks."""
    return re.sub(
        r"(\w+), ?(?=(\W?\w+))",
        lambda gap: gap[0] if gap[0] + gap[2] in table else f"{gap[1]}\t",
        text,
    )
