"""The guarded process of a Python plugin: it speaks the same JSON lines as an engine in any
language.
"""

import gc
import json
import os
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from engine_eval.host import audit

_TICK_SECONDS = 0.01


class Line:
    """The process's end of the protocol.

    It takes the real standard streams away from the plugin.
    """

    def __init__(self) -> None:
        self.requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        self._runner: Any = None
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def send(self, line: str) -> None:
        """Writes one line to the runner, from any thread."""
        with self._lock:
            self._replies.write(line.encode() + b"\n")
            self._replies.flush()

    def progress(self, message: object = None, **details: object) -> None:
        """What a plugin calls as `context.progress`."""
        self.send(
            json.dumps(
                {"progress": {"message": message, **details} if details else message}, default=str
            )
        )

    def settled(self, value: Any) -> Any:
        """The value, awaited if need be, on one event loop that lasts for the whole pass."""
        if not isinstance(value, Awaitable):
            return value
        import asyncio

        async def tick() -> None:
            while True:
                await asyncio.sleep(_TICK_SECONDS)
                self.progress()

        async def with_ticks() -> Any:
            ticker = asyncio.create_task(tick())
            try:
                return await value
            finally:
                ticker.cancel()

        self._runner = self._runner or asyncio.Runner()
        return self._runner.run(with_ticks())


def as_json(value: Any) -> Any:
    """The JSON form of a model in a plugin's result."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    raise TypeError(f"the result holds a {type(value).__name__}, which has no JSON form")


def _error(error: Exception) -> str:
    from engine_eval.host.loading import PluginError

    traceback.print_exception(error)
    cause = (
        str(error) if isinstance(error, PluginError) else f"raised {type(error).__name__}: {error}"
    )
    return json.dumps({"error": cause})


def main() -> None:
    """Guards this process, opens the plugin, and answers requests until its input ends."""
    plan = json.loads(sys.argv.pop())
    line = Line()
    if record := os.environ.pop(audit.RECORD_VARIABLE, None):
        audit.install(int(record), os.environ["ENGINE_EVAL_SCRATCH"], plan["allowed"])
    sys.path += [folder for folder in plan["path"] if folder not in sys.path]
    # Our own imports make no garbage. The plugin runs under the collector's usual settings.
    gc.disable()
    server = import_module(plan["server"])
    gc.freeze()
    gc.enable()
    # The runner may start this process before the plugin's files are in place. They are by the
    # first request.
    if not line.requests.peek(1):
        return
    try:
        answer: Callable[[Any], Any] = server.open_server(plan, line)
    except Exception as error:
        failure = _error(error)
        for _ in line.requests:
            line.send(failure)
        return
    # What a plugin loaded as it opened lasts for the pass, so the collector need not walk it again
    # and again.
    gc.freeze()
    for request in line.requests:
        try:
            line.send(json.dumps(answer(json.loads(request)), default=as_json))
        except Exception as error:
            line.send(_error(error))


if __name__ == "__main__":
    main()
