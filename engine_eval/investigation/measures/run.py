"""Every measure of one run."""

from dataclasses import dataclass
from functools import partial

from engine_eval.cases.resolved_key import (
    KeyedAbsence,
    KeyedJoint,
    ResolvedKey,
    RunKey,
    Track,
    counts_in_recall,
)
from engine_eval.contract.models import InvestigationView
from engine_eval.investigation.evidence.check import EvidenceCheck, JointEvidence
from engine_eval.investigation.measures import citations
from engine_eval.investigation.measures.gaps import Gaps, score_gaps
from engine_eval.investigation.measures.matching import (
    any_overlap,
    is_forbidden,
    matches,
    matches_but_for_reach,
)
from engine_eval.investigation.measures.proposals import (
    Identities,
    Proposal,
    all_proposals,
    distinct,
)
from engine_eval.investigation.measures.spans import Resolve, SpanCheck, check_spans
from engine_eval.reports.report import Ratio


@dataclass(frozen=True)
class RunScore:
    """One result, sorted against one run's rows of the key."""

    key: RunKey
    track: Track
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
    # The proposals that their own evidence does not hold, each with the reason.
    unfounded: list[tuple[Proposal, str]]
    spans: SpanCheck
    gaps: Gaps

    @property
    def recall(self) -> Ratio:
        """The rows found, of those that a rule can reach or, on the open track, a rule or
        a model.
        """
        return self._share(
            [row for row in self.key.joints if counts_in_recall(row.reach, self.track)]
        )

    @property
    def ai_only_recall(self) -> Ratio:
        """The rows found, of those that only a model can reach."""
        return self._share([row for row in self.key.joints if row.reach == "ai-only"])

    @property
    def wrong_joints(self) -> Ratio:
        """The proposals that cite real text and are still wrong, of all proposals."""
        return Ratio.share(len(self.wrong), len(self.proposals), if_none=0.0)

    @property
    def precision(self) -> Ratio:
        """How much of the cited text is planted evidence."""
        return citations.precision(self.found)

    @property
    def coverage(self) -> Ratio:
        """How much of the planted evidence is cited."""
        return citations.coverage(self.found)

    def _share(self, rows: list[KeyedJoint]) -> Ratio:
        return Ratio.share(
            sum(row not in self.missed for row in rows),
            len(rows),
            if_none=0.0 if self.failure else 1.0,
        )


def score_run(
    view: InvestigationView,
    answer_key: ResolvedKey,
    run: str,
    resolve: Resolve,
    failure: str | None = None,
) -> RunScore:
    """Scores one result. A run that failed is scored with an empty view."""
    key = answer_key.runs[run]
    identities = Identities(view, answer_key.record)
    made = all_proposals(view, identities)
    proposals, repeats = distinct(made)
    check = EvidenceCheck(
        JointEvidence(answer_key.profile), answer_key.record.requests[run], view, identities
    )
    is_match = (
        matches if answer_key.track == "rules" else partial(_matches_on_the_open_track, check)
    )
    by_row = [
        (row, [proposal for proposal in proposals if is_match(proposal, row)]) for row in key.joints
    ]
    found = [(row, matching) for row, matching in by_row if matching]
    missed = [row for row, matching in by_row if not matching]
    matched = {proposal for _, matching in found for proposal in matching}
    forbidden = _forbidden(made, key.absences)
    barred = {proposal.signature for _, proposal in forbidden}
    spare = [proposal for proposal in proposals if proposal not in matched]
    spans = check_spans(view, resolve)
    broken = {id(span) for span, _ in spans.unresolved}
    unsupported = {
        p for row, matching in found if not row.supported and not row.is_notes_own for p in matching
    }
    misled = [
        each
        for each in proposals
        if each in unsupported or any_overlap(each.cited, answer_key.misleading)
    ]
    return RunScore(
        key=key,
        track=answer_key.track,
        view=view,
        identities=identities,
        failure=failure,
        proposals=proposals,
        repeats=repeats,
        found=found,
        missed=missed,
        found_otherwise=[row for row in missed if _is_found_otherwise(row, spare)],
        wrong=[proposal for proposal in misled if broken.isdisjoint(map(id, proposal.cited))],
        unkeyed=[proposal for proposal in spare if proposal.signature not in barred],
        forbidden=forbidden,
        unfounded=_unfounded(made, found, check),
        spans=spans,
        gaps=score_gaps(view, key.gaps, identities),
    )


def _matches_on_the_open_track(check: EvidenceCheck, proposal: Proposal, row: KeyedJoint) -> bool:
    # A Note's own row has no page to cite, so only its claim tells it from any other Joint on that
    # Subject.
    is_notes_joint = proposal.reach == row.reach or check.states_the_passage(proposal.joint)
    return matches_but_for_reach(proposal, row) and (is_notes_joint or not row.is_notes_own)


def _unfounded(
    made: list[Proposal], found: citations.Matches, check: EvidenceCheck
) -> list[tuple[Proposal, str]]:
    """Repeats are checked too, since one may have another claim."""
    vouched_for = set()
    for row, matching in found:
        vouched_for |= {
            each.signature for each in matching if citations.cites_all_that_is_planted(row, each)
        }
    faults = ((each, check.fault(each.joint, keyed=each.signature in vouched_for)) for each in made)
    return [(proposal, fault) for proposal, fault in faults if fault]


def _forbidden(
    made: list[Proposal], absences: list[KeyedAbsence]
) -> list[tuple[KeyedAbsence, Proposal]]:
    """A repeat may hold in `support` what the first holds in `conflicts`, so each is tried, and one
    is counted.
    """
    hits = []
    for row in absences:
        counted, _ = distinct([proposal for proposal in made if is_forbidden(proposal, row)])
        hits += [(row, proposal) for proposal in counted]
    return hits


def _is_found_otherwise(row: KeyedJoint, spare: list[Proposal]) -> bool:
    others = (proposal for proposal in spare if proposal.reach != row.reach)
    return bool(row.pages) and any(matches_but_for_reach(proposal, row) for proposal in others)
