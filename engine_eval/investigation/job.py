"""One Trial of an engine in one output folder: run it, resume it, or score it again."""

from contextlib import suppress
from dataclasses import dataclass, replace

from engine_eval.cases.case import Case
from engine_eval.cases.opening import CaseOptions, opened_case, restore_case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.suite.key import KeyFile
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_json, validated
from engine_eval.common.folder import private_files
from engine_eval.common.processes import send_back
from engine_eval.common.progress import Progress, silent
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.investigation.controls import judge_controls
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.report.document import run_report
from engine_eval.investigation.report.files import write_report
from engine_eval.investigation.report.kind import RunReport
from engine_eval.investigation.running import Runner
from engine_eval.investigation.scoring import score_passes
from engine_eval.profile import earlier_runs, layout
from engine_eval.trials.job import Parcel, TrialJob
from engine_eval.trials.trial import Trial, load_trial


@dataclass(frozen=True, kw_only=True)
class EngineJob(TrialJob[RunReport]):
    """The Trial of an investigation engine. It is stored whole or not at all."""

    STORED = layout.TRIAL

    case: CaseOptions

    def run(self, progress: Progress = silent) -> RunReport:
        """Makes the Case, runs the engine, stores the Trial, and scores what was stored."""
        return (
            self._kept_report()
            if self.resume and self.is_stored
            else self.run_with(self._runner(), progress)
        )

    def run_with(self, runner: Runner, progress: Progress) -> RunReport:
        """Does so with an engine that is set up already."""
        with runner.launcher() as launcher, opened_case(self.case, progress) as (case, key):
            earlier_runs.make_room(self.out, keep_cases=True)
            trial = runner.trial(launcher, case, key, self.case.inputs_hash(), progress)
            trial.store(self.out)
            return _score(trial, case, key)

    def rescore(self) -> RunReport:
        """Scores the stored Trial on this job's track, and holds it to the bar if the job does."""
        trial = load_trial(self.out)
        trial.settings.require_bar, trial.settings.track = (
            self.settings.require_bar,
            self.settings.track,
        )
        with opened_case(replace(self.case, phase="score")) as (case, key):
            if trial.manifest_head != case.record.head:
                raise UntrustedError(
                    f"the Trial in {self.out} was made on another Case than the one that is there"
                )
            return _score(trial, case, key)

    def changes(self) -> list[str]:
        """Returns what has changed since the stored Trial was made."""
        trial = load_trial(self.out)
        is_same_case = self.case.inputs_hash() in (None, trial.case_inputs)
        return trial.settings.differences(self.settings) + ([] if is_same_case else ["the Case"])

    def pack(self) -> Parcel | None:
        """The parcel has the Case, its key and the hash of its inputs."""
        if self.resume and self.is_stored:
            self._kept_report()
            return None
        with opened_case(self.case) as (case, key):
            earlier_runs.make_room(self.out, keep_cases=True)
            paths = (case.out / layout.RECORD, *case.profile.rglob("*"))
            files = {str(path.relative_to(case.out)): path for path in paths}
        return Parcel(files, (key.source, self.case.inputs_hash()))

    def run_unpacked(self, contents: tuple[KeyFile, str | None]) -> None:
        """Sends the whole Trial back."""
        (key, case_inputs), runner, case = contents, self._runner(), Case(self.out)
        with runner.launcher() as launcher:
            send_back(
                runner.trial(
                    launcher, case, ResolvedKey(key, case.record, case.stored), case_inputs
                )
            )

    def receive(self, sent: Trial) -> None:
        """Stores the Trial."""
        with private_files():
            sent.store(self.out)

    def _runner(self) -> Runner:
        settings, secret = self.settings, [*self.case.secret_paths(), self.out]
        runner = Runner(self.system, secret, require_bar=settings.require_bar, track=settings.track)
        if changed := settings.differences(runner.settings):
            raise EvalError(
                "changed since the batch began, or different where this Trial runs: "
                f"{', '.join(changed)}"
            )
        return runner

    def _kept_report(self) -> RunReport:
        """Returns the report of a finished Trial.

        Its Case is built again if it was damaged, as by a power cut.
        """
        try:
            return self._stored_report()
        except EvalError:
            if self.case.phase == "score" or not restore_case(
                self.case, load_trial(self.out).manifest_head
            ):
                raise
        return self._stored_report()

    def _stored_report(self) -> RunReport:
        """It is made again only if it is missing or out of date."""
        path, settings = self.out / "report.json", self.settings
        with opened_case(replace(self.case, phase="score")) as (_, key), suppress(EvalError):
            report = validated(RunReport, read_json(path), path)
            wanted = (key.key_hash, settings.require_bar, settings.track)
            if (report.key_hash, report.bar.required, report.track) == wanted:
                return report
        return self.rescore()


def _score(trial: Trial, case: Case, key: ResolvedKey) -> RunReport:
    # A plugin that was disabled for the Trial may have been uninstalled since.
    catalogue = Catalogue(installed(), trial.settings.disabled, ignore_unknown=True)
    key = key.on_track(trial.settings.track)
    gate = Gate(catalogue, trial.settings.system.distribution, key)
    scored = score_passes(trial.passes, case, gate, thorough=not trial.settings.allow_connect)
    controls = judge_controls(gate, case, trial.control_passes)
    report = run_report(trial, case, gate, scored, controls)
    write_report(report, trial, case, key, scored)
    return report
