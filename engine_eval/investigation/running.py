"""Runs an engine's passes on a Case, and records them as a Trial. Nothing here judges the engine."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.common.progress import Progress, silent
from engine_eval.host.launch import plugin_program
from engine_eval.host.limits import Limits
from engine_eval.host.loading import implements
from engine_eval.host.system import System, SystemOptions
from engine_eval.investigation.controls import named_controls
from engine_eval.investigation.fake import fake_results, is_fake
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.outcomes import gave_nothing
from engine_eval.investigation.passes import Setup, run_pass
from engine_eval.trials.trial import Pass, Settings, Trial


class Runner:
    """One engine, with its guard set up. Made before the Case is built, so that a mistake costs no time."""

    def __init__(self, options: SystemOptions, secret: Iterable[Path], *, require_bar: bool = False) -> None:
        self.engine = System("engine", options, default="key")
        self.program = self.engine.program(secret)
        self.settings = Settings.of(self.engine, require_bar=require_bar)

    def gate(self, key: ResolvedKey) -> Gate:
        """The detectors and wrappers that are installed and enabled."""
        return Gate(self.engine.catalogue, self.settings.system.distribution, key)

    def trial(self, case: Case, key: ResolvedKey, case_inputs: str | None, progress: Progress = silent) -> Trial:
        """Two passes on the Case, one on a tampered copy, and the passes of the controls."""
        passes = self._passes(case, key, progress)
        progress("Controls", 0, 1)
        return Trial(
            settings=self.settings,
            manifest_head=case.record.head,
            case_inputs=case_inputs,
            passes=passes,
            control_passes=self.control_passes(case, self.gate(key)),
        )

    def control_passes(self, case: Case, gate: Gate) -> dict[str, Pass]:
        """One pass of the fake under each wrapper that acts around the call."""
        fake = self.engine.catalogue.bundled("engines", "key")
        wanted = {name for name, _ in named_controls(gate)}
        passes = {}
        for wrapper, hooks in gate.wrappers.items():
            if wrapper.name in wanted and implements(hooks, "around_call"):
                # The user's allowances are for their engine; they must not excuse a control.
                program = plugin_program([fake, wrapper], Limits(), [case.out])
                setup = Setup(program, case.record.requests, replay=fake_results(gate.key))
                passes[wrapper.name] = run_pass(setup, profile=None)
        return passes

    def _passes(self, case: Case, key: ResolvedKey, progress: Progress) -> list[Pass]:
        replay = fake_results(key) if is_fake(self.settings.system) else None
        setup = Setup(self.program, case.record.requests, self.engine.options.params, replay)
        changed = {} if replay else case.tampered(key.tampered_pages, key.tampered_texts)
        plan = [{}, {}, changed] if changed else [{}, {}]
        runs = len(setup.requests)

        def show(finished_passes: int, finished_runs: int) -> None:
            stage = f"Pass {finished_passes + 1} of {len(plan)}"
            progress(stage, finished_passes * runs + finished_runs, len(plan) * runs)

        passes: list[Pass] = []
        for changes in plan:
            done = run_pass(setup, case.profile, changes, partial(show, len(passes)))
            if changes:
                done.tampered_pages, done.tampered_texts = key.tampered_pages, key.tampered_texts
            passes.append(done)
            # Waiting out the same hang again would tell the user nothing new.
            if gave_nothing(done):
                break
        return passes
