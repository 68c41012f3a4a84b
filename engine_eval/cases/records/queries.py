"""Works out answers from the facts of a history, as a careful reader would from its documents."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from engine_eval.cases.records.cast import agreement_name
from engine_eval.cases.records.facts import Inquiry, NoSingleAnswer, RecordFact, only_one


class Condition(NamedTuple):
    """Something that is true of a contract, in words and as a test of its agreement."""

    text: str
    holds: Callable[[Inquiry, RecordFact], bool]


def in_force(facts: Sequence[RecordFact], day: date) -> list[RecordFact]:
    """Returns the last fact to set a value by that day, and then the changes to it."""
    earlier = sorted((fact for fact in facts if fact.day <= day), key=lambda fact: fact.day)
    settings = [at for at, fact in enumerate(earlier) if not fact.is_change]
    if not settings or len({fact.day for fact in earlier}) < len(earlier):
        raise NoSingleAnswer
    return earlier[settings[-1] :]


def term(inquiry: Inquiry, agreement: RecordFact, relation: str, day: date) -> int:
    """Returns a contract's fee, or its days for a repair, after all the variations by that day."""
    parties = agreement.value
    names = inquiry.names_of(str(agreement.subject))
    names += [agreement_name(parties.signed, each) for each in inquiry.names_of(parties.supplier)]
    return sum(map(inquiry.value, in_force(inquiry.about(relation, *names), day)))


def person_in_charge(inquiry: Inquiry, site: str, day: date) -> str:
    """Returns a site's manager on that day, or whoever stood in."""
    manager: str = inquiry.value(in_force(inquiry.about("manager", site), day)[0])
    absences = inquiry.about("cover", *inquiry.names_of(manager))
    current = [each for each in absences if each.end and each.day <= day <= each.end]
    return inquiry.names_of(only_one(current).value)[0] if current else manager


def fee(inquiry: Inquiry, site: str, service: str, day: date) -> int:
    """Returns the annual fee for a service at a site."""
    return term(inquiry, _agreement(inquiry, site, service), "fee", day)


def in_charge_at_incident(inquiry: Inquiry, invoice: str) -> str:
    """Returns who ran the site on the day of the incident that an invoice is for."""
    incident = _incident(inquiry, invoice)
    return person_in_charge(inquiry, incident.value[0], incident.day)


def deadline(inquiry: Inquiry, invoice: str) -> date:
    """Returns the last day for the repair that an invoice is for."""
    incident = _incident(inquiry, invoice)
    allowed = term(inquiry, _agreement(inquiry, *incident.value), "repair", incident.day)
    return incident.day + timedelta(allowed)


def approval_limit(inquiry: Inquiry, invoice: str) -> Any:
    """Returns the limit of the company that was billed, on the day of the incident."""
    incident = _incident(inquiry, invoice)
    return inquiry.value(in_force(inquiry.about("limit", incident.company.name), incident.day)[0])


def spending(inquiry: Inquiry, site: str, heading: str, year: int) -> Any:
    """Returns what a site spent in pounds, after any restatement."""
    facts = inquiry.about(f"{heading} {year}", *inquiry.names_of(site))
    first, *changes = in_force(facts, date.max)
    unit = 1
    if first.topic == "reported":
        unit = only_one(inquiry.about("unit", (first.company.name, year))).value
    return inquiry.value(first) * unit + sum(map(inquiry.value, changes))


def purchases(inquiry: Inquiry, company: str, supplier: str, year: int) -> int:
    """Returns the total of a year's entries in all of a supplier's accounts."""
    accounts = map(inquiry.value, inquiry.about("account", *inquiry.names_of(supplier)))
    entries = inquiry.about("purchase", *((company, year, each) for each in accounts))
    if not entries:
        raise NoSingleAnswer
    return sum(entry.value for entry in entries)


def agreements_under(inquiry: Inquiry, parent: str, day: date) -> list[RecordFact]:
    """Returns the contracts of all the firms that a parent owned on that day."""
    owned: set[str] = set()
    for purchase in inquiry.where("owner", parent.__eq__):
        names = inquiry.names_of(str(purchase.subject))
        if purchase.day <= day and in_force(inquiry.about("owner", *names), day)[0].value == parent:
            owned.update(names)
    return inquiry.where("agreement", lambda parties: parties.supplier in owned)


def people_under(inquiry: Inquiry, parent: str, day: date) -> list[str]:
    """Returns who ran each site that a parent's firms served."""
    sites = [each.value.site for each in agreements_under(inquiry, parent, day)]
    return sorted({person_in_charge(inquiry, site, day) for site in sites})


def fees_under(inquiry: Inquiry, parent: str, day: date) -> int:
    """Returns the total annual fee of a parent's firms."""
    return sum(term(inquiry, each, "fee", day) for each in agreements_under(inquiry, parent, day))


def signatory(inquiry: Inquiry, service: str, conditions: Sequence[Condition]) -> Any:
    """Returns who signed the one contract for a service that meets all the conditions."""
    agreements = inquiry.where("agreement", lambda parties: parties.service == service)
    fitting = [each for each in agreements if all(c.holds(inquiry, each) for c in conditions)]
    # A reader could only guess whether a contract with a missing term fits.
    if inquiry.met_a_gap:
        raise NoSingleAnswer
    return inquiry.value(only_one(inquiry.about("signatory", only_one(fitting).subject)))


def _agreement(inquiry: Inquiry, site: str, service: str) -> RecordFact:
    return only_one(inquiry.where("agreement", lambda parties: parties[:2] == (site, service)))


def _incident(inquiry: Inquiry, invoice: str) -> RecordFact:
    return only_one(inquiry.about("incident", only_one(inquiry.about("invoice", invoice)).value))
