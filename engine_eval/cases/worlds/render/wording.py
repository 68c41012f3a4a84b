"""The words of one document, in no particular format."""

from collections.abc import Callable
from datetime import date, timedelta

from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.documents import DraftDocument, DraftMention, Part, Secret, Statement
from engine_eval.cases.worlds.facts import MONTHS, WEEKDAYS, Entity, in_words
from engine_eval.cases.worlds.library import library
from engine_eval.cases.worlds.names import Names

_KEEP_A_PARAGRAPH = 0.75


class Wording(dict[str, str]):
    """The values of a document's slots. Each is drawn when a phrase first needs it."""

    def __init__(self, document: DraftDocument, chance: Chance, names: Names) -> None:
        super().__init__(place=document.place, site=document.site.name)
        self.document, self.chance, self.names = document, chance, names
        self.day: date = chance.day(2021, 2025)
        self._bystanders: dict[str, Entity] = {}
        self._posted = self.day

    def __missing__(self, slot: str) -> str:
        if slot in _EACH_TIME:
            return _EACH_TIME[slot](self)
        value = self[slot] = _ONCE[slot](self)
        return value

    def phrase(self, kind: str) -> str:
        """One of the library's phrases of this kind, filled in."""
        return self.chance.pick(library().phrases[kind]).format_map(self)

    def title(self) -> str:
        """The title of its topic."""
        return self.document.topic[0].format_map(self)

    def paragraphs(self, parts: list[Part]) -> list[str | Part]:
        """Some of its topic's paragraphs, with these parts anywhere after the first."""
        chance, (_, first, *others) = self.chance, self.document.topic
        kept = [first, *(line for line in others if chance.happens(_KEEP_A_PARAGRAPH))]
        paragraphs: list[str | Part] = [line.format_map(self) for line in kept]
        for part in parts:
            paragraphs.insert(chance.between(1, len(paragraphs)), part)
        return (
            [self.phrase("machine"), *paragraphs] if self.document.machine_written else paragraphs
        )

    def prose(self, part: Part) -> tuple[str, str]:
        """The paragraph for a part that needs no markup, and the text of its span."""
        match part:
            case DraftMention():
                self["name"] = part.entity.name
                return self.phrase("mention"), part.entity.name
            case Secret():
                self["canary"] = part.canary
                return self.phrase("secret"), part.canary
            case Statement():
                opening = self.phrase(
                    "correction" if part.standing == "correction" else "before_fact"
                )
                return f"{opening} {part.sentence}", part.sentence
        raise TypeError(f"a {type(part).__name__} is more than prose")

    def bystander(self, role: str) -> Entity:
        """Somebody whom only this document names."""
        if role not in self._bystanders:
            self._bystanders[role] = self.names.bystander()
        return self._bystanders[role]

    def next_day(self) -> str:
        """The date of the next post in a thread."""
        self._posted += timedelta(self.chance.between(0, 2))
        return in_words(self._posted)


_ONCE: dict[str, Callable[[Wording], str]] = {
    "person": lambda page: page.bystander("person").name,
    "other": lambda page: page.bystander("other").name,
    "third": lambda page: page.bystander("third").name,
    "surname": lambda page: page.bystander("person").word,
    "other_surname": lambda page: page.bystander("other").word,
    "firm": lambda page: page.names.entity("company").name,
    "boat": lambda page: page.names.entity("vessel").name,
    "weekday": lambda page: page.chance.pick(WEEKDAYS),
    "month": lambda page: page.chance.pick(MONTHS),
    "year": lambda page: str(page.day.year - page.chance.between(1, 12)),
    "date": lambda page: in_words(page.day),
    "time": lambda page: f"{page.chance.between(7, 20):02}:{page.chance.between(0, 11) * 5:02}",
    "serial": lambda page: str(page.chance.between(1000, 99999)),
}
_EACH_TIME: dict[str, Callable[[Wording], str]] = {
    "number": lambda page: str(page.chance.between(2, 60)),
    "sum": lambda page: f"£{page.chance.between(4, 480) * 5:,}",
    "posted": Wording.next_day,
    # Somebody whom the paragraphs do not speak of.
    "author": lambda page: page.bystander(f"author {page.chance.between(1, 3)}").name,
}
