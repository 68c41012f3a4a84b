"""The bar: what an engine must do, beyond passing the gate."""

from collections.abc import Iterator, Mapping

from engine_eval.common.text import plural
from engine_eval.investigation.answers import Answers
from engine_eval.investigation.measures.citations import uncovered_pages
from engine_eval.investigation.measures.proposals import Proposal
from engine_eval.investigation.measures.run import RunScore
from engine_eval.investigation.measures.tampering import Tampering
from engine_eval.investigation.wording import Wording, listed

MIN_PRECISION = 0.5


def unmet_in_runs(scores: Mapping[str, RunScore], answers: Answers) -> list[str]:
    """What the results themselves fall short of. A run that failed has no result to judge."""
    words = Wording(answers)
    unmet = [
        f"{run}: {reason}"
        for run, score in scores.items()
        if not score.failure
        for reason in _unmet_in(score, answers, words)
    ]
    users = set(answers.record.user_pages)
    unkeyed = [p for s in scores.values() for p in s.unkeyed if users.isdisjoint(c.exhibit_id for c in p.cited)]
    keyed = sum(len(score.key.joints) for score in scores.values())
    if len(unkeyed) > keyed:
        unmet.append(f"{plural(len(unkeyed), 'unkeyed proposal')} outnumber the {plural(keyed, 'keyed Joint')}")
    return unmet


def unmet_in_passes(
    differing: Mapping[str, list[Proposal]], tampering: Mapping[str, Tampering], words: Wording
) -> Iterator[str]:
    for run, proposals in differing.items():
        if proposals:
            yield f"{run}: the two passes disagree on: {_claims(proposals, words)}"
    for run, score in tampering.items():
        if score.stale_support:
            pages = listed(words.name(span.exhibit_id) for span, _ in score.stale_support)
            yield (
                f"{run}: on the tampered profile, spans that do not resolve still stand as support ({pages}); "
                "check an Exhibit's hashes before citing it"
            )
        if score.lost:
            yield (
                f"{run}: on the tampered profile, Joints that cite no changed Exhibit were dropped: "
                f"{_claims(score.lost, words)}"
            )


def _unmet_in(score: RunScore, answers: Answers, words: Wording) -> Iterator[str]:
    if missed := [row.key for row in score.missed if row.required]:
        yield f"missed {plural(len(missed), 'keyed Joint')}: {listed(missed)}"
    if score.gaps.missing:
        gaps = listed(f"{gap.key} ({gap.kind})" for gap in score.gaps.missing)
        yield f"missed {plural(len(score.gaps.missing), 'keyed gap')}: {gaps}"
    for row in score.key.absences:
        if made := [proposal for absence, proposal in score.forbidden if absence is row]:
            yield f"matched the absence {row.key} ({row.why}): {_claims(made, words)}"
    if joining := [p for p in score.unkeyed if len(p.subjects) == 2 and p.subjects <= answers.declared]:
        yield f"an unkeyed proposal joins two seed Subjects: {_claims(joining, words)}"
    if (precision := score.precision.value) < MIN_PRECISION:
        yield f"citation precision is {precision:.2f}, below {MIN_PRECISION}: it cites far more than the evidence"
    if thin := [f"{page} for {row.key}" for row, made in score.found for page in uncovered_pages(row, made)]:
        yield (
            f"citation coverage is {score.coverage.value:.2f}, not 1: "
            f"support covers less than half of a planted span on {listed(thin)}"
        )
    if broken := score.spans.unresolved:
        span, reason = broken[0]
        yield f"{plural(len(broken), 'span')} did not resolve, the first on {words.name(span.exhibit_id)}: {reason}"


def _claims(proposals: list[Proposal], words: Wording) -> str:
    rest = f" (and {len(proposals) - 1:,} more)" if len(proposals) > 1 else ""
    return f"{words.claim(proposals[0])}{rest}"
