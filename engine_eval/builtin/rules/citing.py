"""Makes spans, and checks each against the stored bytes first."""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b

from engine_eval import Field, Locator, SpanView
from engine_eval.builtin.rules.corpus import Corpus

_QUOTED = re.compile(r"“([^“”]+)”|\"([^\"]+)\"")


def digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def utf16(text: str) -> bytes:
    return text.encode("utf-16-le")


def quoted_phrases(text: str) -> list[str]:
    phrases = (curly or straight for curly, straight in _QUOTED.findall(text))
    return [phrase.strip(" .,;") for phrase in phrases if re.search(r"\w", phrase)]


def phrase_pattern(phrase: str, flags: int = 0) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, phrase.split()))
    return re.compile(rf"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])", flags)


class Citer:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.text = cache(corpus.profile.text)
        self.html = cache(corpus.profile.html)
        self.fields = cache(lambda exhibit_id: list(corpus.profile.fields(exhibit_id)))
        self.is_intact = cache(corpus.profile.is_intact)
        self._units = cache(self._encoded)

    def field(self, field: Field, identifier: str | None = None) -> SpanView:
        locator = Locator(
            representation=field.representation, field=field.name, part=field.part, start=field.start, end=field.end
        )
        return self._span(field.exhibit_id, locator, field.value, identifier)

    def within(self, field: Field, piece: re.Match[str], identifier: str) -> SpanView:
        """A piece of a field's value."""
        start = field.start + len(utf16(field.value[: piece.start()])) // 2
        end = start + len(utf16(piece[0])) // 2
        locator = Locator(representation=field.representation, field=field.name, part=field.part, start=start, end=end)
        return self._span(field.exhibit_id, locator, piece[0], identifier)

    def stretch(self, exhibit_id: str, start: int, end: int) -> SpanView:
        """A stretch of the text, given in Python's string indexes."""
        text = self.text(exhibit_id)
        first = len(utf16(text[:start])) // 2
        locator = Locator(representation="text", start=first, end=first + len(utf16(text[start:end])) // 2)
        return self._span(exhibit_id, locator, text[start:end], None)

    def url(self, exhibit_id: str, identifier: str) -> SpanView:
        url = self._corpus.read[exhibit_id].url or ""
        locator = Locator(representation="capture-url", start=0, end=len(utf16(url)) // 2)
        return self._span(exhibit_id, locator, url, identifier)

    def mentions(self, phrases: list[str], flags: int = 0) -> Iterator[tuple[str, SpanView]]:
        """Each phrase, with its first occurrence in each Exhibit that holds it."""
        for phrase, (_, holders) in zip(phrases, self._corpus.words.find(phrases), strict=True):
            pattern = phrase_pattern(phrase, flags)
            for exhibit_id in holders:
                if found := pattern.search(self.text(exhibit_id)):
                    yield phrase, self.stretch(exhibit_id, *found.span())

    def occurrences(self, identifier: str) -> Iterator[SpanView]:
        """Every field that holds an address or handle."""
        corpus = self._corpus
        for exhibit_id in corpus.held_by(identifier):
            base = corpus.read[exhibit_id].url or ""
            for field in self.fields(exhibit_id):
                if corpus.accounts.in_field(field, base) == identifier:
                    yield self.field(field, identifier)

    def _span(self, exhibit_id: str, at: Locator, value: str, identifier: str | None) -> SpanView:
        corpus = self._corpus
        sound = not corpus.params.guard_tampering or (self.is_intact(exhibit_id) and self._holds(exhibit_id, at, value))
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
        if at.representation == "capture-url":
            return True
        return self._units(exhibit_id, at.part)[2 * at.start : 2 * at.end] == utf16(value)

    def _encoded(self, exhibit_id: str, part: int | None) -> bytes:
        return utf16(self.text(exhibit_id) if part is None else self.html(exhibit_id)[part])
