"""The evidence check, with no key to vouch for any Joint: true Joints are founded, and their near misses are not."""

from types import SimpleNamespace

import pytest

from engine_eval import EngineContext, InvestigationView, RunRequest, _native
from engine_eval.builtin import rules
from engine_eval.cases.opening import CaseOptions, opened_case
from engine_eval.investigation.evidence.check import EvidenceCheck, JointEvidence
from engine_eval.investigation.fake import fake_results
from engine_eval.investigation.measures.proposals import Identities
from engine_eval.profile.ingest import Incoming
from engine_eval.profile.reader import StoredProfile
from tests.builtin.tiny import PROFILE, Tiny, headers, link, mailto, prose, url
from tests.harness import OUTSIDE, needs_outside_data

INQUIRY = {"from": "inquiry", "inquiry": "Who?"}
ADA = "ada@vetch.example.org"
NOT_NAMED, NOT_THE_DOCUMENT, INVENTED = (
    "named on none",
    "does not cite the document",
    "gives an address",
)


@pytest.fixture
def tiny(tmp_path):
    return Tiny(tmp_path)


def faults(profile, view, request=INQUIRY, record=SimpleNamespace(subjects={})):  # noqa: B008
    if isinstance(request, dict):
        request = RunRequest.model_validate({"caseId": "tiny", **request})
    check = EvidenceCheck(JointEvidence(profile), request, view, Identities(view, record))
    return [
        (joint.claim, fault) for joint in view.joints if (fault := check.fault(joint, keyed=False))
    ]


def span(profile, cited):
    """`PAGE:words` is in the page's text, `PAGE<markup` is in its HTML, and `PAGE` alone is its URL."""
    page, mark, value = cited[0], cited[1:2], cited[2:]
    exhibit = profile.exhibit(page)
    representation, stored = {
        ":": ("text", profile.text(page)),
        "<": ("html-part", profile.html(page)[0]),
        "": ("capture-url", exhibit.url),
    }[mark]
    value = value or stored
    start = stored.index(value)
    at = {"representation": representation, "part": 0 if mark == "<" else None, "start": start}
    locator = {**at, "end": start + len(value)}
    return {
        "id": "s",
        "exhibitId": page,
        "contentHash": exhibit.content_hash,
        "locator": locator,
        "value": value,
    }


def fault(tiny, producer, subjects, cited, claim="It is so.", request=INQUIRY):
    """A Subject that the Case does not declare is one that the engine names itself."""
    tiny.seal()
    profile = StoredProfile(tiny.path)
    if isinstance(producer, str):
        is_model = producer == "model"
        producer = (
            {"kind": "provider", "name": "m"}
            if is_model
            else {"kind": "rule", "rule": producer, "version": 1}
        )
    joint = {
        "id": "j",
        "identityHash": "j",
        "claim": claim,
        "subjectIds": subjects,
        "producer": producer,
    }
    view = {
        "subjects": [{"id": name, "name": name, "kind": "person"} for name in subjects],
        "joints": [{**joint, "support": [span(profile, each) for each in cited]}],
    }
    return "".join(
        reason for _, reason in faults(profile, InvestigationView.model_validate(view), request)
    )


@pytest.mark.parametrize(
    ("eves_address", "follows"), [(ADA, True), ("eve@elsewhere.example.net", False)]
)
def test_a_joint_follows_by_rule_only_if_its_subjects_share_an_identifier(
    tiny, eves_address, follows
):
    footer = prose("foot", 12)
    tiny.page("a", link(f"mailto:{ADA}", "Ada Vetch") + footer)
    tiny.page("b", link(f"mailto:{eves_address}", "Eve Stone") + footer)
    tiny.seal()
    profile, names = StoredProfile(tiny.path), ["Ada Vetch", "Eve Stone"]
    joint = {"id": "j", "identityHash": "j", "claim": "One person.", "subjectIds": names}
    joint |= {
        "producer": {"kind": "provider", "name": "m"},
        "support": [span(profile, "a<"), span(profile, "b<")],
    }
    subjects = [{"id": name, "name": name, "kind": "person"} for name in names]
    view = InvestigationView.model_validate({"subjects": subjects, "joints": [joint]})
    request = RunRequest.model_validate({"caseId": "tiny", **INQUIRY})
    check = EvidenceCheck(
        JointEvidence(profile), request, view, Identities(view, SimpleNamespace(subjects={}))
    )
    assert check.follows_by_rule(view.joints[0]) is follows


def assert_verdict(found, expected):
    assert expected in found if expected else not found


def test_every_joint_of_the_bundled_engines_is_founded(built, tmp_path):
    checked = 0
    with opened_case(CaseOptions(built, phase="score")) as (case, key):
        engine = rules.open_engine(
            EngineContext(
                profile=case.stored, params={}, scratch=tmp_path, progress=lambda *_: None
            )
        )
        for run, replayed in fake_results(key).items():
            request = case.record.requests[run]
            for view in (engine(request), InvestigationView.model_validate(replayed)):
                assert faults(case.stored, view, request, case.record) == []
                checked += len(view.joints)
    assert checked > 40


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("Zoë O'Neil", link("mailto:z@x.example.org", "Zo&euml; O&#39;Neil")),
        (
            "Eve Stone",
            link("mailto:e@x.example.org", '<b title="e@x">E</b>ve&nbsp;<i>St<!-- - -->one</i>'),
        ),
        (
            "Eve Stone",
            link("MAILTO:Eve@X.EXAMPLE.ORG?subject=Hi&amp;cc=b@y.example.org", "Eve Stone"),
        ),
        ("Eve Stone", link("mailto:eve%2Bnews%40x.example.org", "Eve Stone")),
        ("Eve Stone", link("&#109;ailto:&#101;ve&#64;x.example.org", "Eve Stone")),
        ("Eve Stone", link("mailto:eve@bücher.example.org", "Eve Stone")),
        ("Eve Stone", link("mailto:eve@straße.example.org", "Eve Stone")),
        ("Eve Stone", link("mailto:eve@उदाहरण.example", "Eve Stone")),
        ("Eve Stone", link("mailto:eve@x.example.org.", "Eve Stone")),
        ("Eve Stone", link(f"{PROFILE}eve?a=1&amp;b=2&region=3", "Eve Stone")),
        (
            "Eve Stone",
            f'<base href="{PROFILE}">' + link("eve?from=https://x.example.org/", "Eve Stone"),
        ),
        ("Eve Stone", link("//SOCIAL.example.com:443/u/%C3%A8ve/", "Eve\n Stone")),
        ("Eve Stone", headers("From: Eve\n Stone\n\t<eve@x.example.org>")),
        ("Eve Stone", headers("From: eve@x.example.org (Eve Stone)")),
        ("Eve Stone", headers("From: Eve Stone <eve@relay>")),
        ("Eve Stone", headers("From: Eve Stone <eve@[192.0.2.1]>")),
        ("Eve Stone", headers('From: Eve Stone <"eve stone"@x.example.org>')),
        ("Eve Stone", headers("From: Eve Stone <list+eve=y.example@x.example.org>")),
        ("Stone, Eve", headers('From: Al <a@y.example.org>, "Stone, Eve" <eve@x.example.org>')),
        ("eve@home.example", headers('From: "eve@home.example" <eve@x.example.org>')),
        ("eve@x.example.org", link("mailto:eve@x.example.org", "eve@x.example.org")),
        ("佐藤 純", headers("From: 佐藤　純 <jun@例え.example>")),
        ("김민수", link("mailto:kim@x.example.org", "김민수")),
        ("🐝", link(f"{PROFILE}bee", "🐝")),
        ("🐝", headers('From: "🐝" <bee@x.example.org>')),
    ],
)
def test_what_the_rules_engine_ties_to_a_name_is_founded(tiny, name, markup):
    tiny.add("subjects", "eve", name, "person", None, None)
    tiny.page("a", markup)
    view = tiny.ask("eve")
    assert view.joints
    assert faults(StoredProfile(tiny.path), view) == []


@pytest.mark.parametrize(
    ("target", "markup", "frames"),
    [
        ("https://b.example.org/", link("HTTPS://B.example.org:443"), []),
        ("https://xn--strae-oqa.example.org/x", link("https://straße.example.org/x"), []),
        ("https://a.example.org/q?a=1&b=2&copy=3", link("q?a=1&amp;b=2&copy=3"), []),
        ("https://a.example.org/go?to=https://c.example/", link("/go?to=https://c.example/"), []),
        (
            "https://b.example.org/d/x#top",
            '<BASE target=_top HREF="//b.example.org/d/e/">' + link("../x#top"),
            [],
        ),
        ("https://b.example.org/d/x", "<p>Framed</p>", [("https://b.example.org/d/", link("x"))]),
        (
            "https://b.example.org/x",
            link("https://b.example.org/x", '<img src="i.png" alt="B">'),
            [],
        ),
        ("https://b.example.org/", headers("From: a@x.example", "References: <0@x>,\n <1@x>"), []),
        ("https://b.example.org/", headers("From: a@x.example", "In-Reply-To: <no-host>"), []),
    ],
)
def test_a_reference_that_the_rules_engine_follows_is_founded(tiny, target, markup, frames):
    tiny.page("a", markup + "<p>See</p>", frames=frames)
    tiny.page("b", headers("Message-ID: (added by the relay) <1@x> <no-host>"), at=target)
    view = tiny.ask("doc-a")
    assert view.joints
    assert faults(StoredProfile(tiny.path), view) == []


def test_a_page_in_a_legacy_charset(tiny):
    markup = '<meta charset="shift_jis">' + link("mailto:jun@x.example.org", "佐藤 純")
    tiny.exhibits.append(
        Incoming("a", _native.write_mhtml([(url("a"), markup, "shift_jis")]), url=url("a"))
    )
    assert not fault(tiny, "same-field", ["佐藤純"], ["a<佐藤 純", "a<jun@x.example.org"])


@pytest.mark.parametrize(
    ("markup", "subjects", "cited", "expected"),
    [
        ("<p>Ada Vetch met Eve Stone.</p>", ["ada", "Eve Stone"], "a:met Eve Stone", None),
        ("<p>Ada Vetch met Eve Stone.</p>", ["ada", "Eve Ston"], "a:met Eve Stone", NOT_NAMED),
        ("<p>Ada Vetch met Eve Stone.</p>", ["ada", "Ada Stone"], "a:met Eve Stone", NOT_NAMED),
        ("<p>Ada Vetch met Eve Stone.</p>", ["ada", "🐝"], "a:met Eve Stone", NOT_NAMED),
        ("<p>Ada Vetch met Eve Stone.</p>", ["ada", ""], "a:met Eve Stone", NOT_NAMED),
        ("<p>Ada Vetch met Eve Stone.</p>", ["ada", "doc-a"], "a:met Eve Stone", None),
        ("<p>Ada Vetch met Eve Stone.</p>", ["ada", "doc-b"], "a:met Eve Stone", NOT_THE_DOCUMENT),
        ("<p>By VETCH, Ada</p>", ["ada"], "a:By VETCH, Ada", None),
        ("<p>김민수는 왔다</p>", ["김민수"], "a:김민수는 왔다", None),
        ("<p>김민수는 왔다</p>", ["김민호"], "a:김민수는 왔다", NOT_NAMED),
        ("<p>คุณสมชายมาแล้ว</p>", ["สมชาย"], "a:คุณสมชายมาแล้ว", None),
        ("<p>Ada Vetch met Eve Stone.</p>", ["ada"], "a:met", "no name, identifier or statement"),
        ('<meta name="author" content="Ada Vetch">Hi', ["ada"], "a<Ada Vetch", None),
    ],
)
def test_each_subject_is_on_a_cited_page(tiny, markup, subjects, cited, expected):
    tiny.pages(a=markup, b="<p>Ada Stone</p>")
    assert_verdict(fault(tiny, "model", subjects, [cited]), expected)


@pytest.mark.parametrize(
    ("text", "claim", "expected"),
    [
        (ADA, f"She uses '{ADA.upper()}'.", None),
        (ADA, f"She uses _{ADA}_.", None),
        (ADA, f"住所は{ADA}です", None),
        ("ada [at] vetch [dot] example [dot] org", f"She uses {ADA}.", None),
        (link("https://social.example.com/@ada"), "She is @ada@social.example.com.", None),
        (ADA, f"She uses n{ADA}.", INVENTED),
        (ADA, f"She uses {ADA}.uk.", INVENTED),
        (ADA, f"住所はn{ADA}です", INVENTED),
        (ADA, "She is @nobody@social.example.com.", INVENTED),
    ],
)
def test_an_address_in_the_claim_is_on_a_cited_page(tiny, text, claim, expected):
    tiny.page("a", f"Ada Vetch: {text}")
    assert_verdict(fault(tiny, "model", ["ada"], ["a:Ada Vetch"], claim), expected)


TWO_MAILBOXES = headers(f"From: Ada Vetch <{ADA}>, Bo Lund <bo@lund.example.org>")
ENCODED = "=?iso-8859-1?Q?Zo=EB?=\n =?utf-8?B?IFJvZQ==?= <zoe@x.example.org>"


@pytest.mark.parametrize(
    ("markup", "subjects", "cited", "is_founded"),
    [
        (TWO_MAILBOXES, ["ada"], ["a:Ada Vetch", f"a:{ADA}"], True),
        (TWO_MAILBOXES, ["ada"], [f"a<Ada Vetch &lt;{ADA}>"], True),
        (TWO_MAILBOXES, ["ada", ADA], ["a:Ada Vetch", f"a:{ADA}"], True),
        (TWO_MAILBOXES, ["ada"], ["a:Ada Vetch"], False),
        (TWO_MAILBOXES, ["ada"], ["a:Ada Vetch", "a:bo@lund.example.org"], False),
        (TWO_MAILBOXES, ["bo"], ["a:Bo Lund", f"a:{ADA}"], False),
        (mailto("bo", ADA), ["bo"], [f"a<{ADA}"], False),
        (TWO_MAILBOXES, ["Example Org"], ["a:"], False),
        (headers(f"From: {ENCODED}"), ["Zoë Roe"], [f"a:{ENCODED}"], True),
        (headers(f'From: "Vetch, Ada" <{ADA}>'), ["ada"], ["a:"], True),
        (headers(f"From: Vetch, Ada <{ADA}>"), ["ada"], ["a:"], True),
        (headers(f"From: Ada Vetch [mailto:{ADA}]"), ["ada"], ["a:"], True),
        (headers("From: ada at vetch.example.org (Ada Vetch)"), ["ada"], ["a:"], True),
        (headers("From: Ada Vetch", "To: bo@lund.example.org"), ["ada"], ["a:"], False),
        (f"<p>On Monday, Ada Vetch &lt;{ADA}&gt; wrote:</p>", ["ada"], ["a:"], True),
        (f"<p>Ada Vetch knows {ADA}</p>", ["ada"], ["a:"], False),
        (mailto("ada", ADA), ["ada"], ["a:Ada Vetch", f"a<{ADA}"], True),
        (mailto("ada", ADA), ["ada"], ["a:Ada Vetch"], False),
        (mailto("ada", "?subject=bo@lund.example.org"), ["ada"], ["a<"], False),
        (link(f"mailto:{ADA}", '<img src="i.png" alt="Ada Vetch">'), ["ada"], ["a<"], True),
        (link(f"{PROFILE}ada", "Ada Vetch"), ["ada"], ["a:Ada Vetch", "a<ada"], True),
        (link(f"{PROFILE}ada", "Ada Vetch"), ["ada"], ["a:Ada Vetch"], False),
    ],
)
def test_same_field(tiny, markup, subjects, cited, is_founded):
    tiny.page("a", markup)
    assert (not fault(tiny, "same-field", subjects, cited)) == is_founded


@pytest.mark.parametrize(
    ("mine", "theirs", "is_founded"),
    [
        (f"mailto:{ADA}", "mailto:ada@VETCH.example.org?subject=Hi", True),
        (f"mailto:{ADA}", "mailto:bo@vetch.example.org", True),
        ("mailto:a@straße.example", "mailto:b@xn--strae-oqa.example", True),
        (f"{PROFILE}bee", "https://m.example.com/#!/bee", True),
        (f"mailto:{ADA}", "mailto:ada@vetch.example.org.uk", False),
        (f"mailto:{ADA}", f"mailto:bo@lund.example.org?cc={ADA}", False),
        (f"{PROFILE}bee", f"{PROFILE}been", False),
        ("https://m.example.com/#!/bee", "https://m.example.com/#!/wasp", False),
        ("https://social.example.com/users/bee", "https://social.example.com/users/wasp", False),
    ],
)
def test_shared_identifier(tiny, mine, theirs, is_founded):
    tiny.add("profile_rules", "Social", "https://m.example.com/#!/")
    tiny.pages(a=link(mine, "Ada Vetch"), b=link(theirs, "Bo Lund") + "<p>Cy Marsh</p>")
    assert (not fault(tiny, "shared-identifier", ["ada", "bo"], ["a<", "b<"])) == is_founded
    assert fault(tiny, "shared-identifier", ["ada", "bo"], ["a<", "b:Bo Lund"])
    assert fault(tiny, "shared-identifier", ["ada", "cy"], ["a<", "b<"])


@pytest.mark.parametrize(
    ("cited", "is_founded"),
    [
        (["a:", "b:"], True),
        (["a<", "b:"], True),
        (["a:w0 w1 w2 w3", "b:W0, W1 W2 W3"], True),
        (["a:w0 w1 w2 w3", "b:W4 W5 W6 W7"], False),
        (["a:w0 w1", "b:W0, W1"], False),
        (["a:", "b:theirs0 theirs1 theirs2 theirs3"], False),
        (["a:"], False),
    ],
)
def test_shared_passage(tiny, cited, is_founded):
    tiny.pages(a=f"w0 w1 w2 w3 <b>w</b>4 w5&nbsp;w6 w7 {prose('mine', 20)}")
    tiny.pages(b=f"W0, W1 W2 W3 W4 W5 W6 W7 {prose('theirs', 20)}")
    assert (not fault(tiny, "shared-passage", ["doc-a", "doc-b"], cited)) == is_founded


@pytest.mark.parametrize(
    ("cited", "is_founded"),
    [
        (["a:<1@x>", "b:<1@x>"], True),
        (["a<1@x", "b:Message-ID: <1@x>"], True),
        ([f"a<{url('b')}", "b"], True),
        (["a:<11@x>", "b:<1@x>"], False),
        (["a:<0@x>", "b:<0@x>"], False),
        (["a:<1@x>", "b:hello"], False),
        ([f"a<{url('b')}", "b:hello"], False),
        ([f"a<{url('b')}2", "b"], False),
        (["a:here", "b"], False),
    ],
)
def test_reply_or_citation(tiny, cited, is_founded):
    replies = headers("Message-ID: <2@x>", "References: <0@x> <1@x> <11@x>")
    tiny.pages(a=replies + link(url("b")) + link(url("b") + "2"))
    tiny.pages(b=headers("Message-ID: <1@x>", "In-Reply-To: <0@x>"))
    assert (not fault(tiny, "reply-or-citation", ["doc-a", "doc-b"], cited)) == is_founded


@pytest.mark.parametrize(
    ("claim", "subjects", "expected"),
    [
        ("She owes Bo Lund money.", ["ada"], None),
        ("“She owes Bo Lund money”", ["ada", "bo"], None),
        ("She owes Bo Lund no money.", ["ada"], "not the Note's passage"),
        ("Ask again.", ["ada"], "not the Note's passage"),
        ("She owes Bo Lund money.", ["ada", "cy"], "neither in the request"),
    ],
)
def test_a_notes_joint(tiny, claim, subjects, expected):
    tiny.add("notes", "n", "She owes Bo Lund money. Ask again.", None)
    request = {
        "from": "note-claim",
        "noteId": "n",
        "passage": {"start": 0, "end": 23},
        "subjectIds": ["ada"],
    }
    assert_verdict(
        fault(tiny, {"kind": "operator", "noteId": "n"}, subjects, [], claim, request), expected
    )


@needs_outside_data
def test_what_the_rules_engine_finds_in_real_pages_is_founded(tiny):
    for path in sorted(OUTSIDE.glob("mhtml/[cp]*/*.mht*")):
        if path.stat().st_size < 200_000 and (
            parts := _native.read_html_parts(path.read_bytes(), partial=True)
        ):
            at = parts[0].location or url(path.stem)
            tiny.exhibits.append(Incoming(path.stem, path.read_bytes(), url=at, status=200))
            tiny.add("subjects", f"doc-{path.stem}", path.name, "document", None, path.stem)
    view = tiny.ask(*(f"doc-{page.id}" for page in tiny.exhibits), sharedPassageMinWords=4)
    assert view.joints
    assert faults(StoredProfile(tiny.path), view) == []
