"""Runs an engine's passes on a Case, and records them as a Trial.

It judges only which passes scoring will need.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey, Track
from engine_eval.cases.worlds.seeds import hide_seeds
from engine_eval.common.disk import require_room
from engine_eval.common.progress import Progress, silent
from engine_eval.gate.clauses import WITHHELD_LEAK
from engine_eval.gate.controls import process_wrappers
from engine_eval.host.launch import plugin_program
from engine_eval.host.limits import Limits
from engine_eval.host.system import System, SystemOptions
from engine_eval.investigation.controls import REQUIRED
from engine_eval.investigation.fake import fake_results
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.outcomes import failed_a_run, read_outcomes
from engine_eval.investigation.pass_series import PassSeries
from engine_eval.investigation.passes import Launcher, Setup, Work, run_pass
from engine_eval.trials.job import Settings
from engine_eval.trials.trial import Pass, Trial


class Runner:
    """One engine, with its guard set up.

    Made before the Case is built, so that a mistake costs no time.
    """

    def __init__(
        self,
        options: SystemOptions,
        secret: Iterable[Path],
        *,
        require_bar: bool = False,
        track: Track = "rules",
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
        """What runs a Trial's passes.

        Enter it before the Case is built, and the first process starts meanwhile.
        """
        with Launcher() as launcher:
            launcher.start_early(self._setup)
            yield launcher

    def trial(
        self,
        launcher: Launcher,
        case: Case,
        key: ResolvedKey,
        case_inputs: str | None,
        progress: Progress = silent,
    ) -> Trial:
        """A pass on the Case, on its twin and on a tampered copy; any that explain a difference;
        and the controls'.
        """
        gate = self.gate(key.on_track(self.settings.track))
        controls = self._control_setups(case, gate)
        passes = self._series(case, gate).run(
            launcher, self._setup, progress, then=controls.values()
        )
        progress("Controls", 0, 1)
        control_passes = {
            name: launcher.run(setup, _control_work(case, gate)) for name, setup in controls.items()
        }
        if any(map(failed_a_run, (*passes, *control_passes.values()))):
            require_room()
        return Trial(
            settings=self.settings,
            manifest_head=case.record.head,
            case_inputs=case_inputs,
            passes=passes,
            control_passes=control_passes,
        )

    def control_passes(self, case: Case, gate: Gate) -> dict[str, Pass]:
        """The controls' passes alone."""
        setups = self._control_setups(case, gate)
        return {name: run_pass(setup, _control_work(case, gate)) for name, setup in setups.items()}

    def _control_setups(self, case: Case, gate: Gate) -> dict[str, Setup]:
        """The fake, under each wrapper that acts around the call."""
        fake = self.engine.catalogue.bundled("engines", "key")
        return {
            # The user's allowances are for their engine; they must not excuse a control.
            wrapper.name: Setup(plugin_program([fake, wrapper], Limits(), [case.out]))
            for wrapper in process_wrappers(gate, REQUIRED)
        }

    def _series(self, case: Case, gate: Gate) -> PassSeries:
        key = gate.key
        return PassSeries(
            case,
            key.secret_files,
            key.tampered_pages,
            key.tampered_texts,
            thorough=not self.settings.allow_connect,
            replay=fake_results(key) if self.settings.system.is_self_test else None,
            is_caught_leaking=lambda done: _is_caught_leaking(done, case, gate),
        )


def _control_work(case: Case, gate: Gate) -> Work:
    return Work(case.record.requests, replay=fake_results(gate.key))


def _is_caught_leaking(done: Pass, case: Case, gate: Gate) -> bool:
    breaches = gate.inspect_pass(done, read_outcomes(done, gate.key.runs), case.resolve)
    return any(breach.clause == WITHHELD_LEAK for breach in breaches)
