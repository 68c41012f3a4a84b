"""Finds each planted span again in the stored files."""

import html
import re
from collections.abc import Iterator

from engine_eval.cases.build.shown import Shown, splits_a_word
from engine_eval.cases.suite.files import PlantedSpan
from engine_eval.common.text import utf16_length
from engine_eval.contract.models import Locator, Representation, SpanView
from engine_eval.contract.profile import Field, Profile

_SPACE = re.compile(r"(?:\s|&nbsp;)+")


class PageLocator:
    def __init__(self, profile: Profile, exhibit_id: str) -> None:
        self._exhibit = profile.exhibit(exhibit_id)
        self._fields = list(profile.fields(exhibit_id))
        self._texts: list[tuple[Representation, int | None, str]] = [
            ("text", None, profile.text(exhibit_id)),
            *(("html-part", number, text) for number, text in enumerate(profile.html(exhibit_id))),
        ]

    def locate(self, name: str, planted: PlantedSpan) -> list[SpanView]:
        """Every place that holds the value, in every representation."""
        found = []
        if planted.text == self._exhibit.url:
            found.append((Locator(representation="capture-url", start=0, end=utf16_length(planted.text)), planted.text))
        places = [list(occurrences(planted, text)) for _, _, text in self._texts]
        # What the Extracted Text holds more often than the HTML must be broken up there, by tags or entities.
        if len(places[0]) > sum(map(len, places[1:])):
            for plain, (_, _, text) in zip(places[1:], self._texts[1:], strict=True):
                plain[:] = sorted({*plain, *Shown(text).places(planted.text, planted.within)})
        for (representation, part, text), stretches in zip(self._texts, places, strict=True):
            position = offset = 0
            for start, end in stretches:
                offset += utf16_length(text[position:start])
                position = start
                locator = Locator(
                    representation=representation, part=part, start=offset, end=offset + utf16_length(text[start:end])
                )
                locator.field = next((field.name for field in self._fields if _covers(field, locator)), None)
                found.append((locator, text[start:end]))
        exhibit = self._exhibit
        return [
            SpanView(
                id=f"{name}#{number}",
                exhibit_id=exhibit.id,
                content_hash=exhibit.content_hash,
                locator=locator,
                value=value,
            )
            for number, (locator, value) in enumerate(found)
        ]


def occurrences(planted: PlantedSpan, text: str) -> Iterator[tuple[int, int]]:
    around = _places(planted.within, text) if planted.within else None
    for start, end in _places(planted.text, text):
        if around is None or any(first <= start and end <= last for first, last in around):
            yield start, end


def _places(value: str, text: str) -> list[tuple[int, int]]:
    """Where the value stands, however it is wrapped or escaped, but never as part of a longer word."""
    first, *rest = map(_spellings, value.split())
    places = []
    for spelling in first:
        start = -1
        while (start := text.find(spelling, start + 1)) >= 0:
            end = _follow(rest, text, start + len(spelling))
            if end and not splits_a_word(text, start) and not splits_a_word(text, end):
                places.append((start, end))
    # One spelling can begin another, as & does &amp;. The longer one is the place.
    return list(dict(sorted(places)).items())


def _follow(words: list[list[str]], text: str, position: int) -> int | None:
    for spellings in words:
        space = _SPACE.match(text, position)
        word = space and next((spelling for spelling in spellings if text.startswith(spelling, space.end())), None)
        if not space or not word:
            return None
        position = space.end() + len(word)
    return position


def _spellings(word: str) -> list[str]:
    """The word as text and as markup, longest first."""
    escaped = html.escape(word, quote=False)
    quoted = escaped.replace('"', "&quot;")
    forms = {word, escaped, quoted, *(quoted.replace("'", entity) for entity in ("&#39;", "&#x27;", "&apos;"))}
    return sorted(forms, key=len, reverse=True)


def _covers(field: Field, locator: Locator) -> bool:
    return (
        field.name.startswith(("header.", "link."))
        and (field.representation, field.part) == (locator.representation, locator.part)
        and field.start <= locator.start
        and locator.end <= field.end
    )
