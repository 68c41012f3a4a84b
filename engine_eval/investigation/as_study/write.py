"""Writes a study whose arms are installed engines and whose tasks are generated variants."""

import secrets
import shutil
from pathlib import Path

import jinja2

from engine_eval.cases.build.case import build_case
from engine_eval.cases.case import Case
from engine_eval.cases.opening import MIN_CAPTURES
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.suite.load import load_suite
from engine_eval.common.data import DATA
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_text, write_json, write_text
from engine_eval.common.progress import Progress
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.investigation.as_study.exchange import PASS_PLAN, PassPlan, without_answers
from engine_eval.investigation.as_study.seeded import seeded_outputs
from engine_eval.profile import layout

_TEMPLATE = DATA / "fixtures" / "engine-study"


def write_study(folder: Path, names: list[str], tasks: int, progress: Progress) -> None:
    """Writes the plan, the pins, and a task for each of `tasks` new variants."""
    catalogue = Catalogue(installed())
    engines = list(dict.fromkeys(catalogue.choose("engines", name) for name in names))
    if len(engines) < 2 or catalogue.bundled("engines", "key") in engines:
        raise EvalError(
            "--engines takes two or more different engines; key is a self-test, "
            "and cannot be an arm"
        )
    # Variants that no engine can have been tuned on.
    first = secrets.randbelow(10**9)
    seeds = range(first, first + tasks)
    for done, seed in enumerate(seeds):
        progress("Building the Cases", done, tasks)
        _write_task(folder / "tasks" / f"gen-{seed}", f"gen:{seed}")
    plan = jinja2.Template(read_text(_TEMPLATE / "study.toml.jinja"), trim_blocks=True)
    write_text(folder / "study.toml", plan.render(engines=engines, seeds=seeds))
    pins = {f"{engine.distribution}=={engine.version}\n" for engine in engines}
    write_text(folder / "pins.txt", "".join(sorted(pins)))


def _write_task(folder: Path, variant: str) -> None:
    """The arm gets the profile, the requests and the plan of the passes.

    The oracle keeps the answers.
    """
    suite, given, oracle = load_suite(variant), folder / "input", folder / "oracle"
    shutil.copytree(_TEMPLATE / "oracle", oracle, ignore=shutil.ignore_patterns("__pycache__"))
    build_case(suite, MIN_CAPTURES, [], oracle)
    case = Case(oracle)
    key = ResolvedKey(suite.key, case.record, case.stored)
    requests = {
        run: asked.model_dump(mode="json", exclude_unset=True)
        for run, asked in key.record.requests.items()
    }
    write_json(given / "requests.json", requests)
    write_json(
        given / layout.RECORD,
        without_answers(case.record).model_dump(mode="json", exclude_unset=True),
    )
    write_json(given / PASS_PLAN, PassPlan.of(key).model_dump())
    for name, passes in seeded_outputs(key).items():
        passes.store(oracle / "validation" / name)
    (oracle / "profile").rename(given / "profile")
    (oracle / "build.json").unlink()
    write_text(oracle / "key.json", suite.key.model_dump_json())
