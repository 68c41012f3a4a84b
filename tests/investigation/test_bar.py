import pytest

from engine_eval import InvestigationView
from engine_eval.investigation.measures.tampering import score_tampering
from engine_eval.investigation.report.document import problems
from engine_eval.investigation.scoring import ScoredPasses
from engine_eval.reports.verdict import decide
from tests.investigation.tiny import (
    PAGES,
    clean,
    joint,
    resolve,
    result,
    right_joints,
    score,
    span,
    unmet,
)


def with_first(*support):
    return result(*{**right_joints(), "ann-first": joint("same-field", "s-ann", *support)}.values())


def thin_reply():
    """It is founded, and its support is thin, since it has one side among its conflicts."""
    reply = right_joints()["reply"]
    return {**reply, "support": reply["support"][:1], "conflicts": reply["support"][1:]}


def junk(count, **changes):
    return [joint("ai-only", "d-card", span(f"card:{n}:{n + 9}", **changes)) for n in range(count)]


def test_declining_an_unsupported_row_lowers_recall_and_meets_the_bar():
    assert unmet(clean()) == []
    assert score(clean()).recall.value == 0.8


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (result(*list(right_joints().values())[1:]), "I1: missed 1 keyed Joint: ann-first"),
        (clean(gaps=[]), "I1: missed 1 keyed gap: date (missing-date)"),
        (clean(*junk(6)), "6 unkeyed proposals outnumber the 5 keyed Joints"),
        (
            clean(joint("ai-only", "s-ann s-cat", "post.address", "forged:34:51")),
            "I1: an unkeyed proposal joins two seed Subjects",
        ),
        (clean(joint("ai-only", "nobody")), "I1: a Joint is unfounded, because it cites nothing"),
        (
            clean(joint("ai-only", "s-bob s-cat", "card.address", "forged:34:51")),
            "I1: matched the absence pair (common-host)",
        ),
        (with_first(f"post:0:{len(PAGES['post'])}"), "I1: citation precision is 0.29"),
        (
            result(*{**right_joints(), "reply": thin_reply()}.values()),
            "I1: citation coverage is 0.83",
        ),
        (
            with_first(span("post.address", value="other")),
            "I1: 1 span did not resolve, the first on page post",
        ),
    ],
)
def test_each_shortfall_is_the_one_reason_given(data, reason):
    [given] = unmet(data)
    assert given.startswith(reason)


def test_unkeyed_proposals_may_equal_the_keyed_joints():
    assert unmet(clean(*junk(5))) == []


def test_proposals_on_the_users_own_pages_are_left_aside():
    assert not [
        reason for reason in unmet(clean(*junk(20, exhibitId="x-users"))) if "outnumber" in reason
    ]


@pytest.mark.parametrize(
    ("kept", "stale", "lost"),
    [(["ann-first", "ann-bob", "reply"], 0, 0), (list(right_joints()), 1, 0), (["reply"], 0, 2)],
)
def test_tampering(kept, stale, lost):
    view = InvestigationView.model_validate(result(*(right_joints()[key] for key in kept)))

    def after_the_change(spans):
        return resolve(
            [s.model_copy(update={"value": "?"}) if s.exhibit_id == "x-other" else s for s in spans]
        )

    before = score(clean())
    scored = score_tampering(
        before.proposals, view, before.identities, {"x-other"}, after_the_change
    )
    assert (len(scored.stale_support), len(scored.lost)) == (stale, lost)


@pytest.mark.parametrize(
    ("facts", "status"),
    [
        ("", 0),
        ("short", 0),
        ("short required", 1),
        ("finding", 1),
        ("untrusted", 3),
        ("crash", 4),
        ("crash required", 4),
        ("crash short", 4),
        ("crash short required", 1),
        ("crash finding", 1),
        ("crash finding untrusted", 3),
    ],
)
def test_exit_status(facts, status):
    one = {name: [name] if name in facts else [] for name in ("finding", "short", "crash")}
    scored = ScoredPasses(
        [],
        None,
        [],
        None,
        breaches=dict.fromkeys(one["finding"]),
        unmet=one["short"],
        failures=one["crash"],
    )
    verdict = decide("no problem", problems(scored, "untrusted" in facts, "required" in facts))
    assert verdict.exit_code == status
    assert (verdict.line == "no problem") == (status == 0)
