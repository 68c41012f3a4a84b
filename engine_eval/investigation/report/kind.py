"""The report of one Trial of an engine: its fields, with how it is compared and listed as tests."""

from collections.abc import Iterator
from typing import Self

from engine_eval.investigation.report.changes import run_changes
from engine_eval.investigation.report.junit import run_cases
from engine_eval.investigation.report.model import RunFields
from engine_eval.reports.changes import Change
from engine_eval.reports.junit import JunitCase


class RunReport(RunFields):
    """The report of `run` on one Case. Withheld text is redacted from it."""

    def changes_since(self, old: Self) -> Iterator[Change]:
        """Rows, gaps, findings and the bar; and, as notes, the wrong Joints and the cost."""
        return run_changes(old, self)

    def junit_cases(self) -> Iterator[JunitCase]:
        """One test for each required row, gap, clause and control."""
        return run_cases(self)
