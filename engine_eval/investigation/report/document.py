"""report.json. The other forms of the report are drawn from it."""

import re
from collections.abc import Callable
from typing import Any

from engine_eval.common.environment import environment
from engine_eval.host.watch import guard_section
from engine_eval.investigation.case import Case
from engine_eval.investigation.contender import Contender
from engine_eval.investigation.controls import Control
from engine_eval.investigation.gate import Breach, Gate
from engine_eval.investigation.report.runs import run_section
from engine_eval.investigation.scoring import COMPARED, Scored
from engine_eval.investigation.verdict import verdict
from engine_eval.investigation.wording import Wording, listed

FORMAT_VERSION = 1
_DENIED = re.compile("Permission denied|EACCES|No module named|Cannot find module")


def log_name(pass_number: int) -> str:
    return f"logs/pass-{pass_number}.log"


def build_section(case: Case) -> dict[str, Any]:
    record = case.record
    return {
        "captures": record.captures,
        "exhibits": record.exhibits,
        "seconds": case.build_seconds(),
        "fieldBuilds": record.field_builds,
        "notRead": record.not_read,
        "userPages": len(record.user_pages),
        "leftOut": [page.model_dump() for page in record.left_out],
        "manifestHead": record.head,
    }


def report_document(
    case: Case, gate: Gate, scored: Scored, controls: list[Control], contender: Contender
) -> dict[str, Any]:
    require_bar = contender.options.require_bar
    words = Wording(gate.answers)
    guard = guard_section(done.watch for done in scored.passes)
    silent = [f"the control {c.name} did not fire {c.target}: {c.problem}" for c in controls if c.ok is False]
    untrusted = [*gate.broken, *silent]
    failures = [
        {
            "pass": f.pass_number,
            "runs": f.runs,
            "cause": words.text(f.cause, 600),
            "log": log_name(f.pass_number),
            "deniedAccess": bool(_DENIED.search(scored.passes[f.pass_number - 1].log + f.cause)),
        }
        for f in scored.failures
    ]
    unmet = [
        *map(str, scored.unmet),
        *(f"{listed(f.runs)}: no result in pass {f.pass_number}" for f in scored.failures),
    ]
    status, line = verdict(
        untrusted=bool(untrusted),
        gate_passed=not scored.breaches,
        fell_short=bool(scored.unmet),
        crashed=bool(failures),
        require_bar=require_bar,
    )
    clauses = {plugin.name: "failed" if plugin.name in scored.fired else "passed" for plugin in gate.detectors}
    exercised = {control.target for control in controls if control.ok is not None}
    clauses |= dict.fromkeys(clauses.keys() - exercised - set(scored.fired), "not exercised")
    clauses |= {c.target: "not checked" for c in controls if c.ok is False and c.target not in scored.fired}
    if clauses.get("network") == "passed" and guard["network"] == "not checked":
        clauses["network"] = "not checked"
        line += "; the network was not checked"
    if guard["offline"] is False:
        line += "; the run was not offline"
    report = {
        "formatVersion": FORMAT_VERSION,
        "kind": "investigation",
        "verdict": line,
        "exitCode": int(status),
        "variant": case.record.variant,
        "suite": case.record.suite,
        "suiteHash": case.record.suite_hash,
        "keyHash": gate.answers.key_hash,
        "engine": contender.about(),
        "build": build_section(case),
        "runs": {
            run: run_section(run, score, scored.passes[0].outcomes[run].reply, gate.answers, words)
            for run, score in scored.runs.items()
        },
        "failures": failures,
        "determinism": {
            "equal": scored.passes_agree,
            "byteEqual": scored.byte_equal,
            "passes": [{"pid": done.watch.pid, "profile": str(done.profile)} for done in scored.passes[:COMPARED]],
        },
        "tampering": _tampering(scored),
        "gate": {
            "passed": not scored.breaches,
            "fired": scored.fired,
            "clauses": clauses,
            "findings": [{**_finding(breach, words), "passes": passes} for breach, passes in scored.breaches.items()],
        },
        "controls": [_control(control, words) for control in controls],
        "untrusted": untrusted,
        "bar": {
            "met": not unmet,
            "required": require_bar,
            "unmet": unmet,
            "shortfalls": [{"kind": s.kind, "run": s.run, "count": s.count} for s in scored.unmet],
        },
        "guard": {**guard, "allowRead": [str(path) for path in contender.options.limits.allow_read]},
        "plugins": [
            {"kind": plugin.kind, **plugin.identity()}
            for plugin in (contender.plugin, *gate.wrappers, *gate.detectors)
            if plugin
        ],
        "pluginProblems": list(gate.problems.values()),
        "environment": environment(),
    }
    redacted: dict[str, Any] = _each_string(report, gate.answers.marks.secret.redact)
    return redacted


def _tampering(scored: Scored) -> dict[str, Any]:
    scores = scored.tampering.values()
    return {
        "skipped": scored.tampering_skipped,
        "staleSupport": sum(len(score.stale_support) for score in scores) if scores else None,
        "lostJoints": sum(len(score.lost) for score in scores) if scores else None,
    }


def _finding(breach: Breach, words: Wording) -> dict[str, Any]:
    finding = breach.finding
    return {
        "clause": breach.clause,
        "run": breach.run,
        "message": words.text(str(finding.message), 600),
        "jointId": finding.joint_id and words.text(str(finding.joint_id), 80),
        "exhibitId": finding.exhibit_id and words.text(str(finding.exhibit_id), 80),
        "exhibit": finding.exhibit_id and words.name(str(finding.exhibit_id)),
    }


def _control(control: Control, words: Wording) -> dict[str, Any]:
    return {
        "name": control.name,
        "target": control.target,
        "fired": sorted({breach.clause for breach in control.breaches}),
        "ok": control.ok,
        "problem": control.problem,
        "findings": [_finding(breach, words) for breach in dict.fromkeys(control.breaches)],
    }


def _each_string(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {change(name): _each_string(item, change) for name, item in data.items()}
    if isinstance(data, list | tuple):
        return [_each_string(item, change) for item in data]
    return change(data) if isinstance(data, str) else data
