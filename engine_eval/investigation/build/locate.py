"""Finds each planted span again in the stored files."""

import re
from collections.abc import Iterator

from engine_eval.common.text import utf16_length
from engine_eval.contract.models import Locator, Representation, SpanView
from engine_eval.contract.profile import Field, Profile
from engine_eval.investigation.suite.files import PlantedSpan

_ENTITIES = {"&": "&amp;|&", "<": "&lt;|<", ">": "&gt;|>", '"': '&quot;|"', "'": "&#39;|&#x27;|&apos;|'"}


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
        for representation, part, text in self._texts:
            position = offset = 0
            for match in occurrences(planted, text):
                offset += utf16_length(text[position : match.start()])
                position = match.start()
                locator = Locator(
                    representation=representation, part=part, start=offset, end=offset + utf16_length(match[0])
                )
                locator.field = next((field.name for field in self._fields if _covers(field, locator)), None)
                found.append((locator, match[0]))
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


def occurrences(planted: PlantedSpan, text: str) -> Iterator[re.Match[str]]:
    around = [match.span() for match in _pattern(planted.within).finditer(text)] if planted.within else None
    for match in _pattern(planted.text).finditer(text):
        if around is None or any(start <= match.start() and match.end() <= end for start, end in around):
            yield match


def _pattern(value: str) -> re.Pattern[str]:
    """Matches the value however it is wrapped or escaped, but never as part of a longer word."""
    words = (
        "".join(f"(?:{_ENTITIES[letter]})" if letter in _ENTITIES else re.escape(letter) for letter in word)
        for word in value.split()
    )
    before, after = (edge.isascii() and edge.isalnum() for edge in (value[0], value[-1]))
    return re.compile("(?<![A-Za-z0-9])" * before + r"(?:\s|&nbsp;)+".join(words) + "(?![A-Za-z0-9])" * after)


def _covers(field: Field, locator: Locator) -> bool:
    return (
        field.name.startswith(("header.", "link."))
        and (field.representation, field.part) == (locator.representation, locator.part)
        and field.start <= locator.start
        and locator.end <= field.end
    )
