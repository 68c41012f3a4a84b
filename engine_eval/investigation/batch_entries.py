"""What a batch counts of each Trial of an investigation engine."""

from collections.abc import Iterator

from engine_eval.cases.resolved_key import Track, counts_in_recall
from engine_eval.cases.suite.key import KeyFile
from engine_eval.common.errors import Exit
from engine_eval.common.text import plural
from engine_eval.host.system import SystemInfo
from engine_eval.investigation.report.kind import RunReport
from engine_eval.reports.report import Ratio
from engine_eval.reports.verdict import Problem, decide
from engine_eval.reports.weak_spots import ranked
from engine_eval.trials.batch_plan import Slot
from engine_eval.trials.batch_report import FELL_SHORT, BatchReport, Measure, TrialEntry


def scored_entry(slot: Slot, report: RunReport) -> TrialEntry:
    """An engine that did not answer, or whose evaluation cannot be trusted, has not shown that it
    passes the gate.
    """
    runs = report.runs.values()
    faults = [f"broke the clause {clause}" for clause in report.gate.fired]
    if report.failures:
        faults.append("failed to answer")
    is_trusted = not report.untrusted
    return TrialEntry(
        variant=slot.variant,
        repeat=slot.repeat,
        folder=slot.folder,
        verdict=report.verdict,
        exit_code=report.exit_code,
        counts=_counts(
            recall=Ratio.total([run.recall for run in runs]),
            wrong=Ratio.total([run.wrong_joints for run in runs], if_none=0.0),
            bar_met=is_trusted and report.bar.met,
            gate_passed=is_trusted and not faults,
        ),
        misses=list(dict.fromkeys(_misses(report))),
        faults=faults,
        weak_spots=report.weak_spots,
        world=report.world,
        deterministic=report.determinism.equal,
        seconds=round(sum(run.cost.seconds or 0 for run in runs), 4),
        manifest_head=report.build.manifest_head,
        key_hash=report.key_hash,
    )


def unscored_entry(key: KeyFile, track: Track, slot: Slot, cause: str) -> TrialEntry:
    """For a Trial that we could not make or score. It counts as having found nothing."""
    keyed = sum(len(set(row.runs)) for row in key.joints if counts_in_recall(row.reach, track))
    return TrialEntry(
        variant=slot.variant,
        repeat=slot.repeat,
        folder=slot.folder,
        verdict=f"not scored: {cause}",
        exit_code=int(Exit.UNTRUSTED),
        counts=_counts(
            Ratio.share(0, keyed), Ratio.share(0, 0, if_none=0.0), bar_met=False, gate_passed=False
        ),
    )


def batch_report(engine: SystemInfo, track: Track, trials: list[TrialEntry]) -> BatchReport:
    """The batch's exit status is the gravest of its Trials'."""
    measures = {name: Measure.over(name, trials) for name in trials[0].counts}
    passed, met = measures["gatePassed"].count, measures["barMet"].count
    summary = f"gate passed in {passed:,} of {plural(len(trials), 'Trial')}, bar met in {met:,}"
    statuses = [Exit(trial.exit_code) for trial in trials if trial.exit_code]
    remarks = []
    if untrusted := statuses.count(Exit.UNTRUSTED):
        remarks.append(f"{untrusted:,} cannot be trusted")
    # What qualifies one Trial's verdict, such as a connection that was allowed, qualifies the
    # batch's.
    for trial in trials:
        remarks += trial.verdict.split("; ")[1:] if trial.manifest_head else []
    verdict = decide(summary, map(Problem, statuses), dict.fromkeys(remarks))
    spots = [spot for trial in trials for spot in trial.weak_spots]
    return BatchReport(
        verdict=verdict.line,
        exit_code=verdict.exit_code,
        engine=engine,
        track=track,
        measures=measures,
        weak_spots=ranked((spot.group, spot.name, spot.count, spot.of) for spot in spots),
        trials=trials,
    )


def _counts(recall: Ratio, wrong: Ratio, *, bar_met: bool, gate_passed: bool) -> dict[str, Ratio]:
    return {
        "recall": recall,
        "wrongJoints": wrong,
        "barMet": Ratio.share(int(bar_met), 1),
        "gatePassed": Ratio.share(int(gate_passed), 1),
    }


def _misses(report: RunReport) -> Iterator[str]:
    for name, run in report.runs.items():
        yield from (
            f"missed {row.key} in {name}" for row in run.rows if row.required and not row.found
        )
        yield from (
            f"missed the gap {key} in {name}" for key in run.gaps.missing if report.track == "rules"
        )
        yield from (
            f"proposed the forbidden Joint {match.key} in {name}" for match in run.forbidden
        )
    for shortfall in report.bar.other_shortfalls():
        yield f"{FELL_SHORT} {shortfall.kind}" + (f" in {shortfall.run}" if shortfall.run else "")
