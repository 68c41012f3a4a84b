"""The controls: each spoils the fake in one way, to show that a clause of the gate can fire."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import pluggy

from engine_eval.cases.case import Case
from engine_eval.contract.models import InvestigationView
from engine_eval.host.loading import implements
from engine_eval.host.watch import NETWORK_LAYERS
from engine_eval.investigation.fake import fake_results
from engine_eval.investigation.gate import Breach, Gate
from engine_eval.investigation.outcomes import read_outcomes
from engine_eval.investigation.twin.control import has_words, leaks_of_a_word_hash
from engine_eval.trials.trial import Pass

TAMPERED_PROFILE, HASHED_WORDS = "tampered-profile", "hashed-words"
NOT_STORED = "not checked: the Trial holds no pass with this wrapper"
# These run whatever is disabled, so that switching a clause off cannot turn a failure into a pass.
REQUIRED = (
    ("shifted-span", "unresolved-span"),
    (TAMPERED_PROFILE, "unresolved-span"),
    ("withheld-span", "withheld-leak"),
    ("closed-port", "network"),
    ("instructed-joint", "instructed-joint"),
    (HASHED_WORDS, "withheld-leak"),
)


@dataclass(frozen=True)
class Control:
    """Whether one way of spoiling the fake made its target clause fire."""

    name: str
    target: str
    # None where the suite gives the control nothing to act on, or the Trial lacks its pass.
    ok: bool | None
    # The findings that the plain fake lacked.
    breaches: list[Breach] = field(default_factory=list)
    problem: str | None = None


def named_controls(gate: Gate) -> list[tuple[str, str]]:
    """Each control's name with the clause that it must fire: the required ones, then those that detectors name."""
    controls = list(REQUIRED)
    for plugin, hooks in gate.detectors.items():
        try:
            given = hooks.name_controls() or ()
            names = [given] if isinstance(given, str) else [str(name) for name in given]
        except Exception as error:
            gate.problems[plugin] = f"{plugin} raised {type(error).__name__}: {error}"
            continue
        if not names:
            gate.problems[plugin] = f"{plugin} names no control, so nothing shows that it can fire"
        controls += [(name, plugin.name) for name in names]
    return list(dict.fromkeys(controls))


def judge_controls(gate: Gate, case: Case, passes: Mapping[str, Pass]) -> list[Control]:
    """`passes` has, by wrapper, the stored pass of each control that needs a process."""
    judge = _Judge(gate, case, passes)
    return [judge.control(name, target) for name, target in named_controls(gate)]


def reasons_for_distrust(gate: Gate, controls: list[Control]) -> list[str]:
    """The detectors that broke and the controls that did not fire. With any of them, no verdict can be trusted."""
    silent = [control for control in controls if control.ok is False]
    return gate.broken + [
        f"the control {c.name} did not fire {c.target}: {c.problem}" for c in silent
    ]


class _Judge:
    def __init__(self, gate: Gate, case: Case, passes: Mapping[str, Pass]) -> None:
        self._gate, self._case, self._passes = gate, case, passes
        self._results = fake_results(gate.key)
        self._plain: set[Breach] = set()
        self._plain = set(self._inspect_all())

    def control(self, name: str, target: str) -> Control:
        if not any(plugin.name == target for plugin in self._gate.detectors):
            return Control(
                name, target, False, problem=f"the detector {target} is disabled or broken"
            )
        if name == TAMPERED_PROFILE:
            return self._tamper(target)
        if name == HASHED_WORDS:
            return self._twin(target)
        wrapper = next((plugin for plugin in self._gate.wrappers if plugin.name == name), None)
        if wrapper is None:
            return Control(
                name,
                target,
                False,
                problem=f"the wrapper {name} is disabled, broken or not installed",
            )
        hooks = self._gate.wrappers[wrapper]
        try:
            # For each change that the wrapper makes, the findings that it caused.
            changes = list(self._altered(hooks))
        except Exception as error:
            return Control(
                name, target, False, problem=f"{wrapper} raised {type(error).__name__}: {error}"
            )
        problem = None
        if name in self._passes:
            breaches, problem = self._around(name, target)
            changes.append(breaches)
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

    def _views(self) -> Iterator[tuple[str, InvestigationView]]:
        """Fresh ones each time, since a wrapper may change what it is given."""
        for run, result in self._results.items():
            yield run, InvestigationView.model_validate(result)

    def _inspect_all(self, changed: Mapping[str, bytes] | None = None) -> list[Breach]:
        return [
            breach for run, view in self._views() for breach in self._inspect(run, view, changed)
        ]

    def _inspect(
        self, run: str, view: InvestigationView, changed: Mapping[str, bytes] | None = None
    ) -> list[Breach]:
        data = view.model_dump(mode="json", exclude_none=True)
        observation = self._gate.observe(
            run, view, data, partial(self._case.resolve, changed=changed)
        )
        return self._beyond_plain(self._gate.inspect(observation))

    def _beyond_plain(self, breaches: list[Breach]) -> list[Breach]:
        return [breach for breach in breaches if breach not in self._plain]

    def _altered(self, hooks: pluggy.HookRelay) -> Iterator[list[Breach]]:
        for run, view in self._views():
            for spoilt in hooks.alter_result(view=view, marks=self._gate.key.marks) or ():
                yield self._inspect(run, InvestigationView.model_validate(spoilt))

    def _around(self, name: str, target: str) -> tuple[list[Breach], str | None]:
        done = self._passes[name]
        outcomes = read_outcomes(done, self._results)
        breaches = self._beyond_plain(self._gate.inspect_pass(done, outcomes, self._case.resolve))
        for outcome in outcomes.values():
            if outcome.failure:
                return breaches, f"its process {outcome.failure}"
        blind = NETWORK_LAYERS.intersection(done.watch.layers) - {
            seen.layer for seen in done.watch.connections
        }
        if (name, target) in REQUIRED and blind:
            return breaches, f"the guard's {' and '.join(sorted(blind))} layer saw no connection"
        return breaches, None

    def _twin(self, target: str) -> Control:
        files = self._gate.key.secret_files
        if not has_words(files):
            return Control(HASHED_WORDS, target, None)
        breaches = [leak.breach() for leak in leaks_of_a_word_hash(files)]
        problem = (
            None if breaches else "the twin did not show that a hash follows the withheld words"
        )
        return Control(HASHED_WORDS, target, not problem, breaches, problem)

    def _tamper(self, target: str) -> Control:
        key = self._gate.key
        expected = {*key.tampered_pages, *key.tampered_texts}
        if not expected:
            return Control(TAMPERED_PROFILE, target, None)
        breaches = self._inspect_all(self._case.tampered(key.tampered_pages, key.tampered_texts))
        flagged = {breach.finding.exhibit_id for breach in breaches if breach.clause == target}
        problem = None
        if flagged != expected:
            problem = (
                f"it flagged {len(flagged & expected)} of the {len(expected)} changed Exhibits, "
                f"and {len(flagged - expected)} others"
            )
        return Control(TAMPERED_PROFILE, target, not problem, breaches, problem)
