"""Opens an agent plugin, inside the worker."""

import json
import os
from collections.abc import Callable
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine_eval.contract.ask import Question
from engine_eval.contract.hooks import AgentContext
from engine_eval.host.loading import PluginError, load

if TYPE_CHECKING:
    from engine_eval.host.worker import Line


def open_server(plan: dict[str, Any], line: "Line") -> Callable[[Any], Any]:
    """Opens the plan's agent, and returns the function that answers one question."""
    context = AgentContext(
        evidence=Path(os.environ["ENGINE_EVAL_EVIDENCE"]),
        mcp_url=os.environ["ENGINE_EVAL_MCP_URL"],
        model=os.environ["ENGINE_EVAL_MODEL"] or None,
        params=json.loads(os.environ["ENGINE_EVAL_PARAMS"]),
        scratch=Path(os.environ["ENGINE_EVAL_SCRATCH"]),
        progress=line.progress,
    )
    plugins = {group: load(group, name, target) for group, name, target in plan["plugins"]}
    agent = line.settled(plugins["agents"].open_agent(context=context))
    if not callable(agent):
        raise PluginError(f"open_agent returned {type(agent).__name__}, not the agent's function")
    around = contextmanager(plugins["wrappers"].around_call) if "wrappers" in plugins else None

    def answer(question: Any) -> Any:
        with around(context=context) if around else nullcontext():
            return line.settled(agent(Question.model_validate(question)))

    return answer
