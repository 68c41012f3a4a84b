"""A family: one real document, and the siblings that are made from it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path, PurePosixPath

from engine_eval.cases.question_key import PLANTED_FOLDER, WITHHELD_FOLDER
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.names import Names
from engine_eval.documents.quotable import without_margins
from engine_eval.documents.reading import read_bytes_as
from engine_eval.planting import forms
from engine_eval.planting.facts import PlantedFact
from engine_eval.planting.framing import Framing
from engine_eval.planting.layout import TextLayout
from engine_eval.planting.values import Value
from engine_eval.planting.writers import suffix_for, write_sibling
from engine_eval.planting.writers.revision import Edit, Revision, edited, line_around, squeezed
from engine_eval.prose.excerpts import Span

_FEWEST_SIBLINGS, _MOST_SIBLINGS = 3, 6
_MOST_FACTS = 9
_LEAST_SPARE_VALUES = 2
_LONGEST_STEM = 50
# Amendments come after this day, and after every date that the document gives up to the last year.
_EARLIEST_AMENDMENT, _LAST_YEAR = date(2023, 1, 1), 2035


@dataclass(frozen=True)
class Original:
    """A real document, with what was found in it."""

    path: Path
    layout: TextLayout
    framing: Framing
    values: Sequence[Value]
    facts: Sequence[PlantedFact]


@dataclass(eq=False)
class Sibling:
    """A copy of the original under an invented name."""

    name: str
    title: str
    # Its path in the evidence.
    source: str
    readings: dict[PlantedFact, str]
    # The facts that it lacks, and the orders that stand after others.
    lacks: set[PlantedFact] = field(default_factory=set)
    orders: dict[PlantedFact, str] = field(default_factory=dict)


class Family:
    """Its `facts` are those that came through a trial copy whole. There may be none."""

    def __init__(self, original: Original, names: Names, chance: Chance) -> None:
        self.original, self.layout, self.framing = original, original.layout, original.framing
        self.suffix = suffix_for(self.layout.suffix)
        self._names = names
        drawn = {fact: self._new_readings(fact, chance) for fact in _varied(original.facts, chance)}
        count = chance.between(_FEWEST_SIBLINGS, _MOST_SIBLINGS)
        # By fact, the new values that nothing has used yet.
        self.spare = {
            fact: new for fact, new in drawn.items() if len(new) > count + _LEAST_SPARE_VALUES
        }
        self.siblings = [self._new_sibling(PLANTED_FOLDER) for _ in range(count)]
        self.withheld = self._new_sibling(f"{PLANTED_FOLDER}/{WITHHELD_FOLDER}")
        self.facts = list(self.spare)
        self.facts = self._facts_that_survive(self.siblings[0]) if self.facts else []

    def written(self, fact: PlantedFact, reading: str) -> str:
        """Returns the fact's gap as it stands in the text, with this reading."""
        edits = (Edit(*each.span, self._form(each, reading)) for each in fact.places)
        return " ".join(edited(self.layout.text, edits, fact.gap).split())

    def spelling(self, fact: PlantedFact, reading: str) -> str:
        """Returns the value alone, as the text writes it."""
        edit = Edit(*fact.value.span, self._form(fact.value, reading))
        return " ".join(edited(self.layout.text, [edit], fact.value.whole).split())

    def quote(self, sibling: Sibling, fact: PlantedFact) -> str:
        """Returns the fact's sentence or row as the sibling has it."""
        span = self.layout.with_markup(fact.quoted)
        return edited(self.layout.document.text, self._value_edits(sibling), span).strip()

    def is_changed(self, span: Span, but_for: PlantedFact | None = None) -> bool:
        """Returns whether any fact has a place in the span."""
        places = (each for fact in self.facts if fact is not but_for for each in fact.places)
        return any(span[0] <= each.span[0] < span[1] for each in places)

    def last_day(self) -> date:
        """Returns a day by which the document and its siblings are in force."""
        days = [value.reading for value in self.original.values if value.type == "date"]
        dated = [fact for fact in self.facts if fact.value.type == "date"]
        days += [sibling.readings[fact] for sibling in self.siblings for fact in dated]
        parsed = (date.fromisoformat(day) for day in days)
        return max([_EARLIEST_AMENDMENT, *(day for day in parsed if day.year <= _LAST_YEAR)])

    def file_of(self, sibling: Sibling) -> bytes:
        """Writes a sibling."""
        layout, edits = self.layout, self._value_edits(sibling)
        for fact in sibling.lacks:
            assert fact.removable
            start, end = layout.with_markup(fact.removable)
            edits = [each for each in edits if not start <= each.start < end]
            edits.append(Edit(start, end, ""))
        for fact, order in sibling.orders.items():
            end = layout.with_markup(fact.statement)[1]
            last = next((each for each in edits if each.end == end), None)
            edits = [each for each in edits if each is not last]
            last = last or Edit(end - 1, end, layout.document.text[end - 1])
            edits.append(Edit(last.start, end, f"{last.text} {order}"))
        # With the same id, a sibling would take the original's place in an index.
        edits += [Edit(end, end, f"-{sibling.name.lower()}") for end in layout.id_ends()]
        titles = layout.title_places()
        revision = Revision(
            self.original.path,
            layout.document,
            sorted([*edits, *(Edit(*span, sibling.title) for span in titles)]),
            sibling.title,
            titles[-1][1] if titles else None,
            self.framing.say("opening", name=sibling.name),
        )
        return write_sibling(self.suffix, revision)

    def _new_sibling(self, folder: str) -> Sibling:
        name = self._names.word()
        stem = re.sub(r"[\W_]+", "-", PurePosixPath(self.layout.document.file).stem)
        return Sibling(
            name,
            self.framing.say("title", name=name, title=self.layout.title),
            f"{folder}/{name.lower()}-{stem[:_LONGEST_STEM]}{self.suffix}",
            {fact: spare.pop() for fact, spare in self.spare.items()},
        )

    def _new_readings(self, fact: PlantedFact, chance: Chance) -> list[str]:
        value = fact.value
        if value.type == "name":
            return [self._names.word() for _ in range(forms.NEW_VALUES)]
        if value.type == "date":
            return forms.new_dates(value, {each.reading for each in self.original.values}, chance)
        start, end = fact.statement
        beside = {each.reading for each in self.original.values if start <= each.span[0] < end}
        is_spelt_out = any(each.is_spelt_out for each in fact.places)
        spelt = self.framing.numbers if is_spelt_out else None
        return forms.new_numbers(value, spelt, beside, chance)

    def _form(self, value: Value, reading: str) -> str:
        written = self.layout.text[value.span[0] : value.span[1]]
        return forms.in_the_form_of(written, value, reading, self.framing)

    def _edits_of(self, fact: PlantedFact, sibling: Sibling) -> Iterator[Edit]:
        for each in fact.places:
            yield Edit(*self.layout.in_source(each.span), self._form(each, sibling.readings[fact]))

    def _value_edits(self, sibling: Sibling) -> list[Edit]:
        return sorted(edit for fact in self.facts for edit in self._edits_of(fact, sibling))

    def _facts_that_survive(self, trial: Sibling) -> list[PlantedFact]:
        try:
            text = _read_back(trial.source, self.file_of(trial))
        # A library may raise anything on a file that it cannot edit. Another document will do.
        except Exception:
            return []
        original, edits = self.layout.document.text, self._value_edits(trial)
        return [
            fact
            for fact in self.facts
            if squeezed(self.quote(trial, fact)) in text
            and all(
                squeezed(edited(original, edits, _widened(line_around(original, edit), edits)))
                in text
                for edit in self._edits_of(fact, trial)
            )
        ]


def _read_back(source: str, data: bytes) -> str:
    """Returns the text that our reader finds in a new file, without its white space."""
    documents = read_bytes_as(source, data).documents
    return squeezed("".join(map(without_margins, documents)))


def _widened(span: Span, edits: Sequence[Edit]) -> Span:
    """Takes in the whole of any edit that the span cuts."""
    cut = [each for each in edits if each.start < span[1] and span[0] < each.end]
    return min(span[0], cut[0].start), max(span[1], cut[-1].end)


def _varied(facts: Sequence[PlantedFact], chance: Chance) -> list[PlantedFact]:
    """Chooses facts from the tables and from each third of the text in turn, the best first."""
    length, seen = facts[-1].gap[1] + 1, Counter[tuple[bool, int]]()
    turns = {}
    for fact in sorted(chance.shuffled(facts), key=is_bare):
        group = (fact.is_cell, 3 * fact.gap[0] // length)
        turns[fact] = seen[group]
        seen[group] += 1
    return sorted(turns, key=turns.__getitem__)[:_MOST_FACTS]


def is_bare(fact: PlantedFact) -> bool:
    """Returns whether it is a figure with no unit in a sentence, which we are least sure of."""
    return fact.value.type == "number" and not (fact.value.has_unit or fact.is_cell)
