"""Puts a Case's questions to an agent, with its tools and its model, and writes all that happens to the journal."""

import json
import os
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from engine_eval.ask import tool_server
from engine_eval.ask.agent_process import REPLY_FIELDS, AgentProcess
from engine_eval.ask.case.building import QuestionCase
from engine_eval.ask.gateway import server as gateway_server
from engine_eval.ask.gateway.exchanges import Exchanges, ModelSource
from engine_eval.ask.gateway.upstream import KEY_VARIABLES
from engine_eval.ask.journal import Asked, Journal, NetworkControl, Record, Replied, Stopped
from engine_eval.ask.replies.right_replies import right_reply
from engine_eval.ask.tool_server import LOOPBACK
from engine_eval.ask.tools import Tools
from engine_eval.cases.question_key import KeyedQuestion
from engine_eval.common.disk import require_room
from engine_eval.common.files import write_json
from engine_eval.common.progress import Progress
from engine_eval.common.temporary import private_folder
from engine_eval.host.dialogue import Dialogue
from engine_eval.host.launch import plugin_program
from engine_eval.host.limits import Limits
from engine_eval.host.process import ProcessError
from engine_eval.host.spawn import Place
from engine_eval.host.system import System

BREAKDOWNS_IN_A_ROW = 3
_ATTEMPTS = 3


def ask_all(
    agent: System,
    case: QuestionCase,
    source: ModelSource | None,
    journal: Journal,
    record: Record,
    secret: Sequence[Path],
    progress: Progress,
) -> None:
    """Asks each question that `record` has not finished. The agent cannot read the `secret` paths."""
    if record.control is None:
        journal.write(_network_control(agent, case.key.questions[0], secret))
    finished = record.finished
    waiting = deque(question for question in case.key.questions if question.id not in finished)
    if waiting:
        with ExitStack() as stack:
            _Interview(stack, agent, case, source, journal, record, secret).run(waiting, progress)


class _Interview:
    """The servers and the evidence last as long as `stack`. The agent is started again after each breakdown."""

    def __init__(
        self,
        stack: ExitStack,
        agent: System,
        case: QuestionCase,
        source: ModelSource | None,
        journal: Journal,
        record: Record,
        secret: Sequence[Path],
    ) -> None:
        self._agent, self._case, self._journal = agent, case, journal
        self._folder = stack.enter_context(private_folder())
        self._evidence, self._timeout = self._folder / "evidence", agent.options.limits.timeout
        case.evidence.copy_to(self._evidence)
        tools = stack.enter_context(tool_server.serving(Tools(case.evidence, journal.write)))
        self._variables = _variables(
            self._evidence, tools.url, record.started.settings.model, agent
        )
        self._servers, self._exchanges = [(LOOPBACK, tools.port)], None
        if source:
            self._exchanges = Exchanges(source, journal, self._timeout, record.tokens, self._folder)
            gateway = stack.enter_context(gateway_server.serving(self._exchanges))
            self._servers.append((LOOPBACK, gateway.port))
            self._variables |= {
                "OPENAI_BASE_URL": f"{gateway.url}openai",
                "ANTHROPIC_BASE_URL": f"{gateway.url}anthropic",
            }
            self._variables |= dict.fromkeys(KEY_VARIABLES, "held-by-engine-eval")
        program = agent.program(secret, self._servers)
        self._program = replace(program, withheld=program.withheld.difference(self._variables))
        self._attempts: Counter[str] = Counter()

    def run(self, waiting: deque[KeyedQuestion], progress: Progress) -> None:
        total, breakdowns = len(self._case.key.questions), 0
        while waiting and breakdowns < BREAKDOWNS_IN_A_ROW:
            with ExitStack() as stack:
                process = None
                while waiting:
                    progress("Questions", total - len(waiting), total)
                    # What a process does as it starts is put down to its first question.
                    self._begin(waiting[0])
                    process = process or self._start(stack)
                    replied = self._ask(process, waiting[0])
                    if replied.counts:
                        waiting.popleft()
                        breakdowns = breakdowns + 1 if replied.breakdown else 0
                    elif cause := self._reason_to_stop(waiting[0]):
                        self._journal.write(Stopped(cause=cause), durable=True)
                        return
                    if replied.breakdown:
                        break

    def _start(self, stack: ExitStack) -> AgentProcess:
        place = Place(stack.enter_context(private_folder(self._folder)), readable=[self._evidence])
        if self._agent.plugin and (self._agent.plugin.bundled, self._agent.plugin.name) == (
            True,
            "key",
        ):
            _leave_right_replies(place, self._case.key.questions)
        own_servers = [f"{host}:{port}" for host, port in self._servers]
        return stack.enter_context(
            AgentProcess(self._program, place, self._variables, self._journal, own_servers)
        )

    def _begin(self, question: KeyedQuestion) -> None:
        self._attempts[question.id] += 1
        self._journal.write(Asked(id=question.id))
        if self._exchanges:
            self._exchanges.begin(question.id)

    def _ask(self, process: AgentProcess, question: KeyedQuestion) -> Replied:
        """A reply does not count if the model failed the agent: by an outage, a broken stream or a stall."""
        replied = process.ask(question.asked())
        if replied.breakdown or (isinstance(replied.data, dict) and replied.data.get("error")):
            require_room()
        if model := self._exchanges:
            stalled = process.timed_out and (
                model.has_waited or model.longest_silence() > self._timeout / 2
            )
            model.settle()
            replied.counts = not (model.failure or model.was_cut or stalled)
        self._journal.write(replied, durable=True)
        return replied

    def _reason_to_stop(self, question: KeyedQuestion) -> str | None:
        assert self._exchanges
        if self._exchanges.failure or self._attempts[question.id] < _ATTEMPTS:
            return self._exchanges.failure
        fault = (
            "broke off its stream"
            if self._exchanges.was_cut
            else "kept the agent waiting past --timeout"
        )
        return f"the model's server {fault}, in each of {_ATTEMPTS} attempts at {question.id}"


def _variables(evidence: Path, mcp_url: str, model: str | None, agent: System) -> dict[str, str]:
    no_proxy = ",".join(
        filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), LOOPBACK))
    )
    return {
        "ENGINE_EVAL_EVIDENCE": str(evidence),
        "ENGINE_EVAL_MCP_URL": mcp_url,
        "ENGINE_EVAL_MODEL": model or "",
        "ENGINE_EVAL_PARAMS": json.dumps(agent.options.params),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), no_proxy),
    }


def _leave_right_replies(place: Place, questions: Iterable[KeyedQuestion]) -> None:
    """For the `key` agent to replay."""
    write_json(
        place.scratch / "replay.json",
        {each.id: right_reply(each).model_dump() for each in questions},
    )


def _network_control(
    agent: System, question: KeyedQuestion, secret: Sequence[Path]
) -> NetworkControl:
    """The `key` agent under the `closed-port` wrapper. The user's allowances must not excuse it."""
    plugins = [
        agent.catalogue.bundled("agents", "key"),
        agent.catalogue.bundled("wrappers", "closed-port"),
    ]
    with private_folder() as folder:
        place, variables = Place(folder), _variables(folder, "", None, agent)
        _leave_right_replies(place, [question])
        program = plugin_program(plugins, Limits(), secret)
        with Dialogue(program, place, variables, REPLY_FIELDS) as dialogue, suppress(ProcessError):
            dialogue.ask(question.asked().model_dump())
    return NetworkControl(watch=dialogue.watch)
