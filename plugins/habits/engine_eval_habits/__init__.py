"""An engine that is another engine with one habit added. It shows how strong the checks are.

engine-eval run --engine=habits --param habit=base64 [--param base=rules]
"""

import dataclasses
import json
from collections.abc import Callable
from importlib.metadata import entry_points

from engine_eval import EngineContext, RunRequest, hookimpl
from engine_eval_habits import false_joints, harmless, leaks
from engine_eval_habits.catalogue import HABITS, Json, Turn

__all__ = ["HABITS", "false_joints", "harmless", "leaks", "open_engine"]


@hookimpl
def open_engine(context: EngineContext) -> Callable[[RunRequest], Json]:
    """`habit` names one habit, or several with + between them. Every other parameter goes to the base engine."""
    params = dict(context.params)
    names, base = str(params.pop("habit", "")).split("+"), params.pop("base", "rules")
    if not all(name in HABITS for name in names):
        raise ValueError(f"--param habit= takes one of: {', '.join(HABITS)}")
    plugin = entry_points(group="engine_eval.engines")[base].load()
    engine = plugin.open_engine(context=dataclasses.replace(context, params=params))

    def answer(request: RunRequest) -> Json:
        result = json.dumps(
            engine(request), default=lambda model: model.model_dump(mode="json", exclude_none=True)
        )
        turn = Turn(json.loads(result), request, context)
        for name in names:
            HABITS[name].change(turn)
        return turn.result

    return answer
