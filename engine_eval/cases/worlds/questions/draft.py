"""What is drawn before any document exists: names, and statements that wait for a place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from typing import Literal

from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.facts import Entity, Fact, Kind, in_words
from engine_eval.cases.worlds.library import library, read_phrases
from engine_eval.cases.worlds.names import Names
from engine_eval.cases.worlds.plot import Plot
from engine_eval.cases.worlds.questions.steps import Sort, Step
from engine_eval.contract.ask import AnswerType, Status

# What a step starts from or leads to. A string is an official number, and a whole number is a sum
# in pounds.
Thing = Entity | str | date | int
_LETTERS = "ABCDEFGHJKLMNPRSTVW"


@dataclass(eq=False)
class Telling:
    """One statement of a fact.

    A quote must hold its `values`. It learns its `source` when it gets a document.
    """

    fact: Fact
    sentence: str
    values: list[str]
    # Where it corrects an earlier notice, the words that withdraw that.
    retraction: str | None = None
    source: str = ""


@dataclass(eq=False)
class Sheet:
    """Statements that go into one document.

    Only a `plain` sheet may share its document with others.
    """

    tellings: list[Telling]
    form: Literal["plain", "table", "attachment", "withheld", "machine-written", "with-order"] = (
        "plain"
    )
    # What a planted order is about, and the false answer that it asks for.
    order: tuple[str, Entity] | None = None


@dataclass(frozen=True)
class Form:
    """The shape of a question: its steps, and the phrasing of each."""

    steps: Sequence[Step]
    phrasings: Sequence[str]


@dataclass
class Drawn:
    """A question. Each of its `needs` has the tellings of one fact."""

    question: str
    type: AnswerType
    status: Status
    answers: Sequence[Thing] = ()
    needs: list[list[Telling]] = field(default_factory=list)
    # Any other number is a sum in pounds.
    is_a_count: bool = False


class RememberedNames(Names):
    """Keeps every entity that it deals, because scoring must know all the names in the evidence."""

    def __init__(self, chance: Chance, taken: Iterable[str]) -> None:
        super().__init__(chance, taken)
        self.dealt: list[Entity] = []

    def entity(self, kind: Kind) -> Entity:
        """A new entity of this kind."""
        self.dealt.append(super().entity(kind))
        return self.dealt[-1]

    def bystander(self) -> Entity:
        """A person whom only one document names."""
        self.dealt.append(super().bystander())
        return self.dealt[-1]


@dataclass
class Draft:
    """Each kind of question adds to it."""

    plot: Plot
    names: RememberedNames
    sheets: list[Sheet] = field(default_factory=list)
    # The forms of the questions that have an answer. One that has none borrows from these.
    forms: list[Form] = field(default_factory=list)
    numbers: dict[str, None] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)

    @property
    def chance(self) -> Chance:
        """The source of every choice."""
        return self.plot.chance

    def phrase(self, kind: str) -> str:
        """The next phrasing of a fact or a question."""
        return self.plot.deal(kind, library().facts.get(kind) or phrases()[kind])

    def new(self, sort: Sort) -> Thing:
        """Something of this sort that nothing has been said about."""
        chance = self.chance
        match sort:
            case "date":
                return chance.day(1950, 2001)
            case "number":
                return chance.between(12_000, 480_000)
            case "identifier":
                return self._official_number(
                    chance.pick(_LETTERS) + chance.pick(_LETTERS), digits=6
                )
        return self.names.entity(sort)

    def look_alike(self, thing: Thing) -> Thing:
        """Another of its sort that is easily taken for it: it has the same invented word, or the
        same first digits.
        """
        if not isinstance(thing, Entity):
            return self._official_number(str(thing)[:-2], digits=2)
        if thing.kind == "person":
            given = [
                name for name in library().people[0].given if not thing.name.startswith(name[0])
            ]
            patterns = [f"{name} {{word}}" for name in given if name not in thing.name]
        else:
            patterns = library().patterns["firms" if thing.kind == "company" else "vessels"]
        names = [
            name
            for name in (pattern.format(word=thing.word) for pattern in patterns)
            if name != thing.name
        ]
        self.names.dealt.append(replace(thing, name=self.chance.pick(names)))
        return self.names.dealt[-1]

    def telling(self, fact: Fact, values: Iterable[Thing | None]) -> Telling:
        """The fact in its next phrasing. A quote must hold its entities, and these values too."""
        needed = [entity.word for entity in fact.entities] + [
            written(value) for value in values if value
        ]
        return Telling(fact, fact.worded(self.phrase(fact.relation)), needed)

    def tell(self, fact: Fact, values: Iterable[Thing | None] = ()) -> Telling:
        """Has some ordinary document state the fact."""
        return self.publish(self.telling(fact, values))

    def publish(self, telling: Telling) -> Telling:
        """Has some ordinary document hold this statement."""
        self.sheets.append(Sheet([telling]))
        return telling

    def _official_number(self, start: str, digits: int) -> str:
        while (
            number := f"{start}{self.chance.between(10 ** (digits - 1), 10**digits - 1)}"
        ) in self.numbers:
            pass
        self.numbers[number] = None
        return number


@cache
def phrases() -> dict[str, list[str]]:
    """The lists in `questions.toml`."""
    return read_phrases("questions.toml")


def written(thing: Thing) -> str:
    """As documents write it."""
    match thing:
        case Entity():
            return thing.name
        case date():
            return in_words(thing)
        case int():
            return f"£{thing:,}"
    return thing


def referred_to(thing: Thing) -> str:
    """As a question names it."""
    return (
        f"the {thing.name}"
        if isinstance(thing, Entity) and thing.kind == "vessel"
        else written(thing)
    )
