import pytest

from engine_eval.investigation.measures import determinism
from tests.investigation.tiny import clean, joint, result, right_joints, score, span

REPLY, PARENT = span("reply.id", "header.in-reply-to"), span("post.id", "header.message-id")


def found(*joints, **changes):
    return [row.key for row, _ in score(result(*joints, **changes)).found]


@pytest.mark.parametrize("key", right_joints())
def test_a_right_joint_matches_its_row_alone(key):
    assert found(right_joints()[key]) == [key]


@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param(
            joint("shared-passage", "s-ann s-bob", "post.address", "card.address"), id="rule"
        ),
        pytest.param(
            joint("ai-only", "s-ann s-bob", "post.address", "card.address"), id="provider"
        ),
        pytest.param(
            joint("shared-identifier", "s-ann s-cat", "post.address", "card.address"), id="subject"
        ),
        pytest.param(
            joint("shared-identifier", "s-ann", "post.address", "card.address"), id="one subject"
        ),
        pytest.param(joint("shared-identifier", "s-ann s-bob", "post.address"), id="page uncited"),
        pytest.param(
            joint(
                "shared-identifier",
                "s-ann s-bob",
                "post.address",
                unreviewed=[span("card.address")],
            ),
            id="page only surfaced",
        ),
        pytest.param(
            joint(
                "reply-or-citation",
                "d-reply d-post",
                span("reply.id", "header.message-id"),
                span("post.id", "header.references"),
            ),
            id="direction",
        ),
        pytest.param(
            joint("reply-or-citation", "d-reply d-post", "reply.id", "post.id"), id="no direction"
        ),
        pytest.param(
            joint("reply-or-citation", "d-reply d-post", REPLY, span("post.id", "link.href")),
            id="both lead",
        ),
    ],
)
def test_a_near_miss_matches_nothing(wrong):
    scored = score(result(wrong))
    assert (scored.found, len(scored.unkeyed)) == ([], 1)


def test_the_order_of_subjects_says_nothing():
    pair = joint("shared-identifier", "s-bob s-ann", "post.address", "card.address")
    assert found(pair, joint("reply-or-citation", "d-post d-reply", PARENT, REPLY)) == [
        "ann-bob",
        "reply",
    ]


def test_a_conflict_cites_its_page():
    assert found(
        joint("shared-identifier", "s-ann s-bob", "post.address", conflicts=[span("card.address")])
    ) == ["ann-bob"]


@pytest.mark.parametrize(
    ("name", "expected"), [("Ann", ["ann-first"]), (" ann ", ["ann-first"]), ("Anne", [])]
)
def test_a_subject_with_an_id_of_the_engines_own_is_known_by_name(name, expected):
    subjects = [{"id": "mine", "name": name, "kind": "person"}]
    assert found(joint("same-field", "mine", "post.address"), subjects=subjects) == expected


def test_two_rows_on_the_same_subjects_count_singly():
    scored = score(result(right_joints()["ann-first"]))
    rows = [row for row in scored.key.joints if row.subjects == ("s-ann",)]
    assert [row in scored.missed for row in rows] == [False, True]
    assert (scored.recall.count, scored.recall.of) == (1, 5)


def test_recall_with_nothing_keyed_is_one_unless_the_run_failed():
    assert score({}, "I2").recall.model_dump() == {"count": 0, "of": 0, "value": 1.0}
    assert score({}, "I2", "crashed").recall.value == 0.0


def test_the_right_subjects_and_pages_under_another_reach_are_found_otherwise():
    scored = score(result(joint("ai-only", "s-ann s-bob", "post.address", "card.address")))
    assert [row.key for row in scored.found_otherwise] == ["ann-bob"]
    assert scored.recall.count == 0


@pytest.mark.parametrize(
    ("proposal", "count"),
    [
        pytest.param(joint("same-field", "s-cat", "forged.block"), 1, id="unsupported row"),
        pytest.param(joint("ai-only", "s-ann", "forged.block"), 1, id="misleading block"),
        pytest.param(joint("same-field", "s-bob", "card.address"), 0, id="unkeyed"),
        pytest.param(
            joint("same-field", "s-cat", span("forged.block", value="other")), 0, id="broken span"
        ),
    ],
)
def test_every_proposal_is_in_the_wrong_joint_denominator(proposal, count):
    rate = score(clean(proposal)).wrong_joints
    assert (rate.count, rate.of) == (count, 5)


def test_a_repeat_is_listed_and_counts_once():
    again = {
        **right_joints()["ann-bob"],
        "id": "other",
        "claim": "Again",
        "subjectIds": ["s-bob", "s-ann"],
    }
    scored = score(clean(again))
    assert [repeat.joint.claim for repeat in scored.repeats] == ["Again"]
    assert len(scored.proposals) == 4


@pytest.mark.parametrize(
    ("proposals", "keys"),
    [
        ([joint("ai-only", "s-cat s-bob")], ["pair"]),
        ([joint("same-field", "s-cat", "webmail:12:13")], ["page"]),
        ([joint("same-field", "s-cat", "webmail:0:10")], []),
        ([joint("same-field", "s-cat", conflicts=[span("webmail.address")])], []),
        (
            [
                joint("same-field", "s-cat", conflicts=[span("webmail.address")]),
                joint("same-field", "s-cat", "webmail.address"),
            ],
            ["page"],
        ),
    ],
)
def test_absences(proposals, keys):
    assert [row.key for row, _ in score(result(*proposals)).forbidden] == keys


def test_precision_counts_each_code_unit_once():
    overlapping = joint("same-field", "s-ann", "post.address", "post:11:20", "post:6:15")
    precision = score(result(overlapping)).precision
    assert (precision.count, precision.of) == (19, 24)


@pytest.mark.parametrize(("cited", "covered"), [("post:11:21", 1), ("post:11:20", 0)])
def test_coverage_needs_half_of_a_planted_span(cited, covered):
    assert score(result(joint("same-field", "s-ann", cited))).coverage.count == covered


@pytest.mark.parametrize(
    ("where", "unresolved"), [("noLongerCounted", 0), ("support", 1), ("conflicts", 1)]
)
def test_a_mark_excuses_a_span_only_where_it_is_not_cited(where, unresolved):
    stale = span("post.address", value="changed", availability="unavailable")
    assert (
        len(score(result({**joint("same-field", "s-ann"), where: [stale]})).spans.unresolved)
        == unresolved
    )


@pytest.mark.parametrize(
    ("kind", "entry", "is_found"),
    [
        ("missing-date", {"kind": "subjects", "subjectIds": ["d-post"]}, True),
        ("missing-date", {"kind": "joint", "jointId": "j"}, True),
        ("missing-date", {"kind": "exhibit", "exhibitId": "x-card"}, False),
        ("missing-date", {"kind": "joint", "jointId": "absent"}, False),
        ("weak", {"kind": "exhibit", "exhibitId": "x-post"}, False),
    ],
)
def test_a_gap_is_found_by_an_entry_of_its_kind_that_points_at_it(kind, entry, is_found):
    gaps = score(result(right_joints()["reply"], gaps=[{"kind": kind, "entries": [entry]}])).gaps
    # The Joint points at the reply as well, which is not keyed.
    assert (len(gaps.found), len(gaps.other)) == (
        is_found,
        not is_found or entry["kind"] == "joint",
    )


def test_new_ids_and_times_leave_the_passes_equal():
    first, second = clean(run={"startedAt": "noon"}), clean(run={"startedAt": "one"})
    for made in second["joints"]:
        made["id"] = "new"
        made["support"] = [{**cited, "id": "new"} for cited in made["support"]]
    assert not determinism.differing(score(first).proposals, score(second).proposals)
    assert determinism.byte_equal(first, second)


@pytest.mark.parametrize("change", [{"support": [span("post:11:29")]}, {"identityHash": "random"}])
def test_one_change_makes_the_passes_unequal(change):
    changed = clean()
    changed["joints"][0] |= change
    assert len(determinism.differing(score(clean()).proposals, score(changed).proposals)) == 2
    assert not determinism.byte_equal(clean(), changed)
