"""Episodes about facts that only prose states: who owned or ran what, payments and meetings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Literal

from engine_eval.cases.worlds.documents import DraftDocument, Statement
from engine_eval.cases.worlds.facts import Entity, Fact, Relation
from engine_eval.cases.worlds.library import library
from engine_eval.cases.worlds.plot import Inquiry, Plot

# Where each kind of fact is usually written down.
_LAYOUTS: dict[Relation, Sequence[str]] = {
    "owned": ("register", "wiki", "news", "blog", "forum"),
    "ran": ("register", "directory", "wiki", "news", "press-release"),
    "commanded": ("register", "wiki", "news", "guestbook", "forum"),
    "paid": ("receipt", "minutes", "webmail", "news"),
    "met": ("news", "blog", "forum", "minutes", "list-archive"),
    "registered": ("register", "classifieds", "wiki", "receipt"),
    "founded": ("register", "directory", "wiki", "press-release"),
}


def ownership(plot: Plot) -> None:
    """A vessel passes from owner to owner. One of them has a director, or the vessel a master."""
    vessel = plot.entity("vessel")
    owners = [plot.entity("company") for _ in range(plot.chance.between(2, 3))]
    periods = list(succession(plot, "owned", owners, vessel))
    if plot.chance.happens(0.5):
        extra = replace(periods[0], relation="ran", subject=plot.entity("person"), object=owners[0])
    else:
        extra = replace(periods[-1], relation="commanded", subject=plot.entity("person"))
    for fact in (*periods, extra):
        state(plot, fact)
    first, last = (day.year for day in (periods[0].start, periods[-1].end) if day)
    question = plot.phrase("ask_owner").format(vessel=vessel.name, first=first, last=last)
    plot.inquiries.append(Inquiry(question, [vessel, owners[0]]))


def corrected_payment(plot: Plot) -> None:
    """A page names the wrong payee, and a later one puts that right."""
    payer, payee, wrong_payee = (plot.entity("company") for _ in range(3))
    fact = payment(plot, payer, payee)
    state(plot, replace(fact, object=wrong_payee), standing="mistaken")
    state(plot, fact, standing="correction")
    plot.inquiries.append(Inquiry(plot.phrase("ask_payment").format(company=payer.name), [payer]))


def retold_meeting(plot: Plot) -> None:
    """Several pages tell of one meeting in their own words. One more tells of another meeting."""
    lead = plot.chance.pick([lead for lead in plot.leads if lead.kind == "person"])
    fact = Fact("met", lead, plot.entity("person"), plot.chance.day())
    for _ in range(plot.chance.between(2, 3)):
        state(plot, fact)
    state(plot, Fact("met", lead, plot.entity("person"), plot.chance.day()))


def succession(
    plot: Plot, relation: Relation, holders: Sequence[Entity], held: Entity
) -> Iterator[Fact]:
    """Each holder in turn, with neither a gap nor an overlap."""
    start: date = plot.chance.day(2002, 2012)
    for holder in holders:
        end = start + timedelta(plot.chance.between(400, 1400))
        yield Fact(relation, holder, held, start, end)
        start = end + timedelta(1)


def payment(plot: Plot, payer: Entity, payee: Entity) -> Fact:
    """A payment of some sum on some day."""
    return Fact(
        "paid", payer, payee, plot.chance.day(), amount=plot.chance.between(12_000, 480_000)
    )


def state(
    plot: Plot,
    fact: Fact,
    page: DraftDocument | None = None,
    standing: Literal["sound", "mistaken", "correction"] = "sound",
) -> Statement:
    """Has this page, or a new one, state the fact."""
    sentence = fact.worded(plot.deal(fact.relation, library().facts[fact.relation]))
    return plot.add(page or plot.page(_LAYOUTS[fact.relation]), Statement(fact, sentence, standing))
