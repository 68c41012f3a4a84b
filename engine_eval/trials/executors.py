"""Where the jobs of a batch or a study take place: on this machine, or on a Dask cluster.

In every case one thread here waits for each job under way, so callers see ordinary futures.
"""

import os
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.common.processes import ProcessPool, WorkerLost

Job = TypeVar("Job")
Result = TypeVar("Result")
CPUS = os.cpu_count() or 1
# Set while an executor is being left, to end the jobs that its threads are waiting on.
STOP = threading.Event()
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class BatchOptions:
    """How many Trials to make on each Case, and where."""

    repeats: int = 1
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.repeats < 1 or (self.jobs is not None and self.jobs < 1):
            raise EvalError("--repeats and --jobs each take a number of at least 1")


@dataclass(frozen=True)
class Workers:
    """Runs up to `slots` jobs at once. Leaving the block that made it ends those under way."""

    slots: int
    _threads: ThreadPoolExecutor
    _call: Callable[[Callable[[Any], Any], Any], Any]

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        """Calls `function(job)` when a slot is free. Off this process, both must be picklable."""
        return self._threads.submit(self._call, function, job)


@contextmanager
def threads(slots: int) -> Iterator[Workers]:
    """For jobs that mostly wait for a guarded process."""
    with _waiting_threads(slots) as pool:
        yield Workers(slots, pool, lambda function, job: function(job))


@contextmanager
def processes(slots: int) -> Iterator[Workers]:
    """For jobs that also compute in Python."""
    with _waiting_threads(slots) as pool, ProcessPool() as children:
        yield Workers(slots, pool, children.call)


@contextmanager
def cluster(scheduler: str, slots: int | None) -> Iterator[Workers]:
    """The Dask cluster at this address. By default, one job for each of its threads."""
    require("dask", "distributed")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise EvalError(f"the Dask scheduler at {scheduler} cannot be reached: {error}") from error
    with client:
        offered = sum(client.nthreads().values())
        if not offered:
            raise EvalError(f"the Dask scheduler at {scheduler} has no workers")
        with _waiting_threads(slots or offered) as pool:
            yield Workers(slots or offered, pool, partial(_call_on_cluster, client))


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


def _call_on_cluster(client: Any, function: Callable[[Job], Result], job: Job) -> Result:
    # One opaque callable, or Dask would search the job for its own collections and rebuild it.
    future = client.submit(partial(_call_once, function, job), uuid.uuid4().hex, pure=False)
    while not STOP.is_set():
        with suppress(TimeoutError):
            result: Result = future.result(timeout=_POLL_SECONDS)
            return result
    future.cancel()
    raise CancelledError


def _call_once(function: Callable[[Job], Result], job: Job, token: str) -> Result:
    """Dask would quietly run a lost worker's job again. The caller must know of every attempt."""
    from distributed import get_client

    client = get_client()
    if client.get_metadata(["engine-eval", token], default=False):
        raise WorkerLost
    client.set_metadata(["engine-eval", token], True)
    return function(job)
