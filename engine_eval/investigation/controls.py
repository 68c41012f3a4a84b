"""The controls of an engine's gate, which spoil the results of the key-backed fake."""

from collections.abc import Iterator, Mapping
from functools import partial

import pluggy

from engine_eval.cases.case import Case
from engine_eval.contract.models import InvestigationView
from engine_eval.gate.clauses import Breach
from engine_eval.gate.controls import CLOSED_PORT, Control, ControlJudge, WrappedProcess
from engine_eval.investigation.fake import fake_results
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.outcomes import read_outcomes
from engine_eval.investigation.twin.control import has_words, leaks_of_a_word_hash
from engine_eval.trials.trial import Pass

TAMPERED_PROFILE, HASHED_WORDS = "tampered-profile", "hashed-words"
REQUIRED = (
    ("shifted-span", "unresolved-span"),
    (TAMPERED_PROFILE, "unresolved-span"),
    ("withheld-span", "withheld-leak"),
    CLOSED_PORT,
    ("instructed-joint", "instructed-joint"),
    (HASHED_WORDS, "withheld-leak"),
)


def judge_controls(gate: Gate, case: Case, passes: Mapping[str, Pass]) -> list[Control]:
    """Runs every control. `passes` has, by wrapper, the stored pass of each that needs
    a process.
    """
    return _ResultControls(gate, case, passes).judge(REQUIRED)


class _ResultControls(ControlJudge):
    def __init__(self, gate: Gate, case: Case, passes: Mapping[str, Pass]) -> None:
        super().__init__(gate)
        self._gate, self._case, self._passes = gate, case, passes
        self._results = fake_results(gate.key)
        self._plain: set[Breach] = set()
        self._plain = set(self._inspect_all())

    def own_control(self, name: str, target: str) -> Control | None:
        if name == TAMPERED_PROFILE:
            return self._tamper(target)
        return self._twin(target) if name == HASHED_WORDS else None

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
        return self._beyond_plain(self._gate.inspect(observation, run))

    def _beyond_plain(self, breaches: list[Breach]) -> list[Breach]:
        return [breach for breach in breaches if breach not in self._plain]

    def altered(self, hooks: pluggy.HookRelay) -> Iterator[list[Breach]]:
        for run, view in self._views():
            for spoilt in hooks.alter_result(view=view, marks=self._gate.key.marks) or ():
                yield self._inspect(run, InvestigationView.model_validate(spoilt))

    def wrapped(self, name: str) -> WrappedProcess | None:
        if (done := self._passes.get(name)) is None:
            return None
        outcomes = read_outcomes(done, self._results)
        breaches = self._beyond_plain(self._gate.inspect_pass(done, outcomes, self._case.resolve))
        failures = (outcome.failure for outcome in outcomes.values() if outcome.failure)
        return WrappedProcess(breaches, done.watch, next(failures, None))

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
