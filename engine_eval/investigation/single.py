"""One Trial in one output folder: run it, resume it, or score it again."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.cases.opening import CaseOptions, opened_case, restore_case
from engine_eval.cases.resolved_key import ResolvedKey, Track
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_json, validated
from engine_eval.common.progress import Progress, silent
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.host.system import SystemOptions
from engine_eval.investigation.controls import judge_controls
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.report.document import build_section, run_report
from engine_eval.investigation.report.files import write_report
from engine_eval.investigation.report.model import BuiltCase, RunReport
from engine_eval.investigation.running import Runner
from engine_eval.investigation.scoring import score_passes
from engine_eval.profile import layout
from engine_eval.trials.trial import Settings, Trial, is_stored, load_trial


@dataclass(frozen=True)
class TrialJob:
    """All that is needed to make one Trial. It can be sent to another process."""

    case: CaseOptions
    engine: SystemOptions
    require_bar: bool = False
    track: Track = "rules"
    # In a batch, the settings as they were when it began. Every Trial must still have them.
    expected: Settings | None = None
    resume: bool = False

    @property
    def is_finished(self) -> bool:
        """Whether its Trial is stored already, and is to be kept."""
        return self.resume and is_stored(self.case.out)

    def runner(self, *also_secret: Path) -> Runner:
        """The engine, ready to run here."""
        secret = [*self.case.secret_paths(), *also_secret]
        runner = Runner(self.engine, secret, require_bar=self.require_bar, track=self.track)
        if self.expected and (changed := self.expected.differences(runner.settings)):
            raise EvalError(
                f"changed since the batch began, or different where this Trial runs: {', '.join(changed)}"
            )
        return runner


def build_only(where: CaseOptions, progress: Progress = silent) -> BuiltCase:
    """Builds the Case, and scores nothing."""
    with opened_case(where, progress) as (case, _):
        return BuiltCase(variant=case.record.variant, build=build_section(case))


def run_one(job: TrialJob, progress: Progress = silent) -> RunReport:
    """Makes the Case, runs the engine, stores the Trial, and scores what was stored."""
    runner = job.runner()
    with runner.launcher() as launcher, opened_case(job.case, progress) as (case, key):
        layout.clear_scores(case.out)
        trial = runner.trial(launcher, case, key, job.case.inputs_hash(), progress)
        trial.store(case.out)
        return _score(trial, case, key)


def run_or_keep(job: TrialJob, progress: Progress = silent) -> RunReport:
    """Runs the job unless it is finished."""
    return kept_report(job) if job.is_finished else run_one(job, progress)


def rescore_one(
    where: CaseOptions, *, require_bar: bool | None = None, track: Track | None = None
) -> RunReport:
    """Scores the stored Trial with today's key, measures and detectors. The keywords override the stored choices."""
    trial = load_trial(where.out)
    if require_bar is not None:
        trial.settings.require_bar = require_bar
    trial.settings.track = track or trial.settings.track
    with opened_case(replace(where, phase="score")) as (case, key):
        if trial.manifest_head != case.record.head:
            raise UntrustedError(
                f"the Trial in {where.out} was made on another Case than the one that is there"
            )
        return _score(trial, case, key)


def check_resumable(job: TrialJob) -> None:
    """Refuses to keep a stored Trial that this job would not have made."""
    if not job.is_finished or not job.expected:
        return
    trial = load_trial(job.case.out)
    changed = trial.settings.differences(job.expected)
    if job.case.inputs_hash() not in (None, trial.case_inputs):
        changed.append("the Case")
    if changed:
        raise EvalError(
            f"cannot resume: changed since the Trial in {job.case.out} was made: {', '.join(changed)}. "
            "Undo that, or leave out --resume to start again"
        )


def kept_report(job: TrialJob) -> RunReport:
    """The report of a finished Trial. Its Case is built again if it was damaged, as by a power cut."""
    try:
        return _stored_report(job)
    except EvalError:
        if job.case.phase == "score" or not restore_case(
            job.case, load_trial(job.case.out).manifest_head
        ):
            raise
    return _stored_report(job)


def _stored_report(job: TrialJob) -> RunReport:
    """It is made again only if it is missing or out of date."""
    path = job.case.out / "report.json"
    with opened_case(replace(job.case, phase="score")) as (_, key), suppress(EvalError):
        report = validated(RunReport, read_json(path), path)
        if (report.key_hash, report.bar.required, report.track) == (
            key.key_hash,
            job.require_bar,
            job.track,
        ):
            return report
    return rescore_one(job.case, require_bar=job.require_bar, track=job.track)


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
