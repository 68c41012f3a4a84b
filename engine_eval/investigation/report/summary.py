"""The few lines that a terminal shows: what was scored, what failed, and where to look."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from engine_eval.common.text import plural, table
from engine_eval.investigation.report.kind import RunReport
from engine_eval.investigation.report.model import Build, ControlResult, GateResult
from engine_eval.investigation.report.run_model import RunResult

_SHOWN = 4
_UNMET_SHOWN = 20


def build_lines(variant: str, build: Build) -> Iterator[str]:
    """The Case's size, and any of the user's pages that could not be read."""
    own = f" ({build.user_pages:,} of them yours)" if build.user_pages else ""
    took = "" if build.seconds is None else f", built in {build.seconds:.1f} s"
    yield f"Case: variant {variant}, {plural(build.captures, 'Capture')}{own}{took}"
    if build.left_out:
        yield f"Left out {plural(len(build.left_out), 'file')}:"
        yield from (f"  {page.file}: {page.cause}" for page in build.left_out)
    if incomplete := build.captures - build.field_builds.get("built", 0):
        yield (
            f"{plural(incomplete, 'Capture')} could be read only in part; "
            "field_builds in case.db has the causes."
        )


def summary_lines(report: RunReport, out: Path) -> Iterator[str]:
    """Everything but the verdict."""
    yield report.engine.line()
    yield from build_lines(report.variant, report.build)
    yield from ("", *_runs_table(report.runs), "")
    yield from report.notes
    for failure in report.failures:
        yield f"Failed in pass {failure.pass_number} ({', '.join(failure.runs)}): {failure.cause}"
        yield f"  Its log: {out / failure.log}"
        if failure.denied_access:
            yield (
                "  The guard may have kept it from a file that it needs; "
                "--allow-read=PATH grants one."
            )
    yield from _gate_lines(report.gate)
    yield report.twin.line()
    yield _controls_line(report.controls)
    yield from report.guard.lines()
    unmet = report.bar.unmet
    yield (
        f"Bar{' of the open track' if report.track == 'open' else ''}: "
        f"{'not met' if unmet else 'met'}"
    )
    yield from (f"  {reason}" for reason in unmet[:_UNMET_SHOWN])
    if len(unmet) > _UNMET_SHOWN:
        yield f"  and {len(unmet) - _UNMET_SHOWN} more"
    yield from _why_missed(report.runs)
    yield from (
        f"Plugin problem: {problem}"
        for problem in report.plugin_problems
        if problem not in report.untrusted
    )
    yield from (f"Cannot be trusted: {reason}" for reason in report.untrusted)
    yield ""
    yield f"Report: {out / 'report.html'}"


def _runs_table(runs: Mapping[str, RunResult]) -> list[str]:
    rows = [
        [
            "Run",
            "Recall",
            "Wrong Joints",
            "Unkeyed",
            "Unfounded",
            "Forbidden",
            "Gaps",
            "Precision",
            "Coverage",
        ]
    ]
    for name, run in runs.items():
        gaps = f"{len(run.gaps.found)}/{len(run.gaps.found) + len(run.gaps.missing)}"
        citing = [
            f"{ratio.value:.2f}" if ratio.of else "-"
            for ratio in (run.citation_precision, run.citation_coverage)
        ]
        counts = map(
            str,
            (
                run.recall,
                run.wrong_joints,
                len(run.unkeyed),
                len(run.unfounded),
                len(run.forbidden),
            ),
        )
        rows.append([f"{name} failed" if run.failed else name, *counts, gaps, *citing])
    return table(rows)


def _why_missed(runs: Mapping[str, RunResult]) -> Iterator[str]:
    missed = []
    for name, run in runs.items():
        if not run.failed:
            missed += [(name, row.key, row.why) for row in run.rows if row.required and row.why]
    for name, key, why in missed[:_SHOWN]:
        yield f"Why {key} was missed in {name}: {why.reason}"
        yield f"  It tests: {why.tests}"
    if len(missed) > _SHOWN:
        yield f"The report explains the other {len(missed) - _SHOWN}."


def _gate_lines(gate: GateResult) -> Iterator[str]:
    unchecked = [clause for clause, outcome in gate.clauses.items() if outcome == "not checked"]
    outcome = "passed" if gate.passed else f"failed ({', '.join(gate.fired)})"
    yield f"Gate: {outcome}" + (f"; not checked: {', '.join(unchecked)}" if unchecked else "")
    for clause in gate.fired:
        findings = [finding for finding in gate.findings if finding.clause == clause]
        for finding in findings[:_SHOWN]:
            where = ", ".join(filter(None, (clause, finding.run, finding.exhibit)))
            yield f"  {where}: {finding.message}"
        if len(findings) > _SHOWN:
            yield f"  {clause}: {len(findings) - _SHOWN:,} more"


def _controls_line(controls: list[ControlResult]) -> str:
    idle = [control.name for control in controls if control.ok is None and not control.problem]
    line = (
        f"Controls: {sum(control.ok is True for control in controls)} of {len(controls)} fired "
        "their clause"
    )
    return line + (f"; not exercised: {', '.join(idle)}" if idle else "")
