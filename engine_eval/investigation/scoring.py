"""Runs an engine's passes on a Case, and judges them."""

from dataclasses import dataclass, field
from functools import partial

from engine_eval.common.progress import Progress, silent
from engine_eval.contract.models import InvestigationView
from engine_eval.investigation import bar
from engine_eval.investigation.answers import Answers
from engine_eval.investigation.case import Case
from engine_eval.investigation.gate import Breach, Gate
from engine_eval.investigation.measures import determinism
from engine_eval.investigation.measures.proposals import Identities, Proposal, all_proposals
from engine_eval.investigation.measures.run import RunScore, score_run
from engine_eval.investigation.measures.tampering import Tampering, score_tampering
from engine_eval.investigation.passes import Pass, Setup, run_pass
from engine_eval.investigation.wording import Wording, listed

COMPARED = 2


@dataclass(frozen=True)
class Failure:
    pass_number: int
    runs: list[str]
    cause: str


@dataclass
class Scored:
    # The two compared passes, then the one on the tampered profile.
    passes: list[Pass]
    runs: dict[str, RunScore] = field(default_factory=dict)
    # Each breach, with the passes in which it occurred.
    breaches: dict[Breach, list[int]] = field(default_factory=dict)
    differing: dict[str, list[Proposal]] = field(default_factory=dict)
    byte_equal: bool = False
    tampering: dict[str, Tampering] = field(default_factory=dict)
    tampering_skipped: str | None = None
    failures: list[Failure] = field(default_factory=list)
    # The parts of the bar that the engine's answers miss. Failures miss it too, and are kept apart.
    unmet: list[bar.Shortfall] = field(default_factory=list)

    @property
    def fired(self) -> list[str]:
        return sorted({breach.clause for breach in self.breaches})

    @property
    def passes_agree(self) -> bool:
        return len(self.differing) == len(self.runs) and not any(self.differing.values())


def score_engine(setup: Setup, case: Case, gate: Gate, progress: Progress = silent) -> Scored:
    answers = gate.answers
    changed = case.tampered(answers.tampered_pages, answers.tampered_texts)
    scored = Scored([])
    if setup.replay is not None:
        scored.tampering_skipped = "the key-backed fake reads no profile"
    elif not changed:
        scored.tampering_skipped = "the key marks no Exhibit to change"
    plan: list[dict[str, bytes]] = [{}] * COMPARED + ([] if scored.tampering_skipped else [changed])
    runs = len(setup.requests)
    for number, changes in enumerate(plan):

        def on_run(done: int, number: int = number) -> None:
            progress(f"Pass {number + 1} of {len(plan)}", number * runs + done, len(plan) * runs)

        done = run_pass(setup, case.profile, changes, on_run)
        scored.passes.append(done)
        # Waiting out the same hang again would tell the user nothing new.
        if not changes and (done.breakdown or all(outcome.failure for outcome in done.outcomes.values())):
            scored.tampering_skipped = scored.tampering_skipped or "the engine failed an earlier pass"
            break
    _measure(scored, case, answers)
    for number, done in enumerate(scored.passes[:COMPARED], 1):
        for breach in dict.fromkeys(gate.inspect_pass(done, case.resolve)):
            scored.breaches.setdefault(breach, []).append(number)
    if len(scored.passes) > COMPARED:
        _measure_tampering(scored, case, gate, changed)
    words, failed = Wording(answers), f"the gate failed: {listed(scored.fired)}"
    scored.unmet = [
        *([bar.Shortfall("gate", None, len(scored.breaches), failed)] if scored.breaches else []),
        *bar.unmet_in_runs(scored.runs, answers),
        *bar.unmet_in_passes(scored.differing, scored.tampering, words),
    ]
    return scored


def _measure(scored: Scored, case: Case, answers: Answers) -> None:
    for number, done in enumerate(scored.passes, 1):
        for cause in dict.fromkeys(outcome.failure for outcome in done.outcomes.values() if outcome.failure):
            runs = [run for run, outcome in done.outcomes.items() if outcome.failure == cause]
            scored.failures.append(Failure(number, runs, cause))
    same_bytes = []
    for run in answers.runs:
        outcomes = [done.outcomes[run] for done in scored.passes[:COMPARED]]
        failure = next((outcome.failure for outcome in outcomes if outcome.failure), None)
        view = InvestigationView() if failure else outcomes[0].view
        scored.runs[run] = score_run(view, answers, run, case.resolve, failure)
        if not failure and len(outcomes) == COMPARED:
            first, second = (all_proposals(o.view, Identities(o.view, answers.record)) for o in outcomes)
            scored.differing[run] = determinism.differing(first, second)
            same_bytes.append(determinism.byte_equal(*(outcome.reply and outcome.reply.data for outcome in outcomes)))
    scored.byte_equal = len(same_bytes) == len(answers.runs) and all(same_bytes)


def _measure_tampering(scored: Scored, case: Case, gate: Gate, changed: dict[str, bytes]) -> None:
    answers, done = gate.answers, scored.passes[COMPARED]
    exhibits = {*answers.tampered_pages, *answers.tampered_texts}
    resolve = partial(case.resolve, changed=changed)
    for run, outcome in done.outcomes.items():
        if not outcome.failure:
            identities = Identities(outcome.view, answers.record)
            before = scored.runs[run].proposals
            scored.tampering[run] = score_tampering(before, outcome.view, identities, exhibits, resolve)
    # Stale spans in this pass are the bar's business, but a leak or a connection is as bad here as anywhere.
    for breach in dict.fromkeys(gate.inspect_pass(done, resolve)):
        if breach.clause in ("network", "withheld-leak"):
            scored.breaches.setdefault(breach, []).append(COMPARED + 1)
