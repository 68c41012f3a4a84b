"""The gains and losses that `compare` lists, and the ways of finding them that several reports
share.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum


class Effect(StrEnum):
    """What a change means, in the order in which changes are listed.

    Only a loss is a regression.
    """

    LOST = "Lost"
    # A fall that matters if it is real, and may be chance.
    INCONCLUSIVE = "Inconclusive"
    GAINED = "Gained"
    NOTE = "Note"


@dataclass(frozen=True)
class Change:
    """One difference between two reports."""

    effect: Effect
    what: str


def flips(old: Mapping[str, bool], new: Mapping[str, bool]) -> Iterator[Change]:
    """Each mapping says which good things held. One that is left out did not."""
    for name in {**old, **new}:
        if old.get(name, False) != new.get(name, False):
            yield Change(Effect.GAINED if new.get(name) else Effect.LOST, name)


def cost_change(name: str, old: float | None, new: float | None, unit: str) -> Iterator[Change]:
    """A note on a time or a size, if both reports measured it."""
    if old and new:
        yield Change(Effect.NOTE, f"{name}: {old:,.2f} to {new:,.2f} {unit} ({new / old - 1:+.0%})")
