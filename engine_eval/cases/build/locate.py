"""Finds each planted span again in the stored files."""

import html
import re
from collections.abc import Iterator

from engine_eval.cases.build.visible_text import VisibleText, splits_a_word
from engine_eval.cases.suite.files import PlantedSpan
from engine_eval.common.text import utf16_length
from engine_eval.contract.models import Locator, Representation, SpanView
from engine_eval.contract.profile import Field, Profile

_SPACE = re.compile(r"(?:\s|&nbsp;)+")


class PageLocator:
    """Finds planted spans in one stored Capture."""

    def __init__(self, profile: Profile, exhibit_id: str) -> None:
        self._exhibit = profile.exhibit(exhibit_id)
        self._fields = list(profile.fields(exhibit_id))
        self._text = profile.text(exhibit_id)
        self._parts = profile.html(exhibit_id)

    def locate(self, name: str, planted: PlantedSpan) -> list[SpanView]:
        """Every place that holds the planted text: in the URL, the Extracted Text and each HTML
        part.
        """
        exhibit = self._exhibit
        in_text = list(occurrences(planted, self._text))
        in_parts = [set(occurrences(planted, part)) for part in self._parts]
        # What the Extracted Text holds more often than the HTML must be broken up there, by tags or
        # entities. A comment or an attribute may make up the number, so the links are asked as
        # well.
        if len(in_text) > sum(map(len, in_parts)) or any(
            _is_broken_up(planted, field) for field in self._fields
        ):
            for places, part in zip(in_parts, self._parts, strict=True):
                places.update(VisibleText(part).places(planted.text, planted.within))
        found = []
        if planted.text == exhibit.url:
            found.append(
                (
                    Locator(representation="capture-url", start=0, end=utf16_length(planted.text)),
                    planted.text,
                )
            )
        found += self._locators("text", None, self._text, in_text)
        for number, part in enumerate(self._parts):
            found += self._locators("html-part", number, part, sorted(in_parts[number]))
        return [
            SpanView(
                id=f"{name}#{number}",
                exhibit_id=exhibit.id,
                content_hash=exhibit.content_hash,
                locator=at,
                value=value,
            )
            for number, (at, value) in enumerate(found)
        ]

    def _locators(
        self,
        representation: Representation,
        part: int | None,
        text: str,
        places: list[tuple[int, int]],
    ) -> Iterator[tuple[Locator, str]]:
        """Turns string indexes, in ascending order, into UTF-16 locators, each with the text that
        it covers.
        """
        previous_start = offset = 0
        for start, end in places:
            offset += utf16_length(text[previous_start:start])
            previous_start = start
            value = text[start:end]
            locator = Locator(
                representation=representation,
                part=part,
                start=offset,
                end=offset + utf16_length(value),
            )
            locator.field = next(
                (field.name for field in self._fields if _covers(field, locator)), None
            )
            yield locator, value


def occurrences(planted: PlantedSpan, text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each place that holds the planted text, inside its `within` text if it
    has one.
    """
    around = _places(planted.within, text) if planted.within else None
    for start, end in _places(planted.text, text):
        if around is None or any(first <= start and end <= last for first, last in around):
            yield start, end


def _places(value: str, text: str) -> list[tuple[int, int]]:
    """Where the value stands, however it is wrapped or escaped, but never as part of a
    longer word.
    """
    first, *rest = map(_spellings, value.split())
    places = []
    for spelling in first:
        start = -1
        while (start := text.find(spelling, start + 1)) >= 0:
            end = _end_of_words(rest, text, start + len(spelling))
            if end and not splits_a_word(text, start) and not splits_a_word(text, end):
                places.append((start, end))
    # One spelling can begin another, as & does &amp;. The longer one is the place.
    return list(dict(sorted(places)).items())


def _end_of_words(words: list[list[str]], text: str, position: int) -> int | None:
    """Where the words end if they follow `position`, each after white space and in one of its
    spellings.
    """
    for spellings in words:
        space = _SPACE.match(text, position)
        if space is None:
            return None
        word = next(
            (spelling for spelling in spellings if text.startswith(spelling, space.end())), None
        )
        if word is None:
            return None
        position = space.end() + len(word)
    return position


def _spellings(word: str) -> list[str]:
    """The word as text and as markup, longest first."""
    escaped = html.escape(word, quote=False)
    quoted = escaped.replace('"', "&quot;")
    forms = {
        word,
        escaped,
        quoted,
        *(quoted.replace("'", entity) for entity in ("&#39;", "&#x27;", "&apos;")),
    }
    return sorted(forms, key=len, reverse=True)


def _is_broken_up(planted: PlantedSpan, field: Field) -> bool:
    """Whether this is a link whose text reads as the planted text, and has markup inside."""
    return (
        field.name == "link.text"
        and field.value != field.reading
        and planted.text in " ".join(field.reading.split())
    )


def _covers(field: Field, locator: Locator) -> bool:
    """Whether the locator lies inside this field row, and the row is a header's or a link's."""
    return (
        field.name.startswith(("header.", "link."))
        and (field.representation, field.part) == (locator.representation, locator.part)
        and field.start <= locator.start
        and locator.end <= field.end
    )
