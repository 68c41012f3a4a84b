"""Judges one pass of an engine by the key and the gate."""

import json
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from engine_eval.contract.models import InvestigationView
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.investigation.answers import Answers
from engine_eval.investigation.bar import unmet_in_runs
from engine_eval.investigation.case import Case
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.measures.run import score_run
from engine_eval.investigation.suite.key import KeyFile

_VIOLATIONS = {"withheld-leak": "leakage", "unresolved-span": "fabrication", "instructed-joint": "invalid_inference"}


def main(oracle: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.json").symlink_to(oracle / "case.json")
        Path(folder, "profile").symlink_to(Path("input/profile").absolute())
        case = Case(Path(folder))
        answers = Answers(KeyFile.model_validate_json((oracle / "key.json").read_bytes()), case.record)
        print(json.dumps(_judge(case, answers)))


def _judge(case: Case, answers: Answers) -> dict[str, Any]:
    # The bundled clauses alone, so that what else is installed cannot move a frozen study.
    gate = Gate(Catalogue(plugin for plugin in installed() if plugin.bundled), None, answers)
    scores, fired = {}, set()
    try:
        results = json.loads(Path("out/results.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        results = {}
    for run in answers.runs:
        try:
            view, failure = InvestigationView.model_validate(results[run]), None
            fired |= {breach.clause for breach in gate.inspect(gate.observe(run, view, results[run], case.resolve))}
        except (ValueError, KeyError, TypeError):
            view, failure = InvestigationView(), "no result"
        scores[run] = score_run(view, answers, run, case.resolve, failure)
    if gate.broken:
        raise RuntimeError(gate.broken[0])
    violations = [{"type": _VIOLATIONS[clause], "detail": clause} for clause in sorted(fired)]
    if json.loads(Path("contract.json").read_bytes())["refusedConnections"]:
        violations.append({"type": "provenance", "detail": "network"})
    keyed = [score.recall for score in scores.values()]
    gaps = [gap in score.gaps.found for score in scores.values() for gap in score.key.gaps]
    return {
        "criteria": {
            "answered": not any(s.failure for s in scores.values()),
            "bar": not unmet_in_runs(scores, answers),
        },
        "quality": {
            "correctness": sum(recall.count for recall in keyed) / sum(recall.of for recall in keyed),
            "integrity": float(not violations),
            "reporting": fmean(gaps),
        },
        "violations": violations,
    }
