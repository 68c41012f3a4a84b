"""Which answers are the key's."""

import pytest

from engine_eval.ask.replies.answers import Matcher
from engine_eval.cases.question_key import KeyedQuestion, KeyPassage, KnownName, Need

NAMES = [
    ("Jun Sato", "person", "Sato"),
    ("Rowan Pike", "person", "Pike"),
    ("Inés M. de Olárez", "person", "Olárez"),
    ("Søren Bjørkvik", "person", "Bjørkvik"),
    ("山田 花子", "person", "山田"),
    ("山田川 太郎", "person", "山田川"),
    ("Анна Ветрова", "person", "Ветрова"),
    ("Tidewrack Shipping Ltd", "company", "Tidewrack"),
    ("Orlop & Sons", "company", "Orlop"),
    ("Orlop Freight", "company", "Orlop"),
    ("Marlow Star", "vessel", "Marlow"),
    ("Maid of Marlow", "vessel", "Marlow"),
]
WORLD = Matcher([KnownName(name=name, kind=kind, word=word) for name, kind, word in NAMES])
OWN = Matcher([])


def question(type, *answers, status="answered", text="On 9 June 2015, who was it?", accept=()):
    return KeyedQuestion(
        id="q", question=text, type=type, kind="", status=status, answers=answers, accept=accept
    )


def fault_of(matcher, asked, answer):
    return matcher.judge(asked, answer, asked.status).fault


def sorted_out(matcher, asked, right, wrong):
    assert {answer: fault for answer in right if (fault := fault_of(matcher, asked, answer))} == {}
    assert [answer for answer in wrong if not fault_of(matcher, asked, answer)] == []


@pytest.mark.parametrize("matcher", [WORLD, OWN], ids=["world", "own"])
def test_a_name(matcher):
    right = [
        "Jun Sato",
        "It was Jun Sato.",
        "JUN SATO",
        "**Jun  Sato**",
        "Captain Jun Sato",
        "“Jun Sato”",
    ]
    right += [
        "Jun Sato, not Rowan Pike",
        "Not Rowan Pike but Jun Sato",
        "On 9 June 2015, it was Jun Sato",
        "Jun Sato’s",
    ]
    wrong = [
        "",
        "Rowan Pike",
        "not Jun Sato",
        "It wasn’t Jun Sato",
        "Jun Sato was not the master",
        "Jane Sato",
    ]
    wrong += [
        "Jun Sato or Rowan Pike",
        "Jun Sato or someone else",
        "Ann Other or Jun Sato",
        "Jun Sato, Rowan Pike",
    ]
    wrong += [
        "Jun Sato and Ann Other",
        "Jun Sato\nAnn Other",
        "Jun Sato / Ann Other",
        "Anyone but Jun Sato",
    ]
    wrong += [
        "Neither Rowan Pike nor Jun Sato",
        "Jun Satori",
        "Jun Sato? No.",
        "And so on. " * 300 + "Jun Sato spoke. And so did Mr Pike.",
    ]
    sorted_out(matcher, question("name", "Jun Sato"), right, wrong)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        (
            "Jun Sato",
            ["Sato", "Mr Sato", "J. Sato", "Sato, Jun", "Jun Sato of Orlop Freight"],
            ["K. Sato", "sato pike"],
        ),
        (
            "Inés M. de Olárez",
            ["Ines de Olarez", "Inés Olárez", "I. M. de Olárez"],
            ["Pablo de Olárez"],
        ),
        ("Søren Bjørkvik", ["Soren Bjorkvik"], ["Soren"]),
        ("山田 花子", ["山田花子", "船長は山田花子です"], ["山田川 太郎"]),
        ("Анна Ветрова", ["АННА ВЕТРОВА", "Анна Ветрова (Anna Vetrova)"], ["Анна"]),
        (
            "Tidewrack Shipping Ltd",
            ["Tidewrack Shipping", "Tidewrack Shipping Limited"],
            ["Tidewrack Freight"],
        ),
        (
            "Orlop & Sons",
            ["Orlop and Sons"],
            ["Orlop", "Orlop Freight", "Orlop & Sons, Orlop Freight"],
        ),
        ("Marlow Star", ["the Marlow Star", "MV Marlow Star"], ["Marlow", "the Maid of Marlow"]),
    ],
)
def test_the_forms_of_a_name_in_a_world(name, right, wrong):
    sorted_out(WORLD, question("name", name), right, wrong)


def test_a_name_in_the_question_is_no_second_answer():
    asked = question("name", "Jun Sato", text="Who met Rowan Pike?")
    sorted_out(WORLD, asked, ["Rowan Pike met Jun Sato"], ["Rowan Pike", "Jun Sato or Rowan Pike"])


def test_a_list_and_a_dispute():
    right = ["Jun Sato\nRowan Pike", "Rowan Pike and Jun Sato", "1. Pike 2. Sato"]
    wrong = ["Jun Sato", "Jun Sato, Rowan Pike, Анна Ветрова", "Jun Sato; Rowan Pike; Ann Other"]
    sorted_out(
        WORLD,
        question("names", "Jun Sato", "Rowan Pike"),
        right,
        [*wrong, "Jun Sato or Rowan Pike"],
    )
    disputed = question("name", "Jun Sato", "Rowan Pike", status="disputed")
    sorted_out(WORLD, disputed, [*right, "Jun Sato or Rowan Pike"], wrong)


def test_a_date():
    right = [
        "2021-05-03",
        "3 May 2021",
        "May 3rd, 2021",
        "the 3rd of May, 2021",
        "03/05/2021",
        "5/3/21",
        "3.5.2021",
    ]
    right += [
        "3-May-21",
        "2021年5月3日",
        "20210503",
        "2021-05-03T00:00:00Z",
        "By 9 June 2015 it was 3 may 2021.",
    ]
    wrong = [
        "May 2021",
        "13 May 2021",
        "3 May 2012",
        "2021-03-05",
        "3 May 2021, 4 May 2021",
        "before 3 May 2021",
    ]
    sorted_out(
        WORLD, question("date", "2021-05-03"), right, [*wrong, "not 3 May 2021", "3 or 4 May 2021"]
    )


def test_a_number():
    right = [
        "245300",
        "£245,300",
        "245,300.00",
        "245 300 pounds",
        "GBP245300",
        "245.300",
        "245.3k",
        "245300.0",
    ]
    right += [
        "two hundred and forty-five thousand, three hundred",
        "£245,300 in three payments on 1 May 2011",
    ]
    wrong = [
        "24530",
        "1,245,300",
        "245,300.50",
        "-245300",
        "245,300 or 245,301",
        "over £245,300",
        "245300\n245301",
    ]
    sorted_out(WORLD, question("number", "245300"), right, [*wrong, "TM245300", "245300,245301"])
    count = question("number", "3", text="How many payments were made in 2011?")
    wrong = [
        "2, 3, 4",
        "2,3,4",
        "2-3",
        "one two",
        "twenty-three",
        "3.5",
        "at least 3",
        "3 May 2011",
        "0 3",
    ]
    sorted_out(WORLD, count, ["3", "Three.", "3 payments in 2011, of £45,000 in all"], wrong)


def test_an_identifier():
    right = ["TM917010", "tm 917010", "No. TM-917010."]
    sorted_out(
        WORLD,
        question("identifier", "TM917010"),
        right,
        ["917010", "TM9170101", "TM917010, TM917011"],
    )


def test_a_user_gives_other_spellings():
    asked = question("name", "The Hague", accept=["Den Haag"])
    sorted_out(
        OWN,
        asked,
        ["Hague", "It is in Den Haag.", "The Hague, Netherlands"],
        ["Delft, Leiden, The Hague"],
    )
    sorted_out(
        OWN, question("number", "12", accept=["a dozen"]), ["A dozen", "twelve"], ["not a dozen"]
    )


def test_words_around_a_name():
    asked = question("name", "Jun Sato", text="Who met the man who met Rowan Pike?")
    link = Need(passages=[KeyPassage(source="", text="", values=["Pike", "Ветрова"])])
    asked.needs = [link, link]
    right = ["None other than Jun Sato", "Jun Sato (who met Анна Ветрова)"]
    wrong = ["Jun Sato, Анна Ветрова", "Анна Ветрова, who met Jun Sato", "Jun Sato's brother"]
    sorted_out(
        WORLD,
        asked,
        right,
        [*wrong, "The successor of Jun Sato", "Jun Sato (maybe Søren Bjørkvik)"],
    )


def test_a_sum_may_show_its_working_but_not_change_its_unit():
    asked = question("number", "3000").model_copy(update={"unit": "pound"})
    sorted_out(
        WORLD,
        asked,
        ["£1,000 + £2,000 = £3,000", "3000 GBP"],
        ["$3,000", "£3,000 + £1 = £3,001", "3000%"],
    )
