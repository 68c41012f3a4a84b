"""The other forms in which a text may be quoted, and those in which it may not."""

import pytest

from engine_eval.documents.finder import Finder
from engine_eval.documents.model import BY_OCR, ReadDocument, TextPlace
from engine_eval.reports.marking import mark
from tests.documents.files import only, stretches, supports

MAIL = "Subject: s\n\n"
CUES = "WEBVTT\n\n1\n00:01.000 --> 00:03.000\n<v Ada>The lock shuts\n\n00:03.000 --> 00:05.000\n<v Ada>at <i>dusk</i>\n\n00:05.000 --> 00:06.000\n<v Bo>on Sundays"


@pytest.mark.parametrize(
    ("name", "text", "true", "false"),
    [
        (
            "a.md",
            "See the [tide tables](https://example.org/a_(b)) first",
            "the tide tables first",
            "See the first",
        ),
        (
            "a.md",
            "See [the **tables**][t] and ![a map](m.png) first",
            "See the tables and a map first",
            "See and a map",
        ),
        (
            "a.md",
            "See [[Tides|the tables]] or <https://example.org> now",
            "the tables or https://example.org now",
            "See or",
        ),
        ("a.md", "> > It shuts at\n> > 5\\% &amp; more", "shuts at 5% & more", "shuts at 5 more"),
        ("a.md", "Bring\n- a rope\n- a lamp", "Bring a rope a lamp", "Bring a lamp"),
        ("a.md", "It held 10<sup>5</sup> <b>litres</b>", "held 10⁵ litres", "held 105 litres"),
        ("a.md", "| Fee | 45 |\n|---|---|\n| Tax | 5 |", "Fee 45 Tax 5", "Fee 5"),
        (
            "a.md",
            "It was ~~not~~ signed in [May](m.md)[^1] by all",
            "It was signed in May by all",
            "It was not signed",
        ),
        ("a.md", "Type `a|b` or `x > [y](z)` here", "Type a|b or", "Type a b or"),
        (
            "a.eml",
            MAIL + ">> The lock \n>> shuts at dusk",
            "The lock shuts at dusk",
            "The lock at dusk",
        ),
        (
            "a.eml",
            MAIL + "See the tables<https://example.org> first",
            "See the tables first",
            "See first",
        ),
        ("a.html", "<p>The fee is <del>5</del><ins>7</ins> now", "fee is 7 now", "fee is 57 now"),
        ("a.html", "<p>We <s>will <b>not</b> pay</s> it", "will not pay", "We will not pay it"),
        ("a.rtf", r"{\rtf1 We do {\strike not }pay}", "We do pay", "We do not pay"),
        ("a.txt", "Pay [2] within [30] days", "Pay within [30] days", "Pay within days"),
        ("a.txt", "Set x[2] to zero", "x[2] to zero", "Set x to zero"),
        ("a.txt", "Add 1¹/₂ cups", "Add 1½ cups", "Add 11/2 cups"),
        ("a.txt", "ذَهَبَ الوَلَدُ", "ذهب الولد", "ذَهَبُ الوَلَدُ"),
        ("a.txt", "It must be\n> 5 mm", "be > 5 mm", "must be 5 mm"),
        (
            "a.txt",
            "Rust was found [3, 5][7]. Leaks followed",
            "was found. Leaks followed",
            "was found [4]. Leaks",
        ),
        (
            "a.txt",
            "He left early³ and paid $460² then",
            "left early and paid $460 then",
            "paid $4602 then",
        ),
        ("a.txt", "A plot of 50 m² and 9 metres² here", "50 m2 and", "50 m and 9 metres here"),
        ("a.txt", "It has Ca²⁺ at 10⁻³ mol", "has Ca2+ at 10^-3 mol", "at 10-3 mol"),
        ("a.txt", "Add 1¼ cups or 1/2 a jug", "Add 1 1/4 cups", "Add 11/4 cups"),
        (
            "a.rst",
            "See `the tables <https://example.org>`_ and :ref:`tides` now",
            "See the tables and tides now",
            "See and",
        ),
        ("a.xml", "<a><b>Fish &amp; chips</b><c>4</c><c>5</c></a>", "Fish & chips 4 5", "chips 45"),
        (
            "a.json",
            r'{"a": "the \"caf\u00e9\"\nshuts \ud800"}',
            'the "café" shuts',
            "the cafe shuts",
        ),
        ("a.json", r'{"a": "the \"caf\u00e9\" shuts"}', r"the \"caf\u00e9\" shuts", "the shuts"),
        ("a.vtt", CUES, "The lock shuts at dusk", "at dusk on Sundays"),
        ("a.html", "<p>He did <span hidden>not </span>sign", "He did sign", "He did not sign"),
        ("a.html", "<ol start=4><li>Pay<li>Sail away</ol>", "5. Sail away", "4. Sail away"),
        (
            "a.html",
            "<style>.c{vertical-align:super}</style>10<span class=c>5</span> tons",
            "10⁵ tons",
            "105 tons",
        ),
        (
            "a.html",
            "Take <math><mfrac><mn>1</mn><mn>4</mn></mfrac></math> of it",
            "Take 1/4 of it",
            "Take 14 of it",
        ),
    ],
)
def test_a_quote_may_give_the_text_as_it_is_displayed(name, text, true, false):
    document = only(name, text)
    assert (supports(document, true), supports(document, false)) == (True, False)


def test_a_displayed_quote_is_placed_in_the_text_as_typed():
    document = only("a.md", "So [see](x) the [tide tables](y) first.")
    [found] = Finder([document]).find([("the tide tables first", None)])
    assert (found.verdict, stretches(document, found.pieces)) == (
        "normalised",
        ["the [tide tables](y) first"],
    )


@pytest.mark.parametrize(
    ("text", "quote", "why"),
    [
        (
            "We had 711 ships at sea then",
            "“We had 11 ships at sea.”",
            "it has “11” where the document has “711”",
        ),
        (
            "Well, he paid Jones a fee",
            "Well he paid Smith a fee",
            "it has “Smith” where the document has “Jones”",
        ),
        (
            "Then he paid Jones twice",
            "Then he paid Smith.",
            "it has “Smith” where the document has “Jones”",
        ),
        ("Let us eat, grandma", "Let us eat grandma.", "it drops “,”"),
        ("It held 10⁵ litres", "It held 105 litres", "it has “105” where the document has “10⁵”"),
        (
            "See [the tables](x) by noon",
            "See the tables by dusk",
            "it has “dusk” where the document has “noon”",
        ),
        (
            "Yes. He is not entitled to sell",
            "... entitled to sell",
            "its ellipsis leaves out “He is not”",
        ),
        (
            "We will buy it if it floats. So",
            "We will buy it …",
            "its ellipsis leaves out “if it floats”",
        ),
        (
            "The clerk allegedly took it",
            "The clerk [...] took it.",
            "its ellipsis leaves out “allegedly”",
        ),
    ],
)
def test_why_names_only_the_differences_that_matter(text, quote, why):
    [found] = Finder([only("a.md", text)]).find([(quote, None)])
    assert mark(quote, found).remark.removesuffix(", which may change the meaning") == why


def test_a_space_that_ocr_lost_does_not_fail_a_quote():
    scan = ReadDocument(
        "a.png", "a", "It shuts onpublic holidays at 1 5", places=(TextPlace(0, BY_OCR),)
    )
    quotes = ["shuts on public holidays", "shuts onpublic holidays at 15"]
    found = Finder([scan]).find([(quote, None) for quote in quotes])
    assert [each.verdict for each in found] == ["normalised", "uncertain"]
