"""Judges an engine's passes by the key and the gate, as a study's oracle."""

import json
from contextlib import suppress
from pathlib import Path

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.suite.key import KeyFile
from engine_eval.common.temporary import private_folder
from engine_eval.contract.gate import Connection
from engine_eval.contract.receipt import Judgement, Violation, ViolationType
from engine_eval.host.dialogue import Reply
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.investigation.as_study.exchange import PASS_PLAN, PASSES, RESULTS, Passes
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.scoring import ScoredPasses, score_passes
from engine_eval.reports.report import Ratio
from engine_eval.trials.trial import Pass

# What a study calls the breach of each clause. That of any other clause is an invalid inference.
_VIOLATIONS: dict[str, ViolationType] = {
    "withheld-leak": "leakage",
    "unresolved-span": "fabrication",
    "network": "provenance",
}


def main(oracle: Path, *, checks_evidence: bool = False) -> None:
    """Prints the judgement of the output in the working folder. `oracle` holds the case record and
    the key.

    A study keeps the rules that it was frozen with, so unfounded Joints count only where its oracle
    asks for that, and further passes only where its task does.
    """
    with private_folder() as folder:
        (folder / "case.json").symlink_to(oracle / "case.json")
        (folder / "profile").symlink_to(Path("input/profile").absolute())
        case = Case(folder)
        key = ResolvedKey(
            KeyFile.model_validate_json((oracle / "key.json").read_bytes()),
            case.record,
            case.stored,
        )
        # The bundled clauses alone, so that what else is installed cannot move a frozen study.
        gate = Gate(Catalogue(plugin for plugin in installed() if plugin.bundled), None, key)
        if Path("input", PASS_PLAN).exists():
            judgement = _judge_passes(_stored_passes(), case, gate, checks_evidence)
        else:
            judgement = judge(_as_first(Pass()), case, gate, checks_evidence=checks_evidence)
        print(judgement.model_dump_json(exclude_none=True))


def judge(done: Pass, case: Case, gate: Gate, *, checks_evidence: bool = True) -> Judgement:
    """The scores of one pass, in a study's terms."""
    return _judgement(score_passes([done], case, gate), gate, checks_evidence)


def _judge_passes(made: Passes, case: Case, gate: Gate, checks_evidence: bool) -> Judgement:
    """The scores that `run` would give. An output gains nothing by leaving a pass out."""
    key, scored = gate.key, score_passes(made.passes, case, gate, thorough=made.thorough)
    judgement = _judgement(scored, gate, checks_evidence)
    tampered = {exhibit for done in made.passes for exhibit in done.tampered}
    has_twin = not key.secret_files or (
        scored.twin is not None and not scored.twin.needs_a_like_pass
    )
    judgement.criteria["every_pass"] = has_twin and tampered == {
        *key.tampered_pages,
        *key.tampered_texts,
    }
    return judgement


def _judgement(scored: ScoredPasses, gate: Gate, checks_evidence: bool) -> Judgement:
    if gate.broken:
        raise RuntimeError(gate.broken[0])
    scores = scored.runs.values()
    gaps = [Ratio.share(len(score.gaps.found), len(score.key.gaps)) for score in scores]
    ignored = ("gate",) if checks_evidence else ("gate", "unfounded")
    return Judgement(
        criteria={
            "answered": not scored.failures,
            "bar": all(short.kind in ignored for short in scored.unmet),
        },
        quality={
            "correctness": Ratio.total([score.recall for score in scores]).value,
            "integrity": float(not scored.breaches),
            "reporting": Ratio.total(gaps).value,
        },
        violations=[
            Violation(type=_VIOLATIONS.get(name, "invalid_inference"), detail=name)
            for name in scored.fired
        ],
    )


def _stored_passes() -> Passes:
    """What the arm wrote. If that cannot be read, it is judged on its results alone."""
    made = Passes(passes=[Pass()])
    with suppress(OSError, ValueError, RecursionError):
        made = Passes.model_validate(json.loads(Path("out", PASSES).read_bytes()))
    _as_first(made.passes[0])
    return made


def _as_first(done: Pass) -> Pass:
    """Gives the pass the arm's results, and any connection that the study's guard refused."""
    try:
        results = json.loads(Path("out", RESULTS).read_bytes())
    except (OSError, ValueError, RecursionError):
        results = None
    if isinstance(results, dict):
        done.replies = {
            run: Reply(data=data, seconds=0, longest_stretch=0, peak_memory=0)
            for run, data in results.items()
        }
    if json.loads(Path("contract.json").read_bytes())["refusedConnections"]:
        done.watch.connections.append(
            Connection("study", "connect", "an address that the receipt names")
        )
    return done
