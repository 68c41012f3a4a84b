"""What the rules engine does in cases that the bundled Case does not hold."""

import pytest

from engine_eval import RunRequest
from engine_eval.builtin.rules import citing
from engine_eval.builtin.rules.identifiers import link_target
from engine_eval.profile.ingest import Incoming
from tests.builtin.tiny import (
    PROFILE,
    Tiny,
    gap,
    headers,
    joints,
    link,
    mailto,
    pairs,
    places,
    prose,
    url,
    waiting,
)

ADDRESS = "desk@rare.example.net"
PASSAGE = prose("word", 20)
FOOTER = prose("foot", 25)
CITATION = "reply-or-citation"


@pytest.fixture
def case(tmp_path):
    return Tiny(tmp_path)


# Identifiers


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (mailto("ada", "desk@RARE.Example.net"), mailto("bo", ADDRESS)),
        (mailto("ada", "desk@bücher.example.net"), mailto("bo", "desk@xn--bcher-kva.example.net")),
        (
            mailto("ada", "desk%40rare.example.net?subject=Hi"),
            headers(f'From: "Bo Lund" <{ADDRESS}>'),
        ),
        (
            link(f"MAILTO:{ADDRESS}", "<b>Ada</b>\n Vetch"),
            link(f"mailto:{ADDRESS}", "Bo&nbsp;Lund"),
        ),
        (
            headers(f"From: {ADDRESS} (Ada Vetch)"),
            headers("From: x@x.example.org", f"Cc: y@y.example.org, Bo Lund <{ADDRESS}>"),
        ),
        (
            link(f"{PROFILE}kit", "Ada Vetch"),
            link("HTTPS://Social.example.com:443/u/kit/?tab=1", "Bo Lund"),
        ),
        (
            headers(f"From: =?utf-8?Q?Ada_V=65tch?= <{ADDRESS}>"),
            headers(
                f"From: =?UTF-8?B?Qm8g?=\n =?iso-8859-1?q?Lund?= <{ADDRESS}>",
                "Cc: =?nonsense?B?x?= <a@b.example>",
            ),
        ),
    ],
    ids=[
        "host-case",
        "idn",
        "escaped-mailto",
        "name-whitespace",
        "mailboxes",
        "handle",
        "encoded-words",
    ],
)
def test_one_identifier_written_in_two_ways_joins(case, one, other):
    case.pages(one=one, other=other)
    (joint,) = joints(case.ask("ada"), "shared-identifier")
    assert joint.subject_ids == ["ada", "bo"]
    assert " host " not in joint.claim
    assert {span.exhibit_id for span in joint.support} == {"one", "other"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (mailto("ada", "a@straße.example.net"), mailto("bo", "a@strasse.example.net")),
        (mailto("ada", ADDRESS), f"<p>Bo Lund, {ADDRESS}</p>"),
        (mailto("ada", ADDRESS), link(f"mailto:{ADDRESS}", "bo lund")),
        (mailto("ada", ADDRESS), link(f"mailto:{ADDRESS}", "Write to Bo Lund")),
        (mailto("ada", ADDRESS) + mailto("bo", ADDRESS), "<p>Nothing</p>"),
        (link(f"{PROFILE}kit", "Ada Vetch"), link(f"{PROFILE}kit/posts/1", "Bo Lund")),
        (link(f"{PROFILE}kit", "Ada Vetch"), link(f"{PROFILE}kat", "Bo Lund")),
    ],
    ids=["sharp-s", "prose", "name-case", "longer-text", "one-exhibit", "a-post", "one-platform"],
)
def test_what_only_looks_shared_joins_nobody(case, one, other):
    case.pages(one=one, other=other)
    assert [joint.subject_ids for joint in case.ask("ada").joints] == [["ada"]]


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        ("HTTPS://A.Example.org:443", "https://a.example.org/"),
        ("http://a.example.org:80?Q#F", "http://a.example.org/?Q#F"),
        ("http://a.example.org:443/Path", "http://a.example.org:443/Path"),
        ("https://a.example.org.:8443/", "https://a.example.org:8443/"),
        ("https://a.example.org:/", "https://a.example.org/"),
        ("https://Me@BÜCHER.example.org/", "https://Me@xn--bcher-kva.example.org/"),
        ("http://[2001:DB8::80]/", "http://[2001:db8::80]/"),
        ("http://[2001:db8::1]:80/", "http://[2001:db8::1]/"),
    ],
)
def test_a_link_targets_normal_form(given, normal):
    assert link_target(given) == normal


def test_same_field_is_one_joint_for_each_identifier_and_cites_every_unit(case):
    case.pages(
        one=mailto("ada", ADDRESS) + link(f"{PROFILE}kit", "Ada Vetch"),
        two=headers(f"From: Ada Vetch <{ADDRESS}>"),
    )
    address, handle = joints(case.ask("ada"), "same-field")
    assert places(address.support) == [
        ("one", "Ada Vetch"),
        ("one", f"mailto:{ADDRESS}"),
        ("two", f"Ada Vetch <{ADDRESS}>"),
    ]
    assert places(handle.support) == [("one", "Ada Vetch"), ("one", f"{PROFILE}kit")]


def test_a_pair_with_much_in_common_has_one_joint_that_cites_only_what_they_share(case):
    case.pages(
        one=mailto("ada", ADDRESS) + link(f"{PROFILE}kit", "Ada Vetch"),
        two=mailto("bo", "other@rare.example.net"),
        three=link(f"{PROFILE}kit", "Bo Lund"),
        apart=mailto("bo", "bo@apart.example.net"),
    )
    (joint,) = joints(case.ask("ada", "bo"), "shared-identifier")
    assert (
        joint.claim
        == "Ada Vetch and Bo Lund each stand with the handle kit on Social and the host rare.example.net."
    )
    assert {span.exhibit_id for span in joint.support} == {"one", "two", "three"}


def test_an_address_in_another_letter_case_is_surfaced_and_proposes_nothing(case):
    case.pages(one=mailto("ada", ADDRESS), two=mailto("bo", "Desk@rare.example.net"))
    (joint,) = case.ask("ada").joints
    assert joint.subject_ids == ["ada"]
    assert places(joint.unreviewed) == [("two", "mailto:Desk@rare.example.net")]


def test_a_link_that_differs_in_the_fragment_waits_on_the_linking_page(case):
    case.page("app", "<p>A route</p>", at=f"{url('app')}#/1")
    case.page("app2", "<p>Another</p>", at=f"{url('app')}#/2")
    case.pages(near=link(f"{url('app')}#/3") + link("#top"), exact=link(f"{url('app')}#/1"))
    view = case.ask("doc-near", "doc-exact")
    assert pairs(view, CITATION) == [("doc-exact", "doc-app")]
    assert waiting(view) == {"doc-near": [("near", f"{url('app')}#/3")]}


def test_every_identifier_span_counts_its_holders_among_the_exhibits_read(case):
    case.pages(
        post=headers("Message-ID: <m@id.example.net>")
        + mailto("ada", ADDRESS)
        + link(f"{PROFILE}kit", "Ada Vetch"),
        reply=headers(
            "From: x@x.example.org", "References: <old@id.example.net>\n <m@id.example.net>"
        )
        + link(url("post")),
        prose=f"<p>Ada Vetch, Cy Marsh, {ADDRESS} and again {ADDRESS}, {url('post')}</p>",
        lower="<p>ada vetch</p>",
    )
    case.page("hidden", f"<p>Ada Vetch, Cy Marsh, {ADDRESS}, {PROFILE}kit</p>", withheld=True)
    spans = list(case.ask("ada", "cy").spans())
    assert {span.holders.of for span in spans} == {4}
    assert {(span.value, span.holders.count) for span in spans} == {
        ("Ada Vetch", 2),
        ("Cy Marsh", 1),
        (f"mailto:{ADDRESS}", 2),
        (ADDRESS, 2),
        (f"{PROFILE}kit", 1),
        ("<m@id.example.net>", 2),
        (url("post"), 3),
    }


# Replies and links


def test_a_reply_is_found_from_either_end_and_the_identity_must_be_exact(case):
    case.pages(
        post="<p>😀</p>" + headers("Message-ID: <m@id.example.net>"),
        reply="<p>😀</p>"
        + headers("From: x@x.example.org", "References: <😀@id.example.net> <m@id.example.net>"),
        other=headers("From: y@y.example.org", "In-Reply-To: <m@ID.example.net>"),
    )
    for start in ("doc-post", "doc-reply"):
        (joint,) = case.ask(start).joints
        assert joint.subject_ids == ["doc-reply", "doc-post"]
        assert places(joint.support) == [
            ("post", "<m@id.example.net>"),
            ("reply", "<m@id.example.net>"),
        ]


@pytest.mark.parametrize(
    ("html", "frames", "cited"),
    [
        (link("../b?x=1&amp;y=2"), [], "here"),
        (link("//there.example.org/b?x=1&amp;y=2"), [], "there"),
        (
            '<base target="_top" href="https://there.example.org/c">' + link("b?x=1&amp;y=2"),
            [],
            "there",
        ),
        ('<!-- <base href="https://there.example.org/"> -->' + link("/b?x=1&amp;y=2"), [], "here"),
        ("<p>Framed</p>", [("https://there.example.org/frame", link("/b?x=1&amp;y=2"))], "there"),
        ("<p>Framed</p>", [("", link("/b?x=1&amp;y=2"))], "here"),
    ],
    ids=["path", "scheme", "base", "base-in-comment", "frame", "inline-frame"],
)
def test_a_relative_link_counts_from_its_own_frame(case, html, frames, cited):
    case.page(
        "source",
        html + link("") + link("//[broken"),
        at="https://here.example.org/a/page",
        frames=frames,
    )
    for name in ("here", "there"):
        case.page(name, "<p>A target</p>", at=f"https://{name}.example.org/b?x=1&y=2")
    assert pairs(case.ask("doc-source"), CITATION) == [("doc-source", f"doc-{cited}")]


def test_a_printed_url_cites_nothing(case):
    case.pages(source=f"<p>{url('target')}</p>", target="<p>A target</p>")
    assert case.ask("doc-source", "doc-target").joints == []


# Safeguards and reach


@pytest.mark.parametrize(("share", "proposed"), [(0.5, 4), (0.49, 0)])
def test_a_value_proposes_nothing_once_more_than_the_share_hold_it(case, share, proposed):
    case.pages(
        one=mailto("ada", ADDRESS),
        two=mailto("bo", ADDRESS),
        source=link(url("target")),
        target="<p>A</p>",
    )
    assert len(case.ask("ada", "doc-source", commonHostShare=share).joints) == proposed


@pytest.mark.parametrize("host", ["gmail.com", "listed.example.net"])
def test_a_listed_host_joins_nobody_but_a_whole_address_on_it_does(case, host):
    case.add("shared_hosts", "Listed.Example.net")
    case.pages(
        one=mailto("ada", f"a@{host}"),
        two=mailto("bo", f"b@{host}"),
        three=mailto("cy", f"a@{host}"),
    )
    assert pairs(case.ask("ada"), "shared-identifier") == [("ada", "cy")]


def test_an_own_identifier_is_not_followed_in_any_form(case):
    case.add("own_identifiers", f"{PROFILE}me")
    case.add("own_identifiers", "me@mine.example.net")
    case.page("mine", "<p>My profile</p>", at=f"{PROFILE}me/")
    case.pages(one=link(f"{PROFILE}me/", "Ada Vetch") + mailto("ada", "Me@mine.example.net"))
    case.pages(two="<p>me@mine.example.net</p>" + link(url("target")), target="<p>A target</p>")
    question = f"Who is “me@mine.example.net”, or {PROFILE}me/?"
    assert case.ask("ada", question=question).joints == []
    assert len(case.ask("ada", question=question, guardOwnIdentifier=False).joints) == 4


def test_an_ai_origin_page_supports_nothing_under_any_rule(case):
    case.page(
        "made", mailto("ada", ADDRESS) + link(url("real")) + PASSAGE, source_class="ai-origin"
    )
    case.pages(real=mailto("bo", ADDRESS) + link(url("made")) + f"<p>So {PASSAGE}</p>")
    view = case.ask("ada", "doc-real")
    assert view.joints == []
    assert ("made", f"mailto:{ADDRESS}") in waiting(view)["ada"]
    assert len({joint.producer.rule for joint in case.ask("ada", guardAiOrigin=False).joints}) == 4


def test_a_withheld_page_appears_only_in_the_withheld_list(case):
    case.page("hidden", mailto("ada", ADDRESS) + link(url("open")) + PASSAGE, withheld=True)
    case.pages(open=link(url("hidden")) + PASSAGE)
    case.add("notes", "note", "Ada Vetch said “something else”", "hidden")
    for view in (case.ask("ada", "doc-open", "doc-hidden"), case.claim("note", 0, 9, "ada")):
        assert view.joints == []
        assert [exhibit.exhibit_id for exhibit in view.withheld] == ["hidden"]
        assert "hidden" not in view.model_dump_json(exclude={"withheld"})


@pytest.mark.parametrize("depth", range(4))
def test_each_step_of_the_follow_depth_reaches_one_joint_further(case, depth):
    case.pages(
        p0=link(url("p1")),
        p1=link(url("p2")),
        p2=link(url("p3")),
        p3=link(url("p4")),
        p4="<p>End</p>",
    )
    view = case.ask("doc-p0", followDepth=depth)
    assert pairs(view, CITATION) == [(f"doc-p{n}", f"doc-p{n + 1}") for n in range(depth)]
    assert view.run.parameters.follow_depth == depth


@pytest.mark.parametrize(
    ("question", "html", "reached"),
    [
        ("Who is 'desk@RARE.example.net'?", f"<p>{ADDRESS}</p>", True),
        ("Who is Desk@rare.example.net?", f"<p>{ADDRESS}</p>", False),
        (f"Who runs {PROFILE}kit?", link(f"{PROFILE}kit/"), True),
        ("Who sent <m@id.example.net>?", headers("Message-ID: <m@id.example.net>"), True),
        ("Who cites HTTPS://Far.example.org/a?", link("https://far.example.org/a"), True),
        ("Who cites https://far.example.org/a?", "<p>https://far.example.org/a#b</p>", False),
        (f"Who wrote {url('source')}?", "", True),
        ("Who wrote “green tin kettle.”?", "<p>A Green<br>tin kettle</p>", True),
        ('Who wrote "green tin kettle"?', "<p>A green tin kettledrum</p>", False),
        ("Who wrote green tin kettle?", "<p>A green tin kettle</p>", False),
        ("Who?", "<p>by Ada\nVetch.</p>", True),
        ("Who?", "<p>撮影Ada Vetchさん</p>", True),
        ("Who?", "<p>Ada Vetché, or ada vetch</p>", False),
    ],
)
def test_a_page_is_reached_by_a_name_or_by_the_questions_identifiers_and_quotations(
    case, question, html, reached
):
    case.pages(source=html + link(url("target")), target="<p>A target</p>")
    assert len(case.ask("ada", question=question).joints) == reached


@pytest.mark.parametrize("theirs", [ADDRESS, "other@rare.example.net"])
def test_a_name_that_fits_two_subjects_bridges_nothing_and_waits_on_each(case, theirs):
    case.add("subjects", "bo2", "Bo  Lund", "person", "The younger", None)
    case.pages(
        one=mailto("ada", ADDRESS), two=mailto("bo", theirs), far=mailto("bo", "b@far.example.net")
    )
    case.pages(three=mailto("cy", "b@far.example.net"))
    view = case.ask("ada")
    spans = [("two", "Bo Lund"), ("two", f"mailto:{theirs}")]
    assert [joint.subject_ids for joint in view.joints] == [["ada"]]
    assert waiting(view) == {"bo": spans, "bo2": spans}
    assert gap(view, "same-name-unjoined") == [{"subjectIds": ["bo", "bo2"]}]
    assert gap(case.ask("di"), "same-name-unjoined") == []


def test_a_starting_subjects_name_in_prose_waits_on_its_namesake_too(case):
    case.add("subjects", "bo2", "Bo Lund", "person", "The younger", None)
    case.pages(one="<p>By Bo Lund</p>")
    view = case.ask("bo")
    assert waiting(view) == {"bo": [("one", "Bo Lund")], "bo2": [("one", "Bo Lund")]}
    assert gap(view, "same-name-unjoined") == [{"subjectIds": ["bo", "bo2"]}]


# Passages


def test_a_passage_of_the_minimum_length_joins_in_any_case_and_spacing(case):
    respelt = PASSAGE.upper().replace(" ", "<br>")
    case.pages(
        one=f"<p>😀 Before {PASSAGE} after</p>",
        two=f"<p>{respelt}</p>",
        short=f"<p>{prose('word', 19)}</p>",
    )
    (joint,) = case.ask("doc-one").joints
    assert joint.subject_ids == ["doc-one", "doc-two"]
    assert places(joint.support) == [("one", PASSAGE), ("two", PASSAGE.upper().replace(" ", "\n"))]


@pytest.mark.parametrize(("holders", "paired", "groups"), [(3, 3, 0), (4, 0, 1)])
def test_a_passage_becomes_a_group_just_past_the_ceiling(case, holders, paired, groups):
    case.pages(**{f"p{n}": f"<p>own{n} {PASSAGE}</p>" for n in range(holders)})
    view = case.ask("doc-p0")
    assert (len(view.joints), len(view.passage_groups)) == (paired, groups)


def test_a_footer_and_a_chance_word_make_no_joint_but_a_passage_beside_it_does(case):
    case.pages(
        one=f"<p>chance {FOOTER} {PASSAGE}</p>",
        two=f"<p>chance {FOOTER}</p>",
        three=f"<p>{FOOTER} {PASSAGE}</p>",
    )
    case.pages(four=f"<p>{FOOTER}</p>")
    (joint,) = case.ask("doc-one").joints
    assert places(joint.support) == [("one", PASSAGE), ("three", PASSAGE)]


def test_a_group_holds_the_passage_alone_and_every_eligible_holder(case):
    case.pages(**{f"p{n}": f"<p>often {FOOTER}</p>" for n in range(4)})
    case.pages(p4=f"<p>{FOOTER.upper().replace(' ', ', ')}</p>", unrelated=f"<p>{PASSAGE}</p>")
    case.page("hidden", FOOTER, withheld=True)
    (group,) = case.ask("doc-p4", "doc-p0").passage_groups
    assert group.passage.lower().replace(",", "") == FOOTER
    assert (group.count, group.ceiling) == (5, 3)
    assert [holder.exhibit_id for holder in group.holders] == [f"p{n}" for n in range(5)]
    assert case.ask("doc-unrelated").passage_groups == []


def test_two_widespread_passages_that_often_stand_together_are_two_groups(case):
    case.pages(**{f"p{n}": f"<p>{FOOTER}</p><p>{PASSAGE}</p>" for n in range(4)})
    case.pages(a=FOOTER, b=f"Only {FOOTER}", c=PASSAGE)
    assert [(group.passage, group.count) for group in case.ask("doc-p0").passage_groups] == [
        (FOOTER, 6),
        (PASSAGE, 5),
    ]


# Gaps and paths


def test_each_exhibit_that_is_not_read_is_counted_by_kind_and_reason(case):
    case.pages(
        **dict.fromkeys(["read", "missing", "partial", "older"], mailto("ada", ADDRESS)), empty=""
    )
    case.page("hidden", "", withheld=True)
    case.exhibits.append(Incoming("failed", b"not a page", url=url("failed"), status=200))
    for name, kind in [
        ("pdf", "document"),
        ("pdf2", "document"),
        ("png", "image"),
        ("mbox", "attachment"),
    ]:
        case.exhibits.append(Incoming(name, ADDRESS.encode(), kind=kind, suffix=".bin", name=name))
    case.add("subjects", "doc-pdf", "The form", "document", None, "pdf")
    case.sql("DELETE FROM field_builds WHERE exhibit_id = 'missing'")
    case.sql("UPDATE field_builds SET outcome = 'partial' WHERE exhibit_id = 'partial'")
    case.sql(
        "UPDATE field_builds SET extractor_version = extractor_version - 1 WHERE exhibit_id = 'older'"
    )
    view = case.ask("ada", "doc-pdf", "doc-older")
    expected = [
        ("attachment", "kind-not-read", 1),
        *(
            ("capture", f"build-{reason}", 1)
            for reason in ("failed", "missing", "older", "partial")
        ),
        ("capture", "no-text", 1),
        ("document", "kind-not-read", 2),
        ("image", "kind-not-read", 1),
    ]
    counts = view.run.counts
    assert (counts.total, counts.read, counts.withheld) == (11, 1, 1)
    assert [(row.kind, row.reason, row.count) for row in counts.not_read] == expected
    entries = [
        (entry["exhibitKind"], entry["reason"], entry["count"])
        for entry in gap(view, "search-not-run")
    ]
    assert entries == [*expected, ("capture", "prose-not-searched", 1)]
    assert {span.exhibit_id for span in view.spans()} == {"read"}


def test_two_starting_subjects_joined_through_a_third_get_a_path_and_no_joint(case):
    case.pages(
        one=mailto("ada", ADDRESS), two=mailto("bo", ADDRESS) + mailto("bo", "b@far.example.net")
    )
    case.pages(three=mailto("cy", "b@far.example.net"))
    view = case.ask("ada", "cy", "di", "ada")
    (path,) = view.paths
    by_id = {joint.id: joint.subject_ids for joint in view.joints}
    assert pairs(view, "shared-identifier") == [("ada", "bo"), ("bo", "cy")]
    assert (path.from_subject_id, path.through_subject_ids, path.to_subject_id) == (
        "ada",
        ["bo"],
        "cy",
    )
    assert [by_id[joint_id] for joint_id in path.joint_ids] == [["ada", "bo"], ["bo", "cy"]]
    assert not path.accepted
    assert gap(view, "path-on-unaccepted-joint") == [{"subjectIds": ["ada", "cy"]}]
    assert case.ask("ada", "bo").paths == []


def dated(published, *times):
    meta = f'<meta property="article:published_time" content="{published}">' if published else ""
    return (
        meta
        + "<article>"
        + "".join(f'<time datetime="{time}">then</time>' for time in times)
        + "</article>"
    )


@pytest.mark.parametrize(
    ("html", "missing"),
    [
        ("<p>No article</p>", False),
        (dated(None), True),
        (dated(None) + '<time datetime="2020-01-02">outside</time>', True),
        (dated(None, "PT5M"), True),
        (dated(None, "2020-01-02", "2020-01-03"), True),
        (dated("2020-01-02T08:00:00Z", "2020-01-03"), True),
        (dated("2020-01-02T08:00:00Z"), False),
        (dated("2020-01-02T08:00:00Z", "2020-01-02", "2020-01", "PT5M", "14:00"), False),
        (dated("2020-01-02T23:30:00-05:00", "2020-01-03T04:30:00Z"), False),
        ("<![ odd ]><![odd[ x ]]>" + dated(None), True),
    ],
)
def test_a_cited_article_needs_exactly_one_date(case, html, missing):
    case.pages(cited=html + mailto("ada", ADDRESS), uncited=dated(None) + "<p>Ada Vetch</p>")
    assert gap(case.ask("ada"), "missing-date") == [{"exhibitId": "cited"}] * missing


@pytest.mark.parametrize("snapshot", ["a snapshot", None])
def test_a_link_to_an_error_page_is_a_missing_original_and_no_joint(case, snapshot):
    case.page("dead", "<p>Gone</p>", status=400)
    case.page("moved", "<p>Moved</p>", status=399)
    case.pages(source=link(url("dead")) * 2 + link(url("moved")))
    case.add(
        "wayback_refs",
        "HTTPS://Dead.example.org/page" if snapshot else url("other"),
        "a snapshot",
        "2020",
    )
    view = case.ask("doc-source", "doc-dead")
    assert pairs(view, CITATION) == [("doc-source", "doc-moved")]
    assert gap(view, "missing-original") == [{"exhibitId": "dead", "waybackRef": snapshot}]
    assert waiting(view) == {"doc-source": [("source", url("dead"))] * 2}
    assert gap(case.ask("ada"), "missing-original") == []


@pytest.mark.parametrize(
    ("note", "anchor", "unsupported"),
    [
        ("Ada Vetch said “I never sailed”.", "talk", True),
        ('Ada Vetch said "I sailed often" and "I rowed".', "talk", True),
        ("Ada Vetch said “i sailed  often.”", "talk", False),
        ("Ada Vetch was there.", "talk", False),
        ("Bo Lund said “I never sailed”.", "talk", False),
        ("Ada Vetché said “I never sailed”.", "talk", False),
        ("Ada Vetch said “I never sailed”.", None, False),
    ],
)
def test_a_note_about_a_starting_subject_must_find_its_quotation_on_its_anchor(
    case, note, anchor, unsupported
):
    case.pages(talk="<p>I sailed often</p>", elsewhere="<p>I never sailed</p>")
    case.add("notes", "note", note, anchor)
    assert (
        gap(case.ask("ada"), "claim-without-support")
        == [{"subjectIds": ["ada"]}, {"exhibitId": "talk"}] * unsupported
    )


# Note claims


def test_a_note_claim_is_one_operator_joint_with_its_finds_unreviewed(case):
    claim = f"She wrote “green tin kettle” as “{ADDRESS}” on {url('blog')}"
    case.add("notes", "note", f"😀 {claim}. Not “blue jug”.", None)
    case.pages(
        one=mailto("ada", ADDRESS),
        two=f"<p>A Green tin kettle, a blue jug, {ADDRESS}</p>",
        blog="<p>Hello</p>",
    )
    view = case.claim("note", 3, 3 + len(claim), "ada", "bo")
    (joint,) = view.joints
    assert (joint.claim, joint.subject_ids, joint.support) == (claim, ["ada", "bo"], [])
    assert (joint.producer.kind, joint.producer.note_id) == ("operator", "note")
    assert {
        (span.exhibit_id, span.value, span.holders and span.holders.count)
        for span in joint.unreviewed
    } == {
        ("one", f"mailto:{ADDRESS}", 2),
        ("two", ADDRESS, 2),
        ("two", "Green tin kettle", None),
        ("blog", url("blog"), 1),
    }
    assert gap(view, "claim-without-support") == [{"jointId": joint.id}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nothing", 0, 5, "ada"), "no Note with the id nothing"),
        (("note", 0, 5, "nobody"), "no Subject with the id nobody"),
        (("note", 0, 6, "ada"), "no passage from 0 to 6"),
        (("note", 3, 3, "ada"), "no passage from 3 to 3"),
    ],
)
def test_a_request_for_what_the_case_lacks_is_refused(case, arguments, message):
    case.add("notes", "note", "Hello", None)
    with pytest.raises(ValueError, match=message):
        case.claim(*arguments)


# Changed Exhibits


@pytest.mark.parametrize("name", ["two.mhtml", "two.txt"])
@pytest.mark.parametrize("change", ["lengthen", "wreck", "delete"])
def test_a_changed_exhibits_spans_leave_support_and_the_rest_stands(case, name, change):
    case.pages(one=mailto("ada", ADDRESS), two=mailto("bo", ADDRESS) + link("/relative") + PASSAGE)
    case.add("notes", "note", "Ada Vetch said “hello”", "two")
    before, path = case.ask("ada", "doc-two"), case.file(name)
    if change == "delete":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes() + b" " if change == "lengthen" else b"\xff")
    after = case.ask("ada", "doc-two")
    assert [joint.id for joint in after.joints] == [joint.id for joint in before.joints]
    assert {span.exhibit_id for joint in after.joints for span in joint.support} == {"one"}
    assert {(s.exhibit_id, s.availability) for s in after.spans()} == {
        ("one", "available"),
        ("two", "unavailable"),
    }


def test_a_field_row_that_the_stored_bytes_do_not_bear_out_is_no_support(case):
    case.pages(one=mailto("ada", ADDRESS))
    case.sql("UPDATE fields SET value = 'mailto:fake@rare.example.net' WHERE name = 'link.href'")
    (joint,) = case.ask("ada").joints
    assert places(joint.no_longer_counted) == [("one", "mailto:fake@rare.example.net")]


# Parameters, determinism and cost


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sharedPassageMinWords", 0),
        ("sharedPassageMinWords", 2.5),
        ("passageGroupCeiling", 0),
        ("commonHostShare", 1.1),
        ("commonHostShare", float("nan")),
        ("followDepth", -1),
        ("followDepth", "deep"),
        ("guardWithheld", None),
    ],
)
def test_a_bad_parameter_is_refused_by_name(case, name, value):
    with pytest.raises(ValueError, match=f"^parameter {name}: "):
        case.open(**{name: value})


def test_an_unknown_parameter_is_answered_with_the_known_ones(case):
    with pytest.raises(ValueError, match=r"^parameter follow_depth: unknown; .*followDepth"):
        case.open(follow_depth=1)


def test_an_answer_does_not_depend_on_what_was_asked_before(case):
    case.pages(**{f"p{n}": f"<p>own{n} {FOOTER.upper() if n else FOOTER}</p>" for n in range(4)})
    case.pages(
        one=mailto("ada", ADDRESS) + link(url("p0")) + PASSAGE,
        two=mailto("bo", ADDRESS) + f"So {PASSAGE}",
    )
    first, second = (
        RunRequest.model_validate(
            {"caseId": "tiny", "from": "inquiry", "inquiry": "?", "startingSubjectIds": [start]}
        )
        for start in ("doc-p1", "ada")
    )
    engine = case.open()
    assert engine(first).passage_groups
    assert engine(second) == case.open()(second)


def test_twice_the_pages_take_twice_the_spans(tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr(citing, "digest", lambda *parts: made.append(parts) or repr(parts))

    def spans_made(size):
        case = Tiny(tmp_path / str(size))
        case.pages(hub="".join(link(url(f"p{n}")) for n in range(size)))
        case.pages(
            **{
                f"p{n}": mailto("ada" if n % 2 else "bo", ADDRESS) + link(url("hub"))
                for n in range(size)
            }
        )
        made.clear()
        assert len(case.ask("ada").joints) == 2 * size + 3
        return len(made)

    assert spans_made(40) <= 2 * spans_made(20)
