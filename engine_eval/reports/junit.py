"""Any report as JUnit XML. It has a failure or an error exactly when the command's exit status is not 0."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from engine_eval.common.files import write_text
from engine_eval.common.text import printable

Report = Mapping[str, Any]
# A test's group, its name, how it ended ("failure", "error", "skipped", or nothing if it passed), and why.
Test = tuple[str, str, str, str]


def write_junit(report: Report, path: Path) -> None:
    kind = report["kind"]
    tests = list({"investigation": _investigation, "study": _study}.get(kind, _retrieval)(report))
    totals = {
        name: str(sum(test[2] == end for test in tests))
        for name, end in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped"))
    }
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", totals, name=f"engine-eval {kind}", tests=str(len(tests)))
    for group, name, end, why in tests:
        case = ElementTree.SubElement(suite, "testcase", classname=printable(group), name=printable(name))
        if end:
            ElementTree.SubElement(case, end, message=printable(why))
    ElementTree.indent(suites)
    write_text(path, '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(suites, "unicode") + "\n")


def remove_junit(path: Path) -> None:
    """So that a command that stops early leaves no earlier pass behind. Any other file is left alone."""
    if path.is_file():
        with path.open("rb") as file:
            if b"<testsuite " in (start := file.read(300)) and b'name="engine-eval ' in start:
                path.unlink()


def _investigation(report: Report) -> Iterator[Test]:
    # Without --require-bar a miss does not fail the command, so it must not fail the build.
    short = "failure" if report["bar"]["required"] else "skipped"
    for name, run in report["runs"].items():
        for row in (row for row in run["rows"] if row["required"]):
            yield name, row["key"], "" if row["found"] else short, row["why"]["reason"] if row["why"] else ""
        yield from ((name, f"gap {key}", "", "") for key in run["gaps"]["found"])
        yield from ((name, f"gap {key}", short, why["reason"]) for key, why in run["gaps"]["why"].items())
    for clause, outcome in report["gate"]["clauses"].items():
        messages = [finding["message"] for finding in report["gate"]["findings"] if finding["clause"] == clause]
        yield (
            "gate",
            clause,
            {"passed": "", "failed": "failure"}.get(outcome, "skipped"),
            "; ".join(messages[:5]) or outcome,
        )
    for control in report["controls"]:
        yield (
            "controls",
            control["name"],
            {True: "", False: "error", None: "skipped"}[control["ok"]],
            control["problem"] or "not exercised",
        )
    yield "evaluation", "bar", "" if report["bar"]["met"] else short, "; ".join(report["bar"]["unmet"])
    for name, causes in (
        ("answered", [failure["cause"] for failure in report["failures"]]),
        ("trusted", report["untrusted"]),
    ):
        yield "evaluation", name, "error" if causes else "", "; ".join(causes)


def _retrieval(report: Report) -> Iterator[Test]:
    ends = {"passed": "", "failed": "failure", "error": "error"}
    sync = [{"mode": "sync", "name": "sync", **report["sync"]}] if "sync" in report else []
    for check in (*sync, *(report.get("cases") or report["checks"])):
        why = "; ".join(failure["message"] for failure in check["failures"]) or check["outcome"]
        yield check["mode"], check["name"], ends.get(check["outcome"], "skipped"), why
    yield "guard", "network", ends.get(report["guard"]["network"], "skipped"), report["guard"]["network"]
    yield "evaluation", "answered", "error" if report["breakdown"] else "", report["breakdown"] or ""


def _study(report: Report) -> Iterator[Test]:
    """An arm that does badly is a study's result, and no failure of it."""
    for run in report["runs"]:
        end = "error" if run["evaluatorError"] else "" if run["y"] == 1 else "skipped"
        yield (
            run["arm"],
            f"{run['task']} {run['repeat']}",
            end,
            run["evaluatorError"] or ("Y = 0" if run["y"] == 0 else "not finished"),
        )
