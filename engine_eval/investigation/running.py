"""Runs an engine's passes on a Case, and records them as a Trial. It judges only which passes scoring will need."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey, Track
from engine_eval.cases.twin.alteration import TWIN, Alteration
from engine_eval.cases.worlds.seeds import hide_seeds
from engine_eval.common.progress import Progress, silent
from engine_eval.host.launch import plugin_program
from engine_eval.host.limits import Limits
from engine_eval.host.loading import implements
from engine_eval.host.system import System, SystemOptions
from engine_eval.investigation.controls import named_controls
from engine_eval.investigation.fake import fake_results, is_fake
from engine_eval.investigation.gate import WITHHELD_LEAK, Gate
from engine_eval.investigation.outcomes import gave_nothing, read_outcomes
from engine_eval.investigation.passes import Launcher, Setup, Work, run_pass
from engine_eval.investigation.profile_copies import ProfileCopies, profile_copies
from engine_eval.investigation.twin.comparison import Comparison
from engine_eval.trials.trial import Pass, Settings, Trial


class Runner:
    """One engine, with its guard set up. Made before the Case is built, so that a mistake costs no time."""

    def __init__(
        self, options: SystemOptions, secret: Iterable[Path], *, require_bar: bool = False, track: Track = "rules"
    ) -> None:
        hide_seeds()
        self.engine = System("engine", options, default="key")
        self.program = self.engine.program(secret)
        self._setup = Setup(self.program, options.params)
        self.settings = Settings.of(self.engine, require_bar=require_bar, track=track)

    def gate(self, key: ResolvedKey) -> Gate:
        """The detectors and wrappers that are installed and enabled."""
        return Gate(self.engine.catalogue, self.settings.system.distribution, key)

    @contextmanager
    def launcher(self) -> Iterator[Launcher]:
        """What runs a Trial's passes. Enter it before the Case is built, and the first process starts meanwhile."""
        with Launcher() as launcher:
            launcher.start_early(self._setup)
            yield launcher

    def trial(
        self, launcher: Launcher, case: Case, key: ResolvedKey, case_inputs: str | None, progress: Progress = silent
    ) -> Trial:
        """A pass on the Case, on its twin and on a tampered copy; any that explain a difference; and the controls'."""
        gate = self.gate(key.on_track(self.settings.track))
        controls = self._control_setups(case, gate)
        with profile_copies(case) as copies:
            passes = self._passes(launcher, case, copies, gate, progress, then=controls.values())
        progress("Controls", 0, 1)
        return Trial(
            settings=self.settings,
            manifest_head=case.record.head,
            case_inputs=case_inputs,
            passes=passes,
            control_passes={name: launcher.run(setup, _control_work(case, gate)) for name, setup in controls.items()},
        )

    def control_passes(self, case: Case, gate: Gate) -> dict[str, Pass]:
        """The controls' passes alone."""
        setups = self._control_setups(case, gate)
        return {name: run_pass(setup, _control_work(case, gate)) for name, setup in setups.items()}

    def _control_setups(self, case: Case, gate: Gate) -> dict[str, Setup]:
        """The fake, under each wrapper that acts around the call."""
        fake = self.engine.catalogue.bundled("engines", "key")
        wanted = {name for name, _ in named_controls(gate)}
        return {
            # The user's allowances are for their engine; they must not excuse a control.
            wrapper.name: Setup(plugin_program([fake, wrapper], Limits(), [case.out]))
            for wrapper, hooks in gate.wrappers.items()
            if wrapper.name in wanted and implements(hooks, "around_call")
        }

    def _passes(
        self,
        launcher: Launcher,
        case: Case,
        copies: ProfileCopies,
        gate: Gate,
        progress: Progress,
        then: Iterable[Setup],
    ) -> list[Pass]:
        key, requests = gate.key, case.record.requests
        replay = fake_results(key) if is_fake(self.settings.system) else None
        tampered = {} if replay else case.tampered(key.tampered_pages, key.tampered_texts)
        runs, planned = len(requests), 3 if tampered else 2
        passes: list[Pass] = []

        def run(alteration: Alteration | None = None, changes: Mapping[str, bytes] | None = None) -> bool:
            """Adds a pass. False if there should be no more: waiting out the same hang again would show nothing new."""
            number = len(passes) + 1
            stage = f"Pass {number} of {planned}" if number <= planned else f"Pass {number}, as the twin's differed"

            def show(finished_runs: int) -> None:
                progress(stage, len(passes) * runs + finished_runs, max(number, planned) * runs)

            contents = key.secret_files.altered(alteration) if alteration else None
            work = Work(requests, copies, changes or {}, contents, replay)
            passes.append(launcher.run(self._setup, work, show, then=[self._setup] if number < planned else then))
            passes[-1].alteration = alteration
            if changes:
                passes[-1].tampered_pages, passes[-1].tampered_texts = key.tampered_pages, key.tampered_texts
            # Failing on other secret files alone may itself give them away, so that is followed up like any difference.
            return not (passes[-1].timed_out if alteration else gave_nothing(passes[-1]))

        is_answering = run() and run(TWIN if key.secret_files else None) and (not tampered or run(None, tampered))
        if is_answering and key.secret_files:
            comparison = Comparison(passes[0], passes[1], key.secret_files, thorough=not self.settings.allow_connect)
            # Once the search has found a leak, more passes could only find it again.
            is_caught = comparison.is_open and _is_caught_leaking(passes[0], case, gate)
            while (comparison.needs_a_like_pass if is_caught else comparison.is_open) and run(comparison.next_test()):
                comparison.add(passes[-1])
        return passes


def _control_work(case: Case, gate: Gate) -> Work:
    return Work(case.record.requests, replay=fake_results(gate.key))


def _is_caught_leaking(done: Pass, case: Case, gate: Gate) -> bool:
    breaches = gate.inspect_pass(done, read_outcomes(done, gate.key.runs), case.resolve)
    return any(breach.clause == WITHHELD_LEAK for breach in breaches)
