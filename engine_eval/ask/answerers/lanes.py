"""Puts the questions to a system in several lanes at once, and journals each attempt."""

import inspect
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from engine_eval.ask.journal import Asked, Journal, Replied, Stopped
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.common.progress import Progress
from engine_eval.contract.ask import Question

MAX_CONCURRENCY = 256
_ATTEMPTS = 3
_SECONDS_TO_STOP = 3.0


class ServerFault(Exception):
    """An attempt does not count, because a server failed. The message is the cause."""

    def __init__(self, cause: str, replied: Replied | None = None, *, may_pass: bool) -> None:
        super().__init__(cause)
        self.replied, self.may_pass = replied or Replied(), may_pass


class Lane(Protocol):
    """Answers one question at a time."""

    def ask(self, question: Question) -> Replied:
        """Returns the raw reply, or why the system gave none. May raise `ServerFault`."""


# Opens the lane of this number. The event is set when the command is interrupted.
OpenLane = Callable[[int, threading.Event], AbstractContextManager[Lane]]


def takes_a_context(function: Callable[..., Any]) -> bool:
    """Returns True if the function needs a second argument."""
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return True
    return False


class Asking:
    """Asks each question that a journal has no reply to."""

    def __init__(
        self, questions: Sequence[KeyedQuestion], journal: Journal, progress: Progress
    ) -> None:
        assert journal.record
        self._journal, self._record, self._progress = journal, journal.record, progress
        finished = self._record.finished
        by_series = defaultdict(list)
        for each in questions:
            if each.id not in finished:
                by_series[each.series or (each.id,)].append(each)
        # Each entry goes to one lane, whole.
        self.waiting = deque(by_series.values())
        self._total, self._done = len(questions), len(finished)
        self._lock, self._interrupted = threading.Lock(), threading.Event()
        self._errors: list[BaseException] = []

    def run(self, open_lane: OpenLane, lanes: int) -> None:
        """Returns when all have a reply, or no more can be asked. Lane 0 runs in this thread."""
        threads = [
            threading.Thread(target=self._run_lane, args=(open_lane, lane), daemon=True)
            for lane in range(1, lanes)
        ]
        try:
            for thread in threads:
                thread.start()
            self._run_lane(open_lane, 0)
            for thread in threads:
                while thread.is_alive() and not self._errors:
                    thread.join(0.2)
        finally:
            self._interrupted.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(_SECONDS_TO_STOP / len(threads))
        if self._errors:
            raise self._errors[0]

    def probe(self, open_lane: OpenLane) -> None:
        """Asks one question alone, so that a system which cannot be read is not asked many."""
        with open_lane(0, self._interrupted) as lane:
            self._ask_next_series(lane, 0)

    def _run_lane(self, open_lane: OpenLane, number: int) -> None:
        try:
            with open_lane(number, self._interrupted) as lane:
                while self._ask_next_series(lane, number):
                    pass
        except BaseException as error:
            self._errors.append(error)
            self._interrupted.set()

    def _ask_next_series(self, lane: Lane, number: int) -> bool:
        """Returns False once there is no more to ask."""
        with self._lock:
            series = self.waiting.popleft() if self.waiting else []
        for question in series:
            if self._interrupted.is_set() or self._record.stopped or self._record.gave_up:
                return False
            with self._lock:
                self._progress("Questions", self._done, self._total)
            self._ask(lane, number, question)
        return bool(series)

    def _ask(self, lane: Lane, number: int, question: KeyedQuestion) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            self._journal.write(Asked(lane=number, id=question.id))
            fault = None
            try:
                replied = lane.ask(question.asked())
            except ServerFault as raised:
                fault, replied = raised, raised.replied
            if self._interrupted.is_set():
                return
            replied.lane, replied.counts = number, fault is None
            self._journal.write(replied, durable=True)
            if fault is None:
                with self._lock:
                    self._done += 1
                return
            if not fault.may_pass or attempt == _ATTEMPTS:
                tries = (
                    f", in each of {attempt} attempts at {question.id}" if fault.may_pass else ""
                )
                self._journal.write(Stopped(cause=f"{fault}{tries}"), durable=True)
                return
