"""Opens an engine plugin, inside the worker."""

import json
import os
from collections.abc import Callable
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine_eval.contract.hooks import EngineContext
from engine_eval.contract.models import RunRequest
from engine_eval.host.loading import PluginError, load
from engine_eval.profile.reader import StoredProfile

if TYPE_CHECKING:
    from engine_eval.host.worker import Line


def open_server(plan: dict[str, Any], line: "Line") -> Callable[[Any], Any]:
    """Opens the plan's engine, and returns the function that answers one request."""
    context = EngineContext(
        profile=StoredProfile(Path(os.environ["ENGINE_EVAL_PROFILE"])),
        params=json.loads(os.environ["ENGINE_EVAL_PARAMS"]),
        scratch=Path(os.environ["ENGINE_EVAL_SCRATCH"]),
        progress=line.progress,
    )
    plugins = {group: load(group, name, target) for group, name, target in plan["plugins"]}
    engine = line.settled(plugins["engines"].open_engine(context=context))
    if not callable(engine):
        raise PluginError(f"open_engine returned {type(engine).__name__}, not the engine's function")
    around = contextmanager(plugins["wrappers"].around_call) if "wrappers" in plugins else None

    def answer(request: Any) -> Any:
        with around(context=context) if around else nullcontext():
            return line.settled(engine(RunRequest.model_validate(request)))

    return answer
