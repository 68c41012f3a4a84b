"""An agent in guarded processes, one for each lane, with its evidence, its tools and its model."""

import codecs
import json
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from engine_eval.ask.answerers.lanes import ServerFault
from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.case.evidence import write_guides
from engine_eval.ask.journal import ControlProcess, Journal, ModelRequest, Output, Replied
from engine_eval.ask.replies.right_replies import right_reply
from engine_eval.ask.servers import bodies
from engine_eval.ask.servers.app import LOOPBACK, serving
from engine_eval.ask.servers.gateway import Gateway, ModelOptions, Turn
from engine_eval.ask.servers.replay import Replay
from engine_eval.ask.servers.tools import SearchIndex, Tools
from engine_eval.ask.servers.upstream import KEY_VARIABLES, Upstream
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.common.disk import require_room
from engine_eval.common.files import write_json
from engine_eval.common.temporary import private_folder
from engine_eval.contract.ask import Question
from engine_eval.host.dialogue import Dialogue
from engine_eval.host.launch import plugin_program
from engine_eval.host.limits import Limits
from engine_eval.host.open_watch import CAN_WATCH, OpenWatch
from engine_eval.host.plugins import Plugin
from engine_eval.host.process import ProcessError
from engine_eval.host.spawn import Place
from engine_eval.host.system import System
from engine_eval.host.watch import Watch

_REPLY_FIELDS = frozenset({"status", "answer", "quotes", "sources", "error"})


class AgentHost:
    """What all the lanes of one agent share. It lasts as long as `stack`."""

    def __init__(
        self,
        stack: ExitStack,
        agent: System,
        case: QuestionCase,
        model: ModelOptions,
        journal: Journal,
        secret: Sequence[Path],
        lanes: int,
    ) -> None:
        """The agent cannot read the `secret` paths."""
        self.agent, self.case, self.model, self.journal = agent, case, model, journal
        self.folder = stack.enter_context(private_folder())
        self.evidence = self.folder / "evidence"
        self._watch, self._has_opened, self._lock = self._lay_out(stack), False, threading.Lock()
        self.index, self.gateway = SearchIndex(case.evidence), self._gateway(stack)
        tools = [Tools(self.index, journal.write, lane) for lane in range(lanes)]
        self.served = stack.enter_context(serving(tools, self.gateway))
        self.program = agent.program(secret, [(LOOPBACK, self.served.port)])

    @contextmanager
    def open_lane(self, lane: int, interrupted: threading.Event) -> Iterator["_ProcessLane"]:
        """Yields one lane, whose process starts at its first question."""
        with ExitStack() as stack:
            yield _ProcessLane(self, lane, interrupted, stack)

    def variables(self, lane: int) -> dict[str, str]:
        """Returns the variables that lead the lane's process to its tools and its model."""
        assert self.journal.record
        url, model = self.served.urls[lane], self.journal.record.started.settings.model
        variables = _variables(self.evidence, f"{url}/mcp", model, self.agent)
        if self.gateway:
            variables["OPENAI_BASE_URL"] = f"{url}/openai"
            variables["ANTHROPIC_BASE_URL"] = f"{url}/anthropic"
            variables |= dict.fromkeys(KEY_VARIABLES, "held-by-engine-eval")
        return variables

    def record_opened_files(self) -> None:
        """Journals the withheld files that have been opened since the last call."""
        with self._lock:
            if opened := self._watch.opened() if self._watch else None:
                self._has_opened = True
                self.journal.write(Output(opened=opened))

    def _lay_out(self, stack: ExitStack) -> OpenWatch | None:
        """Writes the folder that the agent gets, and watches its withheld files."""
        evidence = self.case.evidence
        if self.agent.plugin and self.agent.plugin.bundled:
            # The bundled agents use only the tools.
            self.evidence.mkdir()
            write_guides(self.evidence, evidence.index.values())
            return None
        evidence.copy_to(self.evidence)
        if not (CAN_WATCH and evidence.withheld_files):
            return None
        return stack.enter_context(closing(OpenWatch(self.evidence, evidence.withheld_files)))

    def _gateway(self, stack: ExitStack) -> Gateway | None:
        source: Upstream | Replay | None = self.model.replay
        if source is None and self.model.base_url:
            timeout = self.agent.options.limits.timeout
            upstream = Upstream(self.model.base_url, timeout, self.journal.secrets)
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


class _ProcessLane:
    """One process of the agent at a time. After a breakdown, the next question starts another."""

    def __init__(
        self, host: AgentHost, lane: int, interrupted: threading.Event, stack: ExitStack
    ) -> None:
        self._host, self._lane, self._interrupted, self._stack = host, lane, interrupted, stack
        self._process: _AgentProcess | None = None

    def ask(self, question: Question) -> Replied:
        host, began = self._host, time.monotonic()
        gateway = host.gateway
        turn = gateway.begin(self._lane, question.id) if gateway else Turn(question.id)

        def excused() -> float:
            queued = gateway.seconds_queued(turn) if gateway else 0.0
            ours = host.index.seconds_building_since(began)
            return -math.inf if self._interrupted.is_set() else queued + ours

        # What a process does as it starts is put down to its first question.
        process = self._process or self._stack.enter_context(_AgentProcess(host, self._lane))
        replied = process.ask(question, excused)
        replied.seconds = time.monotonic() - began - host.index.seconds_building_since(began)
        if host.model.replay:
            replied.seconds = host.model.replay.seconds.get(question.id)
        self._process = None if replied.breakdown else process
        if replied.breakdown:
            self._stack.close()
        if _has_failed(replied):
            require_room()
        if gateway and not self._interrupted.is_set():
            self._blame_the_server(gateway, turn, replied, process.timed_out)
        return replied

    def _blame_the_server(
        self, gateway: Gateway, turn: Turn, replied: Replied, timed_out: bool
    ) -> None:
        """Raises `ServerFault` if the model failed the agent: by an outage, a cut or a stall."""
        is_silent = gateway.longest_silence(turn) > self._host.agent.options.limits.timeout / 2
        gateway.settle(turn)
        if turn.was_failed:
            raise ServerFault(str(gateway.failure), replied, may_pass=False)
        if turn.refusal and _has_failed(replied):
            raise ServerFault(turn.refusal, replied, may_pass=False)
        if turn.was_cut:
            raise ServerFault("the model's server broke off its stream", replied, may_pass=True)
        if timed_out and (turn.has_waited or is_silent):
            cause = "the model's server kept the agent waiting past --timeout"
            raise ServerFault(cause, replied, may_pass=True)


class _AgentProcess(ExitStack):
    """One guarded process. Whatever it puts out beside its replies goes to the journal."""

    def __init__(self, host: AgentHost, lane: int) -> None:
        super().__init__()
        self._host, self._lane = host, lane
        place = Place(self.enter_context(private_folder(host.folder)), readable=[host.evidence])
        if host.agent.info().is_self_test:
            _leave_right_replies(place, host.case.key.questions)
        variables = host.variables(lane)
        program = replace(host.program, withheld=host.program.withheld.difference(variables))
        self._dialogue = Dialogue(program, place, variables, _REPLY_FIELDS)
        self.push(self._end)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._log_bytes = self._progress_lines = self._stray_lines = 0
        self._watch: Watch | None = None

    @property
    def timed_out(self) -> bool:
        return self._dialogue.timed_out

    def ask(self, question: Question, excused: Callable[[], float]) -> Replied:
        try:
            replied = Replied(data=self._dialogue.ask(question.model_dump(), excused).data)
        except ProcessError as error:
            log = self._dialogue.log_bytes(self._log_bytes).decode(errors="replace").strip()
            last_words = f"; its log ends: {log.splitlines()[-1]}" if log else ""
            replied = Replied(breakdown=f"{error}{last_words}")
        self._record_output()
        return replied

    def _end(self, error_type: object, *_: object) -> None:
        was_sound = not self._dialogue.breakdown
        self._dialogue.__exit__(error_type)
        self._record_output(self._dialogue.breakdown if was_sound else None)

    def _record_output(self, breakdown: str | None = None) -> None:
        dialogue, ours = self._dialogue, f"{LOOPBACK}:{self._host.served.port}"
        log = dialogue.log_bytes(self._log_bytes)
        others = [seen for seen in dialogue.watch.connections if seen.destination != ours]
        watch = dialogue.watch.model_copy(
            update={"connections": others, "layers": list(dialogue.watch.layers)}
        )
        output = Output(
            lane=self._lane,
            log=self._decoder.decode(log),
            progress=dialogue.progress[self._progress_lines :],
            stray=dialogue.stray[self._stray_lines :],
            watch=None if watch == self._watch else watch,
            breakdown=breakdown,
        )
        if output != Output(lane=self._lane):
            self._host.journal.write(output)
        self._host.record_opened_files()
        self._log_bytes, self._watch = self._log_bytes + len(log), watch
        self._progress_lines, self._stray_lines = len(dialogue.progress), len(dialogue.stray)


def run_control(
    agent: System, wrapper: Plugin, question: KeyedQuestion, secret: Sequence[Path]
) -> ControlProcess:
    """Runs the `key` agent under a wrapper. The user's allowances must not excuse what it does."""
    plugins = [agent.catalogue.bundled("agents", "key"), wrapper]
    with private_folder() as folder:
        place, variables = Place(folder), _variables(folder, "", None, agent)
        _leave_right_replies(place, [question])
        program = plugin_program(plugins, Limits(), secret)
        with Dialogue(program, place, variables, _REPLY_FIELDS) as dialogue, suppress(ProcessError):
            dialogue.ask(question.asked().model_dump())
    return ControlProcess(
        name=wrapper.name, watch=dialogue.watch, log=dialogue.log, failure=dialogue.breakdown
    )


def _has_failed(replied: Replied) -> bool:
    return bool(replied.breakdown or (isinstance(replied.data, dict) and replied.data.get("error")))


def _variables(evidence: Path, mcp_url: str, model: str | None, agent: System) -> dict[str, str]:
    given = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {
        "ENGINE_EVAL_EVIDENCE": str(evidence),
        "ENGINE_EVAL_MCP_URL": mcp_url,
        "ENGINE_EVAL_MODEL": model or "",
        "ENGINE_EVAL_PARAMS": json.dumps(agent.options.params),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(filter(None, (given, LOOPBACK)))),
    }


def _leave_right_replies(place: Place, questions: Iterable[KeyedQuestion]) -> None:
    """Writes the file that the `key` agent answers from."""
    replies = {each.id: right_reply(each).model_dump() for each in questions}
    write_json(place.scratch / "replay.json", replies)
