"""Where the jobs of a batch or a study take place: on this machine, or on a Dask cluster.

In every case one thread here waits for each job under way, so callers see ordinary futures.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from engine_eval.common.disk import is_machine_fault
from engine_eval.common.errors import EvalError
from engine_eval.common.processes import ProcessPool, Receive

Job = TypeVar("Job")
Result = TypeVar("Result")
CPUS = os.cpu_count() or 1
# Set while an executor is being left, to end the jobs that its threads are waiting on.
STOP = threading.Event()


@dataclass(frozen=True)
class BatchOptions:
    """How many Trials to make on each Case, where, and whether finished ones are kept."""

    repeats: int = 1
    jobs: int | None = None
    scheduler: str | None = None
    resume: bool = False
    # For a system that cannot be sent to another process.
    in_process: bool = False

    def __post_init__(self) -> None:
        if self.repeats < 1 or (self.jobs is not None and self.jobs < 1):
            raise EvalError("--repeats and --jobs each take a number of at least 1")


@dataclass(frozen=True)
class Workers:
    """Runs up to `slots` jobs at once. Leaving the block that made it ends those under way."""

    slots: int
    _threads: ThreadPoolExecutor
    _call: Callable[..., Any]

    def submit(
        self, function: Callable[[Job], Result], job: Job, receive: Receive | None = None
    ) -> Future[Result]:
        """Calls `function(job)` when a slot is free. Off this process, both must be picklable.

        `receive` is given whatever the job passes to `send_back`.
        """
        return self._threads.submit(self._call, function, job, receive=receive)


@contextmanager
def threads(slots: int) -> Iterator[Workers]:
    """For jobs that mostly wait for a guarded process."""
    with _waiting_threads(slots) as pool:
        yield Workers(slots, pool, lambda function, job, receive: function(job))


@contextmanager
def processes(slots: int) -> Iterator[Workers]:
    """For jobs that also compute in Python."""
    with _waiting_threads(slots) as pool, ProcessPool() as children:
        yield Workers(slots, pool, children.call)


@contextmanager
def cluster(scheduler: str, slots: int | None) -> Iterator[Workers]:
    """The Dask cluster at this address. By default, one job for each of its threads."""
    from engine_eval.trials.cluster import connected

    with connected(scheduler, STOP) as remote:
        offered = remote.threads()
        if not offered:
            raise EvalError(f"the Dask scheduler at {scheduler} has no workers")
        with _waiting_threads(slots or offered) as pool:
            yield Workers(slots or offered, pool, remote.call)


def stops_all_jobs(error: BaseException) -> bool:
    """Bad input, a lost cluster and a failing machine would fail every job.

    They count against none.
    """
    return isinstance(error, EvalError) or is_machine_fault(error)


@contextmanager
def _waiting_threads(count: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        STOP.set()
        try:
            pool.shutdown(cancel_futures=True)
        finally:
            STOP.clear()
