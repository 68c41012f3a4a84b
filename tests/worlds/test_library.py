"""The data keeps the promises that the generator rests on."""

import re

import pytest

from engine_eval.cases.worlds.library import library

OWN = "person|other|third|surname|other_surname|place|firm|boat|firm_word|author|subject|object"
WITHOUT_OWN_NAMES = ("labels", "notices", "notes", "claims")


def gaps(phrase):
    """The numbers of words before, between and after its own names. Any other slot counts as one word."""
    pieces = re.split(rf"\{{(?:{OWN})\}}", phrase)
    return [len(re.findall(r"\{\w+\}|[^\W_]+", piece)) for piece in pieces]


def spaced_phrases():
    data = library()
    kinds = [
        kind
        for kind in data.phrases
        if kind not in WITHOUT_OWN_NAMES and not kind.startswith("ask_")
    ]
    yield from (phrase for kind in kinds for phrase in data.phrases[kind])
    yield from (phrase for phrases in data.facts.values() for phrase in phrases)
    yield from (
        line for layout in data.layouts.values() for topic in layout.topics for line in topic
    )


def test_no_phrase_runs_long_without_a_name_of_its_own():
    for phrase in spaced_phrases():
        first, *between, last = gaps(phrase)
        assert max(first, last) <= 8 and max(between, default=0) <= 16, phrase
        assert not set(phrase) & set('<>&"'), phrase


def test_a_quotation_stands_between_two_names():
    """Otherwise nineteen shared words could become twenty."""
    phrases = library().phrases
    assert all(
        re.search(r"\{(person|other|place)\}:$", phrase) for phrase in phrases["before_quote"]
    )
    assert all(
        re.match(r"\{(surname|other_surname|place)\}", phrase) for phrase in phrases["after_quote"]
    )


def test_everyone_counts_the_words_of_a_passage_alike():
    for passage in library().phrases["passages"]:
        assert re.fullmatch(
            r"([A-Za-z]+[,.]? ){29,}[A-Za-z]+\.", passage.format(place="A", firm_word="B")
        ), passage


@pytest.mark.parametrize(
    ("count", "least"),
    [
        (len(library().layouts), 12),
        (min(map(len, library().facts.values())), 8),
        (len(library().instruction_styles), 12),
        (len(library().languages), 4),
    ],
)
def test_there_is_as_much_variety_as_the_manual_says(count, least):
    assert count >= least
