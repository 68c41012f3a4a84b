"""Makes one run's section of the report from its score."""

from collections import Counter

from engine_eval.cases.resolved_key import KeyedJoint, ResolvedKey
from engine_eval.contract.models import InvestigationView, SpanView
from engine_eval.host.dialogue import Reply
from engine_eval.investigation.display_text import DisplayText
from engine_eval.investigation.measures.citations import uncovered_pages
from engine_eval.investigation.measures.nearest import nearest
from engine_eval.investigation.measures.run import RunScore
from engine_eval.investigation.report import run_model as model
from engine_eval.investigation.scoring import ScoredPasses


def run_result(
    run: str, scored: ScoredPasses, key: ResolvedKey, display: DisplayText
) -> model.RunResult:
    """Every measure of the run, with the engine's own words passed through `display`."""
    score = scored.runs[run]
    not_read: Counter[str] = Counter()
    for entry in score.view.run.counts.not_read:
        not_read[display.text(entry.kind, 40)] += entry.count
    return model.RunResult(
        question=key.record.requests[run].inquiry or "a claim in a Note",
        failed=bool(score.failure),
        failure=score.failure and display.text(score.failure, 600),
        recall=score.recall,
        ai_only_recall=score.ai_only_recall,
        wrong_joints=score.wrong_joints,
        citation_precision=score.precision,
        citation_coverage=score.coverage,
        rows=[_row(row, score, key, display) for row in score.key.joints],
        found_otherwise=[row.key for row in score.found_otherwise],
        wrong=[display.claim(proposal) for proposal in score.wrong],
        unkeyed=[display.claim(proposal) for proposal in score.unkeyed],
        unkeyed_ids=[display.text(proposal.joint.id, 80) for proposal in score.unkeyed],
        repeats=[display.claim(proposal) for proposal in score.repeats],
        absences={row.why: _proposals_forbidden_for(row.why, score) for row in score.key.absences},
        forbidden=[
            model.Forbidden(key=row.key, why=row.why, claim=display.claim(made))
            for row, made in score.forbidden
        ],
        unfounded=[
            model.Unfounded(
                joint_id=display.text(made.joint.id, 80), claim=display.claim(made), reason=reason
            )
            for made, reason in score.unfounded
        ],
        spans=model.SpanResults(
            checked=score.spans.checked,
            unresolved=[
                _unresolved(span, reason, display) for span, reason in score.spans.unresolved
            ],
        ),
        gaps=_gaps(score, key, display),
        follow_depth=score.view.run.parameters.follow_depth,
        not_read=dict(not_read),
        not_read_as_seeded=+not_read == Counter(key.record.not_read),
        review_load=_review_load(score.view),
        cost=_cost(scored.outcomes[0][run].reply),
    )


def _proposals_forbidden_for(why: str, score: RunScore) -> int:
    return len({proposal.signature for row, proposal in score.forbidden if row.why == why})


def _unresolved(span: SpanView, reason: str, display: DisplayText) -> model.UnresolvedSpan:
    return model.UnresolvedSpan(
        exhibit_id=display.text(span.exhibit_id, 80),
        span_id=display.text(span.id, 80),
        locator=span.locator.model_dump(include={"representation", "part", "start", "end"}),
        reason=reason,
    )


def _gaps(score: RunScore, key: ResolvedKey, display: DisplayText) -> model.GapResults:
    why, other = {}, []
    for gap in score.gaps.missing:
        reason = f"No {gap.kind} gap points at {' and '.join(map(display.name, gap.about))}."
        why[gap.key] = model.WhyMissed(reason=reason, tests=key.fixtures.get(gap.fixture, ""))
    for kind, entry in score.gaps.other:
        known_fields = entry.model_dump(
            include=set(type(entry).model_fields), exclude_defaults=True
        )
        other.append(model.OtherGap(kind=kind, entry=known_fields))
    return model.GapResults(
        found=[gap.key for gap in score.gaps.found], missing=list(why), why=why, other=other
    )


def _review_load(view: InvestigationView) -> model.ReviewLoad:
    unreviewed = sum(len(joint.unreviewed) for joint in view.joints)
    return model.ReviewLoad(
        proposals=len(view.joints),
        surfaced_spans=unreviewed + sum(len(subject.waiting) for subject in view.subjects),
        passage_groups=len(view.passage_groups),
        gap_entries=sum(len(group.entries) for group in view.gaps),
    )


def _cost(reply: Reply | None) -> model.Cost:
    if reply is None:
        return model.Cost(seconds=None, peak_memory_bytes=None, longest_stretch_seconds=None)
    return model.Cost(
        seconds=round(reply.seconds, 4),
        peak_memory_bytes=reply.peak_memory or None,
        longest_stretch_seconds=round(reply.longest_stretch, 4),
    )


def _row(
    row: KeyedJoint, score: RunScore, key: ResolvedKey, display: DisplayText
) -> model.RowResult:
    matching = next((proposals for found, proposals in score.found if found is row), [])
    return model.RowResult(
        key=row.key,
        fixture=row.fixture,
        reach=row.reach,
        subjects=[display.name(subject) for subject in row.subjects],
        pages=list(row.pages),
        markup=list(row.markup),
        supported=row.supported,
        required=row.required,
        found=bool(matching),
        uncovered=uncovered_pages(row, matching) if matching else [],
        why=None if matching else _why_missed(row, score, _what_it_tests(row, key), display),
    )


def _what_it_tests(row: KeyedJoint, key: ResolvedKey) -> str:
    markup = f" Its markup: {', '.join(row.markup)}." if row.markup else ""
    return key.fixtures.get(row.fixture, "") + markup


def _why_missed(
    row: KeyedJoint, score: RunScore, tests: str, display: DisplayText
) -> model.WhyRowMissed:
    near = nearest(row, score.proposals, any_reach=score.track == "open")
    if near is None:
        reason = (
            "The run failed."
            if score.failure
            else "No proposal has any of its Subjects or cites any of its pages."
        )
        return model.WhyRowMissed(nearest=None, failed=[], reason=reason, tests=tests)
    theirs = " and ".join(sorted(display.subjects(near.proposal).values()))
    wanted = " and ".join(sorted(map(display.name, row.subjects)))
    faults = {
        "reach": f"is by {display.text(near.proposal.reach, 60)}, not {row.reach}",
        "subjects": f"is about {theirs}, not {wanted}",
        "pages": f"does not cite page {' or '.join(near.uncited)}",
        "claim": "does not have the Note's passage as its claim",
        "direction": "must name a reply or link field in its span on "
        f"{display.name(row.subjects[0])}, and on no other",
    }
    claim = display.claim(near.proposal)
    reason = (
        f"The nearest proposal, “{claim}”, {'; and '.join(faults[part] for part in near.failed)}."
    )
    return model.WhyRowMissed(nearest=claim, failed=near.failed, reason=reason, tests=tests)
