"""The controls: each spoils a perfect output in one way, to show that a clause of the gate can
fire.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import pluggy

from engine_eval.gate.clauses import NETWORK, Breach, Clauses
from engine_eval.host.loading import implements
from engine_eval.host.plugins import Plugin
from engine_eval.host.watch import NETWORK_LAYERS, Watch
from engine_eval.reports.verdict import ClauseOutcome

CLOSED_PORT = ("closed-port", NETWORK)
NOT_STORED = "not checked: the Trial holds no pass with this wrapper"
# A control's name, and the clause that it must fire.
Aim = tuple[str, str]


@dataclass(frozen=True)
class Control:
    """Whether one way of spoiling the perfect output made its target clause fire."""

    name: str
    target: str
    # None where the Case gives the control nothing to act on, or the Trial lacks its process.
    ok: bool | None
    # The findings that the perfect output lacked.
    breaches: list[Breach] = field(default_factory=list)
    problem: str | None = None


@dataclass(frozen=True)
class WrappedProcess:
    """What came of a process that ran under a wrapper's `around_call`."""

    breaches: list[Breach]
    watch: Watch
    failure: str | None = None


def named_controls(gate: Clauses, required: Iterable[Aim]) -> list[Aim]:
    """Returns the required controls, then those that the detectors name.

    The required ones run whatever is disabled, so that switching a clause off cannot turn a
    failure into a pass.
    """
    controls = list(required)
    for plugin, hooks in gate.detectors.items():
        with gate.noting_errors(plugin):
            given = hooks.name_controls() or ()
            names = [given] if isinstance(given, str) else map(str, given)
            own = [(name, plugin.name) for name in names if name not in gate.other_wrappers]
            if not own:
                gate.problems[plugin] = (
                    f"{plugin} names no control, so nothing shows that it can fire"
                )
            controls += own
    return list(dict.fromkeys(controls))


def process_wrappers(gate: Clauses, required: Iterable[Aim]) -> list[Plugin]:
    """Returns the wrappers whose control needs a guarded process of its own."""
    wanted = {name for name, _ in named_controls(gate, required)}
    return [
        each
        for each, hooks in gate.wrappers.items()
        if each.name in wanted and implements(hooks, "around_call")
    ]


def reasons_for_distrust(gate: Clauses, controls: Iterable[Control]) -> list[str]:
    """Returns what is wrong with the detectors that broke and the controls that did not fire."""
    silent = [each for each in controls if each.ok is False]
    return gate.broken + [
        f"the control {each.name} did not fire {each.target}: {each.problem}" for each in silent
    ]


def clause_outcomes(
    controls: Sequence[Control],
    fired: Collection[str],
    unseen: Collection[str],
    idle: Collection[str] = (),
) -> dict[str, ClauseOutcome]:
    """Returns the outcome of each clause. One has passed only if it could have failed.

    `unseen` are the clauses that could not see all that the system did, and `idle` those that
    nothing put to the test.
    """

    def outcome(clause: str) -> ClauseOutcome:
        own = [control for control in controls if control.target == clause]
        if clause in fired:
            return "failed"
        if any(control.problem for control in own):
            return "not checked"
        if not any(control.ok for control in own):
            return "not exercised"
        if clause in unseen:
            return "not checked"
        return "not exercised" if clause in idle else "passed"

    return {
        clause: outcome(clause) for clause in (*(control.target for control in controls), *fired)
    }


class ControlJudge(ABC):
    """Runs the controls on one Case. An evaluation supplies the spoilt output."""

    def __init__(self, gate: Clauses) -> None:
        self._clauses = gate

    @abstractmethod
    def altered(self, hooks: pluggy.HookRelay) -> Iterable[list[Breach]]:
        """Yields, for each change that the wrapper makes, the findings that it caused."""

    @abstractmethod
    def wrapped(self, name: str) -> WrappedProcess | None:
        """Returns the stored process that ran under this wrapper, if there is one."""

    def own_control(self, name: str, target: str) -> Control | None:
        """Runs a control that the evaluation has itself. Returns None if `name` is a wrapper's."""
        return None

    def judge(self, required: Iterable[Aim]) -> list[Control]:
        """Runs every control."""
        return [
            self._control(name, target) for name, target in named_controls(self._clauses, required)
        ]

    def _control(self, name: str, target: str) -> Control:
        if not any(plugin.name == target for plugin in self._clauses.detectors):
            return Control(
                name, target, False, problem=f"the detector {target} is disabled or broken"
            )
        if own := self.own_control(name, target):
            return own
        wrapper = next((plugin for plugin in self._clauses.wrappers if plugin.name == name), None)
        if wrapper is None:
            return Control(
                name,
                target,
                False,
                problem=f"the wrapper {name} is disabled, broken or not installed",
            )
        hooks, problem = self._clauses.wrappers[wrapper], None
        try:
            changes = list(self.altered(hooks))
        except Exception as error:
            return Control(
                name, target, False, problem=f"{wrapper} raised {type(error).__name__}: {error}"
            )
        if process := self.wrapped(name):
            changes.append(process.breaches)
            problem = _fault_of(process, must_connect=(name, target) == CLOSED_PORT)
        if not changes:
            return Control(
                name, target, None, problem=NOT_STORED if implements(hooks, "around_call") else None
            )
        silent = sum(all(breach.clause != target for breach in caused) for caused in changes)
        if silent and not problem:
            problem = f"{silent} of its {len(changes)} changes caused no {target} finding"
        return Control(
            name, target, not problem, [breach for caused in changes for breach in caused], problem
        )


def _fault_of(process: WrappedProcess, *, must_connect: bool) -> str | None:
    if process.failure:
        return f"its process {process.failure}"
    watch = process.watch
    blind = NETWORK_LAYERS.intersection(watch.layers) - {seen.layer for seen in watch.connections}
    if must_connect and blind:
        return f"the guard's {' and '.join(sorted(blind))} layer saw no connection"
    return None
