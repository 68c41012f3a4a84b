"""Sums up a finished session: what ran, what the guard saw, and the verdict."""

import ipaddress
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine_eval.common.disk import require_room
from engine_eval.common.errors import Exit
from engine_eval.common.text import plural
from engine_eval.contract.gate import Connection
from engine_eval.host.system import System
from engine_eval.reports.guard import GuardReport
from engine_eval.reports.verdict import Problem, Verdict, decide
from engine_eval.retrieval.report_model import Check, Conclusion
from engine_eval.retrieval.session import Session
from engine_eval.retrieval.starting import LEFT_ENTRIES


def conclude(
    system: System,
    session: Session,
    checks: Sequence[Check],
    workspace: Path,
    out: Path,
    remarks: Sequence[str] = (),
    *,
    is_too_weak: bool = False,
) -> Conclusion:
    """The part of a report that is the same for both commands. The report will be written into
    `out`.

    If the test `is_too_weak`, a pass cannot be trusted. A failure still stands.
    """
    guard = GuardReport.of([session.dialogue.watch], system.options.limits.allow_read)
    guard.connections = [_without_private_text(connection) for connection in guard.connections]
    remarks = [*remarks, LEFT_ENTRIES] if session.left_entries else remarks
    verdict = _verdict(checks, guard, session.dialogue.breakdown, remarks)
    if is_too_weak and verdict.exit_code == Exit.PASSED:
        verdict = Verdict(
            f"the cases are too weak for a verdict: {verdict.line}", Exit.UNTRUSTED.value
        )
    if session.dialogue.breakdown or any(check.outcome == "error" for check in checks):
        require_room(workspace)
    return Conclusion(
        verdict=verdict.line,
        exit_code=verdict.exit_code,
        passed=verdict.exit_code == Exit.PASSED,
        retriever=system.info(),
        modes={
            mode: "supported" if has else "not supported" for mode, has in session.supports.items()
        },
        claims=sorted(session.claims) or None,
        breakdown=session.dialogue.breakdown,
        guard=guard,
        log=str(session.log),
        workspace=str(workspace),
        report=str(out / "report.json"),
    )


def _verdict(
    checks: Sequence[Check], guard: GuardReport, breakdown: str | None, more: Sequence[str]
) -> Verdict:
    """A failed check or a refused connection fails the retriever, and an error counts as
    a crash.
    """
    outcomes = [check.outcome for check in checks if check.passed is not None]
    problems = [Problem(Exit.FAILED)] if "failed" in outcomes else []
    remarks = []
    if guard.network == "failed":
        problems.append(Problem(Exit.FAILED))
        remarks.append("the retriever tried to reach the network")
    if breakdown or "error" in outcomes:
        problems.append(Problem(Exit.CRASHED))
        remarks.append("the retriever failed to answer")
    summary = f"{outcomes.count('passed')} of {plural(len(outcomes), 'check')} passed"
    return decide(summary, problems, [*remarks, *more], guard)


def _without_private_text(connection: Connection) -> Connection:
    """A host name or socket path is the retriever's own text, and could carry a document's."""
    if connection.allowed or _is_plain_address(connection.destination):
        return connection
    return replace(connection, destination="a name that is not shown")


def _is_plain_address(destination: str) -> bool:
    host = destination.rpartition(":")[0] or destination
    try:
        # The part after % in an IPv6 address is free text too.
        return "%" not in host and bool(ipaddress.ip_address(host.strip("[]")))
    except ValueError:
        return host == "localhost"
