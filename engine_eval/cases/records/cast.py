"""The companies, sites, people, suppliers and contracts of a group."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from typing import Any

from engine_eval.cases.question_key import KnownName
from engine_eval.cases.records.levels import WorldLevel
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.names import Names
from engine_eval.common.data import DATA
from engine_eval.common.files import read_toml

_CONTRACTS_OF_A_SITE, _OFFICE_STAFF, _TOWNS = 4, 16, 5
_MONTHS = "January February March April May June July August September October November December"
_MONTH_NAMES = _MONTHS.split()


@cache
def wording() -> dict[str, Any]:
    """Returns the words and phrases in `fixtures/records/`."""
    files = sorted((DATA / "fixtures" / "records").glob("*.toml"))
    return {key: value for file in files for key, value in read_toml(file).items()}


def written_day(day: date) -> str:
    """Returns a date as the records write it, whatever the locale."""
    return f"{day.day} {_MONTH_NAMES[day.month - 1]} {day.year}"


def working_day(day: date) -> date:
    """Returns the day, or the Monday after it if it falls at a weekend."""
    return day + timedelta(7 - day.weekday()) if day.weekday() > 4 else day


def agreement_name(signed: date, supplier: str) -> str:
    """Returns what a contract is called by those who do not have its reference at hand."""
    return f"the agreement of {written_day(signed)} with {supplier}"


@dataclass(frozen=True)
class Employee:
    """A member of staff."""

    name: str
    pronoun: str
    number: str
    address: str

    @property
    def alias(self) -> str:
        """What the personnel office calls them."""
        return f"employee {self.number}"


@dataclass(frozen=True)
class Premises:
    """A site, which the accounts know by its cost centre."""

    name: str
    centre: str

    @property
    def alias(self) -> str:
        """What the accounts call it."""
        return f"cost centre {self.centre}"


@dataclass(eq=False)
class Supplier:
    """A firm that provides one service, and may change its name once."""

    name: str
    service: str
    town: str
    new_name: str
    renamed: date
    # Each number in the purchase ledgers, with the day on which it was opened.
    accounts: list[tuple[str, date]] = field(default_factory=list)
    signing_days: list[date] = field(default_factory=list)

    def name_on(self, day: date) -> str:
        """Returns the name that it had then."""
        return self.new_name if day >= self.renamed else self.name


@dataclass(frozen=True)
class ServiceContract:
    """One service at one site, for all the years of the history."""

    reference: str
    project: str
    site: Premises
    supplier: Supplier
    signed: date

    def names_on(self, day: date) -> tuple[str, str, str]:
        """Returns the three ways in which a document of that day may refer to it."""
        return self.reference, self.project, agreement_name(self.signed, self.supplier.name_on(day))


@dataclass(eq=False)
class Company:
    """One member of the group. Its office staff write its documents, and manage no site."""

    name: str
    host: str
    office: list[Employee] = field(default_factory=list)
    managers: list[Employee] = field(default_factory=list)
    sites: list[Premises] = field(default_factory=list)
    contracts: list[ServiceContract] = field(default_factory=list)


class Cast:
    """Draws the group, and deals out names and numbers that are each used once.

    Contracts are signed in the year before the first of `years`.
    """

    def __init__(self, level: WorldLevel, chance: Chance) -> None:
        self.level, self.chance, self._names = level, chance, Names(chance)
        self.known: list[KnownName] = []
        self._numbers: set[int] = set()
        first = chance.between(2014, 2018)
        self.years = range(first, first + level.years)
        self.first_day, self.last_day = date(first, 1, 1), date(self.years[-1], 12, 31)
        self.towns = [self.word() for _ in range(_TOWNS)]
        self.suppliers: list[Supplier] = []
        self.companies = [self._company() for _ in range(level.companies)]

    def word(self) -> str:
        """Returns a new invented word."""
        return self._names.word()

    def number(self, digits: int = 5) -> str:
        """Returns a new number, so that a search for one finds one thing."""
        while (number := self.chance.between(10 ** (digits - 1), 10**digits - 1)) in self._numbers:
            pass
        self._numbers.add(number)
        return str(number)

    def day(self, first: date | None = None, last: date | None = None) -> date:
        """Returns a day between these, which default to the ends of the history."""
        first, last = first or self.first_day, last or self.last_day
        return first + timedelta(self.chance.between(0, (last - first).days))

    def day_before_the_start(self) -> date:
        """Returns a day in the first nine months of the year before the history."""
        return self.first_day - timedelta(self.chance.between(95, 350))

    def firm(self, ending: str) -> str:
        """Returns the name of a new firm."""
        word = self.word()
        self.known.append(KnownName(name=f"{word} {ending}", kind="company", word=word))
        return self.known[-1].name

    def employee(self, company: Company) -> Employee:
        """Returns a new person."""
        while not ((family := self._names.entity("person").word).isascii() and family.isalpha()):
            pass
        pronoun = self.chance.pick(("she", "he"))
        given = self.chance.pick(wording()["given_names"][pronoun].split())
        self.known.append(KnownName(name=f"{given} {family}", kind="person", word=family))
        address = f"{given[0]}.{family}@{company.host}".lower()
        return Employee(f"{given} {family}", pronoun, self.number(), address)

    def _company(self) -> Company:
        chance, words = self.chance, wording()
        name = self.firm(chance.pick(words["company_endings"]))
        company = Company(name, f"{name.split()[0].lower()}.example")
        company.office = [self.employee(company) for _ in range(_OFFICE_STAFF)]
        for _ in range(self.level.sites_of_a_company):
            site = Premises(f"{self.word()} {chance.pick(words['site_endings'])}", self.number())
            company.sites.append(site)
            for service in chance.shuffled(words["services"])[:_CONTRACTS_OF_A_SITE]:
                company.contracts.append(self._contract(site, service))
        return company

    def _contract(self, site: Premises, service: str) -> ServiceContract:
        supplier = self._supplier(service)
        while (signed := self.day_before_the_start()) in supplier.signing_days:
            pass
        supplier.signing_days.append(signed)
        reference, project = f"CT-{self.number()}", f"Project {self.word()}"
        return ServiceContract(reference, project, site, supplier, signed)

    def _supplier(self, service: str) -> Supplier:
        chance, endings = self.chance, wording()["services"][service]["endings"]
        free = [s for s in self.suppliers if s.service == service and len(s.signing_days) == 1]
        if free and chance.happens(0.3):
            return chance.pick(free)
        name = new_name = self.firm(chance.pick(endings))
        renamed = date.max
        if chance.happens(0.5):
            new_name, renamed = self.firm(chance.pick(endings)), self.day()
        self.suppliers.append(Supplier(name, service, chance.pick(self.towns), new_name, renamed))
        return self.suppliers[-1]
