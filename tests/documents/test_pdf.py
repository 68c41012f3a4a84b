import io
from pathlib import Path

import pypdf
import pytest

from engine_eval.documents.reading import read_bytes_as
from tests.documents.files import PICTURE, lines_at, only, pdf, place_of, stretches, supports

FIRST = [
    "The harbour board met in March and agreed that the old quay",
    "should be closed to all vessels until the",
]
SECOND = [
    "engineer has reported on the state of its piles and decking.",
    "Nobody spoke against it.",
]


def margins_of(*pages):
    document = only("a.pdf", pdf(*pages))
    return stretches(document, document.margins)


def test_a_page_with_no_text_layer_is_named_and_the_others_are_read():
    reading = read_bytes_as("a.pdf", pdf(lines_at(700, "One"), PICTURE, lines_at(700, "Three")))
    [document], [unread] = reading.documents, reading.unread
    assert (document.text, place_of(document, "Three")) == ("One\nThree", "page 3")
    assert (unread.part, "no text layer" in unread.cause) == ("page 2", True)


def test_a_stamp_does_not_pass_for_a_scans_text():
    reading = read_bytes_as(
        "a.pdf", pdf(*(PICTURE + lines_at(30, f"ACME-000{number}") for number in (41, 42)))
    )
    assert [unread.part for unread in reading.unread] == ["page 1", "page 2"]


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["the har-", "bour"], "the harbour"),
        (["the HAR-", "BOUR"], "the HARBOUR"),
        (["an Anglo-", "Saxon"], "an Anglo-Saxon"),
        (["a non-", "recurring cost"], "a non-recurring cost"),
        (["its non-", "GAAP loss"], "its non-GAAP loss"),
        (["of COVID-", "19"], "of COVID-19"),
        (["well-known and well-", "known"], "well-known and well-known"),
    ],
)
def test_a_word_that_was_broken_at_a_line_end(lines, text):
    document = only("a.pdf", pdf(lines_at(700, *lines)))
    assert document.text == text
    assert supports(document, "".join(lines))


def test_a_broken_word_is_not_joined_to_the_page_number():
    pages = (
        lines_at(700, "Close the har-") + lines_at(40, "1"),
        lines_at(700, "bour now.") + lines_at(40, "2"),
    )
    assert only("a.pdf", pdf(*pages)).text == "Close the har-\n1\nbour now.\n2"


@pytest.mark.parametrize("order", ["TLRF", "FLRT", "LRFT", "FTLR"])
@pytest.mark.parametrize("turn", ["", "0 0.7 -0.7 0 595 0 cm "])
def test_columns_are_read_in_order_whenever_the_rest_was_drawn(order, turn):
    blocks = {
        "T": lines_at(760, "Title"),
        "L": lines_at(700, "left one", "left two"),
        "R": lines_at(700, "right one", "right two", left=320),
        "F": lines_at(300, "Finis", left=320),
    }
    text = only("a.pdf", pdf(turn + "".join(map(blocks.get, order)))).text
    assert text.splitlines() == ["Title", "left one", "left two", "right one", "right two", "Finis"]


@pytest.mark.parametrize(
    ("header", "footer"),
    [
        ("Harbour Board, 2024", "Page {} of 2"),
        ("Minutes | 1{}", "- {} -"),
        ("Confidential. Do not copy.", "Acme Ltd. All rights reserved. Page {}."),
    ],
)
def test_running_headers_and_footers_stand_around_the_body(header, footer):
    outer = [(header.format(number), footer.format(number)) for number in (1, 2)]
    pages = [
        lines_at(805, top) + lines_at(36, foot) + lines_at(750, *body)
        for (top, foot), body in zip(outer, (FIRST, SECOND), strict=True)
    ]
    document = only("a.pdf", pdf(*pages))
    assert stretches(document, document.margins) == [*outer[0], *outer[1]]
    assert document.text.splitlines() == [
        outer[0][0],
        *FIRST,
        outer[0][1],
        outer[1][0],
        *SECOND,
        outer[1][1],
    ]


def test_margins_with_no_gap_around_them():
    pages = lines_at(786, "Minutes", *FIRST, "Page 1"), lines_at(786, "Minutes", *SECOND, "Page 2")
    assert margins_of(*pages) == ["Minutes", "Page 1", "Minutes", "Page 2"]


@pytest.mark.parametrize(
    ("one", "two"),
    [
        ("No fee is due.", "No fee is due."),
        ("Invoice 1 was paid in full.", "Invoice 2 was paid in full."),
        ("Total 40", "Total 55"),
        ("40", "55"),
    ],
)
@pytest.mark.parametrize("gap", [14, 40])
def test_the_body_is_never_a_margin(one, two, gap):
    pages = [
        lines_at(760, line) + lines_at(760 - gap, *body) + lines_at(80, line)
        for line, body in ((one, FIRST), (two, SECOND))
    ]
    assert margins_of(*pages) == []


def test_a_wrapped_sentence_and_pages_that_are_alike_are_body():
    assert (
        margins_of(lines_at(786, FIRST[0], "stays open."), lines_at(786, FIRST[0], "must close."))
        == []
    )
    assert margins_of(lines_at(800, "Keep dry"), lines_at(800, "Keep dry")) == []


def set_as(*runs):
    """One line. Each run is its text, or that with its size and how far it is raised."""
    each = (run if isinstance(run, tuple) else (run, 11, 0) for run in runs)
    shown = "".join(f"/F {size} Tf {rise} Ts ({text}) Tj " for text, size, rise in each)
    return f"BT 72 700 Td {shown}ET\n"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (set_as("costs $460", ("2", 7, 4), " a year"), "costs $460² a year"),
        (set_as("held 2", ("10", 7, 4)), "held 2¹⁰"),
        (set_as("at 10", ("-3", 7, 5), " bar"), "at 10⁻³ bar"),
        (set_as(("3", 7, 4), "Before tax"), "³Before tax"),
        (set_as("of H", ("2", 7, -2), "O on the 4", ("th", 7, 4)), "of H₂O on the 4th"),
        (set_as("S", ("MALL 12", 8, 0), " men"), "SMALL 12 men"),
        (set_as("Total") + "BT /F 8 Tf 300 703 Td (12) Tj ET", "Total 12"),
        (
            "BT /F 11 Tf 72 700 Td [(a caf) -110 (\xb4) 444 (e in Z) -110 (\xa8) 444 (urich)] TJ ET",
            "a café in Zürich",
        ),
        ("BT /F 11 Tf 72 700 Td [(the fi ) 278 (nal staff list)] TJ ET", "the final staff list"),
        ("BT /F 11 Tf 72 700 Td (Give 50 ) Tj /S 11 Tf (m) Tj /F 11 Tf (g) Tj ET", "Give 50 μg"),
        ("BT /A 11 Tf 72 700 Td (ab %15 cb) Tj ET", "بد 15% با"),
    ],
)
def test_a_line_reads_as_it_is_printed(content, text):
    assert only("a.pdf", pdf(content)).text == text


def test_form_values_comments_and_attached_files():
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(lines_at(700, "Vessel:", "Port:"))))
    for fields in [
        {"/Subtype": "/Widget", "/FT": "/Tx", "/T": "v", "/V": "Petrel"},
        {"/Subtype": "/Widget", "/FT": "/Tx", "/T": "h", "/V": "Unseen", "/F": 2},
        {"/Subtype": "/Text", "/Contents": "Check this"},
    ]:
        writer.add_annotation(0, {**fields, "/Rect": [150, 697, 300, 711]})
    writer.add_attachment("inner.pdf", pdf(lines_at(700, "Inside")))
    writer.add_attachment("plan.dwg", b"x")
    writer.write(saved := io.BytesIO())
    reading = read_bytes_as("a.pdf", saved.getvalue())
    own, inner = reading.documents
    assert (own.text, place_of(own, "Check")) == (
        "Vessel:\nPetrel\nPort:\nCheck this",
        "page 1, comment",
    )
    assert (inner.source, inner.place_at(0)) == ("a.pdf#inner.pdf", "attachment inner.pdf, page 1")
    assert [unread.part for unread in reading.unread] == ["plan.dwg"]


@pytest.mark.parametrize(
    "line", ["שָׁלוֹם עֲלֵיכֶם מַלְאֲכֵי הַשָּׁרֵת", "ذَهَبَ الوَلَدُ إِلَى المَدْرَسَةِ", "العِلْمُ نُورٌ وَالجَهْلُ ظَلَامٌ"]
)
def test_vowel_marks_as_libreoffice_draws_them(line):
    saved = Path(__file__).with_name("vowel_marks.pdf").read_bytes()
    assert line in only("a.pdf", saved).text.splitlines()
