"""What is true in a world, whether or not any document says so."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

Kind = Literal["person", "pseudonym", "company", "vessel"]
# Each has its phrasings in `facts.toml`, or for the last two in `questions.toml`.
Relation = Literal[
    "owned", "ran", "commanded", "paid", "met", "registered", "founded", "signed", "used"
]
MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class Entity:
    """A person, pseudonym, company or vessel. Two may bear the same name."""

    name: str
    kind: Kind
    # The invented word in its name, which no other name holds.
    word: str
    detail: str | None = None


@dataclass(frozen=True)
class Platform:
    """A social site, on which a profile's URL is the prefix and a handle."""

    name: str
    prefix: str


@dataclass(frozen=True)
class Address:
    """A mail address."""

    user: str
    host: str

    def __str__(self) -> str:
        return f"{self.user}@{self.host}"


@dataclass(frozen=True)
class Handle:
    """An account on a platform."""

    user: str
    platform: Platform

    def __str__(self) -> str:
        return self.platform.prefix + self.user


Account = Address | Handle


@dataclass(frozen=True)
class Fact:
    """Something that only prose states.

    A relation that lasts has an `end`, and both days are included.
    """

    relation: Relation
    subject: Entity
    object: Entity | None = None
    start: date | None = None
    end: date | None = None
    # In pounds.
    amount: int | None = None
    number: str | None = None

    @property
    def entities(self) -> list[Entity]:
        """Those that it is about."""
        return [self.subject, self.object] if self.object else [self.subject]

    def worded(self, phrasing: str) -> str:
        """The fact as a sentence."""
        return phrasing.format(
            subject=self.subject.name,
            object=self.object and self.object.name,
            start=self.start and in_words(self.start),
            end=self.end and in_words(self.end),
            amount=self.amount and f"£{self.amount:,}",
            number=self.number,
        )


def in_words(day: date) -> str:
    """Such as 12 March 2021, in any locale."""
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
