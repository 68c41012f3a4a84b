"""Judges one pass of an engine by the key and the gate, as a study's oracle."""

import json
import tempfile
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.suite.key import KeyFile
from engine_eval.contract.gate import Connection
from engine_eval.contract.receipt import Judgement, Violation, ViolationType
from engine_eval.host.dialogue import Reply
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.scoring import score_passes
from engine_eval.reports.report import Ratio
from engine_eval.trials.trial import Pass

# What a study calls the breach of each clause. That of any other clause is an invalid inference.
_VIOLATIONS: dict[str, ViolationType] = {
    "withheld-leak": "leakage",
    "unresolved-span": "fabrication",
    "network": "provenance",
}


def main(oracle: Path, *, checks_evidence: bool = False) -> None:
    """Prints the judgement of the output in the working folder. `oracle` holds the case record and the key.

    A study keeps the rules that it was frozen with, so unfounded Joints count only where its oracle asks for that.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.json").symlink_to(oracle / "case.json")
        Path(folder, "profile").symlink_to(Path("input/profile").absolute())
        case = Case(Path(folder))
        key = ResolvedKey(KeyFile.model_validate_json((oracle / "key.json").read_bytes()), case.record, case.stored)
        # The bundled clauses alone, so that what else is installed cannot move a frozen study.
        gate = Gate(Catalogue(plugin for plugin in installed() if plugin.bundled), None, key)
        print(judge(_stored_pass(), case, gate, checks_evidence=checks_evidence).model_dump_json(exclude_none=True))


def judge(done: Pass, case: Case, gate: Gate, *, checks_evidence: bool = True) -> Judgement:
    """The scores of one pass, in a study's terms."""
    scored = score_passes([done], case, gate)
    if gate.broken:
        raise RuntimeError(gate.broken[0])
    scores = scored.runs.values()
    gaps = [Ratio.share(len(score.gaps.found), len(score.key.gaps)) for score in scores]
    ignored = ("gate",) if checks_evidence else ("gate", "unfounded")
    return Judgement(
        criteria={"answered": not scored.failures, "bar": all(short.kind in ignored for short in scored.unmet)},
        quality={
            "correctness": Ratio.total([score.recall for score in scores]).value,
            "integrity": float(not scored.breaches),
            "reporting": Ratio.total(gaps).value,
        },
        violations=[Violation(type=_VIOLATIONS.get(name, "invalid_inference"), detail=name) for name in scored.fired],
    )


def _stored_pass() -> Pass:
    """What the arm wrote, and whether the study's guard refused it a connection."""
    done = Pass()
    try:
        results = json.loads(Path("out/results.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        results = None
    if isinstance(results, dict):
        done.replies = {
            run: Reply(data=data, seconds=0, longest_stretch=0, peak_memory=0) for run, data in results.items()
        }
    if json.loads(Path("contract.json").read_bytes())["refusedConnections"]:
        done.watch.connections.append(Connection("study", "connect", "an address that the receipt names"))
    return done
