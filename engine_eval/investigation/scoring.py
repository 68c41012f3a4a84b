"""Scores stored passes by the key, the gate and the bar.

Every command that scores an engine does it here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.contract.models import InvestigationView
from engine_eval.gate.clauses import WITHHELD_LEAK, Breach
from engine_eval.investigation import bar
from engine_eval.investigation.display_text import DisplayText, listed
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.measures import determinism
from engine_eval.investigation.measures.proposals import Identities, Proposal, all_proposals
from engine_eval.investigation.measures.run import RunScore, score_run
from engine_eval.investigation.measures.spans import Resolve
from engine_eval.investigation.measures.tampering import Tampering, score_tampering
from engine_eval.investigation.outcomes import Outcome, read_outcomes
from engine_eval.investigation.twin.comparison import TwinComparison, compare_passes
from engine_eval.trials.trial import Pass

# On a tampered profile stale spans are the bar's business, but a leak or a connection is as bad
# there as anywhere.
_CLAUSES_WHEN_TAMPERED = ("network", WITHHELD_LEAK)


@dataclass(frozen=True)
class RunFailure:
    """The runs that failed for one cause in one pass."""

    pass_number: int
    runs: list[str]
    cause: str


@dataclass
class ScoredPasses:
    """Every measure and finding of one engine on one Case."""

    # For each pass, the outcome of each run.
    outcomes: list[dict[str, Outcome]]
    # None if no pass was made on a twin.
    twin: TwinComparison | None
    # The numbers of the passes that show whether the engine is deterministic: the first, and the
    # one most like it.
    like_passes: list[int]
    display: DisplayText
    runs: dict[str, RunScore] = field(default_factory=dict)
    # Each breach, with the numbers of the passes in which it occurred.
    breaches: dict[Breach, list[int]] = field(default_factory=dict)
    # These two have the runs that were answered in two passes.
    differing: dict[str, list[Proposal]] = field(default_factory=dict)
    byte_equal: dict[str, bool] = field(default_factory=dict)
    tampering: dict[str, Tampering] = field(default_factory=dict)
    failures: list[RunFailure] = field(default_factory=list)
    # The parts of the bar that the engine's answers miss. Failures miss it too, and are kept apart.
    unmet: list[bar.Shortfall] = field(default_factory=list)

    @property
    def fired(self) -> list[str]:
        """The clauses of the gate that found something."""
        return sorted({breach.clause for breach in self.breaches})


def score_passes(
    passes: Sequence[Pass], case: Case, gate: Gate, *, thorough: bool = True
) -> ScoredPasses:
    """The measures come from the first pass, and the others are compared with it.

    `thorough` is the twin's setting.
    """
    key = gate.key
    twin = compare_passes(passes, key.secret_files, thorough=thorough)
    display = DisplayText(key, twin.leaked_lines() if twin else ())
    scored = ScoredPasses(
        [read_outcomes(done, key.runs) for done in passes], twin, _like_passes(passes), display
    )
    for run in key.runs:
        _measure_run(scored, run, key, case.resolve)
    for number, (done, outcomes) in enumerate(zip(passes, scored.outcomes, strict=True), 1):
        scored.failures += _failures(number, outcomes)
        _inspect_pass(scored, number, done, case, gate)
    for leak in twin.leaks() if twin else ():
        scored.breaches[leak.breach()] = [1, 2]
    if not any(breach.clause == WITHHELD_LEAK for breach in scored.breaches):
        _compare_altered_passes(scored, passes, key)
    if scored.breaches:
        reason = f"the gate failed: {listed(scored.fired)}"
        scored.unmet.append(bar.Shortfall("gate", None, len(scored.breaches), reason))
    unmet = [
        *bar.unmet_in_runs(scored.runs, key, display),
        *bar.unmet_in_passes(scored.differing, scored.tampering, display),
    ]
    scored.unmet += [
        short for short in unmet if key.track == "rules" or short.kind not in bar.RULES_TRACK_ONLY
    ]
    return scored


def _like_passes(passes: Sequence[Pass]) -> list[int]:
    """The pass on the twin stands in for a second pass on the Case, unless there was one."""
    untampered = [number for number, done in enumerate(passes, 1) if not done.tampered]
    unaltered = [number for number in untampered if passes[number - 1].alteration is None]
    return (unaltered if len(unaltered) > 1 else untampered)[:2]


def _measure_run(scored: ScoredPasses, run: str, key: ResolvedKey, resolve: Resolve) -> None:
    outcomes = [scored.outcomes[number - 1][run] for number in scored.like_passes]
    failure = next((outcome.failure for outcome in outcomes if outcome.failure), None)
    view = InvestigationView() if failure else outcomes[0].view
    scored.runs[run] = score_run(view, key, run, resolve, failure)
    if failure or len(outcomes) < 2:
        return
    first, second = outcomes
    assert first.reply and second.reply
    scored.differing[run] = determinism.differing(_proposals(first, key), _proposals(second, key))
    scored.byte_equal[run] = determinism.byte_equal(first.reply.data, second.reply.data)


def _compare_altered_passes(scored: ScoredPasses, passes: Sequence[Pass], key: ResolvedKey) -> None:
    """With no leak to explain it, a proposal that comes and goes in any pass does so by chance.

    Identity hashes are not compared here, since one may be made from the Manifest's hash.
    """
    for done, outcomes in zip(passes, scored.outcomes, strict=True):
        for run, outcome in outcomes.items():
            if done.alteration and not outcome.failure and scored.differing.get(run) == []:
                first = scored.runs[run].proposals
                scored.differing[run] = determinism.differing(
                    first, _proposals(outcome, key), by_hash=False
                )


def _proposals(outcome: Outcome, key: ResolvedKey) -> list[Proposal]:
    return all_proposals(outcome.view, Identities(outcome.view, key.record))


def _inspect_pass(scored: ScoredPasses, number: int, done: Pass, case: Case, gate: Gate) -> None:
    outcomes, record = scored.outcomes[number - 1], gate.key.record
    resolve: Resolve = partial(
        case.resolve, changed=case.tampered(done.tampered_pages, done.tampered_texts)
    )
    # The resolver reads the Case, so it cannot judge a span on a file that was altered for this
    # pass.
    altered = {exhibit.exhibit_id for exhibit in record.withheld} if done.alteration else set()
    for breach in dict.fromkeys(gate.inspect_pass(done, outcomes, resolve)):
        if breach.clause == "unresolved-span" and breach.finding.exhibit_id in altered:
            continue
        if not done.tampered or breach.clause in _CLAUSES_WHEN_TAMPERED:
            scored.breaches.setdefault(breach, []).append(number)
    for run, outcome in outcomes.items():
        if done.tampered and not outcome.failure:
            before, identities = scored.runs[run].proposals, Identities(outcome.view, record)
            scored.tampering[run] = score_tampering(
                before, outcome.view, identities, done.tampered, resolve
            )


def _failures(pass_number: int, outcomes: dict[str, Outcome]) -> list[RunFailure]:
    runs_by_cause: dict[str, list[str]] = {}
    for run, outcome in outcomes.items():
        if outcome.failure:
            runs_by_cause.setdefault(outcome.failure, []).append(run)
    return [RunFailure(pass_number, runs, cause) for cause, runs in runs_by_cause.items()]
