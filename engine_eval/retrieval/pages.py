"""Writes a retrieval or freshness report. Like the JSON, the page holds no body text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engine_eval.common.files import write_json
from engine_eval.host.watch import guard_lines
from engine_eval.reports.page import Page, Section
from engine_eval.retrieval.outcome import retriever_line


def write_report(report: Mapping[str, Any]) -> None:
    checks = report["cases" if report["kind"] == "retrieval" else "checks"]
    every = [{"name": "sync", "mode": "", **report["sync"]}, *checks] if "sync" in report else checks
    rows = [
        [
            check["name"],
            check["mode"],
            check["outcome"],
            "; ".join(failure["message"] for failure in check["failures"]),
            "abstained" if check.get("abstained") else ", ".join(str(hit["id"]) for hit in check.get("results", ())),
        ]
        for check in sorted(every, key=lambda check: check["passed"] is not False)
    ]
    sections = [Section("Checks", [["Name", "Mode", "Outcome", "Why", "Returned"], *rows])]
    if measured := {mode: values for mode, values in (report.get("metrics") or {}).items() if isinstance(values, dict)}:
        rows = [[mode, *(f"{value:.3f}" for value in values.values())] for mode, values in measured.items()]
        sections.insert(0, Section("Ranking", [["Mode", *next(iter(measured.values()))], *rows]))
    faults = [f"Could not read {fault}" for fault in report.get("snapshot", {}).get("faults", ())]
    sections.append(Section("Reading this report", notes=[*report["notes"], *guard_lines(report["guard"]), *faults]))
    path = Path(report["report"])
    page = Page(report["verdict"], [retriever_line(report)], sections, "good" if report["passed"] else "bad")
    page.write(path.with_suffix(".html"))
    write_json(path, report)
