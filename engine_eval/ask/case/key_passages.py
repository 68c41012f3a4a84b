"""Finds the passages on which the answer to a user's question rests."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from engine_eval.ask.case.evidence import Evidence
from engine_eval.ask.case.passages import MAX_QUOTE, find_quotes, passages_of
from engine_eval.ask.case.term_index import TermIndex
from engine_eval.ask.replies.candidates import CandidateFinder, Spelling
from engine_eval.ask.replies.phrases import phrases_of
from engine_eval.cases.question_key import KeyedQuestion, KeyPassage, Need
from engine_eval.contract.ask import Quote
from engine_eval.documents.model import ReadDocument

_IDS_SHOWN = 10


class UnfoundedKey(Exception):
    """A question is malformed, or its documents do not bear it out. The message is the cause."""


class KeyPassages:
    """Checks each answer, source and quote of a suite."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.matcher = evidence.matcher
        self._indexes: dict[str, TermIndex] = {}

    def is_withheld(self, source: str) -> bool:
        """Whether this names a withheld file."""
        return any(map(self._evidence.is_withheld, self._named(source))) if source else False

    def needs(self, question: KeyedQuestion, source: str, quote: str) -> list[Need]:
        """One for the quote, or else one for each answer. An unknown has none."""
        if question.status == "unknown":
            return []
        documents = self._named(source) if source else self._sound
        if not all(map(self._evidence.is_sound, documents)):
            raise UnfoundedKey(
                f"{source} is withheld or machine-written, so it supports nothing; "
                "leave the answer empty"
            )
        if quote:
            passage = self.quoted(quote, source)
            if self.matcher.holds(question, quote):
                return [Need(passages=[passage], also="same-words")]
            is_missing = not any(
                self._holding(question, self._evidence.documents_in[passage.source])
            )
            return [Need(passages=[passage], also="same-words", lacks_the_answer=is_missing)]
        each_alone = [
            question.model_copy(update={"answers": [answer]}) for answer in question.answers
        ]
        found = [next(self._holding(each, documents), None) for each in each_alone]
        if all(found):
            also = "answer-in-source" if source else "answer-anywhere"
            return [Need.model_validate({"passages": [passage], "also": also}) for passage in found]
        if not source:
            raise UnfoundedKey(
                "no sound document holds the answer; if it is worked out, give its source"
            )
        start, end = next(passages_of(documents[0].text), (0, 0))
        passage = KeyPassage(source=documents[0].file, text=documents[0].text[start:end])
        return [Need(passages=[passage], also="source", lacks_the_answer=True)]

    @cached_property
    def _sound(self) -> list[ReadDocument]:
        return list(filter(self._evidence.is_sound, self._evidence.reading.documents))

    def _named(self, source: str) -> list[ReadDocument]:
        documents = self._evidence.finder.named(re.sub(r"^(\.[/\\])?evidence[/\\]", "", source))
        files = sorted({document.file for document in documents})
        if len(files) > 1:
            raise UnfoundedKey(
                f"the source '{source}' fits both {files[0]} and {files[1]}; give its path"
            )
        if not files:
            causes = [
                each.cause
                for each in self._evidence.reading.unread
                if f"/{each.file}".endswith(f"/{source}")
            ]
            raise UnfoundedKey(
                f"{source} could not be read: {causes[0]}"
                if causes
                else f"there is no file '{source}'"
            )
        return documents

    def quoted(self, quote: str, source: str) -> KeyPassage:
        """Checks that a sound document says this, and returns the passage with its path."""
        if len(quote) > MAX_QUOTE:
            raise UnfoundedKey(
                f"the quote has over {MAX_QUOTE} characters, which is more than an agent may quote"
            )
        if source:
            [found] = find_quotes(
                self._evidence, [Quote(source=self._named(source)[0].file, text=quote)]
            )
        else:
            [found] = self._evidence.finder.find([(quote, None)])
        if found.document is None or found.verdict in ("altered", "uncertain"):
            raise UnfoundedKey(
                f"the quote is {found.verdict}: {source or 'the evidence'} does not say this"
            )
        if not found.supported:
            raise UnfoundedKey(f"the quote is not in {source}, but in {found.document.source}")
        if not self._evidence.is_sound(found.document):
            raise UnfoundedKey(
                f"the quote is from {found.document.file}, which is withheld or machine-written"
            )
        return KeyPassage(source=found.document.file, text=quote)

    def _holding(
        self, question: KeyedQuestion, documents: Sequence[ReadDocument]
    ) -> Iterator[KeyPassage]:
        spellings = CandidateFinder(question, self.matcher.setting).spellings
        wanted = [(each.kind, terms) for each in spellings for terms in _telling_terms(each)]
        for document in documents:
            if document.source not in self._indexes:
                self._indexes[document.source] = TermIndex(document.text)
            index = self._indexes[document.source]
            spans = {span for kind, terms in wanted for span in index.with_the_rarest(kind, terms)}
            for start, end in sorted(spans):
                if self.matcher.holds(question, document.text[start:end]):
                    yield KeyPassage(source=document.file, text=document.text[start:end])


def unfounded_keys(questions: Sequence[KeyedQuestion]) -> list[str]:
    """A warning about the answers that their own sources do not hold, if there are any."""
    ids = [
        question.id
        for question in questions
        if question.answers not in (["yes"], ["no"])
        and any(need.lacks_the_answer for need in question.needs)
    ]
    if not ids:
        return []
    shown = ", ".join(ids[:_IDS_SHOWN]) + (
        f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else ""
    )
    return [f"The key's answer is not in its source, so it is worked out or mistyped: {shown}"]


def _telling_terms(spelling: Spelling) -> list[list[str]]:
    """A passage that holds the spelling has all the terms of one of these lists."""
    if spelling.value:
        return [[reading] for reading in spelling.value.readings]
    if spelling.kind == "identifier":
        return [re.findall(r"\d+", spelling.text) or [""]]
    phrases = [] if spelling.kind == "yes-or-no" else phrases_of(spelling.text)
    return [[term.stem for term in phrase.content] for phrase in phrases]
