"""Which quotations are taken from a report."""

import pytest

from engine_eval.documents.model import ReadDocument
from engine_eval.prose.quotations import quotations_in

SAID = "the ferry left at nine"


def taken(text, file="report.md", **fields):
    return quotations_in(ReadDocument(file, "", text, **fields))


@pytest.mark.parametrize(
    "marks",
    ['""', "“”", '“"', "„“", "„”", "«»", "»«", "””", "‘’", "''", "「」", ("« ", " »")],
    ids=str,
)
def test_every_kind_of_mark(marks):
    text = f"She wrote {marks[0]}{SAID}{marks[1]} and later {marks[0]}it never came back{marks[1]}."
    assert taken(text).texts == [SAID, "it never came back"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('A "short quoted term" is none, nor "it\'s well-known, isn\'t"', []),
        (f'A 12" pipe and a 3" valve were fitted, and "{SAID}".', [SAID]),
        (f"In the '90s the dock workers' union wasn't large, and it's said '{SAID}'.", [SAID]),
        ("He said 'the workers' union didn't meet' to us.", ["the workers' union didn't meet"]),
        ("He said 'they sold all the boats' and then 'we bought them back'.", ["they sold all the boats", "we bought them back"]),
        ('"He said "not on your life" and left" was all.', ['He said "not on your life" and left']),
        ("“He said ‘not on your life’ and left”", ["He said ‘not on your life’ and left"]),
        ('It says "the ferry left\nat nine" there.', ["the ferry left\nat nine"]),
        ('It says "the **ferry** left at [nine](x.html)".', [SAID]),
        ('It says "... the ferry [then] left".', ["... the ferry [then] left"]),
        ('It says:"the ferry left at nine"(p. 3) and—"it never came back"—so on', [SAID, "it never came back"]),
        (f'"{SAID}.\n\n"It never came back."', [f"{SAID}.", "It never came back."]),
        (f'| Claim | Quote |\n| - | - |\n| a | "{SAID}" |', [SAID]),
        (f'- one\n\n      "{SAID}"', [SAID]),
        (f'```\nprint("{SAID}")\n```\n`x = "{SAID}"` [a](b "{SAID}")', []),
        ("他说“渡轮九点离开”，又说\"再也没有回来\"。", ["渡轮九点离开", "再也没有回来"]),
        (f"> {SAID}\n> and sank\n\nProse.\n\n> Too short", [f"{SAID}\nand sank"]),
        (f"> {SAID}\n>\n> — Ada Vetch, harbour master", [SAID]),
        (f"> {SAID} (log.pdf, p. 3)", [SAID]),
        (f"> {SAID}. [2]", [f"{SAID}."]),
        (f"> {SAID} (or so)", [f"{SAID} (or so)"]),
        (f'> "{SAID}" — Ada', [SAID]),
        (f'> **Ada:** "{SAID}"', [SAID]),
        (f'> She said "{SAID}" and went home.', [f'She said "{SAID}" and went home.']),
        (f'> "{SAID}" and she then took all of the money with her', [f'"{SAID}" and she then took all of the money with her']),
        (f'> [!NOTE]\n> Our own remark, on "{SAID}".', [SAID]),
    ],
)  # fmt: skip
def test_what_is_taken(text, expected):
    assert taken(text).texts == expected


def test_a_mark_that_is_never_closed_is_named_and_spoils_no_other():
    found = taken(f'She wrote "it never came back.\n\nThen "{SAID}".')
    assert (found.texts, found.unclosed) == ([SAID], ["it never came back."])


def test_the_block_quotes_of_other_formats_keep_their_order():
    text = f'First "it never came back".\n{SAID}\nLast "we bought them back".'
    block = (text.index(SAID), text.index(SAID) + len(SAID))
    assert taken(text, "report.docx", block_quotes=(block,)).texts == [
        "it never came back",
        SAID,
        "we bought them back",
    ]


def test_a_quotation_crosses_a_page_without_its_header():
    text = 'It says "the ferry left\nPage 1\n\nat nine".'
    margin = (text.index("Page"), text.index("\n\n"))
    assert taken(text, "report.pdf", margins=(margin,)).texts == ["the ferry left\nat nine"]
