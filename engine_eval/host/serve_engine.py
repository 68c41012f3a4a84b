"""Opens an engine plugin, inside the worker."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine_eval.contract.hooks import EngineContext
from engine_eval.contract.models import RunRequest
from engine_eval.host.serving import open_answerer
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
    return open_answerer("engine", context, RunRequest, plan, line)
