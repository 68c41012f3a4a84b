"""Every endpoint, as a pure function of the plan and the runs. The plan fixes the denominators."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, median
from typing import get_args

from engine_eval.contract.receipt import Receipt, Truth, ViolationType
from engine_eval.study.ledger_rows import ABANDONED, Run
from engine_eval.study.plan import Plan
from engine_eval.study.quality import TOTAL, Bounds, Quality
from engine_eval.study.report_parts import (
    UNAVAILABLE,
    UNKNOWN,
    ArmEndpoints,
    Comparison,
    JudgedRate,
    Latency,
    Rate,
    Total,
    Unavailable,
    Unknown,
)
from engine_eval.trials import intervals


@dataclass(frozen=True)
class RunOutcome:
    """All that is known of one run."""

    run: Run
    # None until the run has been judged by the current oracle.
    receipt: Receipt | None
    # The minutes that each intervention took.
    interventions: list[float]

    @property
    def unjudged(self) -> bool:
        """Whether it is unfinished, or its oracle failed."""
        return self.receipt is None or self.receipt.scientific_success is None

    @property
    def gave_up(self) -> bool:
        """Whether it ran out of attempts, and so left nothing to judge."""
        return self.receipt is not None and self.receipt.execution.contract is None

    @property
    def y(self) -> bool:
        """The primary endpoint: success within the envelope, with no intervention."""
        return self.y_at_best and not self.unjudged

    @property
    def y_at_best(self) -> bool:
        """Y, with an unjudged run taken as a success."""
        receipt = self.receipt
        possible = receipt is None or (
            receipt.execution.within_envelope and receipt.scientific_success is not False
        )
        return possible and not self.interventions


_Results = Sequence[RunOutcome]
_Measure = Callable[[RunOutcome], float]
_Parts = dict[str, Rate | Unavailable]


def arm_endpoints(plan: Plan, results: _Results, quality: Quality) -> ArmEndpoints:
    """One arm's endpoints, from all its runs in one split."""
    receipts = [result.receipt for result in results if result.receipt]
    executions = [receipt.execution for receipt in receipts]
    usages = [execution.usage for execution in executions if execution.usage]
    seconds = [execution.seconds for execution in executions if execution.seconds is not None]
    interrupted = [
        result for result in results if result.receipt and result.receipt.execution.interrupted
    ]
    feasible = [result for result in results if plan.tasks[result.run.task].truth != "infeasible"]
    at_worst, at_best = _quality(quality, results)
    return ArmEndpoints(
        runs=len(results),
        not_finished=len(results) - len(receipts),
        evaluator_errors=sum(receipt.evaluator_error is not None for receipt in receipts),
        y=_rate(results, lambda result: result.y),
        y_at_best=_rate(results, lambda result: result.y_at_best),
        y_first_attempt=_rate(results, lambda result: result.y and not _lost_attempts(result)),
        quality=at_worst,
        quality_at_best=at_best,
        violations=_violations(receipts),
        success_ignoring_envelope=_judged_rate(results, lambda receipt: receipt.scientific_success),
        unsupported_claims=_total([receipt.unsupported_claims for receipt in receipts]),
        reproducibility=_judged_rate(results, _reproduced) if plan.contract.rerun else UNAVAILABLE,
        infeasible_detected=_detected(plan, results, "infeasible"),
        null_detected=_detected(plan, results, "null"),
        false_blocking=_judged_rate(feasible, lambda receipt: receipt.false_block),
        recovery=_judged_rate(interrupted, _recovered),
        statuses=Counter(execution.status for execution in executions),
        latency_seconds=Latency(median=median(seconds), max=max(seconds))
        if seconds
        else UNAVAILABLE,
        tokens=_total([usage.tokens for usage in usages]),
        cost=_total([usage.cost for usage in usages]),
        interventions=sum(len(result.interventions) for result in results),
        human_minutes=_finite_sum(
            minutes for result in results for minutes in result.interventions
        ),
        infrastructure_errors=sum(map(_lost_attempts, results)),
        abandoned_attempts=sum(result.run.attempts_with(ABANDONED) for result in results),
        refused_connections=sorted(
            {to for execution in executions for to in execution.refused_connections}
        ),
    )


def comparisons(arms: dict[str, list[RunOutcome]]) -> Iterator[Comparison]:
    """The difference in Y between each pair of arms, corrected for the number of pairs."""
    y = {arm: _by_task(own, lambda result: result.y) for arm, own in arms.items()}
    # How far its unjudged runs could raise each arm's Y.
    open_share = {
        arm: fmean(_by_task(own, lambda result: result.y_at_best - result.y))
        for arm, own in arms.items()
    }
    pairs = list(combinations(arms, 2))
    for first, second in pairs:
        estimate = intervals.difference(y[first], y[second])
        yield Comparison(
            arms=(first, second),
            difference=estimate.value,
            bounds=(estimate.value - open_share[second], estimate.value + open_share[first]),
            interval=estimate.interval(),
            corrected_interval=estimate.interval(len(pairs)),
            corrected_p=estimate.p_value(len(pairs)),
            tasks=estimate.clusters,
        )


def _by_task(results: _Results, measure: _Measure) -> list[float]:
    """The mean over each task's repeats, in the order of the tasks' names."""
    repeats = defaultdict(list)
    for result in results:
        repeats[result.run.task].append(measure(result))
    return [fmean(repeats[task]) for task in sorted(repeats)]


def _rate(results: _Results, measure: _Measure) -> Rate:
    estimate = intervals.rate(_by_task(results, measure))
    count = round(sum(map(measure, results)), 6)
    return Rate(value=estimate.value, interval=estimate.interval(), count=count, of=len(results))


def _judged_rate(results: _Results, test: Callable[[Receipt], object]) -> JudgedRate | Unavailable:
    unjudged = sum(result.unjudged for result in results)
    if unjudged == len(results):
        return UNAVAILABLE
    rate = _rate(results, lambda result: bool(result.receipt and test(result.receipt)))
    return JudgedRate(**rate.model_dump(), unjudged=unjudged)


def _detected(plan: Plan, results: _Results, truth: Truth) -> JudgedRate | Unavailable:
    relevant = [result for result in results if plan.tasks[result.run.task].truth == truth]
    return _judged_rate(
        relevant, lambda receipt: receipt.judgement and receipt.judgement.conclusion == truth
    )


def _lost_attempts(result: RunOutcome) -> int:
    return result.run.attempts_with("infrastructure_error")


def _reproduced(receipt: Receipt) -> bool | None:
    return receipt.execution.contract.reproduced if receipt.execution.contract else None


def _recovered(receipt: Receipt) -> bool | None:
    return receipt.scientific_success and receipt.execution.status == "completed"


def _total(reported: Sequence[float | None]) -> Total | Unknown:
    known = [amount for amount in reported if amount is not None]
    return (
        Total(total=round(_finite_sum(known), 6), runs_reporting=len(known)) if known else UNKNOWN
    )


def _finite_sum(amounts: Iterable[float]) -> float:
    """Finite amounts can add up to infinity, which JSON cannot hold."""
    return min(sum(amounts), sys.float_info.max)


def _violations(receipts: Sequence[Receipt]) -> dict[str, int | Unavailable]:
    judgements = [receipt.judgement for receipt in receipts if receipt.judgement]
    by_run = [{violation.type for violation in judgement.violations} for judgement in judgements]
    return {
        kind: sum(kind in kinds for kinds in by_run) if by_run else UNAVAILABLE
        for kind in get_args(ViolationType)
    }


def _quality(quality: Quality, results: _Results) -> tuple[_Parts, _Parts]:
    """Each part of quality over the tasks that measure it: with what is open as 0, and at
    its best.
    """
    scores = {result.run.id: quality.of_run(result.run.task, result.receipt) for result in results}

    def mean_of(name: str, end: Callable[[Bounds], float]) -> Rate | Unavailable:
        counted = [result for result in results if name in scores[result.run.id]]
        return (
            _rate(counted, lambda result: end(scores[result.run.id][name]))
            if counted
            else UNAVAILABLE
        )

    names = (TOTAL, *quality.weights)
    at_worst = {name: mean_of(name, lambda bounds: bounds.low) for name in names}
    return at_worst, {name: mean_of(name, lambda bounds: bounds.high) for name in names}
