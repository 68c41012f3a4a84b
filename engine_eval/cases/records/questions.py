"""Draws questions about a history.

Whether a question has an answer is settled apart from its kind, its year and its wording. Both
sorts are then drawn in the same way, so nothing in the words tells them apart.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from itertools import chain, cycle, islice

from engine_eval.cases.records import queries
from engine_eval.cases.records.cast import wording, written_day
from engine_eval.cases.records.facts import ALIAS, AMENDMENT, Inquiry, RecordFact
from engine_eval.cases.records.history import History
from engine_eval.cases.records.proof import Proof, Query, outcome, prove
from engine_eval.cases.records.queries import Condition
from engine_eval.cases.worlds.chance import Chance
from engine_eval.common.errors import EvalError
from engine_eval.contract.ask import AnswerType

_ONE_UNKNOWN_IN = 8
_DRAWS_FOR_A_YEAR = 600
_RECORDS_IN_A_SUM, _BRANCHES = range(20, 201), range(2, 5)
# More would test an agent's budget of calls, and not its care.
_MOST_DECISIVE_FACTS = 14
# Of many questions of these kinds, the one with the most twists would merely be the longest.
_FEWER_CANDIDATES = {"sum": 1, "conditions": 3, "branch-people": 5, "branch-fees": 5}

# The words to fill a question with, and its query. None if the draw came to nothing.
_Drawn = tuple[dict[str, str], Query] | None


@dataclass(frozen=True)
class ProvenQuestion:
    """A question with its query and its proof."""

    kind: str
    type: AnswerType
    text: str
    query: Query
    proof: Proof
    is_unanswerable: bool


class QuestionDrawer:
    """Draws questions of which no two rest on the same facts. The papers must be written first."""

    def __init__(self, history: History, chance: Chance) -> None:
        self._history, self._cast, self._archive = history, history.cast, history.archive
        self._chance, self._used = chance, set[frozenset[RecordFact]]()
        self._told_in = defaultdict[str, list[RecordFact]](list)
        for fact in chain.from_iterable(self._archive.by_relation.values()):
            for mention in fact.mentions:
                self._told_in[mention.source].append(fact)
        self._kinds: dict[str, tuple[AnswerType, Callable[[int], _Drawn]]] = {
            "fee": ("number", self._fee),
            "in-charge": ("name", lambda year: self._invoice(queries.in_charge_at_incident, year)),
            "deadline": ("date", lambda year: self._invoice(queries.deadline, year)),
            "limit": ("number", lambda year: self._invoice(queries.approval_limit, year)),
            "restated": ("number", self._restated),
            "sum": ("number", self._sum),
            "branch-people": ("names", lambda year: self._branches(queries.people_under, year)),
            "branch-fees": ("number", lambda year: self._branches(queries.fees_under, year)),
            "conditions": ("name", self._conditions),
        }

    def draw(self, count: int) -> list[ProvenQuestion]:
        """Returns so many, in a random order."""
        kinds = self._chance.shuffled(islice(cycle(self._cast.level.kinds), count))
        unanswerable = self._chance.shuffled(range(count))[: count // _ONE_UNKNOWN_IN]
        return [self._question(kind, at in unanswerable) for at, kind in enumerate(kinds)]

    def _question(self, wanted: str, is_unanswerable: bool) -> ProvenQuestion:
        """Another kind stands in if the history has no more questions of the wanted one."""
        for kind in (wanted, *self._chance.shuffled(self._cast.level.kinds)):
            for year in self._chance.shuffled(self._cast.years):
                if candidates := self._candidates(kind, year, is_unanswerable):
                    hardest = max(candidates, key=lambda each: _twists(each.proof))
                    self._used.add(frozenset(hardest.proof.needs))
                    return hardest
        raise EvalError("this world has too few facts for so many --questions")

    def _candidates(self, kind: str, year: int, is_unanswerable: bool) -> list[ProvenQuestion]:
        (answer_type, draw), found = self._kinds[kind], list[ProvenQuestion]()
        wanted = _FEWER_CANDIDATES.get(kind, self._cast.level.candidates)
        for _ in range(_DRAWS_FOR_A_YEAR):
            if not (drawn := draw(year)):
                continue
            words, query = drawn
            proof = prove(self._archive, query, is_unanswerable=is_unanswerable)
            if proof and _has_a_fair_size(kind, proof) and self._may_ask(query, proof):
                text = self._chance.pick(wording()["questions"][kind]).format_map(words)
                found.append(ProvenQuestion(kind, answer_type, text, query, proof, is_unanswerable))
            if len(found) == wanted:
                break
        return found

    def _may_ask(self, query: Query, proof: Proof) -> bool:
        """Whether it is new, and all that its own files say leads to the same answer."""
        if frozenset(proof.needs) in self._used:
            return False
        told = {fact for file in proof.files() for fact in self._told_in[file]}
        inquiry, is_unanswerable = Inquiry(self._archive, told), any(f.is_lost for f in proof.needs)
        return outcome(query, inquiry) == proof.answer and inquiry.met_a_gap == is_unanswerable

    def _fee(self, year: int) -> _Drawn:
        contract = self._chance.pick(self._chance.pick(self._cast.companies).contracts)
        site, service = contract.site.name, contract.supplier.service
        day = self._chance.day(year, year)
        words = {"site": site, "service": service, "day": written_day(day)}
        return words, lambda inquiry: queries.fee(inquiry, site, service, day)

    def _invoice(self, query: Callable[[Inquiry, str], object], year: int) -> _Drawn:
        invoice = self._chance.pick(self._archive.by_relation["invoice"])
        number = str(invoice.subject)
        if invoice.day.year != year:
            return None
        return {"invoice": number}, lambda inquiry: query(inquiry, number)

    def _restated(self, year: int) -> _Drawn:
        site = self._chance.pick(self._chance.pick(self._cast.companies).sites).name
        heading = self._chance.pick(wording()["cost_headings"])
        words = {"site": site, "heading": heading.lower(), "year": str(year)}
        return words, lambda inquiry: queries.spending(inquiry, site, heading, year)

    def _sum(self, year: int) -> _Drawn:
        company = self._chance.pick(self._cast.companies)
        supplier = self._chance.pick(company.contracts).supplier
        name = self._chance.pick((supplier.name, supplier.new_name))
        words = {"company": company.name, "supplier": name, "year": str(year)}
        return words, lambda inquiry: queries.purchases(inquiry, company.name, name, year)

    def _branches(self, query: Callable[[Inquiry, str, date], object], year: int) -> _Drawn:
        parent, day = self._chance.pick(self._history.parents), self._chance.day(year, year)
        agreements = queries.agreements_under(Inquiry(self._archive), parent, day)
        firms, sites = ({each.value[at] for each in agreements} for at in (2, 0))
        if len(firms) < 2 or len(agreements) not in _BRANCHES or len(sites) < len(agreements):
            return None
        words = {"parent": parent, "day": written_day(day)}
        return words, lambda inquiry: query(inquiry, parent, day)

    def _conditions(self, year: int) -> _Drawn:
        agreements, whole = self._archive.by_relation["agreement"], Inquiry(self._archive)
        subject = self._chance.pick(agreements)
        conditions = self._true_of(subject, self._chance.day(year, year))
        service = subject.value.service

        def query(inquiry: Inquiry) -> object:
            return queries.signatory(inquiry, service, conditions)

        def has_a_rival(failed: Condition) -> bool:
            others = [each for each in conditions if each is not failed]
            rivals = (each for each in agreements if each is not subject)
            return any(all(each.holds(whole, rival) for each in others) for rival in rivals)

        if outcome(query, Inquiry(self._archive)) is None:
            return None
        if not all(map(has_a_rival, reversed(conditions))):
            return None
        return {"conditions": "; ".join(each.text for each in conditions)}, query

    def _true_of(self, subject: RecordFact, day: date) -> list[Condition]:
        """Returns three to five conditions that a contract met on that day."""
        whole, phrases = Inquiry(self._archive), wording()["conditions"]

        def condition(name: str, value: Callable[[Inquiry, RecordFact], object]) -> Condition:
            own = value(whole, subject)
            text = phrases[name].format(value=own, day=written_day(day))
            return Condition(text, lambda inquiry, each: value(inquiry, each) == own)

        def payment(inquiry: Inquiry, agreement: RecordFact) -> object:
            return next((each.value for each in inquiry.about("payment", agreement.subject)), None)

        def band(inquiry: Inquiry, agreement: RecordFact) -> str:
            fee = queries.term(inquiry, agreement, "fee", day)
            return f"at least £{bound:,}" if fee >= bound else f"under £{bound:,}"

        bound = round(queries.term(whole, subject, "fee", day), -3) + self._chance.pick(
            (-1000, 1000)
        )
        conditions = [
            condition("service", lambda _, each: each.value.service),
            condition("town", lambda _, each: each.value.town),
            condition("repair", lambda inquiry, each: queries.term(inquiry, each, "repair", day)),
            condition("fee", band),
            condition("payment", payment),
        ]
        return conditions[: self._chance.pick((3, 4, 4, 4, 5, 5, 5, 5))]


def _has_a_fair_size(kind: str, proof: Proof) -> bool:
    if kind == "sum":
        return sum(fact.relation == "purchase" for fact in proof.needs) in _RECORDS_IN_A_SUM
    files = {(fact.subject, fact.notice) for fact in proof.needs}
    return len(files) > 1 and len(proof.decisive) <= _MOST_DECISIVE_FACTS


def _twists(proof: Proof) -> int:
    """Counts what a hasty reader would miss. An amendment counts twice."""
    weights = {AMENDMENT: 2, ALIAS: 1, "cover": 1}
    return sum(weights.get(fact.relation, fact.is_change) for fact in proof.decisive)
