"""An agent in guarded processes, one for each lane."""

import codecs
import json
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from engine_eval.ask.answerers.lanes import ServerFault
from engine_eval.ask.answerers.workplace import Workplace
from engine_eval.ask.journal import ControlProcess, Output, Replied
from engine_eval.ask.replies.right_replies import right_reply
from engine_eval.ask.servers.app import LOOPBACK
from engine_eval.ask.servers.gateway import Gateway, Turn
from engine_eval.ask.servers.upstream import KEY_VARIABLES
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.common.disk import require_room
from engine_eval.common.files import write_json
from engine_eval.common.temporary import private_folder
from engine_eval.contract.ask import Question
from engine_eval.host.dialogue import Dialogue
from engine_eval.host.launch import plugin_program
from engine_eval.host.limits import Limits
from engine_eval.host.plugins import Plugin
from engine_eval.host.process import ProcessError
from engine_eval.host.spawn import Place
from engine_eval.host.system import System
from engine_eval.host.watch import Watch

_REPLY_FIELDS = frozenset({"status", "answer", "quotes", "sources", "error"})


class GuardedAgent:
    """An agent's program, ready to be started in any lane."""

    def __init__(self, agent: System, workplace: Workplace, secret: Sequence[Path]) -> None:
        """The agent cannot read the `secret` paths."""
        self.system, self.workplace = agent, workplace
        self.program = agent.program(secret, [(LOOPBACK, workplace.served.port)])

    @contextmanager
    def open_lane(self, lane: int, interrupted: threading.Event) -> Iterator["_ProcessLane"]:
        """Yields one lane, whose process starts at its first question."""
        with ExitStack() as stack:
            yield _ProcessLane(self, lane, interrupted, stack)

    def variables(self, lane: int) -> dict[str, str]:
        """Returns the variables that lead the lane's process to its tools and its model."""
        workplace = self.workplace
        url, model = workplace.served.urls[lane], workplace.settings.model
        variables = _variables(workplace.evidence, f"{url}/mcp", model, self.system)
        if workplace.gateway:
            variables["OPENAI_BASE_URL"] = f"{url}/openai"
            variables["ANTHROPIC_BASE_URL"] = f"{url}/anthropic"
            variables |= dict.fromkeys(KEY_VARIABLES, "held-by-engine-eval")
        return variables


class _ProcessLane:
    """One process of the agent at a time. After a breakdown, the next question starts another."""

    def __init__(
        self, agent: GuardedAgent, lane: int, interrupted: threading.Event, stack: ExitStack
    ) -> None:
        self._agent, self._lane, self._interrupted, self._stack = agent, lane, interrupted, stack
        self._process: _AgentProcess | None = None

    def ask(self, question: Question) -> Replied:
        self._agent.workplace.turn_to(self._lane, question.id)
        workplace, began = self._agent.workplace, time.monotonic()
        gateway = workplace.gateway
        turn = gateway.begin(self._lane, question.id) if gateway else Turn(question.id)

        def excused() -> float:
            queued = gateway.seconds_queued(turn) if gateway else 0.0
            ours = workplace.index.seconds_building_since(began)
            return -math.inf if self._interrupted.is_set() else queued + ours

        # What a process does as it starts is put down to its first question.
        process = self._process or self._stack.enter_context(_AgentProcess(self._agent, self._lane))
        replied = process.ask(question, excused)
        replied.seconds = time.monotonic() - began - workplace.index.seconds_building_since(began)
        replied.is_cold = process is not self._process
        if workplace.model.replay:
            replied.seconds, replied.is_cold = workplace.model.replay.times.get(
                question.id, (None, False)
            )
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
        is_silent = gateway.longest_silence(turn) > self._agent.workplace.settings.timeout / 2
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

    def __init__(self, agent: GuardedAgent, lane: int) -> None:
        super().__init__()
        workplace = agent.workplace
        self._workplace, self._lane = workplace, lane
        place = Place(
            self.enter_context(private_folder(workplace.folder)), readable=[workplace.evidence]
        )
        if workplace.settings.system.is_self_test:
            _leave_right_replies(place, workplace.case.key.questions)
        variables = agent.variables(lane)
        program = replace(agent.program, withheld=agent.program.withheld.difference(variables))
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
        dialogue, ours = self._dialogue, f"{LOOPBACK}:{self._workplace.served.port}"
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
            self._workplace.journal.write(output)
        self._workplace.record_opened_files()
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
