"""Simulates what happened in a group, before any question or document exists."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from datetime import date, timedelta
from typing import Any, NamedTuple

from engine_eval.cases.records.cast import (
    Cast,
    Company,
    Employee,
    Premises,
    ServiceContract,
    Supplier,
    wording,
    working_day,
)
from engine_eval.cases.records.facts import ALIAS, AMENDMENT, Archive, Notice, RecordFact

REPAIR_DAYS, PAYMENT_DAYS = (3, 5, 7, 10, 14), (30, 45, 60)
# Of the facts that may be lost, every seventh of each relation is.
_ONE_LOST_IN = 7
# At most one absence from a site falls in each such period, so that none overlap.
_ABSENCE_PERIOD = 120
_INCIDENTS_A_YEAR = 3


class Agreement(NamedTuple):
    """What the first paragraph of a contract says."""

    site: str
    service: str
    supplier: str
    town: str
    signed: date


class LedgerRow(NamedTuple):
    """One line of a purchase ledger. A merely proposed one tells no fact."""

    day: date
    voucher: str
    account: str
    order: str
    narrative: str
    amount: int
    fact: RecordFact | None


class History:
    """The facts about a cast, and the rows of its ledgers by company, year and quarter."""

    def __init__(self, cast: Cast) -> None:
        self.cast, self.archive, self._chance = cast, Archive(), cast.chance
        self.ledgers: defaultdict[tuple[Company, int, int], list[LedgerRow]] = defaultdict(list)
        self._turns, self._issued = Counter[str](), set[tuple[Employee, date]]()
        self.parents = [
            cast.firm(self._chance.pick(wording()["parent_endings"]))
            for _ in range(len(cast.suppliers) * 2 // 5)
        ]
        for company in cast.companies:
            self._policies(company)
            for contract in company.contracts:
                if not contract.supplier.accounts:
                    self._supplier(company, contract.supplier)
                self._contract(company, contract)
            for site in company.sites:
                self._add(ALIAS, site.name, site.alias, company)
                self._managers(company, site)
                self._incidents(company, site)
            for person in (*company.office, *company.managers):
                self._add(ALIAS, person.name, person.alias, company)
            for supplier in dict.fromkeys(each.supplier for each in company.contracts):
                self._purchases(company, supplier)
            for year in cast.years if cast.level.has_long_files else ():
                self._accounts(company, year)

    def _add(
        self, relation: str, subject: Hashable, value: Any, company: Company, **more: Any
    ) -> RecordFact:
        more.setdefault("topic", relation)
        return self.archive.add(RecordFact(relation, subject, value, company, **more))

    def _is_lost(self, relation: str) -> bool:
        self._turns[relation] += 1
        return self._turns[relation] % _ONE_LOST_IN == 3

    def _days(self, least: int, most: int) -> timedelta:
        return timedelta(self._chance.between(least, most))

    def _announce(
        self, fact: RecordFact, issued: date | None = None, by: Employee | None = None
    ) -> RecordFact:
        """Gives a fact its own document. No author issues two on a day, so that names it too."""
        issued = working_day(issued or fact.day - self._days(15, 40))
        author = by or self._chance.pick(fact.company.office)
        while (author, issued) in self._issued:
            issued = working_day(issued + timedelta(1))
        self._issued.add((author, issued))
        prefix = wording()["prefixes"].get(fact.topic, "N")
        fact.notice = Notice(f"{prefix}-{self.cast.number()}", author, issued)
        return fact

    def _may_amend(self, fact: RecordFact, *options: dict[str, Any] | None) -> None:
        if not fact.is_lost and self._chance.happens(self.cast.level.amended):
            self._amend(fact, self._chance.pick(options))

    def _amend(self, fact: RecordFact, changes: dict[str, Any] | None) -> None:
        """Corrects a fact, or with no changes withdraws it. That may be withdrawn in its turn."""
        topic = f"{fact.topic}_{next(iter(changes)) if changes else 'withdrawn'}"
        if fact.relation == AMENDMENT:
            topic = "amendment_withdrawn"
        amendment = self._add(AMENDMENT, fact, changes, fact.company, topic=topic)
        if fact.notice and self._chance.happens(0.45):
            self._announce(amendment, fact.notice.issued + self._days(2, 18), fact.notice.author)
        else:
            since = fact.notice.issued if fact.notice else fact.day
            self._announce(amendment, since + self._days(4, 60))
        if fact.relation != AMENDMENT and self._chance.happens(0.2):
            self._amend(amendment, None)

    def _spread_days(self, count: int) -> list[date]:
        """Returns days that are far enough apart for no postponement to change their order."""
        periods = range((self.cast.last_day - self.cast.first_day).days // 100)
        chosen = sorted(self._chance.shuffled(periods)[:count])
        return [self.cast.first_day + timedelta(100 * each) + self._days(40, 90) for each in chosen]

    def _postponed(self, fact: RecordFact) -> dict[str, Any]:
        return {"day": fact.day + self._days(14, 45)}

    def _policies(self, company: Company) -> None:
        limits = self._chance.shuffled(range(1_500, 12_000, 250))
        first = self.cast.day_before_the_start()
        self._announce(self._add("limit", company.name, limits.pop(), company, day=first))
        for day in self._spread_days(len(self.cast.years)):
            is_lost = self._is_lost("limit")
            fact = self._add("limit", company.name, limits.pop(), company, day=day, is_lost=is_lost)
            self._may_amend(
                self._announce(fact), None, self._postponed(fact), {"value": limits.pop()}
            )

    def _supplier(self, company: Company, supplier: Supplier) -> None:
        cast, chance = self.cast, self._chance
        if supplier.renamed != date.max:
            more = {"day": supplier.renamed, "topic": "renamed"}
            fact = self._add(ALIAS, supplier.name, supplier.new_name, company, **more)
            self._announce(fact, fact.day + self._days(1, 9))
        is_lost, days = self._is_lost("account"), [cast.day_before_the_start()]
        if not is_lost and chance.happens(0.5):
            days.append(cast.day())
        for day in days:
            supplier.accounts.append((number := cast.number(), day))
            name = supplier.name_on(day)
            self._announce(
                self._add("account", name, number, company, day=day, is_lost=is_lost), day
            )
        days = [cast.day_before_the_start(), *self._spread_days(chance.between(0, 1))]
        for day, parent in zip(days, chance.shuffled(self.parents), strict=False):
            fact = self._add("owner", supplier.name_on(day), parent, company, day=day)
            self._announce(fact, day + self._days(1, 9))
            if day >= cast.first_day:
                self._may_amend(fact, None)

    def _contract(self, company: Company, contract: ServiceContract) -> None:
        chance, supplier, reference = self._chance, contract.supplier, contract.reference
        parties = Agreement(
            contract.site.name, supplier.service, supplier.name, supplier.town, contract.signed
        )
        self._add("agreement", reference, parties, company)
        self._add(ALIAS, reference, contract.project, company)
        self._add("payment", reference, chance.pick(PAYMENT_DAYS), company)
        fee = chance.between(1_800, 9_600) * 10
        terms = {
            "fee": fee,
            "repair": chance.pick(REPAIR_DAYS),
            "signatory": chance.pick(company.office).name,
        }
        for relation, value in terms.items():
            is_lost = self._is_lost(relation)
            self._add(relation, reference, value, company, day=contract.signed, is_lost=is_lost)
        for day in self._spread_days(chance.between(1, 4)):
            self._fee_variation(company, contract, day, fee)
        allowed = terms["repair"]
        for day in self._spread_days(chance.between(0, 2)):
            allowed, other, *_ = chance.shuffled(other_than(REPAIR_DAYS, allowed))
            name = self._name_of(contract, day)
            fact = self._add("repair", name, allowed, company, day=day, topic="new_repair")
            self._may_amend(self._announce(fact), None, {"value": other}, self._postponed(fact))
        for day in self._spread_days(chance.between(0, 2)):
            asked = fee + chance.between(100, 1_500) * 10
            name = self._name_of(contract, day)
            self._announce(self._add("proposal", name, asked, company, day=day))

    def _name_of(self, contract: ServiceContract, day: date) -> str:
        """Returns a name for the notice of a variation, which is issued up to 40 days before."""
        return self._chance.pick(contract.names_on(day - timedelta(40)))

    def _fee_variation(
        self, company: Company, contract: ServiceContract, day: date, fee: int
    ) -> None:
        is_change = self._chance.happens(0.6)
        rises = self._chance.shuffled(range(400, 6_000, 35))
        value, other = (rise + (0 if is_change else fee) for rise in rises[:2])
        more = {"is_change": is_change, "topic": "fee_rise" if is_change else "new_fee"}
        fact = self._add("fee", self._name_of(contract, day), value, company, day=day, **more)
        self._may_amend(self._announce(fact), None, {"value": other}, self._postponed(fact))

    def _managers(self, company: Company, site: Premises) -> None:
        cast, tenures = self.cast, []
        for day in [cast.day_before_the_start(), *self._spread_days(len(cast.years) // 2)]:
            company.managers.append(person := cast.employee(company))
            tenures.append((day, person))
            is_successor = day >= cast.first_day
            fact = self._add("manager", site.name, person.name, company, day=day)
            fact.is_lost = is_successor and self._is_lost("manager")
            fact.details = {"she": person.pronoun}
            self._announce(fact)
            if is_successor:
                self._may_amend(fact, None, self._postponed(fact))
        for offset in range(0, (cast.last_day - cast.first_day).days - 90, _ABSENCE_PERIOD):
            day = cast.first_day + timedelta(offset) + self._days(0, 70)
            self._absence(company, [person for since, person in tenures if since <= day][-1], day)

    def _absence(self, company: Company, person: Employee, day: date) -> None:
        chance, end = self._chance, day + self._days(9, 27)
        absent, deputy, other = (
            chance.pick((each.name, each.alias))
            for each in (person, *chance.shuffled(company.office)[:2])
        )
        fact = self._add("cover", absent, deputy, company, day=day, end=end)
        fact.details = {"she": person.pronoun}
        longer = {"end": end + self._days(7, 20)}
        self._may_amend(self._announce(fact), None, {"value": other}, longer)

    def _incidents(self, company: Company, site: Premises) -> None:
        cast, chance = self.cast, self._chance
        contracts = [each for each in company.contracts if each.site == site]
        for _ in range(_INCIDENTS_A_YEAR * len(cast.years)):
            supplier, day = (
                chance.pick(contracts).supplier,
                cast.day(cast.first_day + timedelta(30)),
            )
            reference = f"IR-{cast.number()}"
            fact = self._add("incident", reference, (site.name, supplier.service), company, day=day)
            self._announce(fact, day + self._days(16, 24))
            assert fact.notice
            fact.notice = fact.notice._replace(reference=reference)
            self._may_amend(fact, {"day": day + chance.pick((-1, 1)) * self._days(2, 14)})
            billed = day + self._days(30, 50)
            invoice = self._add("invoice", f"INV-{cast.number()}", reference, company, day=billed)
            invoice.details = {"supplier": supplier.name_on(billed), "town": supplier.town}

    def _purchases(self, company: Company, supplier: Supplier) -> None:
        chance, usual = self._chance, (2, 9)
        if self.cast.level.has_busy_ledgers and chance.happens(0.6):
            usual = (90, 200) if chance.happens(0.06) else (24, 48)
        for year in self.cast.years:
            for _ in range(chance.between(*usual)):
                self._purchase(company, supplier, chance.day(year, year))

    def _purchase(self, company: Company, supplier: Supplier, day: date) -> None:
        cast, chance = self.cast, self._chance
        account = chance.pick([number for number, opened in supplier.accounts if opened <= day])
        narrative = chance.pick(wording()["services"][supplier.service]["purchases"])
        voucher, order, amount = cast.number(7), f"PO-{cast.number(6)}", chance.between(60, 2_400)
        row = LedgerRow(day, voucher, account, order, narrative, amount, None)
        if chance.happens(0.06):
            self._post(company, row)
            return
        fact = self._add("purchase", (company.name, day.year, account), amount, company, day=day)
        self._post(company, row := row._replace(fact=fact))
        if chance.happens(0.05):
            again = min(day + self._days(3, 70), date(day.year, 12, 31))
            self._post(company, row._replace(day=again, voucher=cast.number(7)))
        elif chance.happens(0.05):
            reversal = self._add(AMENDMENT, fact, None, company, topic="reversal")
            later, text = min(day + self._days(5, 80), cast.last_day), f"Reverses voucher {voucher}"
            self._post(
                company,
                LedgerRow(later, cast.number(7), "Journal", "None", text, -amount, reversal),
            )
        elif cast.level.amended and chance.happens(0.015):
            fact.details = {"voucher": voucher}
            self._amend(fact, {"value": amount + chance.between(11, 900)})

    def _post(self, company: Company, row: LedgerRow) -> None:
        self.ledgers[company, row.day.year, (row.day.month + 2) // 3].append(row)

    def _accounts(self, company: Company, year: int) -> None:
        """Adds the figures of an annual report, in its own unit, and what was restated later."""
        chance, published = self._chance, date(year + 1, 3, 31)
        unit = chance.pick((100, 1_000))
        self._add("unit", (company.name, year), unit, company)
        for site in company.sites:
            for heading in wording()["cost_headings"]:
                relation, figure = f"{heading} {year}", chance.between(30_000, 400_000) // unit
                more = {"day": published, "is_lost": self._is_lost("reported"), "topic": "reported"}
                self._add(relation, site.alias, figure, company, **more)
                if not chance.happens(0.3):
                    continue
                is_change, name = chance.happens(0.7), chance.pick((site.name, site.alias))
                rises = (chance.between(1_100, 19_000) for _ in range(2))
                value, other = (rise + (0 if is_change else figure * unit) for rise in rises)
                fact = self._add(
                    relation, name, value, company, day=published + self._days(40, 300)
                )
                fact.is_change, fact.topic = is_change, "understated" if is_change else "restated"
                fact.details = {"heading": heading.lower(), "year": str(year)}
                # Without a notice, it is told in the next year's report.
                if year == self.cast.years[-1] or chance.happens(0.7):
                    self._may_amend(self._announce(fact, fact.day), None, {"value": other})


def other_than(options: tuple[int, ...], taken: object) -> list[int]:
    """Returns the options other than the one that is taken."""
    return [each for each in options if each != taken]
