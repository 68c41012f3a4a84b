"""The facts of a history, and the view of them that a query gets."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

from engine_eval.cases.records.cast import Company, Employee

ALIAS, AMENDMENT = "alias", "amendment"


class NoSingleAnswer(Exception):
    """The facts give a query no answer, or several."""


class Notice(NamedTuple):
    """What a later document can call an earlier one by."""

    reference: str
    author: Employee
    issued: date


class Mentioned(NamedTuple):
    """Where a fact is told. A quote of `text` must hold the `values`."""

    source: str
    text: str
    values: list[str]


@dataclass(eq=False, slots=True)
class RecordFact:
    """One thing that the records say, in the names that they use for it.

    The subject of an amendment is another fact. Its value has the fields that it corrects, or is
    None if it withdraws that fact.
    """

    relation: str
    subject: Hashable
    value: Any
    company: Company
    # When it happened, or from when it holds.
    day: date = date.min
    end: date | None = None
    # Whether the value is added to the one before.
    is_change: bool = False
    # Whether its document leaves the value out, so that no reader can know it.
    is_lost: bool = False
    # Which phrases tell it, and what else they may mention.
    topic: str = ""
    details: dict[str, str] | None = None
    # Only a fact with a document of its own has one.
    notice: Notice | None = None
    mentions: list[Mentioned] = field(default_factory=list)


class Archive:
    """All the facts of a history, by relation and by subject."""

    def __init__(self) -> None:
        self.by_relation: defaultdict[str, list[RecordFact]] = defaultdict(list)
        self.by_subject: dict[tuple[str, Hashable], list[RecordFact]] = {}
        self.by_alias: dict[str, list[RecordFact]] = {}

    def add(self, fact: RecordFact) -> RecordFact:
        """Files the fact, and returns it."""
        self.by_relation[fact.relation].append(fact)
        self.by_subject.setdefault((fact.relation, fact.subject), []).append(fact)
        if fact.relation == ALIAS:
            self.by_alias.setdefault(fact.value, []).append(fact)
        return fact


class Inquiry:
    """One query's view of an archive. It can hide facts, and it notes those that were consulted."""

    def __init__(
        self,
        archive: Archive,
        only: Collection[RecordFact] | None = None,
        without: RecordFact | None = None,
    ) -> None:
        self._archive, self._only, self._without = archive, only, without
        self.consulted: dict[RecordFact, None] = {}
        self.met_a_gap = False

    def about(self, relation: str, *subjects: Hashable) -> list[RecordFact]:
        """Returns the facts on these subjects as they were corrected, less the withdrawn ones."""
        filed = self._archive.by_subject
        return self._standing(fact for each in subjects for fact in filed.get((relation, each), ()))

    def where(self, relation: str, fits: Callable[[Any], bool]) -> list[RecordFact]:
        """Returns the facts whose value fits, likewise."""
        return self._standing(f for f in self._archive.by_relation[relation] if fits(f.value))

    def value(self, fact: RecordFact) -> Any:
        """Returns the true value, and notes if the records lack it."""
        self.met_a_gap |= fact.is_lost
        return fact.value

    def names_of(self, name: str) -> list[str]:
        """Returns every name of the same thing, its first name first."""
        while earlier := self._standing(self._archive.by_alias.get(name, ())):
            name = str(only_one(earlier).subject)
        names = [name]
        for each in names:
            names += [fact.value for fact in self.about(ALIAS, each)]
        return names

    def _standing(self, facts: Iterable[RecordFact]) -> list[RecordFact]:
        standing = []
        for fact in facts:
            if fact is self._without or (self._only is not None and fact not in self._only):
                continue
            self.consulted[fact] = None
            is_amended = (AMENDMENT, fact) in self._archive.by_subject
            amendments = self.about(AMENDMENT, fact) if is_amended else []
            if not amendments:
                standing.append(fact)
            elif changes := only_one(amendments).value:
                standing.append(replace(fact, **changes))
        return standing


def only_one(facts: list[RecordFact]) -> RecordFact:
    """Returns the one fact in the list."""
    if len(facts) != 1:
        raise NoSingleAnswer
    return facts[0]
