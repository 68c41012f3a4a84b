"""Writes a study whose arms are installed engines and whose tasks are generated variants."""

import json
import secrets
import shutil
from pathlib import Path

from engine_eval.cases.build.case import build_case
from engine_eval.cases.case import Case
from engine_eval.cases.opening import MIN_CAPTURES
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.suite.load import load_suite
from engine_eval.common.data import DATA
from engine_eval.common.errors import EvalError
from engine_eval.common.files import write_json, write_text
from engine_eval.common.progress import Progress
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.investigation.fake import fake_results

_TEMPLATE = DATA / "fixtures" / "engine-study"


def write_study(folder: Path, names: list[str], tasks: int, progress: Progress) -> None:
    catalogue = Catalogue(installed())
    engines = [catalogue.choose("engines", name) for name in names]
    if len(set(engines)) < 2 or catalogue.bundled("engines", "key") in engines:
        raise EvalError("--engines takes two or more different engines; key is a self-test, and cannot be an arm")
    plan = (_TEMPLATE / "study.toml").read_text(encoding="utf-8")
    for engine in dict.fromkeys(engines):
        command = ["python", "-P", "-m", "engine_eval.investigation.as_study.arm", engine.name]
        plan += f"\n[arms.{json.dumps(engine.name)}]\ncommand = {json.dumps(command)}\n"
        plan += f"modules = {json.dumps([engine.target.partition(':')[0]])}\n"
    # Variants that no engine can have been tuned on.
    first = secrets.randbelow(10**9)
    for number in range(first, first + tasks):
        progress("Building the Cases", number - first, tasks)
        _write_task(folder / "tasks" / f"gen-{number}", f"gen:{number}")
        plan += f"\n[tasks.gen-{number}]\n"
    write_text(folder / "study.toml", plan)
    write_text(folder / "pins.txt", "".join(sorted({f"{e.distribution}=={e.version}\n" for e in engines})))


def _write_task(folder: Path, variant: str) -> None:
    suite, given, oracle = load_suite(variant), folder / "input", folder / "oracle"
    shutil.copytree(_TEMPLATE / "oracle", oracle, ignore=shutil.ignore_patterns("__pycache__"))
    build_case(suite, MIN_CAPTURES, [], oracle)
    answer_key = ResolvedKey(suite.key, Case(oracle).record)
    requests = answer_key.record.requests
    write_json(
        given / "requests.json", {run: r.model_dump(mode="json", exclude_unset=True) for run, r in requests.items()}
    )
    (oracle / "profile").rename(given / "profile")
    (oracle / "build.json").unlink()
    write_text(oracle / "key.json", suite.key.model_dump_json())
    results = fake_results(answer_key)
    write_json(oracle / "validation/correct_key/results.json", results, indent=None)
    write_json(oracle / "validation/wrong_empty/results.json", {run: {} for run in requests}, indent=None)
    next(result for result in results.values() if result["joints"])["joints"][0]["support"][0]["locator"]["end"] += 1
    write_json(oracle / "validation/wrong_near_offset/results.json", results, indent=None)
