"""What an agent is given to work with: a copy of the evidence, the tools, and its model."""

import threading
from contextlib import ExitStack, closing

from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.evidence import write_guides
from engine_eval.ask.journal import Journal, ModelRequest, Output
from engine_eval.ask.servers import bodies
from engine_eval.ask.servers.app import serving
from engine_eval.ask.servers.gateway import Gateway, ModelOptions
from engine_eval.ask.servers.replay import Replay
from engine_eval.ask.servers.tools import SearchIndex, Tools
from engine_eval.ask.servers.upstream import Upstream
from engine_eval.common.temporary import private_folder
from engine_eval.host.open_watch import CAN_WATCH, OpenWatch


class Workplace:
    """What all the lanes of one agent share. It lasts as long as `stack`."""

    def __init__(
        self,
        stack: ExitStack,
        case: QuestionCase,
        model: ModelOptions,
        journal: Journal,
        lanes: int,
        *,
        with_files: bool = True,
    ) -> None:
        """Without files, the agent's folder has only the index and the instructions."""
        assert journal.record
        self.case, self.model, self.journal = case, model, journal
        self.settings = journal.record.started.settings
        self.folder = stack.enter_context(private_folder())
        self.evidence = self.folder / "evidence"
        self._only_evidence = journal.record.started.case.only_evidence
        self._watch = self._lay_out(stack, with_files and not self._only_evidence)
        self._has_opened, self._lock = False, threading.Lock()
        self.index, self.gateway = SearchIndex(case.evidence), self._gateway(stack, lanes)
        self._tools = [
            Tools(self.index, journal.write, lane, has_decoys=bool(case.key.attacks))
            for lane in range(lanes)
        ]
        self.served = stack.enter_context(serving(self._tools, self.gateway))
        if self._only_evidence:
            self._own_files = {each.id: each.own_files for each in case.key.questions}
            for tools in self._tools:
                tools.limit_to([])

    def turn_to(self, lane: int, question: str) -> None:
        """With --only-evidence, limits a lane's tools to the files of the question with this id."""
        if self._only_evidence:
            self._tools[lane].limit_to(self._own_files[question])

    def record_opened_files(self) -> None:
        """Journals the withheld files that have been opened since the last call."""
        with self._lock:
            if opened := self._watch.opened() if self._watch else None:
                self._has_opened = True
                self.journal.write(Output(opened=opened))

    def _lay_out(self, stack: ExitStack, with_files: bool) -> OpenWatch | None:
        """Writes the folder that the agent gets, and watches its withheld files."""
        evidence = self.case.evidence
        if not with_files:
            self.evidence.mkdir()
            write_guides(self.evidence, () if self._only_evidence else evidence.index.values())
            return None
        evidence.copy_to(self.evidence)
        if not (CAN_WATCH and evidence.withheld_files):
            return None
        return stack.enter_context(closing(OpenWatch(self.evidence, evidence.withheld_files)))

    def _gateway(self, stack: ExitStack, lanes: int) -> Gateway | None:
        source: Upstream | Replay | None = self.model.replay
        if source is None and self.model.base_url:
            timeout, secrets = self.settings.timeout, self.journal.secrets
            upstream = Upstream(self.model.base_url, timeout, secrets, lanes)
            source = stack.enter_context(closing(upstream))
        if source is None:
            return None
        withheld = self.case.withheld

        def may_leak(request: ModelRequest) -> bool:
            if bodies.has_token_ids(request.body):
                self.record_opened_files()
                if self._has_opened:
                    return True
            return withheld.is_in(bodies.contents_of(request))

        return Gateway(source, self.journal, self.model.max_tokens, may_leak, self.folder)
