"""The fields of a suite's question that state its key in full, as `plant` writes them."""

from collections.abc import Sequence
from typing import Literal

from pydantic import ValidationError

from engine_eval.ask.case.key_passages import KeyPassages, UnfoundedKey
from engine_eval.cases.question_key import KeyedQuestion, KeyPassage, Need, Order, Rival
from engine_eval.common.files import describe
from engine_eval.contract.ask import Status
from engine_eval.contract.base import Model
from engine_eval.documents.lists import Row
from engine_eval.prose.words import spaced_words


class StatedFacts(Model):
    """`facts` stands in place of `source` and `quote`. A grounded reply cites each of them."""

    facts: list[KeyPassage] = []
    rivals: list[Rival] = []
    status: Status | Literal[""] = ""
    unit: str | None = None
    order: Order | None = None
    secret: str | None = None

    @classmethod
    def of(cls, row: Row) -> "StatedFacts":
        """Reads a row that lists facts or rivals. In any other, such columns are the user's."""
        if not any(isinstance(row.values.get(name), list) for name in ("facts", "rivals")):
            return cls()
        try:
            given = {name: row.values[name] for name in cls.model_fields if name in row.values}
            return cls.model_validate(given)
        except ValidationError as error:
            raise UnfoundedKey(describe(error)) from None

    def complete(self, question: KeyedQuestion, passages: KeyPassages) -> None:
        """Adds them to the question, once each fact is found in its file."""
        question.rivals, question.secret = self.rivals, self.secret
        question.unit = question.unit or self.unit
        if self.status == "disputed":
            if len(question.answers) < 2:
                raise UnfoundedKey("a disputed question has a list of two answers or more")
            question.status = "disputed"
        if self.facts and question.answers:
            question.needs = [need_for(fact, passages) for fact in self.facts]


def orders_in(rows: Sequence[Row]) -> list[Order]:
    """Returns the orders that are planted for these questions."""
    return [order for row in rows if (order := StatedFacts.of(row).order)]


def need_for(fact: KeyPassage, passages: KeyPassages) -> Need:
    """Checks a fact against its file. A citation shows it only by holding its values."""
    found = passages.quoted(fact.text, fact.source)
    for value in fact.values:
        if spaced_words(value) not in spaced_words(fact.text):
            raise UnfoundedKey(f"a fact's text does not hold its value '{value}'")
    values = fact.values or [fact.text]
    return Need(passages=[KeyPassage(source=found.source, text=fact.text, values=values)])
