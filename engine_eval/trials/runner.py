"""Runs one Trial or a batch, here or on a cluster; resumes them; and scores them again."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any, TypeVar

from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.folder import claimed, wait_until_free
from engine_eval.common.progress import Progress
from engine_eval.common.temporary import private_folder
from engine_eval.profile import earlier_runs, layout
from engine_eval.trials import executors
from engine_eval.trials.executors import BatchOptions
from engine_eval.trials.job import Score, TrialJob

Entry = TypeVar("Entry")
Job = TypeVar("Job", bound=TrialJob[Any])
# Turns a Trial's score, or the cause of its failure, into what its batch keeps of it.
Enter = Callable[[Job, Any, str | None], Entry]
_Start = Callable[[TrialJob[Any]], Future[Any]]
_ADVICE = "Undo that, or leave out --resume to start again"


def run_alone(job: TrialJob[Score], options: BatchOptions, progress: Progress) -> Score:
    """Makes one Trial in the output folder itself."""
    if job.resume:
        if any((job.out / plan).exists() for plan in (layout.BATCH, layout.ASK_BATCH)):
            raise EvalError(
                f"cannot resume: {job.out} holds a batch; give the same --variant and --repeats as "
                "before, or leave out --resume"
            )
        _check_unchanged([job])
    if options.scheduler is None:
        return job.run(progress)
    with _starter(options) as start:
        score: Score = start(job).result()
    return score


@contextmanager
def batch_folder(out: Path) -> Iterator[None]:
    """Claims a batch's folder.

    The workers of a batch that was just killed may still be cleaning up.
    """
    with claimed(out):
        for folder in layout.trial_folders(out):
            wait_until_free(folder)
        yield


def run_batch(
    jobs: Sequence[Job],
    options: BatchOptions,
    prepare: Callable[[], None],
    enter: Enter[Job, Entry],
    progress: Progress,
    *,
    keep_cases: bool = False,
) -> list[Entry]:
    """Makes the Trials of a batch whose folder the caller has claimed.

    `prepare` is called once the earlier run is out of the way, to store the batch's plan.
    """
    out = jobs[0].batch
    assert out
    # A cluster that cannot be reached must cost no earlier run.
    with _starter(options) as start:
        if jobs[0].resume and _check_resumable(jobs, out):
            for name in layout.REPORTS:
                (out / name).unlink(missing_ok=True)
        else:
            earlier_runs.make_room(out, keep_cases=keep_cases)
        prepare()
        return _collect(jobs, start, enter, progress)


def rescore_batch(jobs: Sequence[Job], enter: Enter[Job, Entry], progress: Progress) -> list[Entry]:
    """Scores each stored Trial again. One that is missing stays in the denominators."""
    stored = [job for job in jobs if job.is_stored]
    with executors.processes(executors.CPUS) as workers:
        entries = iter(
            _collect(stored, partial(workers.submit, methodcaller("rescore")), enter, progress)
        )
    return [
        next(entries) if job.is_stored else enter(job, None, "it has not been run; use --resume")
        for job in jobs
    ]


def _check_resumable(jobs: Sequence[TrialJob[Any]], out: Path) -> bool:
    """Returns whether there is any Trial to keep.

    One that this batch would not have made is refused.
    """
    planned = {job.out for job in jobs}
    for folder in (out, *layout.trial_folders(out)):
        if folder not in planned and (folder / jobs[0].STORED).exists():
            raise EvalError(
                "cannot resume: the Cases or repeats asked for leave out the finished Trial in "
                f"{folder}. "
                "Name it too, or leave out --resume to start again"
            )
    _check_unchanged(jobs)
    return any(job.is_stored for job in jobs)


def _check_unchanged(jobs: Sequence[TrialJob[Any]]) -> None:
    for job in jobs:
        if job.is_stored and (changed := ", ".join(job.changes())):
            raise EvalError(
                f"cannot resume: changed since the Trial in {job.out} was made: {changed}. "
                f"{_ADVICE}"
            )


def _collect(
    jobs: Sequence[Job], start: _Start, enter: Enter[Job, Entry], progress: Progress
) -> list[Entry]:
    """A failure of ours costs only its own Trial, unless it would fail them all."""
    started = {start(job): job for job in jobs}
    entries: dict[Path, Entry] = {}
    progress("Trials", 0, len(jobs))
    for future in as_completed(started):
        # Dropping the future frees its score, of which the batch may keep only a part.
        job, error = started.pop(future), future.exception()
        if error is None:
            entries[job.out] = enter(job, future.result(), None)
        elif executors.stops_all_jobs(error) and not isinstance(error, UntrustedError):
            raise error
        else:
            entries[job.out] = enter(job, None, str(error) or type(error).__name__)
        progress("Trials", len(entries), len(jobs))
    return [entries[job.out] for job in jobs]


@contextmanager
def _starter(options: BatchOptions) -> Iterator[_Start]:
    """Yields how to start a Trial.

    On a cluster only the system runs; Cases are made and scored here.
    """
    if options.scheduler is None:
        executor = executors.threads if options.in_process else executors.processes
        with executor(options.jobs or 1) as local:
            yield partial(local.submit, methodcaller("run"))
        return

    def run_on_cluster(job: TrialJob[Any]) -> Any:
        if shipment := local.submit(_pack, job).result():
            cluster.submit(_run_shipped, shipment, job.receive).result()
        return local.submit(methodcaller("rescore"), job).result()

    with (
        executors.cluster(options.scheduler, options.jobs) as cluster,
        executors.threads(cluster.slots) as drivers,
        executors.processes(executors.CPUS) as local,
    ):
        yield partial(drivers.submit, run_on_cluster)


@dataclass(frozen=True)
class _Shipment:
    """A job with its parcel, whose files are zipped."""

    job: TrialJob[Any]
    archive: bytes
    contents: Any


def _pack(job: TrialJob[Any]) -> _Shipment | None:
    parcel, archive = job.pack(), io.BytesIO()
    if parcel is None:
        return None
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as packed:
        for name, path in parcel.files.items():
            packed.write(path, name)
    return _Shipment(job, archive.getvalue(), parcel.contents)


def _run_shipped(shipment: _Shipment) -> None:
    """Runs on the worker, which must have the same system."""
    system = shipment.job.system
    with private_folder() as folder, claimed(folder):
        zipfile.ZipFile(io.BytesIO(shipment.archive)).extractall(folder)
        system = system if system.cwd.is_dir() else replace(system, cwd=Path.cwd())
        replace(shipment.job, out=folder, system=system).run_unpacked(shipment.contents)
