"""Ranks a run's misses by what their questions have in common, to point at the cause."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pydantic import Field

from engine_eval.common.text import table
from engine_eval.contract.base import Model
from engine_eval.reports.page import Section

_GROUPS_SHOWN = 6


@dataclass(frozen=True)
class Outcome:
    """How one question fared, with its traits, such as {"format": "pdf"}."""

    traits: Mapping[str, str]
    is_missed: bool
    cause: str | None = None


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

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Misses":
        """Compares each group with the other questions that have its trait."""
        asked, missed = _counts(outcomes), _counts(each for each in outcomes if each.is_missed)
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
        causes = Counter(each.cause for each in outcomes if each.is_missed and each.cause)
        groups.sort(key=lambda group: (-group.excess, group.trait, group.value))
        return cls(groups=groups, causes=dict(causes.most_common()))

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


def _counts(outcomes: Iterable[Outcome]) -> Counter[tuple[str, str | None]]:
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
