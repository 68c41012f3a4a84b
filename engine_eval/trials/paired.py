"""Compares two scores that were taken on the same questions, Cases, queries or tasks."""

import math
from collections.abc import Sequence
from statistics import fmean, pstdev

from engine_eval.common.text import plural
from engine_eval.reports.changes import Change, Effect
from engine_eval.trials import intervals

# A smaller fall that may be chance is not worth stopping a build for.
FALL_THAT_MATTERS = 0.05
# In standard errors: 1.96 for the 95% interval, and 0.84 for four chances in five of clearing it.
_ERRORS_TO_SETTLE = 2.8


def paired_change(
    name: str,
    was: Sequence[float],
    now: Sequence[float],
    units: tuple[str, str],
    *,
    step: float = 1.0,
    comparisons: int = 1,
    decides: bool = True,
) -> Change:
    """Judges the difference in a measure of which more is better.

    `units` names what is paired, in the singular and the plural. `step` and `comparisons` are
    as in `intervals`. Unless it `decides`, the difference is only noted.
    """
    estimate = intervals.difference(now, was, step=step)
    low, high = estimate.interval(comparisons)
    what = (
        f"{name}: {fmean(was):.3f} to {fmean(now):.3f}, a difference of {estimate.value:+z.3f} "
        f"[{low:+.3f}, {high:+.3f}], p = {estimate.p_value(comparisons):.2g} "
        f"(95% interval, paired over {plural(len(was), *units)})"
    )
    if not decides:
        return Change(Effect.NOTE, what)
    if low > 0:
        return Change(Effect.GAINED, what)
    if high < 0:
        return Change(Effect.LOST, what)
    if round(-estimate.value, 9) <= FALL_THAT_MATTERS:
        return Change(Effect.NOTE, what)
    enough = plural(enough_pairs(was, now, step, comparisons), *units)
    return Change(
        Effect.INCONCLUSIVE, f"{what}. That may be chance; about {enough} would settle it"
    )


def enough_pairs(
    was: Sequence[float], now: Sequence[float], step: float = 1.0, comparisons: int = 1
) -> int:
    """Returns how many pairs like these would probably show the fall to be real."""
    differences = [after - before for before, after in zip(was, now, strict=True)]
    by_power = math.ceil((_ERRORS_TO_SETTLE * pstdev(differences) / fmean(differences)) ** 2)
    # With few pairs the interval is wider than that formula knows, so try it on repeats of these.
    times = max(2, by_power // (2 * len(was)))
    while (
        intervals.difference([*now] * times, [*was] * times, step=step).interval(comparisons)[1]
        >= 0
    ):
        times += 1 + times // 10
    return max(by_power, times * len(was))
