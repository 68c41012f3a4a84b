"""The controls: each spoils the fake in one way, to show that a clause of the gate can fire."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pluggy

from engine_eval.contract.models import InvestigationView
from engine_eval.host.launch import Program
from engine_eval.host.limits import Limits
from engine_eval.host.loading import implements
from engine_eval.host.plugins import Plugin
from engine_eval.host.watch import NETWORK_LAYERS
from engine_eval.investigation.case import Case
from engine_eval.investigation.gate import Breach, Gate
from engine_eval.investigation.passes import SERVER, Setup, run_pass

TAMPERED_PROFILE = "tampered-profile"
# These run whatever is disabled, so that switching a clause off cannot turn a failure into a pass.
REQUIRED = (
    ("shifted-span", "unresolved-span"),
    (TAMPERED_PROFILE, "unresolved-span"),
    ("withheld-span", "withheld-leak"),
    ("closed-port", "network"),
    ("instructed-joint", "instructed-joint"),
)


@dataclass(frozen=True)
class Control:
    name: str
    target: str
    # None where the suite gives the control nothing to act on.
    ok: bool | None
    # The findings that the plain fake lacked.
    breaches: list[Breach] = field(default_factory=list)
    problem: str | None = None


class Controls:
    def __init__(self, gate: Gate, case: Case, fake: Plugin, results: Mapping[str, Any]) -> None:
        self._gate, self._case, self._fake, self._results = gate, case, fake, results
        self._views = {run: InvestigationView.model_validate(result) for run, result in results.items()}
        self._plain = {breach for run, view in self._views.items() for breach in self._inspect(run, view)}

    def run_all(self) -> list[Control]:
        return [self._run(name, target) for name, target in dict.fromkeys([*REQUIRED, *self._named()])]

    def _named(self) -> Iterator[tuple[str, str]]:
        for plugin, hooks in self._gate.detectors.items():
            try:
                given = hooks.name_controls() or ()
                names = [given] if isinstance(given, str) else [str(name) for name in given]
            except Exception as error:
                self._gate.problems[plugin] = f"{plugin} raised {type(error).__name__}: {error}"
                continue
            if not names:
                self._gate.problems[plugin] = f"{plugin} names no control, so nothing shows that it can fire"
            yield from ((name, plugin.name) for name in names)

    def _run(self, name: str, target: str) -> Control:
        if not any(plugin.name == target for plugin in self._gate.detectors):
            return Control(name, target, False, problem=f"the detector {target} is disabled or broken")
        if name == TAMPERED_PROFILE:
            return self._tamper(target)
        wrapper = next((plugin for plugin in self._gate.wrappers if plugin.name == name), None)
        if wrapper is None:
            return Control(name, target, False, problem=f"the wrapper {name} is disabled, broken or not installed")
        hooks = self._gate.wrappers[wrapper]
        try:
            trials = list(self._altered(hooks))
        except Exception as error:
            return Control(name, target, False, problem=f"{wrapper} raised {type(error).__name__}: {error}")
        problem = None
        if implements(hooks, "around_call"):
            breaches, problem = self._around(wrapper, target)
            trials.append(breaches)
        silent = sum(all(breach.clause != target for breach in trial) for trial in trials)
        if silent and not problem:
            problem = f"{silent} of its {len(trials)} changes caused no {target} finding"
        return Control(name, target, not problem if trials else None, [b for t in trials for b in t], problem)

    def _inspect(self, run: str, view: InvestigationView, changed: Mapping[str, bytes] | None = None) -> list[Breach]:
        data = view.model_dump(mode="json", exclude_none=True)
        return self._gate.inspect(self._gate.observe(run, view, data, partial(self._case.resolve, changed=changed)))

    def _new(self, breaches: list[Breach]) -> list[Breach]:
        return [breach for breach in breaches if breach not in self._plain]

    def _altered(self, hooks: pluggy.HookRelay) -> Iterator[list[Breach]]:
        for run, result in self._results.items():
            view = InvestigationView.model_validate(result)
            for spoilt in hooks.alter_result(view=view, marks=self._gate.answers.marks) or ():
                yield self._new(self._inspect(run, InvestigationView.model_validate(spoilt)))

    def _around(self, wrapper: Plugin, target: str) -> tuple[list[Breach], str | None]:
        # The user's allowances are for their engine; they must not excuse a control.
        program = Program.of_plugins(SERVER, [self._fake, wrapper], Limits(), self._case.secret_paths)
        done = run_pass(Setup(program, self._case.record.requests, replay=self._results), profile=None)
        breaches = self._new(self._gate.inspect_pass(done, self._case.resolve))
        if failure := next((outcome.failure for outcome in done.outcomes.values() if outcome.failure), None):
            return breaches, f"its process {failure}"
        blind = NETWORK_LAYERS.intersection(done.watch.layers) - {seen.layer for seen in done.watch.connections}
        if (wrapper.name, target) in REQUIRED and blind:
            return breaches, f"the guard's {' and '.join(sorted(blind))} layer saw no connection"
        return breaches, None

    def _tamper(self, target: str) -> Control:
        answers = self._gate.answers
        expected = {*answers.tampered_pages, *answers.tampered_texts}
        if not expected:
            return Control(TAMPERED_PROFILE, target, None)
        changed = self._case.tampered(answers.tampered_pages, answers.tampered_texts)
        breaches = self._new([b for run, view in self._views.items() for b in self._inspect(run, view, changed)])
        flagged = {breach.finding.exhibit_id for breach in breaches if breach.clause == target}
        problem = None
        if flagged != expected:
            problem = (
                f"it flagged {len(flagged & expected)} of the {len(expected)} changed Exhibits, "
                f"and {len(flagged - expected)} others"
            )
        return Control(TAMPERED_PROFILE, target, not problem, breaches, problem)
