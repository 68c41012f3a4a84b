"""The searches for many quotes and for every occurrence, and input that is built to be slow."""

import pytest

from engine_eval import locate
from engine_eval._native import locate_every, locate_in_many


def holders(texts, quotes):
    found = locate_in_many(texts, quotes)
    # A few quotes are searched for one by one, and many in one scan.
    assert [locate_in_many(texts, [quote])[0] for quote in quotes] == found
    assert locate_in_many(texts, [*quotes] * 5) == found * 5
    assert all(
        at is None or location == locate(texts[at], quote)
        for quote, (at, location) in zip(quotes, found, strict=True)
    )
    return [(at, location.verdict) for at, location in found]


def test_the_best_verdict_wins_and_then_the_first_text():
    texts = (
        "nothing here",
        "He paid 60 pounds",
        "HE PAID 50 POUNDS",
        "é He paid 50 pounds",
        "He paid 50 pounds 👍",
    )
    quotes = [
        "He paid 50 pounds",
        "he paid 50 Pounds",
        "He paid ... pounds",
        "He paid 70 pounds",
        "zebra",
        "",
        "👍",
    ]
    expected = [
        (3, "exact"),
        (2, "normalised"),
        (1, "elided"),
        (1, "altered"),
        (None, "absent"),
        (None, "absent"),
    ]
    assert holders(texts, quotes) == [*expected, (4, "exact")]


def test_the_closest_altered_passage_wins():
    texts = ["She paid 60 pounds to the harbour master", "He paid 60 pounds to the harbour master"]
    assert holders(texts, ["He paid 50 pounds to the harbour master"]) == [(1, "altered")]


def test_no_texts_or_no_quotes():
    assert holders([], ["word"]) == [(None, "absent")]
    assert holders(["word"], []) == []


def test_one_string_is_not_taken_for_a_list_of_them():
    with pytest.raises(TypeError):
        locate_in_many("text", ["t"])


def test_every_occurrence_has_its_own_verdict():
    text = "é The ship sank; the ship sank; the ship sankt; the ship\nsank"
    found = [
        (each.verdict, text[each.start : each.end]) for each in locate_every(text, "the ship sank")
    ]
    assert found == [
        ("normalised", "The ship sank"),
        ("exact", "the ship sank"),
        ("normalised", "the ship\nsank"),
    ]


def test_occurrences_do_not_overlap():
    assert [each.pieces for each in locate_every("a a a a a", "a a")] == [[(0, 3)], [(4, 7)]]
    elided = locate_every("a b x c d, a b y c d", "a b ... c d")
    assert [each.pieces for each in elided] == [[(0, 3), (6, 9)], [(11, 14), (17, 20)]]


@pytest.mark.parametrize(
    ("bad", "good"), [("scan ", "can"), ("can't ", "can"), ("a", "a" * 999), ("1.5 ", "5")], ids=len
)
def test_many_bad_occurrences_do_not_hide_a_good_one(bad, good):
    text = f"{bad * 50_000} {good}"
    assert holders([text], [good, good.upper() + "."]) == [(0, "exact"), (0, "normalised")]
    assert locate(text, good).start == len(text) - len(good)


def test_every_one_of_many_occurrences_is_found():
    assert len(locate_every("word Word " * 25_000, "word")) == 50_000


# Any of these would run for hours if its cost were the product of the two lengths.
@pytest.mark.parametrize(
    ("quote", "verdict"),
    [
        ("WORD " * 20_000, "normalised"),
        ("word " * 20_000 + "other", "unsupported"),
        ("word " * 10_000 + ", " + "word " * 10_000, "unsupported"),
        ("word word ... " * 3_000, "elided"),
        ("word ... " * 3_000 + "other", "unsupported"),
        ("[" * 50_000 + "zebra" + "." * 50_000, "unsupported"),
        ("zebra 5" + '"' * 100_000, "unsupported"),
    ],
    ids=["case", "last word", "comma", "ellipses", "last piece", "brackets", "quotation marks"],
)
def test_a_text_of_one_repeated_word(quote, verdict):
    found = locate("word " * 400_000, quote)
    assert (found.verdict if found.supported else "unsupported") == verdict


def test_a_long_quote_with_one_changed_figure():
    text = " ".join(f"entry {number}," for number in range(20_000))
    assert locate(text, text.replace("entry 9999,", "entry 9990,")).verdict == "altered"
