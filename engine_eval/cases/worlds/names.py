"""Deals invented names. Each holds a word that is dealt only once."""

from collections.abc import Iterable
from itertools import count

from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.facts import Entity, Kind
from engine_eval.cases.worlds.library import NameStyle, Syllables, library

# All are reserved for examples, and lead nowhere.
_DOMAINS = ("example", "example.com", "example.net", "example.org")
_PATTERNS = {"company": "firms", "vessel": "vessels", "pseudonym": "pseudonyms"}
_INITIALS = "ABCDEFGHJKLMNPRSTVW"
_TRIES_FOR_EACH_LENGTH = 8


class Names:
    """`taken` has the words that must not be dealt, and gains each that is."""

    def __init__(self, chance: Chance, taken: Iterable[str] = ()) -> None:
        self._chance, self._library = chance, library()
        self.taken = set(taken)

    def word(self) -> str:
        """The name of a place."""
        return self._new(self._library.places)

    def entity(self, kind: Kind) -> Entity:
        """A new entity of this kind."""
        if kind == "person":
            return self._person(self._chance.pick(self._library.people))
        word = self.word()
        return Entity(
            self._chance.pick(self._library.patterns[_PATTERNS[kind]]).format(word=word), kind, word
        )

    def bystander(self) -> Entity:
        """A person whose name ends with its invented word, so that it can mark the edge of a
        quotation.
        """
        while True:
            style = self._chance.pick(self._library.people)
            if style.forms[0].endswith("{family}"):
                return self._person(style)

    def user(self) -> str:
        """A handle, or the part of an address before the @."""
        pick = self._chance.pick
        return f"{pick(self._library.handles)}{pick(('.', '_', '-', ''))}{self.word().lower()}"

    def host(self, suffix: str = "") -> str:
        """A reserved host name."""
        return f"{self.word().lower()}{suffix}.{self._chance.pick(_DOMAINS)}"

    def _person(self, style: NameStyle) -> Entity:
        pick, family = self._chance.pick, self._new(style.family)
        name = pick(style.forms).format(
            given=pick(style.given), initial=pick(_INITIALS), family=family
        )
        return Entity(name, "person", family)

    def _new(self, syllables: Syllables) -> str:
        pick = self._chance.pick
        for tries in count():
            word = pick(syllables.stems)
            for _ in range(tries // _TRIES_FOR_EACH_LENGTH):
                word += pick(syllables.middles)
            word += pick(syllables.endings)
            if word not in self.taken:
                break
        self.taken.add(word)
        return word
