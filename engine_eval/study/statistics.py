"""Intervals over tasks. Repeats are averaged within their task first, so they count as one cluster.

With few tasks a plain t interval is too narrow, and has no width when every task scores the same. Two pseudo-tasks,
one at each end of the scale, mend both. Half weight is enough for a difference. A rate needs whole ones: with halves,
an arm that passes nine tasks in ten is covered only 87% of the time at 20 tasks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    tasks: int
    _degrees: float
    _centre: float
    _error: float
    _scale: tuple[float, float]

    def interval(self, comparisons: int = 1) -> tuple[float, float]:
        """With Bonferroni's correction, where several intervals must hold together."""
        reach = _quantile(self._degrees, (1 - LEVEL) / comparisons) * self._error
        low, high = min(self._centre - reach, self.value), max(self._centre + reach, self.value)
        return max(low, self._scale[0]), min(high, self._scale[1])

    def p_value(self, comparisons: int = 1) -> float:
        return min(1.0, comparisons * 2 * float(scipy.special.stdtr(self._degrees, -abs(self._centre) / self._error)))


@cache
def _quantile(degrees: float, alpha: float) -> float:
    return float(scipy.special.stdtrit(degrees, 1 - alpha / 2))


def _estimate(by_task: Sequence[float], scale: tuple[float, float], pseudo: float) -> Estimate:
    tasks = len(by_task)
    values, weights = np.array([*by_task, *scale]), np.array([*[1.0] * tasks, pseudo, pseudo])
    centre = np.average(values, weights=weights)
    size = float(weights.sum())
    error = np.sqrt((weights * (values - centre) ** 2).sum() / (size - 1) / size)
    return Estimate(float(np.mean(by_task)), tasks, size - 1, float(centre), float(error), scale)


def rate(by_task: Sequence[float]) -> Estimate:
    return _estimate(by_task, (0.0, 1.0), 1.0)


def difference(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Paired by task."""
    return _estimate([one - other for one, other in zip(first, second, strict=True)], (-1.0, 1.0), 0.5)
