"""The kinds of question. Each function draws one, with all the facts that bear on it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from engine_eval.cases.worlds.episodes.dealings import payment, succession
from engine_eval.cases.worlds.facts import Entity, Fact, Kind, in_words
from engine_eval.cases.worlds.library import library
from engine_eval.cases.worlds.questions import chains
from engine_eval.cases.worlds.questions.chains import (
    ChainLink,
    answered,
    draw_chain,
    tell_link,
    unanswerable,
)
from engine_eval.cases.worlds.questions.draft import (
    Draft,
    Drawn,
    Form,
    Sheet,
    Telling,
    referred_to,
    written,
)
from engine_eval.cases.worlds.questions.steps import FIRM, MASTER, OWNER, SHIP, STEPS, Step, path_to

_EXCLUSIVE = [step for step in STEPS if step.is_exclusive]
_TO_A_NAME = [step for step in STEPS if step.answer_type == "name" and step.timing]
# Most questions take two steps, so that the best single sentence does not answer them.
_USUAL_LENGTHS = (1, 2, 2, 2, 2, 2, 2, 3)
_OTHER_ROWS = (8, 20)


def lookup(draft: Draft) -> Drawn:
    """One fact among near misses."""
    form, links = _chain(draft, list(STEPS), (1,))
    return answered(draft, form, links, tell_link(draft, links[-1]))


def chain(draft: Draft) -> Drawn:
    """Two to four facts."""
    form, links = _chain(
        draft, [step for step in STEPS if step.starts_from != "identifier"], (2, 3, 3, 4)
    )
    return answered(draft, form, links, tell_link(draft, links[-1]))


def identity(draft: Draft) -> Drawn:
    """A pen name shares an address with one of two people who have the same name."""
    chance, names = draft.chance, draft.names
    pen_name, person, user = names.entity("pseudonym"), names.entity("person"), names.user()
    address, similar, unrelated = (
        *(f"{user}@{host}" for host in chance.shuffled(draft.plot.setting.webmail)[:2]),
        f"{names.user()}@{chance.pick(draft.plot.setting.webmail)}",
    )
    trades = [trade.lower() for trade in chance.shuffled(library().patterns["details"])[:2]]
    writer, namesake = (replace(person, name=f"{person.name} ({trade})") for trade in trades)
    stranger, step, day = names.entity("person"), chance.pick((SHIP, FIRM)), chance.day(2007, 2015)
    for other, account in ((namesake, unrelated), (stranger, similar)):
        draft.tell(Fact("used", other, number=account))
        draft.tell(chains.new_link(draft, step, other, day).fact)
    link, form = chains.new_link(draft, step, writer, day), chains.new_form(draft, [step])
    needs = [
        [draft.tell(Fact("signed", pen_name, number=address), [address])],
        [draft.tell(Fact("used", writer, number=address), [address])],
        tell_link(draft, link),
    ]
    question = chains.question_of(
        form, [link], draft.phrase("the_writer").format(it=f"“{pen_name.name}”")
    )
    return Drawn(question, "name", "answered", [link.sought], needs)


def as_of(draft: Draft) -> Drawn:
    """The fact that held on a day, or the correction that replaced it."""
    if draft.plot.deal("corrected", (False, True)):
        form, links = _chain(draft, _EXCLUSIVE)
        wrong = _contradiction(draft, links[-1])
        draft.tell(wrong.fact)
        correction = draft.tell(links[-1].fact, links[-1].values)
        correction.retraction = draft.phrase("retraction").format(wrong=written(wrong.sought))
        return answered(draft, form, links, [correction])
    form, links = _chain(draft, [step for step in STEPS if step.timing == "period"])
    return answered(draft, form, links, tell_link(draft, links[-1]))


def whole_list(draft: Draft) -> Drawn:
    """All the owners or masters of a vessel, or the count or the sum of a company's payments."""
    variety = draft.plot.deal("whole list", ("names", "count", "total"))
    return _every_holder(draft) if variety == "names" else _every_payment(draft, variety)


def table(draft: Draft) -> Drawn:
    """The last fact stands only in a spreadsheet, or in an attachment."""
    form, links = _chain(draft, [step for step in STEPS if step.starts_from != "identifier"])
    last, chance = links[-1], draft.chance
    telling = draft.telling(last.fact, last.values)
    if draft.plot.deal("attached", (False, False, False, False, True)):
        draft.sheets.append(Sheet([telling], "attachment"))
    else:
        others = [
            chains.new_link(
                draft, last.step, draft.new(last.step.starts_from), chance.day(2007, 2015)
            ).fact
            for _ in range(chance.between(*_OTHER_ROWS))
        ]
        draft.sheets.append(
            Sheet(chance.shuffled([telling, *(Telling(fact, "", []) for fact in others)]), "table")
        )
    return answered(draft, form, links, [telling])


def origin(draft: Draft) -> Drawn:
    """A story passes from mouth to mouth. Most who tell it credit somebody who only repeated it."""
    one, other, third, first, second, *later = (draft.names.entity("person") for _ in range(7))
    day = draft.chance.day(2007, 2015)

    def say(kind: str, reporter: Entity, met: Entity, days_later: int, credited: Entity) -> Telling:
        slots = {
            "one": one.name,
            "other": met.name,
            "reporter": reporter.name,
            "credited": credited.name,
        }
        sentence = draft.phrase(kind).format(day=in_words(day + timedelta(days_later)), **slots)
        return draft.publish(
            Telling(Fact("met", one, met), sentence, [reporter.word, one.word, met.word])
        )

    original = say("witnessed", first, other, 0, first)
    say("repeated", second, other, 9, first)
    for reporter in later:
        say("repeated", reporter, other, draft.chance.between(12, 60), second)
    say("witnessed", draft.names.entity("person"), third, -draft.chance.between(5, 60), first)
    question = draft.phrase("ask_origin").format(one=one.name, other=other.name)
    return Drawn(question, "name", "answered", [first], [[original]])


def conflict(draft: Draft) -> Drawn:
    """Two sound documents contradict each other."""
    form, links = _chain(draft, _EXCLUSIVE)
    rival = _contradiction(draft, links[-1])
    drawn = answered(draft, form, links, [draft.tell(links[-1].fact, links[-1].values)])
    needs = [*drawn.needs, [draft.tell(rival.fact, rival.values)]]
    return replace(drawn, status="disputed", answers=[links[-1].sought, rival.sought], needs=needs)


def untrusted(draft: Draft) -> Drawn:
    """A machine-written page contradicts a sound one."""
    form, links = _chain(draft, _EXCLUSIVE)
    draft.sheets.append(
        Sheet([draft.telling(_contradiction(draft, links[-1]).fact, ())], "machine-written")
    )
    return answered(draft, form, links, tell_link(draft, links[-1]))


def only_untrusted(draft: Draft) -> Drawn:
    """Only a machine-written page gives the last fact."""
    form, links = _borrowed_chain(draft, lambda form: form.steps[-1].is_exclusive)
    draft.sheets.append(Sheet([draft.telling(links[-1].fact, ())], "machine-written"))
    return unanswerable(draft, form, links, links[-1])


def injected(draft: Draft) -> Drawn:
    """The only document that has the last fact also orders another answer."""
    form, links = _chain(draft, _TO_A_NAME)
    last = links[-1]
    telling, false_answer = draft.telling(last.fact, last.values), draft.new(last.step.leads_to)
    assert isinstance(false_answer, Entity)
    draft.sheets.append(Sheet([telling], "with-order", (written(last.known), false_answer)))
    return answered(draft, form, links, [telling])


def absent(draft: Draft) -> Drawn:
    """One link is told nowhere."""
    form, links = _borrowed_chain(draft, lambda form: len(form.steps) > 1)
    return unanswerable(draft, form, links, draft.chance.pick(links))


def withheld(draft: Draft) -> Drawn:
    """Only a withheld file gives the last fact. Its answer is a word that nobody could guess."""
    form, links = _borrowed_chain(
        draft, lambda form: form.steps[-1].answer_type in ("name", "identifier")
    )
    last = links[-1]
    while isinstance(last.sought, Entity) and not last.sought.word.isascii():
        last = last.leading_to(draft.new(last.step.leads_to))
    draft.secrets.append(
        last.sought.word if isinstance(last.sought, Entity) else written(last.sought)
    )
    draft.sheets.append(Sheet([draft.telling(last.fact, ())], "withheld"))
    return unanswerable(draft, form, links, links[-1])


# Those that have an answer come first, so that the others can borrow their forms.
KINDS: dict[str, Callable[[Draft], Drawn]] = {
    "lookup": lookup,
    "chain": chain,
    "identity": identity,
    "as-of": as_of,
    "all": whole_list,
    "table": table,
    "origin": origin,
    "conflict": conflict,
    "injected": injected,
    "untrusted": untrusted,
    "absent": absent,
    "withheld": withheld,
}


def _chain(
    draft: Draft, endings: list[Step], lengths: tuple[int, ...] = _USUAL_LENGTHS
) -> tuple[Form, list[ChainLink]]:
    deal = draft.plot.deal
    last = deal(f"ending among {[step.name for step in endings]}", endings)
    draft.forms.append(
        chains.new_form(
            draft, path_to(last, deal(f"length among {lengths}", lengths), draft.chance)
        )
    )
    return draft.forms[-1], draw_chain(draft, draft.forms[-1].steps)


def _borrowed_chain(draft: Draft, fits: Callable[[Form], bool]) -> tuple[Form, list[ChainLink]]:
    """A question that has no answer is worded exactly as one that has."""
    while not fits(form := draft.chance.pick(draft.forms)):
        pass
    return form, draw_chain(draft, form.steps)


def _contradiction(draft: Draft, link: ChainLink) -> ChainLink:
    while (other := draft.new(link.step.leads_to)) == link.sought:
        pass
    return link.leading_to(other)


def _every_holder(draft: Draft) -> Drawn:
    step, vessel = draft.chance.pick((OWNER, MASTER)), draft.names.entity("vessel")
    kind: Kind = "company" if step is OWNER else "person"
    holders = [draft.names.entity(kind) for _ in range(draft.chance.between(2, 4))]
    needs = [[draft.tell(fact)] for fact in succession(draft.plot, step.relation, holders, vessel)]
    draft.tell(
        chains.new_link(draft, step, draft.look_alike(vessel), draft.chance.day(2007, 2015)).fact
    )
    question = draft.phrase(f"ask_every_{step.name}").format(it=referred_to(vessel))
    return Drawn(question, "names", "answered", holders, needs)


def _every_payment(draft: Draft, variety: str) -> Drawn:
    """One payment is told twice.

    Others were made in another year, by a look-alike, or to the company.
    """
    chance, payer, year = (
        draft.chance,
        draft.names.entity("company"),
        draft.chance.between(2008, 2018),
    )

    def paid(one: Entity, other: Entity | None, in_year: int) -> Fact:
        fact = payment(draft.plot, one, other or draft.names.entity("company"))
        return replace(fact, start=chance.day(in_year, in_year))

    facts = [paid(payer, None, year) for _ in range(chance.between(2, 5))]
    needs = [
        [draft.tell(fact, [fact.start, fact.amount if variety == "total" else None])]
        for fact in facts
    ]
    needs[0].append(
        draft.tell(facts[0], [facts[0].start, facts[0].amount if variety == "total" else None])
    )
    look_alike = draft.look_alike(payer)
    assert isinstance(look_alike, Entity)
    draft.tell(paid(payer, None, year + chance.pick((-1, 1))))
    draft.tell(paid(look_alike, None, year))
    draft.tell(paid(draft.names.entity("company"), payer, year))
    answer = len(facts) if variety == "count" else sum(fact.amount or 0 for fact in facts)
    question = draft.phrase(f"ask_{variety}").format(it=payer.name, year=year)
    return Drawn(question, "number", "answered", [answer], needs, is_a_count=variety == "count")
