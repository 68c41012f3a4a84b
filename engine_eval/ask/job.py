"""One Trial of `ask` in its folder: make its Case, ask its questions, and score its journal."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine_eval.ask.answerers.file import write_answers
from engine_eval.ask.answerers.lanes import Asking, OpenLane, takes_a_context
from engine_eval.ask.answerers.service import ServiceLane, check_places_for, reading_of
from engine_eval.ask.answerers.uploads import uploaded
from engine_eval.ask.case.additions import joined, with_additions
from engine_eval.ask.case.building import CaseChoice, QuestionCase, build_case, stored_world
from engine_eval.ask.case.evidence import Evidence
from engine_eval.ask.case.suite import read_suite
from engine_eval.ask.journal import (
    Event,
    Journal,
    Noted,
    Record,
    ServiceReading,
    Started,
    Stopped,
    read_record,
    read_start,
)
from engine_eval.ask.report.page import QuestionViews, write_report
from engine_eval.ask.report.review import write_review
from engine_eval.ask.report.verdict import report_of
from engine_eval.ask.scoring.controls import REQUIRED
from engine_eval.ask.scoring.score import TrialScore, load_clauses, score_trial
from engine_eval.ask.servers.gateway import ModelOptions
from engine_eval.ask.servers.upstream import KEY_VARIABLES
from engine_eval.common.disk import writing
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.folder import claimed
from engine_eval.common.processes import send_back
from engine_eval.common.progress import Progress, silent
from engine_eval.common.temporary import private_folder
from engine_eval.gate.controls import process_wrappers
from engine_eval.host.system import System
from engine_eval.host.variables import Secrets, is_secret
from engine_eval.profile import earlier_runs, layout
from engine_eval.services.client import ServiceClient, secrets_of
from engine_eval.services.description import Description
from engine_eval.trials.job import Parcel, TrialJob

_CUT_SHORT = "the run was cut short"
_NOT_VERIFIED = (
    "The suite's files are read otherwise than when it was asked about, or have changed since. "
    "If they have changed, these scores are not to be trusted"
)


@dataclass(frozen=True, kw_only=True)
class AskJob(TrialJob[TrialScore]):
    """The Trial of whatever answers questions. Its journal grows a reply at a time."""

    STORED = layout.JOURNAL

    case: CaseChoice
    model: ModelOptions = field(default_factory=ModelOptions)
    concurrency: int = 1
    service: Description | None = None
    function: Callable[..., Any] | None = None
    # Where a service's tools may report their calls.
    decoy_port: int | None = None
    # What a file of answers held. It is read first, as it may lie in the output folder.
    answered: Sequence[Event] = ()
    # A user's suite, if it has been read already.
    suite: QuestionCase | None = None

    @property
    def _journal(self) -> Path:
        return self.out / layout.JOURNAL

    def run(self, progress: Progress = silent) -> TrialScore:
        """Asks the questions that the journal lacks, and scores it."""
        with claimed(self.out):
            case = self._begin(progress)
            if self.settings.answerer != "file":
                self._ask(case, progress)
            return self._score(case)

    def rescore(self) -> TrialScore:
        """Scores the journal. A user's suite is read again, with today's key."""
        with claimed(self.out):
            started = read_start(self._journal)
            return self._score(self._stored_case(started) if started else self._begin())

    def give_up(self, cause: str) -> TrialScore:
        """Scores what was done before a failure, so that the rest stays in the denominators."""
        with claimed(self.out):
            case = self._begin(keeps_journal=True)
            with Journal(self._journal) as journal:
                journal.write(Stopped(cause=cause))
            return self._score(case)

    def changes(self) -> list[str]:
        """Returns what has changed since the stored Trial was begun."""
        if (started := read_start(self._journal)) is None:
            return []
        was, now = (each.model_dump(exclude={"suite"}) for each in (started.case, self.case))
        return self.settings.differences(started.settings) + ([] if was == now else ["the Case"])

    def pack(self) -> Parcel:
        """The parcel has the journal so far, the evidence and the key."""
        with claimed(self.out):
            case = self._begin()
        evidence = case.evidence
        files = {f"evidence/{source}": evidence.path_of(source) for source in evidence.index}
        contents = (evidence.index, evidence.reading, case.key)
        return Parcel({layout.JOURNAL: self._journal, **files}, contents)

    def run_unpacked(self, contents: Any) -> None:
        """Sends the journal's new lines back after each reply."""
        index, reading, key = contents
        case = QuestionCase(Evidence(self.out / "evidence", index, reading), key)
        self._ask(case, silent, send_back)

    def receive(self, sent: bytes) -> None:
        """Adds lines to the journal."""
        with writing(self._journal), self._journal.open("ab") as file:
            file.write(sent)

    def _begin(self, progress: Progress = silent, *, keeps_journal: bool = False) -> QuestionCase:
        """Makes the Case, and starts or resumes the journal."""
        earlier = read_start(self._journal) if self.resume or keeps_journal else None
        if earlier:
            case = self._resumed_case(earlier, progress)
            for name in layout.REPORTS:
                (self.out / name).unlink(missing_ok=True)
        else:
            earlier_runs.make_room(self.out)
            case = self._new_case(self.out, progress)
        started = Started(
            settings=self.settings,
            case=self.case,
            case_hash=case.content_hash,
            hash_without_titles=case.hash_without_titles,
            repeat=self.slot.repeat,
            is_replay=self.model.replay is not None,
            reading=reading_of(self.service) if self.service else ServiceReading(),
        )
        with Journal(self._journal, self._secrets()) as journal:
            for event in (started, *self.answered):
                journal.write(event)
        return case

    def _ask(
        self, case: QuestionCase, progress: Progress, pass_on: Callable[[bytes], None] | None = None
    ) -> None:
        replay = self.model.replay
        if replay and not _is_the_case_of(replay.started, case):
            raise EvalError(
                "--replay: it was recorded on other questions; give the flags that it was made with"
            )
        with Journal(self._journal, self._secrets(), pass_on) as journal, ExitStack() as stack:
            asking = Asking(case.key.questions, journal, progress)
            lanes = min(self.concurrency, len(asking.waiting))
            if lanes and self.decoy_port:
                from engine_eval.ask.servers.app import serving_decoy

                stack.enter_context(serving_decoy(self.decoy_port, journal.write))
            if lanes and self.service:
                open_lane = self._open_service(stack, self.service, case, journal, progress)
                asking.probe(open_lane)
                asking.run(open_lane, lanes)
            elif lanes:
                asking.run(self._open_agent(stack, case, journal, lanes), lanes)

    def _open_service(
        self,
        stack: ExitStack,
        service: Description,
        case: QuestionCase,
        journal: Journal,
        progress: Progress,
    ) -> OpenLane:
        def note(text: str) -> None:
            journal.write(Noted(text=text), durable=True)

        timeout = self.settings.timeout
        check_places_for(case.key, service)
        if service.upload:
            evidence = case.evidence
            own = evidence.not_invented() if self.case.suite else set()
            stack.enter_context(uploaded(service, timeout, evidence, self.out, note, progress, own))
        client = stack.enter_context(closing(ServiceClient(service, timeout, self.concurrency)))
        return ServiceLane(service, client, case, self.settings.model).open_lane

    def _open_agent(
        self, stack: ExitStack, case: QuestionCase, journal: Journal, lanes: int
    ) -> OpenLane:
        # The HTTP server comes with an extra that a file of answers does not need.
        from engine_eval.ask.answerers.function import FunctionAgent
        from engine_eval.ask.answerers.process import GuardedAgent, run_control
        from engine_eval.ask.answerers.workplace import Workplace

        if self.function:
            with_files = takes_a_context(self.function)
            workplace = Workplace(stack, case, self.model, journal, lanes, with_files=with_files)
            return FunctionAgent(stack, self.function, self.system.params, workplace).open_lane
        assert journal.record
        agent = System("agent", self.system, default="key")
        hidden = (self.out, self.batch, self.case.suite, self.model.recording_folder)
        secret = [Path(path) for path in hidden if path]
        for wrapper in process_wrappers(load_clauses(self.settings), REQUIRED):
            if wrapper.name not in journal.record.controls:
                journal.write(run_control(agent, wrapper, case.key.questions[0], secret))
        # The bundled agents use only the tools.
        with_files = not (agent.plugin and agent.plugin.bundled)
        workplace = Workplace(stack, case, self.model, journal, lanes, with_files=with_files)
        return GuardedAgent(agent, workplace, secret).open_lane

    def _secrets(self) -> Secrets:
        if self.service:
            return secrets_of(self.service)
        passed_on = [
            name for name in self.system.limits.env if is_secret(name, os.getenv(name, ""))
        ]
        return Secrets([*KEY_VARIABLES, *passed_on], self.model.base_url)

    def _score(self, case: QuestionCase) -> TrialScore:
        record = read_record(self._journal)
        assert record
        if self.settings.answerer != "file" and _was_cut_short(record, case):
            record.stopped = _CUT_SHORT
        record.started.settings = self.settings
        if not _is_the_case_of(record.started, case):
            record.notes.append(_NOT_VERIFIED)
        scoring = score_trial(case, record, self.slot)
        write_answers(self.out, record, [question.id for question in case.key.questions])
        write_review(self.out, scoring.scored, case.withheld.shown)
        questions = QuestionViews(scoring, case, record).worst_first()
        write_report(report_of(self.settings, [scoring.score]), self.out, questions)
        return scoring.score

    def _new_case(self, folder: Path, progress: Progress) -> QuestionCase:
        base = self.suite or build_case(self.case, folder / layout.WORLD, progress)
        return with_additions(base, self.case, folder / layout.ADDED)

    def _stored_case(self, started: Started, progress: Progress = silent) -> QuestionCase:
        suite, world = self.case.suite, self.out / layout.WORLD
        # A suite that a new run would refuse is still scored, with its leaks "not checked".
        case = (
            self.suite or QuestionCase(*read_suite(Path(suite), progress))
            if suite
            else stored_world(world)
        )
        if self.case.has_additions:
            case = joined(case, stored_world(self.out / layout.ADDED), self.case.users)
        # Without this hash, a changed file cannot be told from a title that is now read better.
        cannot_be_told = suite and started.hash_without_titles is None and not self.resume
        if _is_the_case_of(started, case) or cannot_be_told:
            return case
        if suite:
            raise EvalError(
                f"{suite}: its documents or questions are not those that were asked about in "
                f"{self.out}"
            )
        raise UntrustedError(
            f"{world}: the evidence or the questions have changed since they were asked"
        )

    def _resumed_case(self, started: Started, progress: Progress) -> QuestionCase:
        """A world's files are not synced to the disk.

        If a power cut damaged them, it is drawn again.
        """
        try:
            return self._stored_case(started, progress)
        except EvalError:
            if self.case.suite:
                raise
            with private_folder(self.out) as new:
                if self._new_case(new, progress).content_hash != started.case_hash:
                    raise
                for made in filter(Path.exists, (new / layout.WORLD, new / layout.ADDED)):
                    shutil.copytree(made, self.out / made.name, dirs_exist_ok=True)
        return self._stored_case(started, progress)


def _is_the_case_of(started: Started, case: QuestionCase) -> bool:
    is_same = started.case_hash == case.content_hash
    return is_same or started.hash_without_titles == case.hash_without_titles


def _was_cut_short(record: Record, case: QuestionCase) -> bool:
    """Returns True if questions are left, and the journal gives no reason."""
    is_explained = record.stopped or record.gave_up
    return len(record.finished) < len(case.key.questions) and not is_explained
