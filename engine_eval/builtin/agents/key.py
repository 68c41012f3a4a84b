"""The `key` agent, which tests the evaluator itself.

It replays right replies that the runner made from the key.
"""

import json
from collections.abc import Callable
from typing import Any

from engine_eval import AgentContext, Question, hookimpl


@hookimpl
def open_agent(context: AgentContext) -> Callable[[Question], Any]:
    """Returns an agent that answers from `replay.json` in its scratch folder."""
    replies = json.loads((context.scratch / "replay.json").read_bytes())
    return lambda question: replies[question.id]
