import os
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine_eval._native import Resolution, read_html_parts
from tests import reference

from .support import URL, build, page, quick

PAGE = page("<p>😀é secret</p>", "<p>" + "a😀é中" * 60)


@pytest.fixture
def built(tmp_path):
    return build(tmp_path, [PAGE, page("other")])


def one_of_each(built):
    return [
        built.span("html-part", 7, 13, "secret", part=0),
        built.span("text", 4, 10, "secret"),
        built.span("capture-url", 0, len(URL) + 1, URL),
        built.span("text", 0, 5, "other", exhibit="1"),
    ]


def slowly(spans):
    """So that their files are read ahead, while the spans are still being gathered."""
    yield from spans
    time.sleep(0.02)


def test_dicts_and_objects_resolve(built):
    span = one_of_each(built)[0]
    snake = {"exhibit_id": "0", "content_hash": span["contentHash"], "value": "secret"}
    forms = [
        {**snake, "locator": span["locator"]},
        SimpleNamespace(**snake, locator=SimpleNamespace(**span["locator"])),
    ]
    answers = built.open().resolve(iter(one_of_each(built) + forms))
    assert answers == [Resolution()] * 6
    assert len(set(map(id, answers))) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start": 6, "end": 12}, "code points"),
        ({"start": 10, "end": 16}, "bytes"),
        ({"start": 8, "end": 14}, "differs"),
        ({"start": 4}, "surrogate pair"),
        ({"end": 999}, "out of range"),
        ({"end": 7, "value": ""}, "empty"),
        ({"end": 2}, "reversed"),
        ({"part": 2}, "no such HTML part"),
        ({"part": None}, "part is missing"),
        ({"part": False}, "not an integer"),
        ({"start": 7.0}, "not an integer"),
        ({"start": -1}, "negative"),
        ({"end": 10**30}, "too large"),
        ({"representation": "pdf"}, "representation"),
        ({"representation": "capture-url", "start": 0, "end": 5, "value": "https"}, "whole URL"),
        ({"value": "\ud83d"}, "lone surrogate"),
        ({"value": b"secret"}, "not a string"),
        ({"locator": []}, "missing"),
        ({"exhibitId": "9"}, "no such Exhibit"),
        ({"contentHash": "0" * 64}, "contentHash"),
    ],
)
def test_each_failure_has_its_reason(built, change, cause):
    good = one_of_each(built)[0]
    bad = good | {"locator": good["locator"] | change} | change
    before, answer, after = built.open().resolve([good, bad, good])
    assert (before.ok, answer.ok, after.ok) == (True, False, True)
    assert cause in answer.reason
    assert not [
        word for word in {"code points", "bytes", "secret", "\n"} - {cause} if word in answer.reason
    ]


def test_things_that_are_not_spans_fail(built):
    assert [answer.ok for answer in built.open().resolve([None, 3, "span", {}, []])] == [False] * 5


@pytest.mark.parametrize(
    ("file", "expected"),
    [("0.mhtml", [False, False, False, True]), ("0.txt", [True, False, True, True])],
)
def test_a_changed_file_fails_the_spans_that_rest_on_it(built, file, expected):
    case, spans = built.open(), one_of_each(built)
    altered = (built.path / file).read_bytes() + b" "
    assert [answer.ok for answer in case.resolve(spans, {file: altered})] == expected
    assert [answer.ok for answer in case.resolve(slowly(spans), {file: altered})] == expected
    assert all(case.resolve(spans)) and all(case.resolve(slowly(spans)))
    for damage in (lambda path: path.write_bytes(altered), lambda path: path.unlink()):
        damage(built.path / file)
        assert [answer.ok for answer in case.resolve(spans)] == expected
        assert reference.resolve(built.path, spans) == expected
        assert [answer.ok for answer in case.resolve(slowly(spans))] == expected
        assert case.damaged_files() == [file]


def test_a_file_past_the_limit_is_refused(built):
    os.truncate(built.path / "0.mhtml", 2**40)
    assert (
        built.open().resolve(one_of_each(built))[0].reason
        == "the stored file cannot be read: file too large"
    )


def test_agrees_with_the_reference(built):
    case = built.open()
    sources = [
        ("html-part", number, part.text) for number, part in enumerate(read_html_parts(PAGE))
    ]
    sources += [("text", None, built.text(0)), ("capture-url", None, URL)]

    @st.composite
    def spans(draw):
        representation, part, text = draw(st.sampled_from(sources))
        first, last = sorted(draw(st.integers(0, len(text))) for _ in range(2))
        start, end = (
            len(text[:at].encode("utf-16-le")) // 2 + draw(st.sampled_from([0, 0, 0, 1, -1]))
            for at in (first, last)
        )
        return built.span(representation, start, end, text[first:last], part)

    @quick
    @given(st.lists(spans(), max_size=8))
    def check(batch):
        assert [answer.ok for answer in case.resolve(batch)] == reference.resolve(built.path, batch)

    check()


def test_a_resolution_is_a_frozen_value():
    assert Resolution() and not Resolution("why")
    assert Resolution("why") == Resolution("why") != Resolution()
    assert repr(Resolution("why")) == "Resolution(ok=False, reason='why')"
    with pytest.raises(AttributeError):
        Resolution().reason = "other"


def test_a_span_that_a_stored_case_took_from_a_damaged_closing_boundary_still_resolves(tmp_path):
    damaged = b"Content-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n\n<a href=x>Ada\n--b-"
    built = build(tmp_path, [damaged])
    spans = [*built.row_spans(), built.span("html-part", 10, 18, "Ada\n--b-", part=0)]
    assert (built.text(0), [answer.ok for answer in built.open().resolve(spans)]) == (
        "Ada",
        [True] * 3,
    )
