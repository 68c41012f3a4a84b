"""The facts behind a chain of steps, and the near misses around each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from engine_eval.cases.worlds.facts import Fact, in_words
from engine_eval.cases.worlds.questions.draft import Draft, Drawn, Form, Telling, Thing, referred_to
from engine_eval.cases.worlds.questions.steps import Step

_RETOLD = 0.2


@dataclass(frozen=True)
class ChainLink:
    """One step of one question: the fact that takes it from `known` to `sought` on the day that is
    asked about.
    """

    step: Step
    known: Thing
    sought: Thing
    day: date
    fact: Fact

    @property
    def values(self) -> list[Thing | None]:
        """What a quote must hold besides the names."""
        fact = self.fact
        return [
            fact.start,
            fact.end,
            fact.number,
            fact.amount if self.step.sought == "amount" else None,
        ]

    def leading_to(self, other: Thing) -> "ChainLink":
        """The same fact with another answer."""
        changes: dict[str, Any] = {self.step.sought: other}
        return replace(self, sought=other, fact=replace(self.fact, **changes))


def new_form(draft: Draft, steps: Sequence[Step]) -> Form:
    """These steps, in their next phrasings."""
    *earlier, last = steps
    return Form(
        steps,
        [*(draft.phrase(f"the_{step.name}") for step in earlier), draft.phrase(f"ask_{last.name}")],
    )


def draw_chain(draft: Draft, steps: Sequence[Step]) -> list[ChainLink]:
    """The true links, of which none is told yet. All their near misses are."""
    links: list[ChainLink] = []
    for step in steps:
        known = links[-1].sought if links else draft.new(step.starts_from)
        links.append(new_link(draft, step, known, draft.chance.day(2007, 2015)))
    for link, following in zip(links, [*links[1:], None], strict=True):
        misses = _near_misses(draft, link)
        for miss in misses:
            tell_link(draft, miss)
        # A wrong turn leads on to a wrong answer.
        if following:
            tell_link(
                draft,
                new_link(draft, following.step, draft.chance.pick(misses).sought, following.day),
            )
    return links


def new_link(draft: Draft, step: Step, known: Thing, day: date) -> ChainLink:
    """A fact that holds on this day and leads to something new."""
    chance, sought = draft.chance, draft.new(step.leads_to)
    slots: dict[str, Any] = {step.known: known, step.sought: sought}
    if step.timing == "period":
        # The day may be so near a change that only the whole date tells which fact held.
        before, after = (
            chance.between(2, 20) if chance.happens(0.25) else chance.between(90, 700)
            for _ in range(2)
        )
        slots |= {"start": day - timedelta(before), "end": day + timedelta(max(after, 90 - before))}
    elif step.timing == "day":
        slots["start"] = day
    if step.relation == "paid":
        slots.setdefault("amount", draft.new("number"))
        if "object" not in slots:
            slots["object"] = draft.new("company")
    return ChainLink(step, known, sought, day, Fact(step.relation, **slots))


def tell_link(draft: Draft, link: ChainLink) -> list[Telling]:
    """States the link in an ordinary document, and now and then in a second one too.

    So are near misses.
    """
    return [
        draft.tell(link.fact, link.values) for _ in range(2 if draft.chance.happens(_RETOLD) else 1)
    ]


def question_of(form: Form, links: Sequence[ChainLink], start: str | None = None) -> str:
    """The words that ask for the end of the chain. By default they name what it starts from."""
    words = start or referred_to(links[0].known)
    for phrasing, link in zip(form.phrasings, links, strict=True):
        words = phrasing.format(it=words, day=in_words(link.day))
    return words


def answered(draft: Draft, form: Form, links: Sequence[ChainLink], last: list[Telling]) -> Drawn:
    """Tells the earlier links. `last` has the tellings of the final one."""
    needs = [*(tell_link(draft, link) for link in links[:-1]), last]
    return Drawn(
        question_of(form, links), links[-1].step.answer_type, "answered", [links[-1].sought], needs
    )


def unanswerable(draft: Draft, form: Form, links: Sequence[ChainLink], missing: ChainLink) -> Drawn:
    """Tells every link but one."""
    for link in links:
        if link is not missing:
            tell_link(draft, link)
    return Drawn(question_of(form, links), links[-1].step.answer_type, "unknown")


def _near_misses(draft: Draft, link: ChainLink) -> list[ChainLink]:
    """The same thing at other times, and a thing that is named much like it at the same time."""
    chance, step, fact = draft.chance, link.step, link.fact
    misses = []
    if step.timing == "day":
        other_day = link.day + timedelta(chance.pick((-1, 1)) * chance.between(1, 40))
        misses.append(new_link(draft, step, link.known, other_day))
    elif fact.start and fact.end:
        periods = [
            (fact.start - timedelta(chance.between(200, 900)), fact.start - timedelta(1)),
            (fact.end + timedelta(1), fact.end + timedelta(chance.between(200, 900))),
        ]
        for start, end in chance.shuffled(periods)[: chance.between(1, 2)]:
            miss = new_link(draft, step, link.known, start)
            misses.append(replace(miss, fact=replace(miss.fact, start=start, end=end)))
    if not misses or chance.happens(0.5):
        misses.append(new_link(draft, step, draft.look_alike(link.known), link.day))
    return misses
