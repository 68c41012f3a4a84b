"""What the retrieval and freshness reports have in common."""

import ipaddress
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.text import plural
from engine_eval.contract.retrieval import SearchResult
from engine_eval.host.watch import guard_lines, guard_section
from engine_eval.reports.environment import environment
from engine_eval.retrieval.candidate import Candidate
from engine_eval.retrieval.checks import bytes_used
from engine_eval.retrieval.modes import Budget
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.scan import Scan

FORMAT_VERSION = 1
NOT_SUPPORTED = "not supported"
_SHOWN = 20


def supported_modes(session: Session, wanted: list[str]) -> list[str]:
    """A retriever that cannot even say is taken to have them all, so that every check counts against it."""
    try:
        offered = session.modes()
    except RetrieverError as error:
        session.breakdown = str(error)
        return wanted
    if not (modes := [mode for mode in wanted if mode in offered]):
        raise EvalError(f"the retriever supports none of the modes asked for; it has: {', '.join(offered) or 'none'}")
    return modes


def judged(failures: Iterable[tuple[str, str]]) -> dict[str, Any]:
    listed = [{"check": check, "message": message} for check, message in failures]
    return {"passed": not listed, "outcome": "failed" if listed else "passed", "failures": listed}


def errored(error: RetrieverError) -> dict[str, Any]:
    return {"passed": False, "outcome": "error", "failures": [{"check": "error", "message": f"the retriever {error}"}]}


def unsupported() -> dict[str, Any]:
    return {"passed": None, "outcome": NOT_SUPPORTED, "failures": []}


def answer_section(result: SearchResult, scope: str | None, budget: Budget, scan: Scan) -> dict[str, Any]:
    """Names and titles come from the snapshot, so nothing that the retriever wrote gets into a report."""
    results = []
    for hit in result.hits[: 2 * budget.results]:
        key = (hit.scope, hit.id)
        document = scan.documents.get(key)
        named = (scan.id_in(scope, key), document.title, document.scope) if document else (None, None, None)
        results.append(
            dict(zip(("id", "title", "scope"), named, strict=True))
            | {"score": hit.score, "reason": hit.reason, "excerptTruncated": hit.excerpt_truncated}
        )
    return {
        "status": result.status,
        "abstained": result.abstained,
        "gaps": sorted(set(result.gaps)),
        "budget": {"results": budget.results, "bytes": budget.bytes, "bytesUsed": bytes_used(result)},
        "results": results,
    }


def report_frame(
    kind: str, candidate: Candidate, session: Session, checks: list[dict[str, Any]], folder: Path
) -> dict[str, Any]:
    guard = guard_section([session.watch])
    for connection in guard["connections"]:
        if not connection["allowed"] and not _is_plain_address(connection["destination"]):
            connection["destination"] = "a name that is not shown"
    ran = [check for check in checks if check["passed"] is not None]
    failed = guard["network"] == "failed" or any(check["outcome"] == "failed" for check in ran)
    crashed = bool(session.breakdown) or any(check["outcome"] == "error" for check in ran)
    passed = sum(check["passed"] for check in ran)
    verdict = f"{passed} of {plural(len(ran), 'check')} passed"
    verdict += "; the retriever tried to reach the network" * (guard["network"] == "failed")
    verdict += "; the retriever failed to answer" * crashed
    verdict += "; the network was not checked" * (guard["network"] == "not checked")
    verdict += "; the run was not offline" * (guard["offline"] is False)
    return {
        "formatVersion": FORMAT_VERSION,
        "kind": kind,
        "verdict": verdict,
        "exitCode": int(Exit.FAILED if failed else Exit.CRASHED if crashed else Exit.PASSED),
        "passed": not (failed or crashed),
        "retriever": candidate.about,
        "breakdown": session.breakdown,
        "log": str(folder / "retriever.log"),
        "guard": guard,
        "environment": environment(),
    }


def _is_plain_address(destination: str) -> bool:
    """A host name or socket path is the retriever's own text, and could carry a document's."""
    host = destination.rpartition(":")[0] or destination
    try:
        # The part after % in an IPv6 address is free text too.
        return "%" not in host and bool(ipaddress.ip_address(host.strip("[]")))
    except ValueError:
        return host == "localhost"


def failure_lines(report: Mapping[str, Any], checks: Iterable[tuple[str, Mapping[str, Any]]]) -> Iterator[str]:
    failures = [(name, failure) for name, check in checks for failure in check["failures"]]
    errors = dict.fromkeys(failure["message"] for _, failure in failures if failure["check"] == "error")
    lines = [f"Failed: {name}: {f['message']} ({f['check']})" for name, f in failures if f["check"] != "error"]
    yield from lines[:_SHOWN]
    if len(lines) > _SHOWN:
        yield f"{len(lines) - _SHOWN:,} more failures are in the report."
    yield from (f"Error: {error}" for error in errors)
    if report["breakdown"] and not errors:
        yield f"Error: the retriever {report['breakdown']}"
    if errors or report["breakdown"]:
        yield f"  Its log, which may hold private text: {report['log']}"
    refused = (c for c in report["guard"]["connections"] if not c["allowed"])
    yield from dict.fromkeys(f"Failed: the guard refused {c['call']} to {c['destination']}" for c in refused)
    yield from guard_lines(report["guard"])


def retriever_line(report: Mapping[str, Any]) -> str:
    about = report["retriever"]
    return f"Retriever: {about['name']}" + (
        f" ({about['distribution']} {about['version']})" if about["version"] else ""
    )
