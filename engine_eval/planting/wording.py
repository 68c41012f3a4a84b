"""Words the questions about a family, and the short documents that speak of its siblings."""

from collections.abc import Sequence

from engine_eval.planting.facts import GAP, PlantedFact
from engine_eval.planting.families import Family, Sibling

_LONGEST_HEADING = 80


class QuestionWording:
    """Speaks of one fact. The wording is the same whether or not a question has an answer."""

    def __init__(self, family: Family, fact: PlantedFact) -> None:
        self._family, self._fact, self._say = family, fact, family.framing.say
        self._form = "cell" if fact.is_cell else "gap"

    def question(self, sibling: Sibling, alias: str | None = None) -> str:
        """Asks for the value in a sibling, which is called by its title or by an alias."""
        say = self._say
        document = say("aliased", alias=alias) if alias else say("document", title=sibling.title)
        what = say(self._fact.value.type)
        return say(f"ask_{self._form}", what=what, place=self._place(), document=document)

    def question_about_all(self, siblings: Sequence[Sibling], operation: str) -> str:
        """Asks for the sum or the greatest. The siblings are named, as the original is none."""
        names = self._family.framing.list_separator.join(each.name for each in siblings)
        documents = self._say("versions", title=self._family.layout.title, names=names)
        each = self._say(f"each_{self._form}", place=self._place(), documents=documents)
        return f"{each} {self._say(operation)}"

    def statement(self, reading: str) -> str:
        """Says that the fact has this value."""
        fact, layout = self._fact, self._family.layout
        written = self._family.written(fact, reading)
        if not fact.is_cell:
            return self._say("stated_gap", words=fact.words.replace(GAP, written))
        assert fact.cell
        before, after = (fact.cell[0], fact.gap[0]), (fact.gap[1], fact.cell[1])
        cell = layout.text[slice(*before)] + written + layout.text[slice(*after)]
        return self._say("stated_cell", place=self._place(), value=cell)

    def _place(self) -> str:
        fact, layout = self._fact, self._family.layout
        if fact.is_cell:
            return self._say("cell" if fact.column else "row", row=fact.row, column=fact.column)
        heading = layout.words(fact.heading) if fact.heading else ""
        is_useful = 0 < len(heading) <= _LONGEST_HEADING and heading != layout.title
        if is_useful and fact.heading and not self._family.is_changed(fact.heading):
            return self._say("gap_under_heading", words=fact.words, heading=heading)
        return self._say("gap", words=fact.words)
