"""Reads files into documents.

A file that cannot be read is named with its cause, and the others are still read.
"""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from engine_eval.common.processes import OutOfTime, ProcessPool, WorkerLost
from engine_eval.common.progress import Progress, silent
from engine_eval.documents import formats, jobs, limits
from engine_eval.documents.folder import list_folder
from engine_eval.documents.jobs import Job
from engine_eval.documents.model import Reading, Unread
from engine_eval.documents.readers.pictures import has_ocr, using_ocr

_STAGE = "Reading documents"
# A plain file up to this size is read in less time than it takes to start a process.
_SMALL = 2 * limits.MIB
# Otherwise glibc returns each PDF page's memory to the kernel and asks for it again, which takes a
# tenth of the time.
_KEEP_FREED_MEMORY = {"MALLOC_TOP_PAD_": str(16 * limits.MIB)}


def read_bytes_as(name: str, data: bytes) -> Reading:
    """Reads `data` as a file called `name`, in this process, and so with no limit on time or
    memory.
    """
    with using_ocr(True):
        return formats.read_data(name, data)


def read_folder(root: Path, progress: Progress = silent) -> Reading:
    """Reads every file in and below `root`, in the order of their paths.

    `.skipped` counts what was passed over.
    """
    listing = list_folder(root)
    reading = Reading(unread=listing.unread, skipped=listing.skipped)
    reading.extend(read_files(root, listing.files, progress))
    return reading


def read_files(root: Path, files: Sequence[str], progress: Progress = silent) -> Reading:
    """Reads these paths below `root`, in parallel. The results are in the order given."""
    reading = Reading()
    for each in read_each(root, files, progress):
        reading.extend(each)
    return reading


def read_each(root: Path, files: Sequence[str], progress: Progress = silent) -> list[Reading]:
    """As `read_files`, with what each file gave apart."""
    plans = [jobs.plan(root, name) for name in files]
    waiting = dict.fromkeys(job for plan in plans if isinstance(plan, list) for job in plan)
    done: dict[Job, Reading] = {}
    for job, outcome in _do_all(list(waiting)):
        done[job] = outcome
        progress(_STAGE, len(done), len(waiting))
    return [
        jobs.combine(plan, [done[job] for job in plan]) if isinstance(plan, list) else plan
        for plan in plans
    ]


def _do_all(waiting: list[Job]) -> Iterator[tuple[Job, Reading]]:
    """Each job with its outcome, as it finishes. No process starts unless a job needs one."""
    # The largest go first, so that no core is left with one at the end.
    risky = sorted((job for job in waiting if not _is_safe(job)), key=lambda job: -job.size)
    threads = ThreadPoolExecutor(_cores())
    try:
        with ProcessPool(disposable=True, variables=_KEEP_FREED_MEMORY) as children:
            futures = {threads.submit(_do_in_child, children, job): job for job in risky}
            for job in filter(_is_safe, waiting):
                yield job, jobs.do(job)
            for future in as_completed(futures):
                yield futures[future], future.result()
    finally:
        threads.shutdown(cancel_futures=True)


def _is_safe(job: Job) -> bool:
    return job.kind.is_plain and job.size <= _SMALL


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _do_in_child(children: ProcessPool, job: Job) -> Reading:
    """Reads the file, and then reads it again with OCR if it has pictures."""
    first = _attempt(children, job)
    if isinstance(first, str):
        return Reading(unread=[Unread(job.name, first)])
    pictures = sum(unread.pictures for unread in first.unread)
    if not pictures or not has_ocr():
        return first
    second = _attempt(children, replace(job, pictures=pictures))
    if isinstance(second, Reading):
        return second
    first.unread = [
        replace(unread, cause=f"OCR failed: {second}") if unread.pictures else unread
        for unread in first.unread
    ]
    return first


def _attempt(children: ProcessPool, job: Job) -> Reading | str:
    """What the job gave, or why its process gave nothing."""
    allowance = limits.allowance(job.size, job.pictures)
    try:
        reading: Reading = children.call(jobs.do, job, allowance)
    except OutOfTime:
        return f"reading it took longer than the limit of {allowance.seconds:,.0f} s"
    except MemoryError:
        return formats.OUT_OF_MEMORY
    except WorkerLost:
        limit = f"{allowance.memory // limits.MIB:,} MiB"
        return f"its reader crashed, or needed more than the limit of {limit} of memory"
    return reading
