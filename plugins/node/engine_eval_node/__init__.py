"""Makes the Node engine a plugin, so that it runs by name. `--engine-cmd "node engine.mjs"` needs none of this."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engine_eval import EngineContext, RunRequest, hookimpl


@hookimpl
def open_engine(context: EngineContext) -> Callable[[RunRequest], Any]:
    node = shutil.which("node")
    if node is None:
        raise FileNotFoundError("this engine needs Node 18 or later on the PATH")
    # The child inherits the ENGINE_EVAL_* variables, and the guard.
    script = Path(__file__).with_name("engine.mjs")
    child = subprocess.Popen(
        [node, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    )

    def answer(request: RunRequest) -> Any:
        assert child.stdin and child.stdout
        print(request.model_dump_json(exclude_unset=True), file=child.stdin, flush=True)
        while line := child.stdout.readline():
            reply = json.loads(line)
            if "progress" not in reply:
                return reply
            context.progress(reply["progress"])
        raise RuntimeError(f"node exited with status {child.wait()}")

    return answer
