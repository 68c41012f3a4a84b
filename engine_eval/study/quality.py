"""The quality of each run, as the least and the most that it can be.

No run gains by going unmeasured.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from engine_eval.contract.receipt import Receipt
from engine_eval.study.plan import Plan

TOTAL = "total"
_REPRODUCIBILITY = "reproducibility"


class Bounds(NamedTuple):
    """A score. The two ends are equal once it has been measured."""

    low: float
    high: float


_OPEN, _ZERO = Bounds(0.0, 1.0), Bounds(0.0, 0.0)


class Quality:
    """Scores the runs of one split.

    It is made from every arm's receipts, which show what each oracle measures.
    """

    def __init__(self, plan: Plan, receipts: Iterable[Receipt]) -> None:
        self.weights: dict[str, float] = plan.weights.model_dump()
        self._has_rerun = bool(plan.contract.rerun)
        self._by_task: dict[str, set[str]] = defaultdict(set)
        for receipt in receipts:
            if receipt.judgement:
                self._by_task[receipt.task].update(receipt.judgement.quality)
        # An oracle that has judged nothing yet is taken to measure what the others do, or else all
        # that has weight.
        weighted = {name for name, weight in self.weights.items() if weight} - {_REPRODUCIBILITY}
        self._usual = set().union(*self._by_task.values()) if self._by_task else weighted

    def of_run(self, task: str, receipt: Receipt | None) -> dict[str, Bounds]:
        """Each part that is measured on this task, and the total if those include every part that
        has weight.
        """
        names = self._by_task.get(task, self._usual) | (
            {_REPRODUCIBILITY} if self._has_rerun else set()
        )
        parts = {name: _part(name, receipt) for name in names}
        weighted = {name: weight for name, weight in self.weights.items() if weight}
        if weighted.keys() <= parts.keys():
            parts[TOTAL] = Bounds(
                sum(weight * parts[name].low for name, weight in weighted.items()),
                sum(weight * parts[name].high for name, weight in weighted.items()),
            )
        return parts


def _part(name: str, receipt: Receipt | None) -> Bounds:
    if receipt is None:
        return _OPEN
    contract, judgement = receipt.execution.contract, receipt.judgement
    if contract is None:
        # It ran out of attempts, so there is nothing left to judge.
        return _ZERO
    if name == _REPRODUCIBILITY:
        reproduced = float(bool(contract.reproduced))
        return Bounds(reproduced if judgement else 0.0, reproduced)
    scores = {str(part): score for part, score in judgement.quality.items()} if judgement else {}
    return Bounds(scores[name], scores[name]) if name in scores else _OPEN
