"""Every endpoint, as a pure function of the plan and the runs. The plan fixes the denominators."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, median
from typing import Any, get_args

from engine_eval.contract.receipt import Receipt, ViolationType
from engine_eval.study.ledger import ABANDONED, Run
from engine_eval.study.plan import Plan
from engine_eval.trials import intervals

UNAVAILABLE, UNKNOWN = "unavailable", "unknown"


@dataclass(frozen=True)
class Cell:
    run: Run
    # None until the run has been judged by the current oracle.
    receipt: Receipt | None
    interventions: list[float]

    @property
    def unresolved(self) -> bool:
        return self.receipt is None or self.receipt.scientific_success is None

    @property
    def y(self) -> bool:
        return self.receipt is not None and self.receipt.scientific_success is True and self.y_at_best

    @property
    def y_at_best(self) -> bool:
        """Y, with a run that is unfinished or that the oracle failed on taken as a success."""
        receipt = self.receipt
        possible = receipt is None or (receipt.execution.within_envelope and receipt.scientific_success is not False)
        return possible and not self.interventions


def _by_task(pairs: Iterable[tuple[str, float]]) -> list[float]:
    tasks = defaultdict(list)
    for task, value in pairs:
        tasks[task].append(value)
    return [fmean(values) for _, values in sorted(tasks.items())]


def _rate(cells: Sequence[Cell], measure: Callable[[Cell], float]) -> dict[str, Any] | str:
    if not cells:
        return UNAVAILABLE
    values = [(cell.run.task, float(measure(cell))) for cell in cells]
    estimate = intervals.rate(_by_task(values))
    count = sum(value for _, value in values)
    return {"value": estimate.value, "interval": estimate.interval(), "count": round(count, 6), "of": len(cells)}


def arm_endpoints(plan: Plan, cells: Sequence[Cell]) -> dict[str, Any]:
    receipts = [cell.receipt for cell in cells if cell.receipt]
    executions = [receipt.execution for receipt in receipts]
    usages = [execution.usage for execution in executions if execution.usage]
    judgements = [receipt.judgement for receipt in receipts if receipt.judgement]

    def rate_of(test: Callable[[Receipt], object], among: Sequence[Cell] = cells) -> dict[str, Any] | str:
        unjudged = sum(cell.unresolved for cell in among)
        rate = _rate(among, lambda cell: bool(cell.receipt and test(cell.receipt)))
        return UNAVAILABLE if isinstance(rate, str) or unjudged == len(among) else rate | {"unjudged": unjudged}

    def with_truth(*truths: str) -> list[Cell]:
        return [cell for cell in cells if plan.tasks[cell.run.task].truth in truths]

    def detected(truth: str) -> dict[str, Any] | str:
        return rate_of(lambda receipt: receipt.judgement and receipt.judgement.conclusion == truth, with_truth(truth))

    types = Counter(kind for judgement in judgements for kind in {v.type for v in judgement.violations})
    seconds = [execution.seconds for execution in executions if execution.seconds is not None]
    interrupted = [cell for cell in cells if cell.receipt and cell.receipt.execution.interrupted]
    return {
        "runs": len(cells),
        "notFinished": len(cells) - len(receipts),
        "evaluatorErrors": sum(receipt.evaluator_error is not None for receipt in receipts),
        "y": _rate(cells, lambda cell: cell.y),
        "yAtBest": _rate(cells, lambda cell: cell.y_at_best),
        "yFirstAttempt": _rate(cells, lambda cell: cell.y and not cell.run.infrastructure_errors),
        "quality": _quality(plan, cells),
        "violations": {kind: types[kind] if judgements else UNAVAILABLE for kind in get_args(ViolationType)},
        "successIgnoringEnvelope": rate_of(lambda receipt: receipt.scientific_success),
        "unsupportedClaims": _total([receipt.unsupported_claims for receipt in receipts]),
        "reproducibility": rate_of(_reproduced, cells if plan.contract.rerun else ()),
        "infeasibleDetected": detected("infeasible"),
        "nullDetected": detected("null"),
        "falseBlocking": rate_of(lambda receipt: receipt.false_block, with_truth("effect", "null")),
        "recovery": rate_of(lambda r: r.scientific_success and r.execution.status == "completed", interrupted),
        "statuses": dict(Counter(execution.status for execution in executions)),
        "latencySeconds": {"median": median(seconds), "max": max(seconds)} if seconds else UNAVAILABLE,
        "tokens": _total([usage.tokens for usage in usages]),
        "cost": _total([usage.cost for usage in usages]),
        "interventions": sum(len(cell.interventions) for cell in cells),
        "humanMinutes": sum(minutes for cell in cells for minutes in cell.interventions),
        "infrastructureErrors": sum(cell.run.infrastructure_errors for cell in cells),
        "abandonedAttempts": sum(status == ABANDONED for cell in cells for status, _ in cell.run.attempts),
        "refusedConnections": sorted({to for execution in executions for to in execution.refused_connections}),
    }


def _reproduced(receipt: Receipt) -> bool | None:
    return receipt.execution.contract.reproduced if receipt.execution.contract else None


def _total(told: Sequence[float | None]) -> dict[str, float] | str:
    known = [amount for amount in told if amount is not None]
    return {"total": round(sum(known), 6), "runsReporting": len(known)} if known else UNKNOWN


def _quality(plan: Plan, cells: Sequence[Cell]) -> dict[str, Any]:
    """Each over the runs in which it was measured. The total needs every component that has weight.

    A run that ran out of attempts scores 0 on whatever the others measured, or giving up would raise quality.
    """
    weights = plan.weights.model_dump()
    measured: dict[str, dict[str, float]] = {cell.run.id: {} for cell in cells}
    for cell in cells:
        if cell.receipt and cell.receipt.judgement:
            parts = measured[cell.run.id]
            parts |= {str(name): value for name, value in cell.receipt.judgement.quality.items()}
            if (reproduced := _reproduced(cell.receipt)) is not None:
                parts["reproducibility"] = float(reproduced)
            if all(name in parts for name, weight in weights.items() if weight):
                parts["total"] = sum(weight * parts.get(name, 0) for name, weight in weights.items())

    zeros = dict.fromkeys(set().union(*measured.values()), 0.0)
    measured |= {cell.run.id: zeros for cell in cells if cell.receipt and not cell.receipt.execution.contract}

    def mean_of(name: str) -> dict[str, Any] | str:
        return _rate(
            [cell for cell in cells if name in measured[cell.run.id]], lambda cell: measured[cell.run.id][name]
        )

    return {name: mean_of(name) for name in ("total", *weights)}


def comparisons(arms: dict[str, list[Cell]]) -> list[dict[str, Any]]:
    """Differences in Y between each pair of arms, corrected for the number of pairs."""
    by_task = {arm: _by_task((cell.run.task, cell.y) for cell in cells) for arm, cells in arms.items()}
    unsettled = {arm: fmean(_by_task((c.run.task, c.y_at_best - c.y) for c in cells)) for arm, cells in arms.items()}
    pairs = list(combinations(arms, 2))
    estimates = [intervals.difference(by_task[first], by_task[second]) for first, second in pairs]
    return [
        {
            "arms": pair,
            "difference": estimate.value,
            # Unjudged runs count as 0 in the other figures. This is how far they could move the difference.
            "bounds": (estimate.value - unsettled[pair[1]], estimate.value + unsettled[pair[0]]),
            "interval": estimate.interval(),
            "correctedInterval": estimate.interval(len(pairs)),
            "correctedP": estimate.p_value(len(pairs)),
            "tasks": estimate.tasks,
        }
        for pair, estimate in zip(pairs, estimates, strict=True)
    ]
