"""A pool of Python processes that take pickled jobs over pipes.

The standard library's pool imports the user's main script again in each child, and its children
outlive a parent that is killed. These import only what a job needs, and clean up and exit as soon
as their pipe closes.
"""

import gc
import os
import pickle
import queue
import resource
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, NoReturn, Self

_START = (
    "import sys; sys.path[:] = sys.argv[2:]; sys.argv[:] = sys.argv[1:2]; "
    "from {0} import serve; serve()"
)
Receive = Callable[[Any], None]
# In a child: the pipe to its parent, and the parent's receipts for what it has sent back.
_replies: list[IO[bytes]] = []
_receipts: queue.SimpleQueue[object] = queue.SimpleQueue()
_RECEIPT = "received"


@dataclass(frozen=True)
class _SentBack:
    """Part of a job's work, on its way to the parent while the job goes on."""

    value: object


class _Ended(BaseException):
    """Ends a child whose parent has gone.

    SystemExit would not do: raised while a plugin loads, it is taken for that plugin's failure.
    """


class WorkerLost(Exception):
    """The process or machine that had a job went away before it finished."""

    def __str__(self) -> str:
        return "its worker was lost"


class OutOfTime(WorkerLost):
    """A job ran past its allowance, and its process was ended."""


@dataclass(frozen=True)
class Allowance:
    """What one job may use. Past `memory` bytes, Python raises MemoryError, and native code is
    likely to crash.
    """

    seconds: float
    memory: int


class ProcessPool:
    """Starts a process whenever a call finds none idle. Any number of threads may call.

    `disposable` is for jobs that have nothing to clean up and may hang. What they print is dropped,
    and leaving the pool kills them. `variables` are added to each child's environment.
    """

    def __init__(
        self, *, disposable: bool = False, variables: Mapping[str, str] | None = None
    ) -> None:
        self._environment = {**os.environ, **variables} if variables else None
        self._disposable = disposable
        self._children: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        for child in self._children:
            if self._disposable:
                child.kill()
            with suppress(OSError):
                assert child.stdin
                child.stdin.close()
        for child in self._children:
            child.wait()

    def call(
        self,
        function: Callable[[Any], Any],
        job: object,
        allowance: Allowance | None = None,
        receive: Receive | None = None,
    ) -> Any:
        """Returns or raises what `function(job)` does in a child.

        `receive` gets what it sends back meanwhile.
        """
        child = self._take_child()
        assert child.stdin and child.stdout
        try:
            pickle.dump((function, job, allowance), child.stdin)
            child.stdin.flush()
            while isinstance(reply := pickle.load(child.stdout), _SentBack):
                assert receive
                receive(reply.value)
                pickle.dump(_RECEIPT, child.stdin)
                child.stdin.flush()
            result, error = reply
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as cause:
            if allowance and _bury(child) == -signal.SIGALRM:
                raise OutOfTime from cause
            raise WorkerLost from cause
        self._idle.append(child)
        if error:
            raise error
        return result

    def _take_child(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise WorkerLost
            if self._idle:
                return self._idle.pop()
            # The child gets our import path and program name, which decide what the guard lets a
            # plugin read.
            argv = [sys.executable, "-c", _START.format(__name__), sys.argv[0], *sys.path]
            stderr = subprocess.DEVNULL if self._disposable else None
            # A session of its own keeps Ctrl-C from it: it stops when we close its pipe.
            child = subprocess.Popen(
                argv,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=self._environment,
                start_new_session=True,
            )
            self._children.append(child)
            return child


def send_back(value: object) -> None:
    """Gives the caller of this child's job a part of its work, and returns once that has been
    received.
    """
    pickle.dump(_SentBack(value), _replies[0])
    _replies[0].flush()
    _receipts.get()


def _bury(child: "subprocess.Popen[bytes]") -> int:
    """Frees the pipes of a lost child, of which there may be thousands, and returns its exit
    status.
    """
    child.kill()
    for pipe in filter(None, (child.stdin, child.stdout)):
        with suppress(OSError):
            pipe.close()
    return child.wait()


@contextmanager
def _within(allowance: Allowance | None) -> Iterator[None]:
    """The kernel holds the child to its allowance, even inside native code and after the parent has
    gone.
    """
    if allowance is None:
        yield
        return
    before, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    memory = allowance.memory if before == resource.RLIM_INFINITY else min(allowance.memory, before)
    # macOS refuses a limit that is below what a process has mapped already.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory, ceiling))
    # A crash is expected now and then, and a core dump would hold private text.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, allowance.seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        resource.setrlimit(resource.RLIMIT_DATA, (before, ceiling))


def serve() -> None:
    """A child's main loop."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _replies.append(replies)
    # A detector may print.
    os.dup2(2, 1)
    jobs: queue.SimpleQueue[tuple[Callable[[Any], Any], object, Allowance | None] | None] = (
        queue.SimpleQueue()
    )

    def read_jobs() -> None:
        try:
            with suppress(EOFError):
                while True:
                    request = pickle.load(requests)
                    (_receipts if request == _RECEIPT else jobs).put(request)
        finally:
            # The signal alone can be lost: a job may swallow it, or it may land just before the
            # main thread waits.
            jobs.put(None)
            _receipts.put(None)
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    gc.set_threshold(100_000)
    with suppress(_Ended):
        signal.signal(signal.SIGTERM, _end)
        threading.Thread(target=read_jobs, daemon=True).start()
        for function, job, allowance in iter(jobs.get, None):
            reply = _outcome(function, job, allowance)
            with suppress(BrokenPipeError):
                pickle.dump(reply, replies)
                replies.flush()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _end(*_: object) -> NoReturn:
    """An exception lets the job under way end its guarded process and remove its folders."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Ended


def _outcome(
    function: Callable[[Any], Any], job: object, allowance: Allowance | None
) -> tuple[object, Exception | None]:
    try:
        with _within(allowance):
            return function(job), None
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error
