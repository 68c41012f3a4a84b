"""Works out what a reply cites, and whether each citation is real."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from engine_eval.common.text import shorten
from engine_eval.contract.ask import Quote, Source
from engine_eval.documents.finder import Found
from engine_eval.documents.model import ReadDocument
from engine_eval.prose.chunks import skeleton
from engine_eval.prose.language import cue
from engine_eval.prose.marks import (
    CitationMark,
    files_named_in,
    marks_in,
    split_off_sources,
    without_marks,
    without_thinking,
)
from engine_eval.prose.quotations import quotations_in
from engine_eval.prose.sources import CitableFiles
from engine_eval.prose.words import unaccented

# From the one that is quickest to check.
Level = Literal["quote", "passage", "file"]
_MAY_QUOTE = re.compile(r"(?m)[\"“„«»‘「]|(?<!\w)'|^[ \t]*>")
# How far before a quotation its introduction is looked for, and how many marks after it.
_LEAD, _MARKS_IN_A_ROW = 150, 20


@dataclass(eq=False)
class Citation:
    """A quote, a chunk or a whole file that a reply gives as its ground."""

    # What a message calls it, such as "source 2".
    name: str
    level: Level
    # The file as the reply names it, and the words that it gives from there.
    source: str = ""
    text: str = ""
    # The files that it turned out to be. A bare name may fit several.
    files: Sequence[str] = ()
    # Where a quote is.
    found: Found | None = None
    # Why it is not real, as in "is altered".
    fault: str | None = None
    # Whether a mark points to it, or it is a quote.
    is_chosen: bool = False

    @property
    def problem(self) -> str:
        """The fault as a sentence."""
        return f"{self.name} {self.fault}"


@dataclass
class Citing:
    """All that one reply cites."""

    question: str = ""
    # The answer, without its thinking or its list of sources.
    body: str = ""
    citations: list[Citation] = field(default_factory=list)
    marks: dict[CitationMark, list[Citation]] = field(default_factory=dict)

    @property
    def cited(self) -> list[Citation]:
        """The quotes, and the sources that the marks choose. With no marks, all of them."""
        return [each for each in self.citations if each.is_chosen or not self.marks]

    @property
    def unresolved(self) -> list[Citation]:
        """Those that are not real, whether or not a mark chooses them."""
        return [each for each in self.citations if each.fault]


class CitationChecker:
    """Checks the citations of many replies. `add` each, and then `find_quotes` of all at once."""

    def __init__(self, files: CitableFiles, guides: Collection[str] = ()) -> None:
        """`guides` are the names of files that we put beside the evidence. A system may well index
        them, so a source from one is passed over.
        """
        self._files, self._guides = files, guides
        self._quotes: list[Citation] = []
        self._quotations: list[tuple[Citation, Citing]] = []
        self._chunks: dict[tuple[str, str], tuple[list[str], str | None]] = {}

    def add(
        self,
        question: str,
        answer: str,
        sources: Sequence[Source] = (),
        quotes: Sequence[Quote] = (),
    ) -> Citing:
        """Resolves a reply's sources and marks. Its quotes have no verdict until `find_quotes`."""
        body, entries = split_off_sources(without_thinking(answer))
        given = [
            self._source(f"source {number}", each.source, each.text)
            for number, each in enumerate(sources, 1)
        ]
        quoted = [
            Citation(f"quote {number}", "quote", each.source, each.text, is_chosen=True)
            for number, each in enumerate(quotes, 1)
        ]
        self._quotes += quoted
        citing = Citing(question, body, [*quoted, *given])
        listed = {label: self._entry(label, text, given) for label, text in entries.items()}
        by_mark: dict[tuple[str, str | None], list[Citation]] = {}
        for mark in marks_in(body):
            is_a_remark = listed.get(mark.label) == [] and body.startswith("[^", mark.start)
            if is_a_remark and not given:
                continue
            key = (mark.label, mark.file)
            if key not in by_mark:
                by_mark[key] = listed.get(mark.label) or self._marked(mark, given or quoted)
            citing.marks[mark] = by_mark[key]
            for each in by_mark[key]:
                each.is_chosen = True
        others = (each for group in (*listed.values(), *by_mark.values()) for each in group)
        citations = dict.fromkeys([*citing.citations, *others])
        citing.citations = [each for each in citations if not self._is_from_a_guide(each)]
        if not citing.citations and "." in body:
            named = (self._source(name, name) for name in dict.fromkeys(files_named_in(body)))
            citing.citations = [each for each in named if each.files]
        self._quotations += [(each, citing) for each in _quotations(citing)]
        return citing

    def find_quotes(self) -> None:
        """Gives each quote its verdict, and adds the quotations in each answer to its citations."""
        quotes, self._quotes = self._quotes, []
        verdicts = self._files.find([(each.text, each.source) for each in quotes])
        for citation, found in zip(quotes, verdicts, strict=True):
            _record(citation, found)
        quotations, self._quotations = self._quotations, []
        asked = [(each.text, self._likely_file(each, citing)) for each, citing in quotations]
        for (citation, citing), found in zip(quotations, self._files.find(asked), strict=True):
            is_credited = bool(citation.files)
            if found.verdict == "misattributed" and not is_credited:
                found = Found("normalised", found.document, found.pieces)
            is_a_title = not found.supported and self._files.named(citation.text)
            if not is_a_title and (citation.is_chosen or found.verdict != "absent"):
                citation.is_chosen = True
                _record(citation, found)
                citing.citations.append(citation)

    def _is_from_a_guide(self, citation: Citation) -> bool:
        name = re.split(r"[/\\]", citation.source.partition("#")[0])[-1]
        return citation.level != "quote" and not citation.files and name in self._guides

    def _likely_file(self, quotation: Citation, citing: Citing) -> str | None:
        """The cited file that seems to hold it. To name one saves a search of them all."""
        files = quotation.files or [file for each in citing.cited for file in each.files]
        words = skeleton(re.split(r"…|\.\.\.|\[", quotation.text.lstrip(".…["))[0])
        holding = (file for file in files if words in self._files.text_of(file).skeleton)
        return next(holding, next(iter(quotation.files), None))

    def _source(self, name: str, source: str, chunk: str | None = None) -> Citation:
        chunk = chunk if chunk and chunk.strip() else ""
        if (source, chunk) not in self._chunks:
            self._chunks[source, chunk] = self._resolved(source, chunk)
        files, fault = self._chunks[source, chunk]
        return Citation(name, "passage" if chunk else "file", source, chunk, files, fault=fault)

    def _resolved(self, source: str, chunk: str) -> tuple[list[str], str | None]:
        files = self._files.named(source) if source.strip() else self._files.likely_for(chunk)
        if not files:
            return (
                [],
                f"names no file of the evidence: {shorten(source, 80)}"
                if source
                else "is in no file",
            )
        strangers = []
        for file in files if chunk else ():
            strangers.append(self._files.text_of(file).stranger_in(chunk))
            if strangers[-1] is None:
                return [file], None
        if strangers:
            return files, f"has words that {files[0]} does not: “{shorten(str(strangers[0]), 120)}”"
        return files, None

    def _entry(self, label: str, entry: str, given: Sequence[Citation]) -> list[Citation]:
        """What an entry of the answer's own list of sources stands for, if it names a file."""
        whole = entry.strip("*_`<>. ")
        names = [whole, *files_named_in(entry)]
        # A file's name may have spaces in it, and a remark after it.
        names += [whole[: whole.find(name) + len(name)].lstrip('["“') for name in names[1:]]
        name = next(filter(self._files.named, names), names[1] if names[1:] else None)
        return self._from_file(f"the source [{label}]", name, given) if name else []

    def _marked(self, mark: CitationMark, given: Sequence[Citation]) -> list[Citation]:
        numbered = _numbered(mark.label, given)
        # A link may lead to the system's own page for the source.
        is_a_link = numbered and mark.file and re.match(r"\w+:|[#/]", mark.file)
        if mark.file and (not is_a_link or self._files.named(mark.file)):
            return self._from_file(f"the mark [{mark.label}]", mark.file, given)
        return numbered or [Citation(f"the mark [{mark.label}]", "file", fault="has no source")]

    def _from_file(self, name: str, source: str, given: Sequence[Citation]) -> list[Citation]:
        """The sources from the file that a mark or an entry names, or else the file itself."""
        whole = self._source(name, source)
        same = [each for each in given if each.source == source or {*each.files} & {*whole.files}]
        return same or [whole]


def _numbered(label: str, given: Sequence[Citation]) -> list[Citation]:
    return list(given[int(label) - 1 : int(label)]) if re.fullmatch(r"[1-9]\d{0,3}", label) else []


def _record(citation: Citation, found: Found) -> None:
    citation.found = found
    citation.files = [found.document.file] if found.document and found.supported else []
    if found.verdict == "misattributed" and found.document:
        citation.fault = f"is misattributed: it is in {found.document.source}"
    elif not found.supported:
        citation.fault = f"is {found.verdict}"


def _quotations(citing: Citing) -> Iterator[Citation]:
    """What an answer puts in quotation marks, but for the question's words and what it denies.

    One `is_chosen` if the answer presents it as a document's, and has the `files` of any marks
    that follow it.
    """
    body = citing.body
    if not _MAY_QUOTE.search(body):
        return
    position, marks = 0, list(citing.marks)
    for quotation in quotations_in(ReadDocument("answer.md", "", body)).texts:
        text = without_marks(quotation).strip().rstrip(".,;:")
        words = re.findall(r"[^\W_]+", text)
        ends = (
            re.escape(" ".join(each)).replace(r"\ ", r"[\W_]+") for each in (words[:4], words[-2:])
        )
        place = re.compile("(?s)(?={}).*?{}".format(*ends)).search(body, position)
        if not place or skeleton(text) in skeleton(citing.question):
            continue
        position = place.end()
        lead = unaccented(body[max(place.start() - _LEAD, 0) : place.start()])
        lead = re.split(r"[.!?]\s|;|\bbut\b", lead.rstrip(" \n>"))[-1]
        if cue("negation").search(lead) or cue("not_quoting").search(lead):
            continue
        first = bisect_left(marks, position, key=lambda mark: mark.start)
        following = [
            each
            for mark in marks[first : first + _MARKS_IN_A_ROW]
            if not re.compile(r"[^\W\d]{4}|\n").search(body, position, mark.start)
            for each in citing.marks[mark]
        ]
        is_presented = bool(
            following or cue("quotes").search(lead) or lead.rstrip('"“„« *').endswith(":")
        )
        files = [file for each in following for file in each.files]
        name = f"the quotation “{shorten(' '.join(text.split()), 60)}”"
        yield Citation(name, "quote", text=text, files=files, is_chosen=is_presented)
