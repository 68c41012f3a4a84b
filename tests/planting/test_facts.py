"""Which values are asked for, how they are worded, and how they are written anew."""

from pathlib import Path

import pytest

from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.names import Names
from engine_eval.documents.model import ReadDocument
from engine_eval.planting.facts import FactFinder
from engine_eval.planting.families import Family, Original
from engine_eval.planting.framing import all_framings, framing_for
from engine_eval.planting.layout import TextLayout


def original(text, language="en", file="a.md"):
    layout, framing = TextLayout(ReadDocument(file, "Terms", text)), framing_for(language)
    finder = FactFinder(layout, framing)
    return Original(Path(file), layout, framing, finder.values, finder.facts())


def family(text, language="en"):
    chance = Chance(1)
    return Family(original(text, language), Names(chance), chance)


@pytest.mark.parametrize(
    ("language", "before", "old", "after", "reading", "new"),
    [
        (
            "en",
            "Invoices fall due within ",
            "thirty (30)",
            " days of receipt.",
            "14",
            "fourteen (14)",
        ),
        ("en", "Liability is capped at $", "5,000.00", " for each claim.", "12300", "12,300.00"),
        (
            "en",
            "These terms were revised on ",
            "Feb 7th, 2024",
            " by counsel.",
            "2023-11-22",
            "Nov 22nd, 2023",
        ),
        (
            "en",
            "The goods were delivered on ",
            "25/03/2021",
            " by courier.",
            "2020-11-19",
            "19/11/2020",
        ),
        ("en", "The deed was witnessed by Mr ", "Jun Sato", " in person.", "Orvel", "Jun Orvel"),
        (
            "de",
            "Die Kaution beträgt insgesamt ",
            "1.250,50",
            " Euro je Wohnung.",
            "2100.5",
            "2.100,50",
        ),
        (
            "de",
            "Der Vertrag beginnt spätestens am ",
            "3. März 2021",
            " in Köln.",
            "2020-12-16",
            "16. Dezember 2020",
        ),
        (
            "es",
            "El contrato fue firmado el ",
            "3 de mayo de 2021",
            " en Sevilla.",
            "2021-01-18",
            "18 de enero de 2021",
        ),
        ("fr", "Le loyer annuel est fixé à ", "12 500", " euros hors taxes.", "9800", "9 800"),
        (
            "fr",
            "Le bail prend effet le ",
            "1er août 2021",
            " à Lyon.",
            "2021-02-14",
            "14 février 2021",
        ),
        ("ja", "解約の通知は書面で", "30", "日前までに提出します。", "45", "45"),
        (
            "ja",
            "この契約の開始日は",
            "2021年5月3日",
            "と定めます。",
            "2020-11-16",
            "2020年11月16日",
        ),
    ],
)
def test_a_new_value_has_the_form_of_the_old(language, before, old, after, reading, new):
    made = family(before + old + after, language)
    [fact] = made.facts
    assert (made.written(fact, reading), "___" in fact.words, old in fact.words) == (
        new,
        True,
        False,
    )


@pytest.mark.parametrize(
    "text",
    [
        "The duties in Section 12 apply to every supplier.",
        "The standard was adopted in 2019 by the whole board.",
        "Delivery takes between 10 and 20 days for most parcels.",
        "Liability is capped at $500 (five hundred) for each claim.",
        "A reply arrives within 2 weeks (14 days) of the request.",
        "Large oak panel      in stock      ships within 12 days",
        "The notice lasts 1 day after the final delivery.",
        "The goods were delivered on 03/05/2021 by courier.",
        "The fair opens on 3 May 2021 in the hall. Come early on May 3 for seats.",
        "Refunds are paid within 30 days of return. Refunds are paid within 60 days of return.",
        "Read [the long guide](https://example.org/30-days/page) before signing anything.",
        "```\nthe worker sleeps for 30 seconds between attempts\n```",
        "| Item | Size | Fee |\n|-|-|-|\n| Bolt | M | $12 |\n| Bolt | M | $14 |",
    ],
)
def test_what_has_no_sure_answer_is_not_asked(text):
    assert original(text).facts == []


def test_a_value_changes_wherever_it_is_the_same_thing():
    made = family(
        "Notice must be given thirty days ahead. In that 30-day period rent is owed. See Section 30."
    )
    [fact], sibling = made.facts, made.siblings[0]
    days = sibling.readings[fact]
    expected = f"given {made.framing.numbers[days]} days ahead. In that {days}-day period rent is owed. See Section 30."
    assert expected in made.file_of(sibling).decode()


def test_a_question_has_no_more_of_the_sentence_than_it_takes():
    lead = "Under the general conditions that govern this sale, "
    alone = f"{lead}the buyer may return faulty goods within 30 days of delivery for a full refund."
    rival = "The buyer may return faulty goods within 10 days of delivery for store credit."
    assert original(alone).facts[0].words == "goods within ___ days of delivery"
    assert "refund" in original(f"{alone}\n\n{rival}").facts[0].words


def test_a_heading_is_named_only_where_it_is_sure():
    clause = "The buyer pays the balance within 30 days."
    [under], [beyond] = (
        original(f"2.1 Payment\n\n{between}{clause}", file="a.txt").facts
        for between in ("", "3. Delivery.\n\n")
    )
    assert (under.heading, beyond.heading) == ((0, 11), None)


def test_every_language_has_every_phrase():
    assert len({frozenset(framing.phrases) for framing in all_framings()}) == 1


def test_a_sibling_does_not_take_the_id_of_its_original():
    made = family('---\nid: "terms"\n---\nThe buyer pays the balance within 30 days.')
    sibling = made.siblings[0]
    assert f'id: "terms-{sibling.name.lower()}"' in made.file_of(sibling).decode()


@pytest.mark.parametrize("above", ["", "Price list\n", "\tDetails\tValues\n"])
def test_a_sheets_header_is_found_under_titles_and_beside_an_empty_column(above):
    facts = original(f"{above}\tItem\tSize\tFee\n\tBolt\tM\t$12\n\tNut\tS\t$14", file="a.csv").facts
    assert [(each.row, each.column) for each in facts] == [("Bolt", "Fee"), ("Nut", "Fee")]


INVOICE = (
    "Deposit\t$300\nIssued\t2024-04-11\n"
    "Item\tQuantity\tPrice\nLaptop\t12\t$1,149\nMonitor\t25\t$229\nDock\t18\t$145"
)


def test_a_table_under_a_list_of_labels_is_asked_in_each_of_its_columns():
    assert [(each.row, each.column) for each in original(INVOICE, file="a.xlsx").facts] == [
        ("Deposit", ""),
        ("Issued", ""),
        ("Laptop", "Quantity"),
        ("Monitor", "Price"),
        ("Dock", "Quantity"),
    ]


def test_a_row_is_named_by_as_many_cells_as_it_takes():
    text = "Month\tRegion\tProduct\tUnits\nMay\tNorth\tBolt\t120\nMay\tNorth\tNut\t35"
    rows = [each.row for each in original(text, file="a.csv").facts]
    assert rows == ["May, North, Bolt", "May, North, Nut"]


def test_a_name_that_a_row_is_called_by_stays():
    text = (
        "The audit was carried out by Mr Jun Sato in person.\n\n"
        "| Team | Lead | Fee |\n|-|-|-|\n| Red | Sato | $12 |\n| Red | Berg | $14 |"
    )
    assert [each.row for each in original(text).facts] == ["Red, Sato", "Red, Berg"]


@pytest.mark.parametrize(
    "text",
    [
        "1.1 Scope\n1.2 Notices\n{} Nothing else is owed by the buyer.\n1.1 Scope\nAll goods.\n1.2 Notices\nIn writing.",
        "1.2 Notices\nIn writing.\nPagos\n{}",
        "1.2 Notices\nIn writing.\nPART IV: PAYMENT\n{}",
        "1.2 Notices\nIn writing.\n第2章 支払い\n{}",
    ],
)
def test_neither_the_contents_nor_an_earlier_chapter_gives_the_heading(text):
    clause = "The buyer pays the balance within 30 days."
    [fact] = original(text.format(clause), file="a.html").facts
    assert fact.heading is None


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "The conference runs from 8 to 14 July 2012 in the great hall."),
        ("de", "Die große Messe dauert vom 8. bis 14. Juli 2012 in der alten Halle."),
        ("fr", "La grande foire dure du 8 au 14 juillet 2012 dans la vieille halle."),
    ],
)
def test_a_date_that_lends_its_month_to_another_day_stays(language, text):
    assert original(text, language).facts == []
