"""Turns the outcome of any evaluation into its verdict and exit status."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from engine_eval.common.errors import Exit
from engine_eval.reports.guard import GuardReport

ClauseOutcome = Literal["passed", "failed", "not exercised", "not checked"]
SELF_TEST = "this was a self-test of the runner and the key, and scored no system"
_GRAVEST_FIRST = (Exit.UNTRUSTED, Exit.FAILED, Exit.CRASHED)


@dataclass(frozen=True)
class Problem:
    """Something that gives the command this exit status, unless there is a graver one."""

    status: Exit
    # Takes the summary's place when this problem decides the status.
    headline: str | None = None


@dataclass(frozen=True)
class Verdict:
    """The last line that a command prints, and its exit status."""

    line: str
    exit_code: int


def decide(
    summary: str,
    problems: Iterable[Problem] = (),
    remarks: Iterable[str] = (),
    guard: GuardReport | None = None,
) -> Verdict:
    """The gravest problem gives the status.

    The remarks follow the summary, as does any limit of the guard's word.
    """
    gravest = min(
        problems,
        key=lambda problem: _GRAVEST_FIRST.index(problem.status),
        default=Problem(Exit.PASSED),
    )
    parts = [gravest.headline or summary, *remarks]
    if guard and guard.network == "not checked":
        parts.append("the network was not checked")
    if guard and guard.offline is False:
        parts.append("the run was not offline")
    return Verdict("; ".join(parts), int(gravest.status))
