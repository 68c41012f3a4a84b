"""The `key` engine, which tests the evaluator itself.

It replays right answers that the runner made from the key.
"""

import json
from collections.abc import Callable
from typing import Any

from engine_eval import EngineContext, RunRequest, hookimpl


@hookimpl
def open_engine(context: EngineContext) -> Callable[[RunRequest], Any]:
    """Returns an engine that answers from `replay.json` in its scratch folder."""
    # The runner asks in the order that it wrote, and two runs may ask the same thing.
    waiting = json.loads((context.scratch / "replay.json").read_bytes())

    def replay(request: RunRequest) -> Any:
        entry = waiting.pop(0)
        if RunRequest.model_validate(entry["request"]) != request:
            raise LookupError("the runner left no result for this request")
        return entry["result"]

    return replay
