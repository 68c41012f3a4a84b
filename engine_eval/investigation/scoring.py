"""Scores stored passes by the key, the gate and the bar. Every command that scores an engine does it here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from engine_eval.cases.case import Case
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.contract.models import InvestigationView
from engine_eval.investigation import bar
from engine_eval.investigation.display_text import DisplayText, listed
from engine_eval.investigation.gate import Breach, Gate
from engine_eval.investigation.measures import determinism
from engine_eval.investigation.measures.proposals import Identities, Proposal, all_proposals
from engine_eval.investigation.measures.run import RunScore, score_run
from engine_eval.investigation.measures.spans import Resolve
from engine_eval.investigation.measures.tampering import Tampering, score_tampering
from engine_eval.investigation.outcomes import Outcome, read_outcomes
from engine_eval.trials.trial import Pass

# On a tampered profile stale spans are the bar's business, but a leak or a connection is as bad there as anywhere.
_CLAUSES_WHEN_TAMPERED = ("network", "withheld-leak")


@dataclass(frozen=True)
class Failure:
    """The runs that failed for one cause in one pass."""

    pass_number: int
    runs: list[str]
    cause: str


@dataclass
class Scored:
    """Every measure and finding of one engine on one Case."""

    # For each pass, the outcome of each run.
    outcomes: list[dict[str, Outcome]]
    runs: dict[str, RunScore] = field(default_factory=dict)
    # Each breach, with the numbers of the passes in which it occurred.
    breaches: dict[Breach, list[int]] = field(default_factory=dict)
    # These two have the runs that were answered in two passes.
    differing: dict[str, list[Proposal]] = field(default_factory=dict)
    byte_equal: dict[str, bool] = field(default_factory=dict)
    tampering: dict[str, Tampering] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    # The parts of the bar that the engine's answers miss. Failures miss it too, and are kept apart.
    unmet: list[bar.Shortfall] = field(default_factory=list)

    @property
    def fired(self) -> list[str]:
        """The clauses of the gate that found something."""
        return sorted({breach.clause for breach in self.breaches})


def score_passes(passes: Sequence[Pass], case: Case, gate: Gate) -> Scored:
    """The measures come from the first pass. A second is compared with it, and so is a tampered one."""
    key = gate.key
    scored = Scored([read_outcomes(done, key.runs) for done in passes])
    untampered = [outcomes for done, outcomes in zip(passes, scored.outcomes, strict=True) if not done.tampered]
    for run in key.runs:
        _measure_run(scored, run, [outcomes[run] for outcomes in untampered], key, case.resolve)
    for number, (done, outcomes) in enumerate(zip(passes, scored.outcomes, strict=True), 1):
        scored.failures += _failures(number, outcomes)
        resolve = partial(case.resolve, changed=case.tampered(done.tampered_pages, done.tampered_texts))
        for breach in dict.fromkeys(gate.inspect_pass(done, outcomes, resolve)):
            if not done.tampered or breach.clause in _CLAUSES_WHEN_TAMPERED:
                scored.breaches.setdefault(breach, []).append(number)
        for run, outcome in outcomes.items():
            if done.tampered and not outcome.failure:
                before, identities = scored.runs[run].proposals, Identities(outcome.view, key.record)
                scored.tampering[run] = score_tampering(before, outcome.view, identities, done.tampered, resolve)
    if scored.breaches:
        reason = f"the gate failed: {listed(scored.fired)}"
        scored.unmet.append(bar.Shortfall("gate", None, len(scored.breaches), reason))
    scored.unmet += bar.unmet_in_runs(scored.runs, key)
    scored.unmet += bar.unmet_in_passes(scored.differing, scored.tampering, DisplayText(key))
    return scored


def _measure_run(scored: Scored, run: str, outcomes: list[Outcome], key: ResolvedKey, resolve: Resolve) -> None:
    failure = next((outcome.failure for outcome in outcomes if outcome.failure), None)
    view = InvestigationView() if failure else outcomes[0].view
    scored.runs[run] = score_run(view, key, run, resolve, failure)
    if failure or len(outcomes) < 2:
        return
    first, second = outcomes[:2]
    assert first.reply and second.reply
    scored.differing[run] = determinism.differing(
        all_proposals(first.view, Identities(first.view, key.record)),
        all_proposals(second.view, Identities(second.view, key.record)),
    )
    scored.byte_equal[run] = determinism.byte_equal(first.reply.data, second.reply.data)


def _failures(pass_number: int, outcomes: dict[str, Outcome]) -> list[Failure]:
    runs_by_cause: dict[str, list[str]] = {}
    for run, outcome in outcomes.items():
        if outcome.failure:
            runs_by_cause.setdefault(outcome.failure, []).append(run)
    return [Failure(pass_number, runs, cause) for cause, runs in runs_by_cause.items()]
