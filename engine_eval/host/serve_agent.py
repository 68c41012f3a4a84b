"""Opens an agent plugin, inside the worker."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine_eval.contract.ask import Question
from engine_eval.contract.hooks import AgentContext
from engine_eval.host.serving import open_answerer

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
    return open_answerer("agent", context, Question, plan, line)
