"""What an engine gets wrong, by kind.

Row names differ from world to world, but kinds can be added up.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal

from pydantic import Field

from engine_eval.reports.report import Ratio

Group = Literal["rule", "trap", "beside-trap", "markup", "gap"]
_HEADINGS: dict[Group, str] = {
    "rule": "Missed Joints of the rule",
    "trap": "Fell into the trap",
    "markup": "Missed Joints in the markup",
    "beside-trap": "Missed true Joints beside the trap",
    "gap": "Missed gaps of the kind",
}


class WeakSpot(Ratio):
    """The mistakes of one kind, out of the chances to make them."""

    group: Group = Field(description="What `name` is: a rule, a kind of trap, of markup or of gap.")
    name: str = Field(description="Which one.")


def ranked(chances: Iterable[tuple[Group, str, int, int]]) -> list[WeakSpot]:
    """Adds up mistakes and chances by group and name.

    In each group, the highest share of mistakes comes first.
    """
    totals: dict[tuple[Group, str], tuple[int, int]] = defaultdict(lambda: (0, 0))
    for group, name, mistakes, of in chances:
        totals[group, name] = (totals[group, name][0] + mistakes, totals[group, name][1] + of)
    spots = [
        WeakSpot(group=group, name=name, count=count, of=of, value=count / of)
        for (group, name), (count, of) in totals.items()
    ]
    return sorted(
        spots,
        key=lambda spot: (list(_HEADINGS).index(spot.group), -spot.value, -spot.count, spot.name),
    )


def table_rows(spots: Sequence[WeakSpot], most_in_a_group: int | None = None) -> list[list[str]]:
    """The kinds with any mistake, under a heading row. With no mistakes there are no rows."""
    rows = []
    for group, wrong in groupby((spot for spot in spots if spot.count), lambda spot: spot.group):
        rows += [[_HEADINGS[group], spot.name, str(spot)] for spot in list(wrong)[:most_in_a_group]]
    return [["What to fix first", "Kind", "How often"], *rows] if rows else []
