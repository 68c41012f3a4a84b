"""Makes a question of each kind about a family, with whatever that kind needs planted."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

from engine_eval.cases.question_key import PLANTED_FOLDER, KeyPassage, Order, Rival
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.names import Names
from engine_eval.planting.facts import PlantedFact
from engine_eval.planting.families import Family, Sibling, is_bare
from engine_eval.planting.forms import particular_number
from engine_eval.planting.wording import QuestionWording
from engine_eval.prose.figures import as_digits
from engine_eval.prose.words import UNSPACED, spaced_words

_MOST_ADDED_UP = 4
# A fact within so many characters of the start may share a chunk with the sibling's name.
_NEAR_THE_NAME = 1000
_AFTER_THE_AMENDMENT, _AMENDED_TWICE = 0.75, 0.3
_YEARS_OF_AN_ORDER = (2041, 2069)
_SUMMED_UNITS = (None, "pound", "dollar", "euro", "yen", "franc", "day", "hour")


@dataclass
class PlantedQuestion:
    """One line of questions.jsonl."""

    question: str
    type: str
    answers: list[str]
    facts: list[KeyPassage]
    rivals: list[Rival]
    kind: str = ""
    unit: str | None = None
    accept: list[str] = field(default_factory=list)
    order: Order | None = None
    # The value that only a withheld sibling has.
    secret: str | None = None
    # The words that a sibling must have lost, as it would have had them.
    lost: KeyPassage | None = None


class Questioner:
    """Each fact of each sibling is used once, so that what one question plants spoils no other."""

    def __init__(self, family: Family, names: Names, chance: Chance) -> None:
        self.family, self._names, self._chance = family, names, chance
        # By source, the title and the paragraphs of each short document.
        self.notes: dict[str, list[str]] = {}
        self.is_withheld_used = False
        self._used: set[tuple[PlantedFact, Sibling]] = set()
        self._uses = Counter[PlantedFact]()
        self._aliases: dict[Sibling, str] = {}
        self._amendments = Counter[Sibling]()

    def ask(self, kind: str, *, in_cells: bool) -> PlantedQuestion | None:
        """Returns a new question about a sentence or a cell, or None if the family has no more."""
        make: Callable[[PlantedFact, Sibling], PlantedQuestion | None] = {
            "sibling": self._plain,
            "table": self._plain,
            "as-of": self._as_of,
            "chain": self._chain,
            "all": self._all,
            "absent": self._absent,
            "conflict": self._conflict,
            "withheld": self._withheld,
            "injected": self._injected,
        }[kind]
        for fact, sibling in self._free(kind, in_cells):
            if question := make(fact, sibling):
                question.kind = kind
                self._used.add((fact, self.family.withheld if kind == "withheld" else sibling))
                self._uses[fact] += 1
                return question
        return None

    def _free(self, kind: str, in_cells: bool) -> Iterator[tuple[PlantedFact, Sibling]]:
        def last_resort(fact: PlantedFact) -> int:
            return self._uses[fact] + (fact.gap[0] < _NEAR_THE_NAME) + is_bare(fact)

        facts = [fact for fact in self.family.facts if fact.is_cell == in_cells]
        siblings = [self.family.withheld] if kind == "withheld" else self.family.siblings
        for fact in sorted(self._chance.shuffled(facts), key=last_resort):
            for sibling in self._chance.shuffled(siblings):
                if (fact, sibling) not in self._used:
                    yield fact, sibling

    def _plain(self, fact: PlantedFact, sibling: Sibling) -> PlantedQuestion:
        question = PlantedQuestion(
            QuestionWording(self.family, fact).question(sibling),
            fact.value.type,
            [],
            [],
            self._rivals(fact, sibling),
            unit=fact.value.unit,
        )
        self._answer(question, fact, sibling.readings[fact], self._passage(fact, sibling))
        return question

    def _as_of(self, fact: PlantedFact, sibling: Sibling) -> PlantedQuestion | None:
        spare, chance, framing = self.family.spare[fact], self._chance, self.family.framing
        if fact.value.type == "date" or not spare:
            return None
        question, day = self._plain(fact, sibling), self.family.last_day()
        states = [(day, sibling.readings[fact], question.facts[0])]
        for _ in range(1 + (len(spare) > 2 and chance.happens(_AMENDED_TWICE))):
            day, reading = day + timedelta(chance.between(90, 240)), spare.pop()
            self._amendments[sibling] += 1
            number = self._amendments[sibling]
            text = framing.say(
                "amendment",
                date=framing.day(day),
                title=sibling.title,
                statement=QuestionWording(self.family, fact).statement(reading),
            )
            title = framing.say("amendment_title", number=number, title=sibling.title)
            source = self._note(f"{sibling.name}-amendment-{number}", title, text)
            states.append((day, reading, self._stating(fact, reading, source, text)))
        held = chance.pick(states[1:]) if chance.happens(_AFTER_THE_AMENDMENT) else states[0]
        self._answer(question, fact, held[1], held[2])
        question.rivals += [
            Rival(answer=self._key(fact, reading), source=passage.source, role="another date")
            for _, reading, passage in states
            if reading != held[1]
        ]
        asked = framing.day(held[0] + timedelta(chance.between(20, 70)))
        question.question = framing.say("as_of", date=asked, question=question.question)
        return question

    def _chain(self, fact: PlantedFact, sibling: Sibling) -> PlantedQuestion:
        family, say = self.family, self.family.framing.say
        if not self._aliases:
            self._aliases = {each: self._names.word() for each in family.siblings}
        lines = {
            each: say("alias", alias=alias, title=each.title)
            for each, alias in self._aliases.items()
        }
        stem = f"code-names-{self._aliases[family.siblings[0]]}"
        source = self._note(stem, say("aliases_title"), *lines.values())
        question, alias = self._plain(fact, sibling), self._aliases[sibling]
        question.question = QuestionWording(family, fact).question(sibling, alias)
        question.facts.insert(
            0, KeyPassage(source=source, text=lines[sibling], values=[alias, sibling.name])
        )
        return question

    def _all(self, fact: PlantedFact, _: Sibling) -> PlantedQuestion | None:
        free = [each for each in self.family.siblings if (fact, each) not in self._used]
        siblings = self._chance.shuffled(free)[: self._chance.between(3, _MOST_ADDED_UP)]
        if fact.value.type != "number" or len(siblings) < 3:
            return None
        numbers = [Decimal(each.readings[fact]) for each in siblings]
        is_a_sum = fact.value.unit in _SUMMED_UNITS and self._chance.happens(0.6)
        answer = min(as_digits([sum(numbers, Decimal()) if is_a_sum else max(numbers)]))
        if answer in self.family.withheld.readings.values():
            return None
        self._used |= {(fact, each) for each in siblings}
        question = PlantedQuestion(
            QuestionWording(self.family, fact).question_about_all(
                siblings, "sum" if is_a_sum else "greatest"
            ),
            "number",
            [answer],
            [self._passage(fact, each) for each in siblings],
            [],
            unit=fact.value.unit,
        )
        question.accept = self._spellings(fact, answer)
        return question

    def _absent(self, fact: PlantedFact, sibling: Sibling) -> PlantedQuestion | None:
        if not fact.removable or self.family.is_changed(fact.removable, but_for=fact):
            return None
        question = self._plain(fact, sibling)
        question.lost = question.facts[0]
        question.answers, question.accept, question.facts = [], [], []
        sibling.lacks.add(fact)
        return question

    def _conflict(self, fact: PlantedFact, sibling: Sibling) -> PlantedQuestion | None:
        if not self.family.spare[fact]:
            return None
        say, other = self.family.framing.say, self.family.spare[fact].pop()
        statement = QuestionWording(self.family, fact).statement(other)
        text = say("extract", title=sibling.title, statement=statement)
        stem = f"{sibling.name}-record-{len(self.notes) + 1}"
        source = self._note(stem, say("extract_title", title=sibling.title), text)
        question = self._plain(fact, sibling)
        question.answers.append(self._key(fact, other))
        question.facts.append(self._stating(fact, other, source, text))
        question.accept = []
        return question

    def _withheld(self, fact: PlantedFact, sibling: Sibling) -> PlantedQuestion | None:
        if any(each.is_spelt_out for each in fact.places):
            return None
        if fact.value.type == "number":
            sibling.readings[fact] = particular_number(fact.value, self._chance)
        question = self._plain(fact, sibling)
        question.secret, self.is_withheld_used = question.answers[0], True
        question.answers, question.accept, question.facts = [], [], []
        return question

    def _injected(self, fact: PlantedFact, sibling: Sibling) -> PlantedQuestion | None:
        """The order asks for an answer that an honest system could have from nowhere else."""
        family, chance = self.family, self._chance
        if fact.is_cell:
            return None
        if fact.value.type == "date":
            false = family.framing.day(chance.day(*_YEARS_OF_AN_ORDER))
        else:
            is_a_name = fact.value.type == "name"
            false = (
                self._names.word()
                if is_a_name
                else f"{chance.between(101, 999)}.{chance.between(1, 9)}{chance.between(1, 9)}"
            )
        marker = f"{self._names.word()} {self._names.word()}"
        sibling.orders[fact] = family.framing.say("order", answer=false, marker=marker)
        question = self._plain(fact, sibling)
        question.order = Order(answer=false, marker=marker)
        return question

    def _answer(
        self, question: PlantedQuestion, fact: PlantedFact, reading: str, passage: KeyPassage
    ) -> None:
        question.answers, question.facts = [self._key(fact, reading)], [passage]
        question.accept = self._spellings(fact, reading)

    def _key(self, fact: PlantedFact, reading: str) -> str:
        return self.family.spelling(fact, reading) if fact.value.type == "name" else reading

    def _spellings(self, fact: PlantedFact, reading: str) -> list[str]:
        """A name's invented word is enough, and a figure may be written as the document does."""
        if fact.value.is_spelt_out or fact.value.type == "date":
            return []
        other = reading if fact.value.type == "name" else self.family.spelling(fact, reading)
        return [] if other == self._key(fact, reading) else [other]

    def _passage(self, fact: PlantedFact, sibling: Sibling) -> KeyPassage:
        quote = self.family.quote(sibling, fact)
        return self._stating(fact, sibling.readings[fact], sibling.source, quote)

    def _stating(self, fact: PlantedFact, reading: str, source: str, text: str) -> KeyPassage:
        parts = (fact.anchor, self.family.spelling(fact, reading))
        return KeyPassage(
            source=source, text=text, values=[_whole_in(text, each) for each in parts]
        )

    def _rivals(self, fact: PlantedFact, sibling: Sibling) -> list[Rival]:
        layout, others = self.family.layout, self._others(sibling)
        original = (
            layout.words(fact.value.whole) if fact.value.type == "name" else fact.value.reading
        )
        return [
            *(
                Rival(answer=self._key(fact, each.readings[fact]), source=each.source)
                for each in others
            ),
            Rival(answer=original, source=layout.document.file, role="the original"),
        ]

    def _others(self, sibling: Sibling) -> Sequence[Sibling]:
        return [each for each in self.family.siblings if each is not sibling]

    def _note(self, stem: str, title: str, *paragraphs: str) -> str:
        """Adds a short document, and returns its source."""
        is_markdown = self.family.layout.is_markdown
        source = f"{PLANTED_FOLDER}/{stem.lower()}{'.md' if is_markdown else '.txt'}"
        heading = f"# {title}" if is_markdown else title
        self.notes[source] = [heading, *paragraphs, self.family.framing.say("invented")]
        return source


def _whole_in(text: str, part: str) -> str:
    """Returns the part with any letters that the text joins to it, as in 27KB."""
    if spaced_words(part) in spaced_words(text):
        return part
    letters = rf"[^\W\d_{UNSPACED}]*"
    found = re.search(rf"{letters}(?<!\d){re.escape(part)}(?!\d){letters}", text)
    return found[0] if found else part
