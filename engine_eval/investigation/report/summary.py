"""The few lines that a terminal shows: what was scored, what failed, and where to look."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from engine_eval.common.render import ratio
from engine_eval.common.text import plural, table
from engine_eval.host.watch import guard_lines

_SHOWN = 4
_UNMET_SHOWN = 20


def engine_line(report: Mapping[str, Any]) -> str:
    engine = report["engine"]
    line = f"Engine: {engine['name']}"
    if engine["distribution"]:
        line += f" ({engine['distribution']} {engine['version']})"
    if engine["selfTest"]:
        return f"{line}. This is a self-test of the runner and the key; it says nothing about a real engine."
    if engine["requested"] == "real" and engine["distribution"] == "engine-eval":
        return f"{line}, the bundled rules engine, because no other engine is installed."
    return line


def build_lines(report: Mapping[str, Any]) -> Iterator[str]:
    build = report["build"]
    own = f" ({build['userPages']:,} of them yours)" if build["userPages"] else ""
    took = "" if build["seconds"] is None else f", built in {build['seconds']:.1f} s"
    yield f"Case: variant {report['variant']}, {plural(build['captures'], 'Capture')}{own}{took}"
    if left_out := build["leftOut"]:
        yield f"Left out {plural(len(left_out), 'file')}:"
        yield from (f"  {page['file']}: {page['cause']}" for page in left_out)
    if incomplete := build["captures"] - build["fieldBuilds"].get("built", 0):
        yield f"{plural(incomplete, 'Capture')} could be read only in part; field_builds in case.db has the causes."


def summary_lines(report: Mapping[str, Any], out: Path) -> Iterator[str]:
    yield engine_line(report)
    yield from build_lines(report)
    yield ""
    yield from _runs(report["runs"])
    yield ""
    for failure in report["failures"]:
        yield f"Failed in pass {failure['pass']} ({', '.join(failure['runs'])}): {failure['cause']}"
        yield f"  Its log: {out / failure['log']}"
        if failure["deniedAccess"]:
            yield "  The guard may have kept it from a file that it needs; --allow-read=PATH grants one."
    yield from _gate(report["gate"])
    yield _controls(report["controls"])
    yield from guard_lines(report["guard"])
    unmet = report["bar"]["unmet"]
    yield "Bar: not met" if unmet else "Bar: met"
    yield from (f"  {reason}" for reason in unmet[:_UNMET_SHOWN])
    if len(unmet) > _UNMET_SHOWN:
        yield f"  and {len(unmet) - _UNMET_SHOWN} more"
    yield from _why_missed(report["runs"])
    yield from (f"Plugin problem: {p}" for p in report["pluginProblems"] if p not in report["untrusted"])
    yield from (f"Cannot be trusted: {reason}" for reason in report["untrusted"])
    yield ""
    yield f"Report: {out / 'report.html'}"


def _runs(runs: Mapping[str, Any]) -> list[str]:
    rows = [["Run", "Recall", "Wrong Joints", "Unkeyed", "Forbidden", "Gaps", "Precision", "Coverage"]]
    for name, run in runs.items():
        found, missing = len(run["gaps"]["found"]), len(run["gaps"]["missing"])
        rows.append(
            [
                f"{name} failed" if run["failed"] else name,
                ratio(run["recall"]),
                ratio(run["wrongJoints"]),
                str(len(run["unkeyed"])),
                str(len(run["forbidden"])),
                f"{found}/{found + missing}",
                *(f"{run[m]['value']:.2f}" if run[m]["of"] else "-" for m in ("citationPrecision", "citationCoverage")),
            ]
        )
    return table(rows)


def _why_missed(runs: Mapping[str, Any]) -> Iterator[str]:
    answered = ((name, row) for name, run in runs.items() if not run["failed"] for row in run["rows"])
    missed = [(name, row) for name, row in answered if row["required"] and row["why"]]
    for name, row in missed[:_SHOWN]:
        yield f"Why {row['key']} was missed in {name}: {row['why']['reason']}"
        yield f"  It tests: {row['why']['tests']}"
    if len(missed) > _SHOWN:
        yield f"The report explains the other {len(missed) - _SHOWN}."


def _gate(gate: Mapping[str, Any]) -> Iterator[str]:
    unchecked = [clause for clause, outcome in gate["clauses"].items() if outcome == "not checked"]
    outcome = "passed" if gate["passed"] else f"failed ({', '.join(gate['fired'])})"
    yield f"Gate: {outcome}" + (f"; not checked: {', '.join(unchecked)}" if unchecked else "")
    for clause in gate["fired"]:
        findings = [finding for finding in gate["findings"] if finding["clause"] == clause]
        for finding in findings[:_SHOWN]:
            where = ", ".join(filter(None, (clause, finding["run"], finding["exhibit"])))
            yield f"  {where}: {finding['message']}"
        if len(findings) > _SHOWN:
            yield f"  {clause}: {len(findings) - _SHOWN:,} more"


def _controls(controls: list[Mapping[str, Any]]) -> str:
    idle = [control["name"] for control in controls if control["ok"] is None]
    line = f"Controls: {sum(control['ok'] is True for control in controls)} of {len(controls)} fired their clause"
    return line + (f"; not exercised: {', '.join(idle)}" if idle else "")
