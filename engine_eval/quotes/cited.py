"""Checks, with no key, that what a reply or a report cites is real and holds what it says."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import validated
from engine_eval.contract.ask import AgentReply
from engine_eval.documents.lists import Columns, list_text, read_list
from engine_eval.documents.model import ReadDocument
from engine_eval.documents.quotable import with_stored_values
from engine_eval.prose.chunks import without_markup
from engine_eval.prose.citations import Citation, CitationChecker, Citing
from engine_eval.prose.claims import CitedText, cited_sentences, lacking
from engine_eval.prose.marks import files_named_in, marks_in, split_off_sources
from engine_eval.prose.sources import CitableFiles
from engine_eval.prose.words import KnownWords
from engine_eval.quotes.report import CheckedClaim

_COLUMNS = Columns({"answer": (), "question": (), "sources": (), "quotes": ()})
# A file's first characters tell whom it is about, so its chunks need not.
_OPENING = 300


@dataclass(frozen=True)
class LoggedReply:
    """A reply from a system's log, or a report that cites with marks."""

    where: str
    reply: AgentReply
    question: str = ""
    # A report's quotations are checked as quotes, apart from its marks.
    is_a_report: bool = False


def read_replies(path: Path) -> list[LoggedReply]:
    """The replies in a JSON file. There are none if it is a list of quotes."""
    if not re.search(r'(?i)"answer"\s*:', list_text(path)):
        return []
    with suppress(EvalError):
        # A list of quotes may have a column of answers too.
        read_list(path, Columns({"text": ("quote", "quotation")}))
        return []
    return [
        LoggedReply(
            row.where,
            validated(AgentReply, {"answer": None, **row.values}, row.where),
            str(row.values.get("question", "")),
        )
        for row in read_list(path, _COLUMNS)
    ]


def report_as_replies(document: ReadDocument, where: str) -> list[LoggedReply]:
    """The report as one reply, if it has marks and they or its list of sources name files."""
    body, entries = split_off_sources(document.text)
    marks = list(marks_in(body))
    names_files = any(map(files_named_in, entries.values())) or any(each.file for each in marks)
    reply = AgentReply.model_validate({"answer": document.text})
    return [LoggedReply(where, reply, is_a_report=True)] if marks and names_files else []


class ClaimChecker:
    """Checks replies against the documents of one folder."""

    def __init__(self, documents: Sequence[ReadDocument], folder: Path) -> None:
        self._files = CitableFiles(documents, folder)
        self._vocabulary = KnownWords([document.text for document in documents])
        self._read = cache(lambda text: CitedText(without_markup(text)))
        self._texts_of = cache(self._shown_and_stored)

    def check(self, replies: Sequence[LoggedReply]) -> list[CheckedClaim]:
        """One result for each sentence that cites, and one for each source or quote with
        no mark.
        """
        checker = CitationChecker(self._files)
        citings = [
            checker.add(
                each.question, each.reply.answer_text, each.reply.sources, each.reply.quotes
            )
            for each in replies
        ]
        checker.find_quotes()
        return [
            claim
            for logged, citing in zip(replies, citings, strict=True)
            for claim in self._claims(logged, citing)
        ]

    def _claims(self, logged: LoggedReply, citing: Citing) -> Iterator[CheckedClaim]:
        def checked(text: str, cited: Sequence[Citation], why: str | None) -> CheckedClaim:
            files = list(dict.fromkeys(file for each in cited for file in each.files))
            return CheckedClaim(where=logged.where, text=text, files=files, passed=not why, why=why)

        marked = {each for cited in citing.marks.values() for each in cited}
        for sentence, cited in cited_sentences(citing):
            faults = [each.problem for each in cited if each.fault]
            if not faults or citing.marks:
                why = "; ".join(faults) or self._lack(sentence, cited, citing.question)
                yield checked(sentence, cited, why)
        for each in citing.citations:
            is_a_quote_too = (
                logged.is_a_report and each.found and each.found.verdict != "misattributed"
            )
            if each not in marked and not is_a_quote_too:
                yield checked(each.text or each.source, [each], each.fault and each.problem)

    def _shown_and_stored(self, file: str) -> list[str]:
        """A cell that shows 7.3% may hold 0.0725."""
        documents = self._files.finder.named(file)
        return [text for each in documents for text in (each.text, *with_stored_values(each))]

    def _lack(self, sentence: str, cited: Sequence[Citation], question: str) -> str | None:
        named = self._files.finder.named
        documents = [document for each in cited for file in each.files for document in named(file)]
        whole_files = (file for each in cited if not each.text for file in each.files)
        texts = [each.text for each in cited if each.text]
        texts += [text for file in whole_files for text in self._texts_of(file)]
        openings = [f"{each.source} {each.title} {each.text[:_OPENING]}" for each in documents]
        context = self._read("\n".join([question, *openings]))
        missing = lacking(sentence, list(map(self._read, texts)), context, self._vocabulary)
        missing = [each for each in missing if f" {each} " not in f" {question.rstrip('?')} "]
        return (
            f"what it cites does not have {', '.join(f'“{each}”' for each in missing)}"
            if missing
            else None
        )
