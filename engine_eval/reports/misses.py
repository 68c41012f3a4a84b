"""Ranks a run's misses by what their questions have in common, to point at the cause."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from pydantic import Field

from engine_eval.common.text import table
from engine_eval.contract.base import Model
from engine_eval.reports.changes import Change, Effect
from engine_eval.reports.page import Section

_GROUPS_SHOWN = 6
_BEYOND_CHANCE = 2


class QuestionOutcome(Model):
    """How one question fared."""

    traits: dict[str, str] = Field(description="Its kind, and its fact's format, length and depth.")
    missed: bool = Field(description="Whether it was missed.")
    cause: str | None = Field(None, description="What the miss shows of its cause.")


class MissGroup(Model):
    """The questions that share one trait."""

    trait: str = Field(description="kind, format, length or depth.")
    value: str = Field(description="Such as table, pdf, long or end.")
    missed: int = Field(description="How many of them were missed.")
    of: int = Field(description="How many were asked.")
    excess: float = Field(
        description="By how many standard errors they were missed more often than the others."
    )


class Misses(Model):
    """Where the misses are, and what is known of why."""

    groups: list[MissGroup] = Field(description="The worst first, by `excess`.")
    causes: dict[str, int] = Field(description="How many misses show each cause, the most first.")
    questions: dict[str, QuestionOutcome] = Field(description="Each question, by its id.")

    @classmethod
    def of(cls, questions: Mapping[str, QuestionOutcome]) -> "Misses":
        """Compares each group with the other questions that have its trait."""
        outcomes = questions.values()
        asked, missed = _counts(outcomes), _counts(each for each in outcomes if each.missed)
        groups = [
            MissGroup(
                trait=trait,
                value=value,
                missed=missed[trait, value],
                of=count,
                excess=_excess(
                    missed[trait, value], count, missed[trait, None], asked[trait, None]
                ),
            )
            for (trait, value), count in asked.items()
            if value is not None
        ]
        causes = Counter(each.cause for each in outcomes if each.missed and each.cause)
        groups.sort(key=lambda group: (-group.excess, group.trait, group.value))
        return cls(groups=groups, causes=dict(causes.most_common()), questions=dict(questions))

    def new_since(self, old: "Misses") -> "Misses":
        """Ranks the misses among the questions that `old` did not miss."""
        was_right = {name for name, each in old.questions.items() if not each.missed}
        return Misses.of({name: each for name, each in self.questions.items() if name in was_right})

    def changes_since(self, old: "Misses", label: str = "") -> Iterator[Change]:
        """Notes what the new misses have in common."""
        lost = self.new_since(old)
        if worst := [group for group in lost.groups if group.excess > _BEYOND_CHANCE]:
            listed = (
                f"{each.trait} {each.value} ({each.missed:,} of {each.of:,})" for each in worst
            )
            yield Change(Effect.NOTE, f"{label}the new misses gather in: {', '.join(listed)}")
        for cause, count in lost.causes.items():
            yield Change(Effect.NOTE, f"{label}{count:,} of the new misses: {cause}")

    def lines(self) -> Iterator[str]:
        """Yields what a terminal shows, which is nothing if nothing was missed."""
        if len(rows := self._rows()) > 1:
            yield from table(rows)
        yield from self._cause_lines()

    def sections(self, title: str = "Where it misses") -> list[Section]:
        """Returns the same for a page."""
        rows, notes = self._rows(), list(self._cause_lines())
        return [Section(title, rows if rows[1:] else [], notes=notes)] if rows[1:] or notes else []

    def _rows(self) -> list[list[str]]:
        worst = [group for group in self.groups if group.excess > 0][:_GROUPS_SHOWN]
        rows = (
            [f"{each.trait}: {each.value}", f"{each.missed:,} of {each.of:,}"] for each in worst
        )
        return [["Missed more than the rest", "Missed"], *rows]

    def _cause_lines(self) -> Iterator[str]:
        return (f"{count:,} of the misses: {cause}" for cause, count in self.causes.items())


def _counts(outcomes: Iterable[QuestionOutcome]) -> Counter[tuple[str, str | None]]:
    """Counts by trait and value, and under None by trait alone."""
    pairs = (pair for outcome in outcomes for pair in outcome.traits.items())
    return Counter((trait, each) for trait, value in pairs for each in (value, None))


def _excess(missed: int, asked: int, all_missed: int, all_asked: int) -> float:
    """Returns the z statistic for two proportions: the group's, and that of the rest."""
    others, share = all_asked - asked, all_missed / all_asked
    if not others or share in (0, 1):
        return 0.0
    error = math.sqrt(share * (1 - share) * (1 / asked + 1 / others))
    return round((missed / asked - (all_missed - missed) / others) / error, 2)
