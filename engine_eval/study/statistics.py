"""Intervals over tasks. Repeats are averaged within their task first, so they count as one cluster.

With few tasks a plain t interval is too narrow, and has no width when every task scores the same. Two pseudo-tasks
of half weight, one at each end of the scale, mend both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    tasks: int
    _centre: float
    _error: float
    _scale: tuple[float, float]

    def interval(self, comparisons: int = 1) -> tuple[float, float]:
        """With Bonferroni's correction, where several intervals must hold together."""
        reach = _quantile(self.tasks, (1 - LEVEL) / comparisons) * self._error
        low, high = min(self._centre - reach, self.value), max(self._centre + reach, self.value)
        return max(low, self._scale[0]), min(high, self._scale[1])

    def p_value(self, comparisons: int = 1) -> float:
        return min(1.0, comparisons * 2 * float(special.stdtr(self.tasks, -abs(self._centre) / self._error)))


@cache
def _quantile(degrees: int, alpha: float) -> float:
    return float(special.stdtrit(degrees, 1 - alpha / 2))


def _estimate(by_task: Sequence[float], scale: tuple[float, float]) -> Estimate:
    tasks = len(by_task)
    values, weights = np.array([*by_task, *scale]), np.array([*[1.0] * tasks, 0.5, 0.5])
    centre = np.average(values, weights=weights)
    variance = (weights * (values - centre) ** 2).sum() / tasks
    return Estimate(float(np.mean(by_task)), tasks, float(centre), float(np.sqrt(variance / (tasks + 1))), scale)


def rate(by_task: Sequence[float]) -> Estimate:
    return _estimate(by_task, (0.0, 1.0))


def difference(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Paired by task."""
    return _estimate([one - other for one, other in zip(first, second, strict=True)], (-1.0, 1.0))
