"""The report of `ask`: its fields, with how it is compared."""

from collections.abc import Iterable
from typing import Self

from engine_eval.ask.report.changes import changes
from engine_eval.ask.report.model import AskFields
from engine_eval.reports.changes import Change


class AskReport(AskFields):
    """An agent's replies to questions about evidence."""

    def changes_since(self, old: Self) -> Iterable[Change]:
        """Each measure's difference with its interval, then the gate and the questions that
        changed.
        """
        return changes(old, self)
