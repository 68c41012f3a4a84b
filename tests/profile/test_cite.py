import pytest

from engine_eval import Profile, Resolver
from engine_eval.profile.reader import StoredProfile


def last_line_after_an_emoji(profile):
    """A Capture in which UTF-16 offsets differ from Python's, and a line of words after the place where they part."""
    for exhibit in profile.exhibits():
        text = profile.text(exhibit.id) if exhibit.has_text else ""
        for line in reversed(text.splitlines()):
            if len(line.split()) > 8 and max(text[: text.index(line)], default="") > "\uffff":
                return exhibit, line
    raise AssertionError("the Case has no such Capture")


def test_a_supported_quote_gives_a_span_that_resolves(built):
    profile = StoredProfile(built / "profile")
    exhibit, line = last_line_after_an_emoji(profile)
    words = line.split()
    quotes = [line, line.upper(), " ".join([*words[:3], "...", *words[4:]])]
    spans = [profile.cite(exhibit.id, quote) for quote in quotes]
    assert [span.value for span in spans] == [line] * 3
    assert [answer.ok for answer in Resolver(built).resolve(spans)] == [True] * 3
    assert profile.cite(exhibit.id, " ".join([*words[:3], "not", *words[3:]])) is None


def test_an_exhibit_without_text_gives_none_and_an_unknown_one_raises(built):
    profile = StoredProfile(built / "profile")
    without_text = [exhibit for exhibit in profile.exhibits() if not exhibit.has_text]
    assert {profile.cite(exhibit.id, "the") for exhibit in without_text} == {None}
    with pytest.raises(KeyError):
        profile.cite("unknown", "the")


def test_a_changed_file_gives_none(shell):
    profile = StoredProfile(shell.out / "profile")
    exhibit, line = last_line_after_an_emoji(profile)
    (profile.path / exhibit.text_path).write_text(line)
    assert profile.cite(exhibit.id, line) is None


def test_a_class_that_inherits_the_protocol_can_cite(built):
    stored = StoredProfile(built / "profile")

    class Mine(Profile):
        exhibit, text, is_intact = stored.exhibit, stored.text, stored.is_intact

    exhibit, line = last_line_after_an_emoji(stored)
    assert Mine().cite(exhibit.id, line).value == line
