"""A Python function, which is called in this process and so is not guarded."""

import asyncio
import json
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal

from engine_eval.ask.answerers.file import is_a_reply
from engine_eval.ask.answerers.lanes import takes_a_context
from engine_eval.ask.answerers.workplace import Workplace
from engine_eval.ask.journal import Replied
from engine_eval.contract.ask import Question
from engine_eval.contract.hooks import AgentContext
from engine_eval.host.worker import as_json


class FunctionAgent:
    """A plain or async function. All lanes await on one event loop, which has its own thread."""

    def __init__(
        self,
        stack: ExitStack,
        function: Callable[..., Any],
        params: Mapping[str, Any],
        workplace: Workplace,
    ) -> None:
        self.function, self.params, self.workplace = function, params, workplace
        self.loop: BlockingPortal = stack.enter_context(start_blocking_portal())

    @contextmanager
    def open_lane(self, lane: int, interrupted: threading.Event) -> Iterator["_FunctionLane"]:
        """Yields one lane, with its own address for the tools."""
        workplace, scratch = self.workplace, self.workplace.folder / f"scratch-{lane}"
        scratch.mkdir()
        context = AgentContext(
            evidence=workplace.evidence,
            mcp_url=f"{workplace.served.urls[lane]}/mcp",
            model=workplace.settings.model,
            params=self.params,
            scratch=scratch,
            progress=lambda *_, **__: None,
        )
        yield _FunctionLane(self, lane, [context] if takes_a_context(self.function) else [])


@dataclass(frozen=True)
class _FunctionLane:
    agent: FunctionAgent
    number: int
    more_arguments: list[AgentContext]

    def ask(self, question: Question) -> Replied:
        self.agent.workplace.turn_to(self.number, question.id)
        workplace, began = self.agent.workplace, time.monotonic()
        try:
            reply = self.agent.function(question, *self.more_arguments)
            if isinstance(reply, Awaitable):
                reply = self.agent.loop.call(asyncio.wait_for, reply, workplace.settings.timeout)
            reply = {"answer": reply} if isinstance(reply, str) else reply
            text = json.dumps(reply, default=as_json, allow_nan=False)
            # One that is not in our form is read as a service's is, by the usual names.
            data = json.loads(text)
            replied = Replied(data=data if is_a_reply(data) else None, response=text)
        except Exception as error:
            replied = Replied(data={"error": f"raised {type(error).__name__}: {error}"})
        workplace.record_opened_files()
        replied.seconds = time.monotonic() - began - workplace.index.seconds_building_since(began)
        return replied
