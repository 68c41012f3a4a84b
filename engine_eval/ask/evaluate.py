"""The jobs of `engine-eval ask`: one Trial or a batch, run or scored again, and an export."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine_eval.ask import journal
from engine_eval.ask.case.additions import with_additions
from engine_eval.ask.case.building import CaseChoice, build_case
from engine_eval.ask.job import AskJob
from engine_eval.ask.options import NEEDS_A_SYSTEM, AskOptions, check_share
from engine_eval.ask.report.kind import AskReport
from engine_eval.ask.report.page import write_report
from engine_eval.ask.report.verdict import report_of
from engine_eval.ask.scoring.score import TrialScore
from engine_eval.ask.scoring.usage import parse_price
from engine_eval.cases.worlds.seeds import hide_seeds
from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.common.files import read_json, validated, write_json
from engine_eval.common.folder import claimed
from engine_eval.common.processes import WorkerLost
from engine_eval.common.progress import Progress, silent
from engine_eval.common.temporary import private_folder
from engine_eval.contract.base import Model
from engine_eval.documents.kept import KeptTexts
from engine_eval.host.system import SystemOptions
from engine_eval.migrations import upgraded
from engine_eval.profile import layout
from engine_eval.trials import runner
from engine_eval.trials.batch_plan import BatchPlan, Slot
from engine_eval.trials.job import Settings


class AskPlan(Model):
    """A batch's Trials. It is written before the first, so that a missing one is known to be
    missing.
    """

    format_version: int = journal.FORMAT_VERSION
    settings: Settings
    cases: list[CaseChoice]
    repeats: int


def ask(options: AskOptions, progress: Progress = silent) -> AskReport:
    """Does all that the flags ask for, and writes the report."""
    hide_seeds()
    _require_readers(options)
    out, kept = options.out, KeptTexts(options.out / layout.TEXTS)
    jobs = options.jobs(progress, kept)
    if options.suite or (out / layout.TEXTS).exists():
        with claimed(out):
            kept.save()
    first, batch = jobs[0], replace(options.batch, in_process=options.function is not None)
    if len(jobs) == 1:
        try:
            score = runner.run_alone(first, batch, progress)
        except WorkerLost as lost:
            score = first.give_up(str(lost))
        return report_of(first.settings, [score])
    cases = list({job.case.name: job.case for job in jobs}.values())
    plan = AskPlan(settings=first.settings, cases=cases, repeats=options.batch.repeats)

    def store_plan() -> None:
        write_json(out / layout.ASK_BATCH, plan.model_dump())

    with runner.batch_folder(out):
        return _pooled(first, runner.run_batch(jobs, batch, store_plan, _entry, progress))


def export(options: AskOptions, folder: Path, progress: Progress = silent) -> CaseChoice:
    """Writes the evidence and the questions into a new or empty folder.

    Returns which Case they are.
    """
    _require_readers(options)
    choice, *others = options.cases()
    if others or options.batch.repeats > 1:
        raise EvalError("--export writes one Case; name one world and level, with no repeats")
    if (
        options.names_an_agent
        or options.answers
        or options.is_a_service
        or options.model
        or options.require_grounded is not None
    ):
        raise EvalError(
            "--export only writes the questions, so it takes no flag for an agent or for scoring"
        )
    with private_folder() as scratch:
        base = build_case(choice, scratch / layout.WORLD, progress)
        case = with_additions(base, choice, scratch / layout.ADDED)
        case.export(folder, only_evidence=choice.only_evidence)
    return choice


def holds_replies(out: Path) -> bool:
    """Whether `ask` was the last command to store anything in this folder."""
    ours = {layout.JOURNAL, layout.ASK_BATCH}
    stored = {name for name in (*ours, layout.TRIAL, layout.BATCH) if (out / name).is_file()}
    return bool(stored) and stored <= ours


def rescore(
    out: Path,
    suite: Path | None,
    share: float | None,
    price: str | None = None,
    progress: Progress = silent,
) -> AskReport:
    """Scores the stored replies again.

    `suite` is where a user's suite lies now, and `share` a new requirement.
    """
    check_share(share)
    jobs = _stored_jobs(out)
    if suite and not jobs[0].case.suite:
        raise EvalError(f"--suite: the questions in {out} are a world's")
    settings = jobs[0].settings
    if share is not None:
        if settings.names_no_system:
            raise EvalError(NEEDS_A_SYSTEM)
        settings = settings.model_copy(update={"require_grounded": share})
    if price is not None:
        settings = settings.model_copy(update={"price": parse_price(price)})
    moved = {"suite": str(suite.resolve())} if suite else {}
    jobs = [replace(job, settings=settings, case=job.case.model_copy(update=moved)) for job in jobs]
    if len(jobs) == 1:
        return report_of(settings, [jobs[0].rescore()])
    with runner.batch_folder(out):
        return _pooled(jobs[0], runner.rescore_batch(jobs, _entry, progress))


def _require_readers(options: AskOptions) -> None:
    if not options.suite:
        require("ask", "pypdfium2", "python_calamine")


def _stored_jobs(out: Path) -> list[AskJob]:
    def job(folder: Path, slot: Slot, case: CaseChoice, settings: Settings) -> AskJob:
        system = SystemOptions()
        return AskJob(out=folder, slot=slot, settings=settings, system=system, batch=out, case=case)

    path = out / layout.ASK_BATCH
    if not path.is_file():
        started = journal.read_start(out / layout.JOURNAL)
        if started is None:
            raise EvalError(f"{out / layout.JOURNAL} is empty; run the command again")
        return [job(out, Slot(started.case.name, started.repeat), started.case, started.settings)]
    plan = validated(AskPlan, upgraded("ask plan", read_json(path), path), path)
    cases = {case.name: case for case in plan.cases}
    slots = validated(BatchPlan, {"variants": list(cases), "repeats": plan.repeats}, path).slots()
    return [job(out / slot.folder, slot, cases[slot.variant], plan.settings) for slot in slots]


def _entry(job: AskJob, score: TrialScore | None, failure: str | None) -> TrialScore:
    return score or job.give_up(str(failure))


def _pooled(job: AskJob, scores: Sequence[TrialScore]) -> AskReport:
    assert job.batch
    report = report_of(job.settings, scores)
    write_report(report, job.batch)
    return report
