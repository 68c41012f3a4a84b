"""The quick ways through plain URLs, mailboxes and phrases give what the general ones do."""

import re
from email.utils import parseaddr
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine_eval import IDEOGRAPHS
from engine_eval.builtin.rules import identifiers
from engine_eval.builtin.rules.phrases import find_phrase

seeded = settings(derandomize=True, max_examples=300, database=None)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=7).map("".join)


@seeded
@given(made_of("/", "/a", "/b.c", "/.", "/..", "?", "?x=1", "#", "#y", ";", "é"))
def test_joining(path):
    for base in ("https://a.example/p/q?r#s", "http://a.example:80/", "https://a.example"):
        assert identifiers.joined(base, path) == urljoin(base, path)


@seeded
@given(made_of("a", "A", ".", "/", "b/", ":443", "#", " ", "@", "?"))
def test_a_plain_url_is_in_the_compared_form(rest):
    url = f"https://{rest}"
    # White space around it sends a URL the long way.
    assert identifiers.link_target(url) == identifiers.link_target(f" {url}")


@seeded
@given(
    made_of("Ada", " ", "é", "."),
    made_of("a", ".", "+", "-"),
    made_of("b", ".c", "."),
    st.booleans(),
)
def test_mailboxes(name, local, host, in_brackets):
    text = f"{name} <{local}@{host}>" if in_brackets else f"{local}@{host}"
    if plain := identifiers._PLAIN_MAILBOX.fullmatch(text):
        assert plain.groups("") == parseaddr(text)


@pytest.mark.parametrize("phrase", ["a a", "中a", "-a", "a中"])
def test_phrases(phrase):
    joining = rf"[^\W_{IDEOGRAPHS}]"
    before = f"(?<!{joining})" if re.match(joining, phrase[0]) else ""
    after = f"(?!{joining})" if re.match(joining, phrase[-1]) else ""
    whole = re.compile(before + r"\s+".join(map(re.escape, phrase.split())) + after)

    @settings(seeded, max_examples=100)
    @given(made_of("a", " ", "a a", "\n", "中", "-", "_"))
    def agrees(text):
        found, expected = find_phrase(phrase, text), whole.search(text)
        assert (found and found.span()) == (expected and expected.span())

    agrees()
