"""Jobs on a Dask cluster, any part of which may go away.

Left to itself, Dask waits for ever for a worker or a scheduler that is gone, runs a lost worker's
job again without a word, and cannot end a job that has begun.
"""

import logging
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from engine_eval.common.background import in_background
from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.common.processes import ProcessPool, Receive, WorkerLost

Job = TypeVar("Job")
Result = TypeVar("Result")
_POLL_SECONDS, _CONNECT_SECONDS, _CLOSE_SECONDS = 0.2, 10, 3
# Dask's own setting for how long a job may wait for a worker, and what we take if it is not set.
_PATIENCE_SETTING, _PATIENCE = "distributed.scheduler.no-workers-timeout", "30s"
_log = logging.getLogger(__name__)


class ClusterLost(EvalError):
    """No job can go on, through no fault of the jobs."""


class Cluster:
    """A connection to a scheduler.

    Any number of threads may call it; once `stop` is set, they all give up.
    """

    def __init__(self, client: Any, address: str, stop: threading.Event) -> None:
        from dask import config, utils

        self._client, self._address, self._stop = client, address, stop
        self._patience: float = utils.parse_timedelta(
            config.get(_PATIENCE_SETTING, None) or _PATIENCE
        )
        self._lock = threading.Lock()
        self._lost: str | None = None
        self._without_workers_since: float | None = None

    def threads(self) -> int:
        """How many jobs its workers take at once.

        Raises `ClusterLost` if the scheduler does not say.
        """
        if self._lost is None:
            asked, deadline = (
                in_background(self._client.nthreads),
                time.monotonic() + self._patience,
            )
            if not self._awaited(asked, lambda: time.monotonic() < deadline):
                self._lost = f"has not answered for {self._patience:g} s"
            elif asked.exception() or self._client.status != "running":
                self._lost = "was lost"
            else:
                return sum(asked.result().values())
        raise self._error()

    def call(
        self, function: Callable[[Job], Result], job: Job, receive: Receive | None = None
    ) -> Result:
        """Returns or raises what `function(job)` does on a worker. It is started once at most.

        What it sends back waits in a queue on the scheduler, so `receive` gets it even if the
        worker is lost.
        """
        from distributed import KilledWorker, Queue
        from distributed.scheduler import NoWorkerError

        future, token = None, uuid.uuid4().hex

        def take_sent() -> None:
            if receive:
                asked = in_background(lambda: Queue(token, self._client).get(batch=True))
                if (
                    self._awaited(asked, lambda: self.threads() >= 0, seconds=1)
                    and not asked.exception()
                ):
                    for sent in asked.result():
                        receive(pickle.loads(sent))

        def may_wait() -> bool:
            take_sent()
            return self._check_workers()

        try:
            # One opaque callable, or Dask would search the job for its own collections and rebuild
            # it.
            future = self._client.submit(partial(_call_once, function, job), token, pure=False)
            fetched: Future[Result] = in_background(future.result)
            self._awaited(fetched, may_wait, seconds=1)
            take_sent()
            return fetched.result()
        except Exception as error:
            # Whatever went wrong may be no more than the first sign that the cluster is going away.
            self.threads()
            if isinstance(error, CancelledError | NoWorkerError):
                self._lost = "cancelled the jobs"
                raise self._error() from error
            if isinstance(error, ImportError):
                raise EvalError(
                    f"a worker of {self._address} lacks what the job needs: {error}"
                ) from error
            if isinstance(error, KilledWorker):
                raise WorkerLost from error
            raise
        finally:
            if future:
                future.release()

    def _awaited(
        self, future: Future[Any], may_wait: Callable[[], bool], seconds: float = 0
    ) -> bool:
        """Whether the future is done before `may_wait`, which is asked every so many seconds, says
        no.
        """
        asked = time.monotonic()
        while not self._stop.is_set():
            if wait([future], _POLL_SECONDS).done:
                return True
            if time.monotonic() - asked > seconds:
                if not may_wait():
                    return False
                asked = time.monotonic()
        raise CancelledError

    def _check_workers(self) -> bool:
        """A worker is often started again, by its nanny or by a pool of machines, so it is given
        some time.
        """
        # One thread's question does for all that wait.
        if self._lock.acquire(blocking=False):
            try:
                if self.threads():
                    self._without_workers_since = None
                elif self._without_workers_since is None:
                    self._without_workers_since = time.monotonic()
                    _log.warning(
                        "The cluster has lost its last worker. Waiting %g s for another.",
                        self._patience,
                    )
                elif time.monotonic() - self._without_workers_since > self._patience:
                    self._lost = f"has had no workers for {self._patience:g} s"
            finally:
                self._lock.release()
        if self._lost:
            raise self._error()
        return True

    def _error(self) -> ClusterLost:
        return ClusterLost(
            f"the Dask scheduler at {self._address} {self._lost}; what was finished is kept, "
            "to resume"
        )


@contextmanager
def connected(address: str, stop: threading.Event) -> Iterator[Cluster]:
    """The cluster at this address. Leaving the block, or dying, ends the jobs that it was given."""
    require("dask", "distributed")
    from distributed import Client

    with _silenced("distributed"), _silenced("distributed.client"):
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EvalError(
                f"the Dask scheduler at {address} cannot be reached: {error}"
            ) from error
        try:
            yield Cluster(client, address, stop)
        finally:
            with suppress(OSError):
                client.close(timeout=_CLOSE_SECONDS)


@contextmanager
def _silenced(logger_name: str) -> Iterator[None]:
    """Dask logs a traceback for each fault of which we make one line."""
    logger = logging.getLogger(logger_name)
    handlers, propagate = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        yield
    finally:
        logger.handlers, logger.propagate = handlers, propagate


def _call_once(function: Callable[[Job], Result], job: Job, token: str) -> Result:
    """Runs on a worker. The job gets a process of its own, which is ended if its result is no
    longer wanted.
    """
    from distributed import Queue, get_client, get_worker

    client, worker = get_client(), get_worker()
    # The caller must know of every attempt.
    if client.get_metadata(["engine-eval", token], default=False):
        raise WorkerLost
    client.set_metadata(["engine-eval", token], True)
    task = worker.state.tasks[worker.get_current_task()]

    def pass_on(sent: object) -> None:
        Queue(token, client).put(pickle.dumps(sent))

    with ThreadPoolExecutor(1) as waiter, ProcessPool() as child:
        running: Future[Result] = waiter.submit(child.call, function, job, receive=pass_on)
        while not wait([running], _POLL_SECONDS).done:
            if task.state == "cancelled" or worker.status.name in ("closing", "closed", "failed"):
                raise WorkerLost
        return running.result()
