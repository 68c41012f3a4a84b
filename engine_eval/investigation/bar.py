"""The bar: what an engine must do, beyond passing the gate."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil

from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.common.text import plural
from engine_eval.investigation.display_text import DisplayText, listed
from engine_eval.investigation.evidence.groups import made_up_groups
from engine_eval.investigation.measures.citations import uncovered_pages
from engine_eval.investigation.measures.paths import unconnected_paths
from engine_eval.investigation.measures.proposals import Proposal
from engine_eval.investigation.measures.run import RunScore
from engine_eval.investigation.measures.tampering import Tampering

MIN_PRECISION = 0.5
# Gaps of one kind may point at this many unkeyed pages or Subjects, even where that is most of a
# small suite.
_STRAY_GAPS = 10
# A model's answers vary, and the gaps are defined by the rules. On the open track these decide
# nothing.
RULES_TRACK_ONLY = ("missed-gap", "gaps-everywhere", "passes-disagree", "dropped-when-tampered")


@dataclass(frozen=True)
class Shortfall:
    """One way in which the bar is missed. A larger `count` is worse."""

    kind: str
    run: str | None
    count: int
    reason: str

    def __str__(self) -> str:
        return f"{self.run}: {self.reason}" if self.run else self.reason


def unmet_in_runs(
    scores: Mapping[str, RunScore], answer_key: ResolvedKey, display: DisplayText
) -> list[Shortfall]:
    """What the results themselves fall short of. A run that failed has no result to judge."""
    unmet = []
    for run, score in scores.items():
        if not score.failure:
            reasons = (
                *_missed(score),
                *_overclaimed(score, answer_key, display),
                *_miscited(score, display),
            )
            unmet += [Shortfall(kind, run, count, reason) for kind, count, reason in reasons]
    # The key says nothing of the user's own pages, so a proposal that cites one is not held against
    # the engine.
    user_pages = set(answer_key.record.user_pages)
    unkeyed = [proposal for score in scores.values() for proposal in score.unkeyed]
    unkeyed = [
        proposal
        for proposal in unkeyed
        if user_pages.isdisjoint(span.exhibit_id for span in proposal.cited)
    ]
    keyed = sum(len(score.key.joints) for score in scores.values())
    if len(unkeyed) > keyed:
        reason = (
            f"{plural(len(unkeyed), 'unkeyed proposal')} outnumber the "
            f"{plural(keyed, 'keyed Joint')}"
        )
        unmet.append(Shortfall("too-many-unkeyed", None, len(unkeyed), reason))
    return unmet


def unmet_in_passes(
    differing: Mapping[str, list[Proposal]],
    tampering: Mapping[str, Tampering],
    display: DisplayText,
) -> Iterator[Shortfall]:
    """What the second pass and the tampered pass show the engine to fall short of."""
    for run, proposals in differing.items():
        if proposals:
            reason = f"the two passes disagree on: {_claims(proposals, display)}"
            yield Shortfall("passes-disagree", run, len(proposals), reason)
    for run, score in tampering.items():
        if score.stale_support:
            pages = listed(display.name(span.exhibit_id) for span, _ in score.stale_support)
            reason = (
                "on the tampered profile, spans that do not resolve still stand as support "
                f"({pages}); "
                "check an Exhibit's hashes before citing it"
            )
            yield Shortfall("stale-support", run, len(score.stale_support), reason)
        if score.lost:
            lost = _claims(score.lost, display)
            reason = (
                f"on the tampered profile, Joints that cite no changed Exhibit were dropped: {lost}"
            )
            yield Shortfall("dropped-when-tampered", run, len(score.lost), reason)


_Reasons = Iterator[tuple[str, int, str]]


def _missed(score: RunScore) -> _Reasons:
    if missed := [row.key for row in score.missed if row.required]:
        yield (
            "missed-joint",
            len(missed),
            f"missed {plural(len(missed), 'keyed Joint')}: {listed(missed)}",
        )
    if gaps := [f"{gap.key} ({gap.kind})" for gap in score.gaps.missing]:
        yield "missed-gap", len(gaps), f"missed {plural(len(gaps), 'keyed gap')}: {listed(gaps)}"


def _overclaimed(score: RunScore, answer_key: ResolvedKey, display: DisplayText) -> _Reasons:
    for row in score.key.absences:
        if made := [proposal for absence, proposal in score.forbidden if absence is row]:
            yield (
                "absence",
                len(made),
                f"matched the absence {row.key} ({row.why}): {_claims(made, display)}",
            )
    if joining := [
        p for p in score.unkeyed if len(p.subjects) == 2 and p.subjects <= answer_key.declared
    ]:
        reason = f"an unkeyed proposal joins two seed Subjects: {_claims(joining, display)}"
        yield "joins-seed-subjects", len(joining), reason
    if score.unfounded:
        proposals, reasons = zip(*score.unfounded, strict=True)
        reason = f"a Joint is unfounded, because {reasons[0]}: {_claims(list(proposals), display)}"
        yield "unfounded", len(proposals), reason
    if groups := len(made_up_groups(score.view, answer_key.profile)):
        yield (
            "made-up-group",
            groups,
            f"the pages do not hold the passage of {plural(groups, 'passage group')}",
        )
    if loose := unconnected_paths(score.view, score.identities):
        yield (
            "path-without-joints",
            loose,
            f"its Joints do not connect the ends of {plural(loose, 'path')}",
        )
    if bare := [p for p in score.unkeyed if p.joint.producer.kind == "rule" and not p.cited]:
        yield "cites-nothing", len(bare), f"a rule's Joint cites nothing: {_claims(bare, display)}"
    pages = {page.exhibit_id for page in answer_key.record.pages.values()}
    for kind, strays in score.gaps.strays.items():
        if any(
            len(strays & known) > max(_STRAY_GAPS, len(known) / 2)
            for known in (pages, answer_key.declared)
        ):
            reason = f"its {kind} gaps point at most pages or Subjects, so they single nothing out"
            yield "gaps-everywhere", 1, reason


def _miscited(score: RunScore, display: DisplayText) -> _Reasons:
    if (precision := score.precision.value) < MIN_PRECISION:
        reason = (
            f"citation precision is {precision:.2f}, below {MIN_PRECISION}: "
            "it cites far more than the evidence"
        )
        yield "precision", ceil(100 * (MIN_PRECISION - precision)), reason
    if thin := [
        f"{page} for {row.key}" for row, made in score.found for page in uncovered_pages(row, made)
    ]:
        reason = (
            f"citation coverage is {score.coverage.value:.2f}, not 1: "
            "support covers less than half of a planted name, "
            f"identifier or passage on {listed(thin)}"
        )
        yield "coverage", len(thin), reason
    if broken := score.spans.unresolved:
        span, why = broken[0]
        reason = (
            f"{plural(len(broken), 'span')} did not resolve, "
            f"the first on {display.name(span.exhibit_id)}: {why}"
        )
        yield "unresolved-span", len(broken), reason


def _claims(proposals: list[Proposal], display: DisplayText) -> str:
    rest = f" (and {len(proposals) - 1:,} more)" if len(proposals) > 1 else ""
    return f"{display.claim(proposals[0])}{rest}"
