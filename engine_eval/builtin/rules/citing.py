"""Makes spans, and checks each against the stored bytes first."""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b

from engine_eval import Field, Locator, SpanView
from engine_eval.builtin.rules.corpus import MESSAGE_FIELDS, Corpus
from engine_eval.builtin.rules.identifiers import MESSAGE_ID, fold_spaces
from engine_eval.builtin.rules.phrases import find_phrase


def digest(*parts: object) -> str:
    """A short id that is the same for the same parts in any process."""
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def utf16(text: str) -> bytes:
    """The text as UTF-16, two bytes to a code unit."""
    return text.encode("utf-16-le")


def utf16_length(text: str) -> int:
    """The length of the text in the units that spans count in."""
    return len(utf16(text)) // 2


class Citer:
    """Makes the spans of one run.

    A span that is given an `identifier` also says how many Exhibits hold that.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.text = cache(corpus.text)
        self.html = cache(corpus.profile.html)
        self.fields = cache(lambda exhibit_id: list(corpus.profile.fields(exhibit_id)))
        self.is_intact = cache(corpus.profile.is_intact)
        self._units = cache(self._encoded)

    def field(self, field: Field, identifier: str | None = None) -> SpanView:
        """A span for a whole field row."""
        locator = Locator(
            representation=field.representation,
            field=field.name,
            part=field.part,
            start=field.start,
            end=field.end,
        )
        return self._span(field.exhibit_id, locator, field.value, identifier)

    def _within(self, field: Field, piece: re.Match[str], identifier: str) -> SpanView:
        """A piece of a field's value."""
        start = field.start + utf16_length(field.value[: piece.start()])
        end = start + utf16_length(piece[0])
        locator = Locator(
            representation=field.representation,
            field=field.name,
            part=field.part,
            start=start,
            end=end,
        )
        return self._span(field.exhibit_id, locator, piece[0], identifier)

    def text_range(
        self, exhibit_id: str, start: int, end: int, identifier: str | None = None
    ) -> SpanView:
        """A stretch of the text, given in Python's string indexes."""
        text = self.text(exhibit_id)
        first = utf16_length(text[:start])
        locator = Locator(
            representation="text", start=first, end=first + utf16_length(text[start:end])
        )
        return self._span(exhibit_id, locator, text[start:end], identifier)

    def url(self, exhibit_id: str, identifier: str) -> SpanView:
        """A span for a Capture's own URL."""
        url = self._corpus.read[exhibit_id].url or ""
        locator = Locator(representation="capture-url", start=0, end=utf16_length(url))
        return self._span(exhibit_id, locator, url, identifier)

    def mentions(self, name: str) -> Iterator[SpanView]:
        """A Subject's name, where it first occurs in each Exhibit that holds it."""
        identifier = f"name:{fold_spaces(name)}"
        for exhibit_id in self._corpus.held_by(identifier):
            if found := find_phrase(name, self.text(exhibit_id)):
                yield self.text_range(exhibit_id, *found.span(), identifier)

    def quotations(self, phrases: list[str]) -> Iterator[SpanView]:
        """Each phrase, in any letter case, where it first occurs in each Exhibit that holds it."""
        answers = self._corpus.words.find(phrases) if phrases else []
        for phrase, (_, holders) in zip(phrases, answers, strict=True):
            for exhibit_id in holders:
                if found := find_phrase(phrase, self.text(exhibit_id), re.IGNORECASE):
                    yield self.text_range(exhibit_id, *found.span())

    def occurrences(self, identifier: str) -> Iterator[SpanView]:
        """Every place that holds an address, handle, link target or message identity."""
        corpus = self._corpus
        for exhibit_id in corpus.held_by(identifier):
            if corpus.link_identifier(corpus.url(exhibit_id)) == identifier:
                yield self.url(exhibit_id, identifier)
            for field in self.fields(exhibit_id):
                if field.name in MESSAGE_FIELDS:
                    yield from (
                        span for message, span in self.messages(field) if message == identifier
                    )
                elif identifier in corpus.in_field(field):
                    yield self.field(field, identifier)

    def messages(self, field: Field) -> Iterator[tuple[str, SpanView]]:
        """Each message identity in a header."""
        for found in MESSAGE_ID.finditer(field.value):
            yield f"message:{found[0]}", self._within(field, found, f"message:{found[0]}")

    def _span(self, exhibit_id: str, at: Locator, value: str, identifier: str | None) -> SpanView:
        corpus = self._corpus
        sound = not corpus.params.guard_tampering or (
            self.is_intact(exhibit_id) and self._holds(exhibit_id, at, value)
        )
        return SpanView(
            id=digest(exhibit_id, at.representation, at.part, at.start, at.end),
            exhibit_id=exhibit_id,
            content_hash=corpus.read[exhibit_id].content_hash,
            locator=at,
            value=value,
            availability="available" if sound else "unavailable",
            holders=corpus.count(identifier) if identifier else None,
        )

    def _holds(self, exhibit_id: str, at: Locator, value: str) -> bool:
        """Whether the stored text at the locator is the value."""
        if at.representation == "capture-url":
            return True
        return self._units(exhibit_id, at.part)[2 * at.start : 2 * at.end] == utf16(value)

    def _encoded(self, exhibit_id: str, part: int | None) -> bytes:
        return utf16(self.text(exhibit_id) if part is None else self.html(exhibit_id)[part])
