"""Runs the engine that is named on the command line over a task's requests. The study's guard is around it."""

import json
import os
import sys
import traceback
from pathlib import Path

from engine_eval.host.plugins import Catalogue, installed
from engine_eval.host.serve_engine import open_server
from engine_eval.host.worker import Line, as_json

if __name__ == "__main__":
    plugin = Catalogue(installed()).choose("engines", sys.argv[1])
    os.environ |= {"ENGINE_EVAL_PROFILE": str(Path("input/profile").absolute()), "ENGINE_EVAL_PARAMS": "{}"}
    answer = open_server({"plugins": [(plugin.group, plugin.name, plugin.target)]}, Line())
    results = {}
    for run, request in json.loads(Path("input/requests.json").read_bytes()).items():
        try:
            results[run] = answer(request)
        except Exception:
            # The oracle counts a run with no result as failed.
            traceback.print_exc()
        Path("out/results.json").write_text(json.dumps(results, default=as_json))
