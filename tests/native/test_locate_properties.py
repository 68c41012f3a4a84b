"""On real text, no harmless change to a quote is refused, and no harmful one is supported."""

from random import Random

import pytest

from engine_eval import locate
from engine_eval._native import locate_in_many
from tests.harness import needs_outside_data

from . import quote_changes
from .quote_changes import HARMFUL, HARMLESS, elided, harmlessly_changed, passages

SOURCES = [
    "bundled_texts",
    pytest.param("abstracts", marks=needs_outside_data),
    pytest.param("public_pages", marks=needs_outside_data),
]
VERDICTS = ["exact", "normalised", "elided", "altered", "absent"]


@pytest.fixture(scope="module", params=SOURCES)
def samples(request):
    return list(passages(Random(1), getattr(quote_changes, request.param)(), 1500))


def test_a_passage_is_exact(samples):
    for text, quote in samples:
        found = locate(text, quote)
        assert (found.verdict, text[found.start : found.end]) == ("exact", quote)


@pytest.mark.parametrize("kind", HARMLESS)
def test_one_harmless_change_is_supported(samples, kind):
    random = Random(2)
    for text, quote in samples[:300]:
        changed = HARMLESS[kind](random, quote) or quote
        assert locate(text, changed).verdict in ("exact", "normalised"), (quote, changed)


def test_many_harmless_changes_on_both_sides_are_supported(samples):
    random = Random(3)
    for text, quote in samples:
        ours, theirs = harmlessly_changed(random, quote), harmlessly_changed(random, quote)
        assert locate(text.replace(quote, theirs), ours).verdict in ("exact", "normalised"), (
            theirs,
            ours,
        )


def test_a_fair_elision_is_supported(samples):
    random = Random(4)
    shortened = [(text, short) for text, quote in samples if (short := elided(random, quote))]
    assert len(shortened) > 150
    for text, quote in shortened:
        assert locate(text, harmlessly_changed(random, quote)).verdict == "elided", quote


def test_a_harmful_change_is_altered(samples):
    random, tried = Random(5), 0
    for text, quote in samples:
        for kind, change in HARMFUL.items():
            changed = change(random, quote)
            # A list may hold the changed figure too.
            if changed and changed.lower() not in text.lower():
                tried += 1
                assert locate(text, harmlessly_changed(random, changed)).verdict == "altered", (
                    kind,
                    quote,
                    changed,
                )
    assert tried > 1500


def test_the_search_of_many_texts_gives_the_best_of_each(samples):
    random = Random(6)
    texts = sorted({text for text, _ in samples[:30]})
    changes = [lambda _, quote: quote, harmlessly_changed, elided, *HARMFUL.values()]
    quotes = [random.choice(changes)(random, quote) or quote[:20] for _, quote in samples[:200]]
    for quote, (holder, found) in zip(quotes, locate_in_many(texts, quotes), strict=True):
        verdicts = [locate(text, quote).verdict for text in texts]
        assert found.verdict == min(verdicts, key=VERDICTS.index)
        assert (
            holder is None if found.verdict == "absent" else found == locate(texts[holder], quote)
        )
        assert not found.supported or holder == verdicts.index(found.verdict)
        assert locate_in_many(texts, [quote]) == [(holder, found)]
