"""Where attempts take place: on this machine, or on a Dask cluster."""

import os
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.study.attempt import Attempted, Job, attempt, infrastructure_error
from engine_eval.study.sandbox import STOP

CPUS = os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Job], Future[Attempted]]
    slots: int


@contextmanager
def threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Each guarded command is a process of its own; a thread only waits for it. Leaving ends those under way."""
    try:
        with ThreadPoolExecutor(count) as pool:
            try:
                yield pool
            finally:
                STOP.set()
                pool.shutdown(cancel_futures=True)
    finally:
        STOP.clear()


@contextmanager
def workers(scheduler: str | None, jobs: int | None) -> Iterator[Workers]:
    if scheduler is None:
        with threads(slots := jobs or CPUS) as pool:
            yield Workers(lambda job: pool.submit(attempt, job), slots)
        return
    require("dask", "distributed")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise EvalError(f"the Dask scheduler at {scheduler} cannot be reached: {error}") from error
    with client, client.get_executor(pure=False) as executor:
        if not (offered := sum(client.nthreads().values())):
            raise EvalError(f"the Dask scheduler at {scheduler} has no workers")
        yield Workers(lambda job: executor.submit(_attempt_once, job, uuid.uuid4().hex), jobs or offered)


def _attempt_once(job: Job, token: str) -> Attempted:
    """Dask would quietly run a lost worker's task again. The ledger must see that as a new attempt."""
    from distributed import get_client

    client = get_client()
    if client.get_metadata(["engine-eval", token], default=False):
        return infrastructure_error("its worker was lost")
    client.set_metadata(["engine-eval", token], True)
    return attempt(job)
