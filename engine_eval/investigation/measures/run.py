"""Every measure of one run."""

from dataclasses import dataclass

from engine_eval.cases.resolved_key import KeyedAbsence, KeyedJoint, ResolvedKey, RunKey
from engine_eval.contract.models import InvestigationView
from engine_eval.investigation.measures import citations
from engine_eval.investigation.measures.gaps import Gaps, score_gaps
from engine_eval.investigation.measures.matching import any_overlap, is_forbidden, matches, matches_but_for_reach
from engine_eval.investigation.measures.proposals import Identities, Proposal, all_proposals, distinct
from engine_eval.investigation.measures.spans import Resolve, SpanCheck, check_spans
from engine_eval.reports.report import Ratio


@dataclass(frozen=True)
class RunScore:
    key: RunKey
    view: InvestigationView
    identities: Identities
    # Why the engine gave no result, if it gave none. The view is then empty.
    failure: str | None
    proposals: list[Proposal]
    repeats: list[Proposal]
    found: citations.Matches
    missed: list[KeyedJoint]
    found_otherwise: list[KeyedJoint]
    wrong: list[Proposal]
    unkeyed: list[Proposal]
    forbidden: list[tuple[KeyedAbsence, Proposal]]
    spans: SpanCheck
    gaps: Gaps

    @property
    def recall(self) -> Ratio:
        return self._share([row for row in self.key.joints if row.by_rule])

    @property
    def ai_only_recall(self) -> Ratio:
        return self._share([row for row in self.key.joints if row.reach == "ai-only"])

    @property
    def wrong_joints(self) -> Ratio:
        return Ratio.share(len(self.wrong), len(self.proposals), if_none=0.0)

    @property
    def precision(self) -> Ratio:
        return citations.precision(self.found)

    @property
    def coverage(self) -> Ratio:
        return citations.coverage(self.found)

    def _share(self, rows: list[KeyedJoint]) -> Ratio:
        return Ratio.share(sum(row not in self.missed for row in rows), len(rows), if_none=0.0 if self.failure else 1.0)


def score_run(
    view: InvestigationView, answer_key: ResolvedKey, run: str, resolve: Resolve, failure: str | None = None
) -> RunScore:
    key = answer_key.runs[run]
    identities = Identities(view, answer_key.record)
    made = all_proposals(view, identities)
    proposals, repeats = distinct(made)
    by_row = [(row, [proposal for proposal in proposals if matches(proposal, row)]) for row in key.joints]
    found = [(row, matching) for row, matching in by_row if matching]
    missed = [row for row, matching in by_row if not matching]
    matched = {proposal for _, matching in found for proposal in matching}
    # A repeat may hold in `support` what the first holds in `conflicts`, so each is tried.
    hits = {(row.key, p.signature): (row, p) for row in key.absences for p in reversed(made) if is_forbidden(p, row)}
    barred = {signature for _, signature in hits}
    spare = [proposal for proposal in proposals if proposal not in matched]
    spans = check_spans(view, resolve)
    broken = {id(span) for span, _ in spans.unresolved}
    unsupported = {p for row, matching in found if not row.supported and not row.is_notes_own for p in matching}
    return RunScore(
        key=key,
        view=view,
        identities=identities,
        failure=failure,
        proposals=proposals,
        repeats=repeats,
        found=found,
        missed=missed,
        found_otherwise=[
            row
            for row in missed
            if row.pages and any(p.reach != row.reach and matches_but_for_reach(p, row) for p in spare)
        ],
        wrong=[
            proposal
            for proposal in proposals
            if (proposal in unsupported or any_overlap(proposal.cited, answer_key.misleading))
            and broken.isdisjoint(map(id, proposal.cited))
        ],
        unkeyed=[proposal for proposal in spare if proposal.signature not in barred],
        forbidden=list(hits.values()),
        spans=spans,
        gaps=score_gaps(view, key.gaps, identities),
    )
