"""Puts the engine that is named on the command line through a task's passes.

The study's guard is around it.
"""

import json
import os
import sys
import traceback
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.common.files import read_json, validated
from engine_eval.host.limits import Limits
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.host.serve_engine import open_server
from engine_eval.host.system import System, SystemOptions
from engine_eval.host.worker import Line, as_json
from engine_eval.investigation.as_study.exchange import PASS_PLAN, RESULTS, Passes, PassPlan
from engine_eval.investigation.outcomes import read_outcomes, transcript
from engine_eval.investigation.passes import Launcher, Setup


def _make_every_pass(engine: str, given: Path, out: Path) -> None:
    """Each pass has a guard of its own inside the study's, so the engine can reach
    neither folder.
    """
    limits = Limits.parse(
        allow_read=json.loads(os.environ["ENGINE_EVAL_ALLOW_READ"]),
        allow_connect=json.loads(os.environ["ENGINE_EVAL_ALLOW_CONNECT"]),
        # The study has passed on only those that the plan names.
        env=os.environ,
    )
    setup = Setup(
        System("engine", SystemOptions(engine, limits=limits), default=engine).program([given, out])
    )
    with Launcher() as launcher:
        launcher.start_early(setup)
        plan = validated(PassPlan, read_json(given / PASS_PLAN), given / PASS_PLAN)
        series = plan.series(Case(given), thorough=not limits.allow_connect)
        passes = series.run(launcher, setup)
    Passes(thorough=series.thorough, passes=passes).store(out)
    for number, done in enumerate(passes, 1):
        refused = (
            f"refused: {seen.destination}" for seen in done.watch.connections if not seen.allowed
        )
        said = transcript(done, read_outcomes(done, series.case.record.requests))
        print(
            f"Pass {number}",
            *filter(None, (said, done.breakdown, *refused)),
            sep="\n",
            file=sys.stderr,
        )


def _make_one_pass(engine: str, given: Path, out: Path) -> None:
    """For a study that was frozen with this rule. The engine runs in this process."""
    plugin = Catalogue(installed()).choose("engines", engine)
    os.environ |= {"ENGINE_EVAL_PROFILE": str(given / "profile"), "ENGINE_EVAL_PARAMS": "{}"}
    answer = open_server({"plugins": [(plugin.group, plugin.name, plugin.target)]}, Line())
    results = {}
    for run, request in json.loads((given / "requests.json").read_bytes()).items():
        try:
            results[run] = answer(request)
        except Exception:
            # The oracle counts a run with no result as failed.
            traceback.print_exc()
        (out / RESULTS).write_text(json.dumps(results, default=as_json))


if __name__ == "__main__":
    make = _make_every_pass if Path("input", PASS_PLAN).exists() else _make_one_pass
    make(sys.argv[1], Path("input").absolute(), Path("out").absolute())
