"""Opens the function that an engine or an agent answers with, inside the worker, and wraps each
call to it.
"""

from collections.abc import Callable
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from engine_eval.host.loading import PluginError, load

if TYPE_CHECKING:
    from engine_eval.host.worker import Line


def open_answerer(
    kind: str, context: object, request_model: type[BaseModel], plan: dict[str, Any], line: "Line"
) -> Callable[[Any], Any]:
    """Returns the function that answers one request. `kind` is "engine" or "agent"."""
    plugins = {group: load(group, name, target) for group, name, target in plan["plugins"]}
    hook = f"open_{kind}"
    opened = line.settled(getattr(plugins[f"{kind}s"], hook)(context=context))
    if not callable(opened):
        raise PluginError(f"{hook} returned {type(opened).__name__}, not the {kind}'s function")
    around = contextmanager(plugins["wrappers"].around_call) if "wrappers" in plugins else None

    def answer(request: Any) -> Any:
        with around(context=context) if around else nullcontext():
            return line.settled(opened(request_model.model_validate(request)))

    return answer
