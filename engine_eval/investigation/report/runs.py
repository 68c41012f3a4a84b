"""One run's section of report.json."""

from collections import Counter
from typing import Any

from engine_eval.host.dialogue import Reply
from engine_eval.investigation.answers import Answers, KeyedJoint
from engine_eval.investigation.measures.citations import uncovered_pages
from engine_eval.investigation.measures.nearest import nearest
from engine_eval.investigation.measures.run import RunScore
from engine_eval.investigation.wording import Wording


def run_section(run: str, score: RunScore, reply: Reply | None, answers: Answers, words: Wording) -> dict[str, Any]:
    view, record = score.view, answers.record
    not_read: Counter[str] = Counter()
    for entry in view.run.counts.not_read:
        not_read[words.text(entry.kind, 40)] += entry.count
    return {
        "question": record.requests[run].inquiry or "a claim in a Note",
        "failed": bool(score.failure),
        "failure": score.failure and words.text(score.failure, 600),
        "recall": score.recall.as_json(),
        "aiOnlyRecall": score.ai_only_recall.as_json(),
        "wrongJoints": score.wrong_joints.as_json(),
        "citationPrecision": score.precision.as_json(),
        "citationCoverage": score.coverage.as_json(),
        "rows": [_row(row, score, answers, words) for row in score.key.joints],
        "foundOtherwise": [row.key for row in score.found_otherwise],
        "wrong": [words.claim(proposal) for proposal in score.wrong],
        "unkeyed": [words.claim(proposal) for proposal in score.unkeyed],
        "unkeyedIds": [words.text(proposal.joint.id, 80) for proposal in score.unkeyed],
        "repeats": [words.claim(proposal) for proposal in score.repeats],
        "absences": {
            row.why: len({p.signature for matched, p in score.forbidden if matched.why == row.why})
            for row in score.key.absences
        },
        "forbidden": [
            {"key": row.key, "why": row.why, "claim": words.claim(proposal)} for row, proposal in score.forbidden
        ],
        "spans": {
            "checked": score.spans.checked,
            "unresolved": [
                {
                    "exhibitId": words.text(span.exhibit_id, 80),
                    "spanId": words.text(span.id, 80),
                    "locator": span.locator.model_dump(include={"representation", "part", "start", "end"}),
                    "reason": reason,
                }
                for span, reason in score.spans.unresolved
            ],
        },
        "gaps": {
            "found": [gap.key for gap in score.gaps.found],
            "missing": [gap.key for gap in score.gaps.missing],
            "why": {
                gap.key: {
                    "reason": f"No {gap.kind} gap points at {' and '.join(map(words.name, gap.about))}.",
                    "tests": answers.fixtures.get(gap.fixture, ""),
                }
                for gap in score.gaps.missing
            },
            "other": [
                {"kind": kind, "entry": entry.model_dump(include=set(type(entry).model_fields), exclude_defaults=True)}
                for kind, entry in score.gaps.other
            ],
        },
        "followDepth": view.run.parameters.follow_depth,
        "notRead": dict(not_read),
        "notReadAsSeeded": +not_read == Counter(record.not_read),
        "reviewLoad": {
            "proposals": len(view.joints),
            "surfacedSpans": sum(len(j.unreviewed) for j in view.joints) + sum(len(s.waiting) for s in view.subjects),
            "passageGroups": len(view.passage_groups),
            "gapEntries": sum(len(group.entries) for group in view.gaps),
        },
        "cost": {
            "seconds": reply and round(reply.seconds, 4),
            "peakMemoryBytes": reply and (reply.peak_memory or None),
            "longestStretchSeconds": reply and round(reply.longest_stretch, 4),
        },
    }


def _row(row: KeyedJoint, score: RunScore, answers: Answers, words: Wording) -> dict[str, Any]:
    return {
        "key": row.key,
        "fixture": row.fixture,
        "reach": row.reach,
        "subjects": [words.name(subject) for subject in row.subjects],
        "pages": list(row.pages),
        "supported": row.supported,
        "required": row.required,
        "found": row not in score.missed,
        "uncovered": [page for keyed, made in score.found if keyed is row for page in uncovered_pages(row, made)],
        "why": {**_why(row, score, words), "tests": answers.fixtures.get(row.fixture, "")}
        if row in score.missed
        else None,
    }


def _why(row: KeyedJoint, score: RunScore, words: Wording) -> dict[str, Any]:
    near = nearest(row, score.proposals)
    if near is None:
        reason = (
            "The run failed." if score.failure else "No proposal has any of its Subjects or cites any of its pages."
        )
        return {"nearest": None, "failed": [], "reason": reason}
    theirs, wanted = (
        " and ".join(sorted(names)) for names in (words.subjects(near.proposal).values(), map(words.name, row.subjects))
    )
    faults = {
        "reach": f"is by {words.text(near.proposal.reach, 60)}, not {row.reach}",
        "subjects": f"is about {theirs}, not {wanted}",
        "pages": f"does not cite page {' or '.join(near.uncited)}",
        "direction": f"must name a reply or link field in its span on {words.name(row.subjects[0])}, and on no other",
    }
    claim = words.claim(near.proposal)
    reason = f"The nearest proposal, “{claim}”, {'; and '.join(faults[part] for part in near.failed)}."
    return {"nearest": claim, "failed": near.failed, "reason": reason}
