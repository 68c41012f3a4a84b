"""The report on one Case as JUnit tests."""

from collections.abc import Iterator

from engine_eval.investigation.report.model import RunFields
from engine_eval.reports.junit import Ending, JunitCase

_CLAUSE_ENDINGS: dict[str, Ending] = {"passed": "passed", "failed": "failure"}
_CONTROL_ENDINGS: dict[bool | None, Ending] = {True: "passed", False: "error", None: "skipped"}


def run_cases(report: RunFields) -> Iterator[JunitCase]:
    """Without --require-bar a miss does not fail the command, so it is a skipped test, which fails
    no build.
    """
    missed: Ending = "failure" if report.bar.required else "skipped"
    gap_missed: Ending = missed if report.track == "rules" else "skipped"
    for name, run in report.runs.items():
        for row in run.rows:
            if row.required:
                yield (
                    JunitCase(name, row.key, missed, row.why.reason)
                    if row.why
                    else JunitCase(name, row.key, "passed")
                )
        yield from (JunitCase(name, f"gap {key}", "passed") for key in run.gaps.found)
        yield from (
            JunitCase(name, f"gap {key}", gap_missed, why.reason)
            for key, why in run.gaps.why.items()
        )
    for clause, outcome in report.gate.clauses.items():
        messages = [finding.message for finding in report.gate.findings if finding.clause == clause]
        yield JunitCase(
            "gate",
            clause,
            _CLAUSE_ENDINGS.get(outcome, "skipped"),
            "; ".join(messages[:5]) or outcome,
        )
    for control in report.controls:
        yield JunitCase(
            "controls",
            control.name,
            _CONTROL_ENDINGS[control.ok],
            control.problem or "not exercised",
        )
    yield JunitCase(
        "evaluation", "bar", "passed" if report.bar.met else missed, "; ".join(report.bar.unmet)
    )
    for name, causes in (
        ("answered", [failure.cause for failure in report.failures]),
        ("trusted", report.untrusted),
    ):
        yield JunitCase("evaluation", name, "error" if causes else "passed", "; ".join(causes))
