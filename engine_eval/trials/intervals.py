"""95% intervals over clusters: the Cases of a batch, or the tasks of a study. Repeats count within
their cluster.

With few clusters a plain t interval is too narrow, and has no width when every cluster scores the
same. Two pseudo-clusters, one at each end of the scale, mend both. Half weight is enough for a
difference. A rate needs whole ones: with halves, a system that passes nine tasks in ten is covered
only 87% of the time at 20 tasks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean

LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    """A mean over clusters, and how far it can be trusted."""

    value: float
    clusters: int
    _degrees: int
    _centre: float
    _error: float
    _scale: tuple[float, float]

    def interval(self, comparisons: int = 1) -> tuple[float, float]:
        """The low and high ends, with Bonferroni's correction where several intervals must hold
        together.
        """
        reach = t_quantile(self._degrees, (1 - LEVEL) / comparisons) * self._error
        low, high = min(self._centre - reach, self.value), max(self._centre + reach, self.value)
        return max(low, self._scale[0]), min(high, self._scale[1])

    def p_value(self, comparisons: int = 1) -> float:
        """The two-sided p-value against a true value of 0, with the same correction."""
        return min(1.0, comparisons * t_tails(self._degrees, abs(self._centre) / self._error))


def rate(by_cluster: Sequence[float]) -> Estimate:
    """The mean of one share from each cluster."""
    return _estimate(by_cluster, (0.0, 1.0), pseudo=(0.0, 1.0), weight=1.0)


def difference(first: Sequence[float], second: Sequence[float], *, step: float = 1.0) -> Estimate:
    """The mean of `first` minus `second`, paired by cluster.

    The pseudo-clusters stand at plus and minus the largest difference seen, and at least at `step`,
    which is what one more success in a cluster is worth. So a small gain that every cluster shows
    can be told from none.
    """
    differences = [one - other for one, other in zip(first, second, strict=True)]
    largest = max(step, *map(abs, differences))
    return _estimate(differences, (-1.0, 1.0), pseudo=(-largest, largest), weight=0.5)


def pooled_shares(counts: Sequence[tuple[int, int]]) -> list[float]:
    """For each cluster's (count, total), a value for `rate` or `difference`, where the totals are
    unequal.

    The values' mean is the sum of the counts over the sum of the totals, and their spread gives its
    error. This is the usual linearised ratio estimator. With equal totals, each value is the
    cluster's own share.
    """
    mean_total = fmean(total for _, total in counts)
    pooled = fmean(count for count, _ in counts) / mean_total
    return [pooled + (count - pooled * total) / mean_total for count, total in counts]


def _estimate(
    values: Sequence[float], scale: tuple[float, float], pseudo: tuple[float, float], weight: float
) -> Estimate:
    size = len(values) + 2 * weight
    centre = (sum(values) + weight * sum(pseudo)) / size
    squares = sum((value - centre) ** 2 for value in values) + weight * sum(
        (end - centre) ** 2 for end in pseudo
    )
    error = math.sqrt(squares / (size - 1) / size)
    return Estimate(fmean(values), len(values), round(size) - 1, centre, error, scale)


def t_tails(degrees: int, t: float) -> float:
    """The chance that Student's t lies further than `t` from 0.

    Whole degrees of freedom have a finite series (Abramowitz and Stegun, 26.7.3 and 26.7.4), which
    keeps SciPy out of the base install.
    """
    angle = math.atan(t / math.sqrt(degrees))
    cosine, is_odd = math.cos(angle), degrees % 2
    series, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, degrees - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    inside = math.sin(angle) * series
    return max(0.0, 1 - (2 / math.pi * (angle + inside) if is_odd else inside))


@cache
def t_quantile(degrees: int, tails: float) -> float:
    """The `t` at which `t_tails` falls to `tails`."""
    low, high = 0.0, 1 / tails
    while high - low > 1e-13 * high:
        middle = (low + high) / 2
        low, high = (middle, high) if t_tails(degrees, middle) > tails else (low, middle)
    return high
