"""What a terminal shows of a retrieval or freshness report. Like the reports, it holds no body text."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from engine_eval.common.text import plural, table
from engine_eval.retrieval.outcome import failure_lines, retriever_line
from engine_eval.retrieval.sources.scan import Scan
from engine_eval.retrieval.workspace import Workspace

_FAULTS_SHOWN = 10


def retrieval_lines(report: Mapping[str, Any]) -> Iterator[str]:
    snapshot, sync = report["snapshot"], report["sync"]
    yield retriever_line(report)
    yield f"Snapshot: {plural(snapshot['documents'], 'document')} in {plural(len(snapshot['scopes']), 'scope')}"
    yield f"  Copied from {' and '.join(snapshot['origins'])}"
    yield from _missing_lines(snapshot["leftBehind"], snapshot["faults"][:_FAULTS_SHOWN])
    if len(snapshot["faults"]) > _FAULTS_SHOWN:
        yield f"  and {len(snapshot['faults']) - _FAULTS_SHOWN:,} more, which --list shows"
    if "first" in sync:
        first, reused = sync["first"], "; the index was reused" * sync["reusedIndex"]
        yield f"Sync: indexed {first['indexed']:,} and embedded {first['embedded']:,} ({sync['counts']}){reused}"
    yield ""
    if report["metrics"]:
        for mode, values in report["metrics"].items():
            shown = values if isinstance(values, str) else "  ".join(f"{name} {v:.3f}" for name, v in values.items())
            yield f"{mode:<10} {shown}"
    else:
        yield from _grid("Case", report["cases"], list(report["modes"]))
    yield ""
    yield from failure_lines(report, [("sync", sync), *((f"{c['name']}, {c['mode']}", c) for c in report["cases"])])
    yield from report["notes"]


def freshness_lines(report: Mapping[str, Any]) -> Iterator[str]:
    yield retriever_line(report)
    yield ""
    yield from _grid("State", report["checks"], list(report["modes"]))
    yield ""
    yield from failure_lines(report, ((f"state {c['state']}, {c['mode']}", c) for c in report["checks"]))
    yield from report["notes"]


def closing_lines(report: Mapping[str, Any]) -> list[str]:
    return [f"Report: {report['report']}", *Workspace(Path(report["workspace"])).warning()]


def listing(scan: Scan, left_behind: Mapping[str, int]) -> Iterator[str]:
    rows = [[scope or "(none)", name, document.title] for (scope, name), document in sorted(scan.documents.items())]
    yield from table([["Scope", "Id", "Title"], *rows])
    yield from _missing_lines(left_behind, scan.faults)


def _missing_lines(left_behind: Mapping[str, int], faults: list[str]) -> Iterator[str]:
    if left_behind:
        yield "  Left behind: " + ", ".join(f"{count} {kind}" for kind, count in left_behind.items())
    yield from (f"  Could not read {fault}" for fault in faults)


def _grid(heading: str, checks: list[Mapping[str, Any]], modes: list[str]) -> list[str]:
    rows: dict[str, dict[str, str]] = {}
    for check in checks:
        rows.setdefault(check["name"], {})[check["mode"]] = check["outcome"]
    return table([[heading, *modes], *([name, *(row.get(mode, "-") for mode in modes)] for name, row in rows.items())])
