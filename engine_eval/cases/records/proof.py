"""Proves that a query has one answer, and finds the facts that it cannot do without."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engine_eval.cases.records.facts import Archive, Inquiry, NoSingleAnswer, RecordFact

Query = Callable[[Inquiry], Any]


@dataclass(frozen=True)
class Proof:
    """A query's true answer, and what it rests on."""

    answer: Any
    # These alone give the answer. Without any one, neither they nor the whole history do.
    needs: list[RecordFact]
    # Every fact without which the history gives another answer. Beside the needs, these are the
    # facts that rule out a wrong one, such as a withdrawal.
    decisive: list[RecordFact]

    def files(self) -> set[str]:
        """Returns the first file that tells each decisive fact, and each fact that those amend."""
        facts = list(self.decisive)
        for fact in facts:
            facts += [fact.subject] if isinstance(fact.subject, RecordFact) else []
        return {fact.mentions[0].source for fact in facts}


def outcome(query: Query, inquiry: Inquiry) -> Any:
    """Returns the query's answer, or None if it has none or several."""
    try:
        return query(inquiry)
    except NoSingleAnswer:
        return None


def prove(archive: Archive, query: Query, *, is_unanswerable: bool) -> Proof | None:
    """Returns None if the query makes no sound question of that sort.

    An unanswerable one has a true answer too, but needs a value that its document leaves out.
    """
    whole = Inquiry(archive)
    answer = outcome(query, whole)
    if answer is None or whole.met_a_gap != is_unanswerable:
        return None
    decisive = [
        fact for fact in whole.consulted if outcome(query, Inquiry(archive, without=fact)) != answer
    ]
    needs = dict.fromkeys(decisive)
    if outcome(query, Inquiry(archive, needs)) != answer:
        return None
    count = 0
    while count != len(needs):
        count = len(needs)
        for fact in list(needs):
            if outcome(query, Inquiry(archive, needs, fact)) == answer:
                del needs[fact]
    if any(fact.is_lost for fact in needs) != is_unanswerable:
        return None
    return Proof(answer, list(needs), decisive)
