"""Writes a group's formal papers: contracts, invoices, minutes, registers, ledgers and reports."""

from collections.abc import Hashable, Sequence
from datetime import date, timedelta

from engine_eval.cases.records.cast import (
    Company,
    ServiceContract,
    wording,
    working_day,
    written_day,
)
from engine_eval.cases.records.facts import ALIAS, RecordFact, only_one
from engine_eval.cases.records.history import PAYMENT_DAYS, REPAIR_DAYS, History, other_than
from engine_eval.cases.records.papers import Cabinet, Paper, SectionTitle, pounds

_ROWS_ON_A_PAGE = 50
_UNITS = {100: "hundreds of pounds", 1_000: "thousands of pounds"}


class Filings:
    """Adds papers to a cabinet."""

    def __init__(self, history: History, cabinet: Cabinet) -> None:
        self._history, self._cast = history, history.cast
        self._cabinet, self._chance = cabinet, cabinet.chance
        lists = wording()["lists"]
        self._items = [f"{item}, {kind}" for item in lists["item"] for kind in lists["item_kind"]]

    def write(self) -> None:
        """Writes them all."""
        cast = self._cast
        for company in cast.companies:
            for contract in company.contracts:
                self._contract(company, contract)
            self._minutes(company)
            centres = self._cost_centres(company)
            for year in cast.years:
                self._staff_list(company, year)
                if cast.level.has_long_files:
                    self._annual_report(company, year, centres)
                    self._stock_count(company, year)
        for invoice in self._history.archive.by_relation["invoice"]:
            self._invoice(invoice)
        for company, year, quarter in self._history.ledgers:
            self._ledger(company, year, quarter)

    def _facts(self, relation: str, subject: Hashable) -> list[RecordFact]:
        return self._history.archive.by_subject.get((relation, subject), [])

    def _contract(self, company: Company, contract: ServiceContract) -> None:
        cabinet, chance, supplier = self._cabinet, self._chance, contract.supplier
        paper = cabinet.open(
            "contracts", f"Services agreement {contract.reference}", contract.signed
        )
        words = {
            "company": company.name,
            "site": contract.site.name,
            "service": supplier.service,
            "supplier": supplier.name,
            "town": supplier.town,
            "signed": written_day(contract.signed),
            "start": written_day(self._cast.first_day),
        }
        cabinet.tell(paper, self._facts("agreement", contract.reference)[0], words)
        has_long_files = self._cast.level.has_long_files
        clauses = [
            (title, cabinet.filled(text, company, paper.day))
            for title, text in wording()["clauses"].items()
            if has_long_files or chance.happens(0.6)
        ]
        terms = {"fee": "Charges", "repair": "Faults", "payment": "Payment"}
        for relation, title in terms.items():
            clauses.insert(chance.between(2, len(clauses) - 2), (title, relation))
        for number, (title, text) in enumerate(clauses, 1):
            paper.blocks.append(SectionTitle(f"{number}. {title}"))
            if text in terms:
                cabinet.tell(paper, self._facts(text, contract.reference)[0], words)
            else:
                paper.blocks.append(text)
        if has_long_files and chance.happens(0.25):
            paper.blocks.append(SectionTitle("Schedule: prices of parts and materials"))
            self._item_table(paper, chance.between(17, 24), "Pack", "Price (£)")
        paper.blocks.append(SectionTitle("Signatures"))
        cabinet.tell(paper, self._facts("signatory", contract.reference)[0], words)
        if has_long_files and chance.happens(0.5):
            self._draft(contract, clauses, words)

    def _draft(
        self, contract: ServiceContract, clauses: Sequence[tuple[str, str]], words: dict[str, str]
    ) -> None:
        """Writes an unsigned copy with other terms. Only its first and last lines say so."""
        cabinet, chance = self._cabinet, self._chance
        day = contract.signed - timedelta(chance.between(6, 40))
        paper = cabinet.open("contracts", f"Services agreement {contract.reference}", day)
        paper.blocks.append(cabinet.phrase("agreement_draft", words | {"day": written_day(day)}))
        signed = {
            relation: self._facts(relation, contract.reference)[0].value
            for relation in ("fee", "repair", "payment")
        }
        proposed: dict[str, dict[str, object]] = {
            "fee": {"pounds": pounds(signed["fee"] + chance.between(30, 600) * 10)},
            "repair": {"value": chance.pick(other_than(REPAIR_DAYS, signed["repair"]))},
            "payment": {"value": chance.pick(other_than(PAYMENT_DAYS, signed["payment"]))},
        }
        for number, (title, text) in enumerate(clauses, 1):
            clause = cabinet.phrase(text, proposed[text]) if text in proposed else text
            paper.blocks += [SectionTitle(f"{number}. {title}"), clause]
        paper.blocks.append(cabinet.phrase("unsigned", {}))

    def _item_table(self, paper: Paper, pages: int, count: str, worth: str) -> None:
        rows = paper.add_table("Item code", "Description", "Location", count, worth)
        pick, between, areas = self._chance.pick, self._chance.between, wording()["lists"]["area"]
        for line in range(pages * _ROWS_ON_A_PAGE):
            code, price = f"{'ABCDE'[line // 900]}{100 + line % 900}", between(150, 90_000) / 100
            cells = (code, pick(self._items), pick(areas), str(between(1, 60)), f"{price:.2f}")
            rows.append(cells)

    def _invoice(self, fact: RecordFact) -> None:
        assert fact.details
        chance, supplier = self._chance, fact.details["supplier"]
        paper = self._cabinet.open("invoices", f"Invoice {fact.subject}", fact.day)
        paper.blocks.append(
            f"{supplier}, {chance.between(2, 90)} Station Road, {fact.details['town']}"
        )
        self._cabinet.tell(paper, fact, {})
        rows, net = paper.add_table("Description", "Quantity", "Rate (£)", "Amount (£)"), 0
        for work in chance.shuffled(wording()["lists"]["work"])[: chance.between(2, 5)]:
            quantity, rate = chance.between(1, 6), chance.between(4, 30) * 5
            rows.append((work, str(quantity), f"{rate:.2f}", f"{quantity * rate:,.2f}"))
            net += quantity * rate
        paper.blocks.append(
            f"Net £{net:,.2f}. VAT at 20% £{net / 5:,.2f}. Total £{net * 1.2:,.2f}."
        )
        paper.blocks += self._cabinet.routine("invoice", 3, fact.company, fact.day)

    def _minutes(self, company: Company) -> None:
        """Writes those of each quarter. A contract gets its project name at the next meeting."""
        unnamed, cabinet, chance = list(company.contracts), self._cabinet, self._chance
        for year in (self._cast.years[0] - 1, *self._cast.years):
            for month in (3, 6, 9, 12):
                day = working_day(date(year, month, chance.between(8, 20)))
                title = f"{company.name}: minutes of the operations committee, {written_day(day)}"
                paper = cabinet.open("minutes", title, day)
                present = ", ".join(each.name for each in chance.shuffled(company.office)[:6])
                paper.blocks += [
                    f"Present: {present}.",
                    *cabinet.routine("opening", 1, company, day),
                ]
                paper.blocks.append(SectionTitle("Business"))
                for contract in [each for each in unnamed if each.signed < day]:
                    unnamed.remove(contract)
                    name = only_one(self._facts(ALIAS, contract.reference))
                    cabinet.tell(paper, name, {})
                if day >= self._cast.first_day:
                    paper.blocks += cabinet.routine("minutes", chance.between(8, 12), company, day)
                paper.blocks += cabinet.routine("closing", 1, company, day)

    def _cost_centres(self, company: Company) -> list[str]:
        """Writes the register of cost centres, and returns the numbers of those that are
        no site.
        """
        title = f"{company.name}: register of cost centres"
        paper = self._cabinet.open("registers", title, self._cast.day_before_the_start())
        departments = wording()["lists"]["department"]
        others = [(self._cast.number(), name, "Department") for name in departments]
        sites = [
            paper.tell_in_row(
                only_one(self._facts(ALIAS, site.name)),
                (site.centre, site.name, "Site"),
                site.centre,
                site.name,
            )
            for site in company.sites
        ]
        paper.add_table("Cost centre", "Name", "Type").extend(sorted(map(tuple, (*others, *sites))))
        return [number for number, _, _ in others]

    def _staff_list(self, company: Company, year: int) -> None:
        paper = self._cabinet.open(
            "registers", f"{company.name}: staff list, {year}", date(year, 1, 5)
        )
        rows = paper.add_table("Employee number", "Name", "Division", "Email")
        for person in sorted((*company.office, *company.managers), key=lambda each: each.number):
            division = "Head office" if person in company.office else "Operations"
            cells = (person.number, person.name, division, person.address)
            fact = only_one(self._facts(ALIAS, person.name))
            rows.append(paper.tell_in_row(fact, cells, person.number, person.name))

    def _ledger(self, company: Company, year: int, quarter: int) -> None:
        title = f"{company.name}: purchase ledger, quarter {quarter} of {year}"
        paper = self._cabinet.open("ledgers", title, date(year, 3 * quarter, 30))
        rows = paper.add_table(
            "Date", "Voucher", "Account", "Order", "Narrative", "Amount (£)", "Status"
        )
        for row in sorted(self._history.ledgers[company, year, quarter], key=lambda each: each[:2]):
            status = "Posted" if row.fact else "Proposed"
            cells = (row.day.isoformat(), *row[1:5], str(row.amount), status)
            rows.append(paper.tell_in_row(row.fact, cells, row.voucher) if row.fact else cells)

    def _annual_report(self, company: Company, year: int, other_centres: Sequence[str]) -> None:
        cabinet, day = self._cabinet, date(year + 1, 3, 31)
        paper = cabinet.open("reports", f"{company.name}: annual report for {year}", day)
        paper.blocks += [
            f"Approved by the board on {written_day(day)}.",
            SectionTitle("Review of the year"),
        ]
        paper.blocks += cabinet.routine("report", 12, company, date(year, 10, 1))
        paper.blocks.append(SectionTitle(f"Operating costs by cost centre, {year} (see note 1)"))
        unit = only_one(self._facts("unit", (company.name, year)))
        rows = paper.add_table("Cost centre", "Heading", "Basis", "Amount")
        for centre in sorted([*other_centres, *(site.centre for site in company.sites)]):
            for heading in wording()["cost_headings"]:
                facts = self._facts(f"{heading} {year}", f"cost centre {centre}")
                if not facts:
                    figure = self._chance.between(2_000, 90_000) // unit.value
                    rows.append((centre, heading, "Actual", str(figure)))
                    continue
                shown = (
                    ("No return", "n/a") if facts[0].is_lost else ("Actual", str(facts[0].value))
                )
                rows.append(
                    paper.tell_in_row(facts[0], (centre, heading, *shown), centre, shown[1])
                )
        paper.blocks.append(SectionTitle("Notes"))
        cabinet.tell(paper, unit, {"unit": _UNITS[unit.value]})
        for heading in wording()["cost_headings"]:
            for fact in self._history.archive.by_relation.get(f"{heading} {year - 1}", ()):
                if fact.company is company and fact.topic != "reported" and not fact.notice:
                    cabinet.tell(paper, fact, {})
        paper.blocks.append(SectionTitle("Appendix: register of small equipment"))
        self._item_table(paper, self._chance.between(16, 22), "Held", "Book value (£)")

    def _stock_count(self, company: Company, year: int) -> None:
        for site in self._chance.shuffled(company.sites)[:2]:
            day = date(year, 12, self._chance.between(10, 30))
            paper = self._cabinet.open(
                "stock", f"Stock count at {site.name}, {written_day(day)}", day
            )
            paper.blocks += self._cabinet.routine("stock", 2, company, day)
            self._item_table(paper, self._chance.between(20, 78), "Counted", "Unit cost (£)")
