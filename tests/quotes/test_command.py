"""`engine-eval quotes`, as a user runs it."""

import json
from xml.etree import ElementTree

import pytest

from tests.documents.files import docx, lines_at, paragraph, pdf, xlsx

LOG = "The ferry left at nine with 711 crates of salt, and it reached the far pier well before noon.\n"
MEMO = "The board did not approve the payment to Tidewrack Shipping in March.\n"
LEFT = "The ferry left at nine"


@pytest.fixture
def check(bare):
    for name, text in {"logs/harbour.txt": LOG, "memo.md": MEMO}.items():
        (bare.folder / "papers" / name).parent.mkdir(parents=True, exist_ok=True)
        (bare.folder / "papers" / name).write_text(text)

    def run(content, *flags, name="quotes.jsonl"):
        if isinstance(content, list):
            content = "\n".join(
                json.dumps(dict(zip(("text", "source"), row, strict=False))) for row in content
            )
        (bare.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return bare("quotes", name, "--in", "papers", "--out", bare.out, *flags)

    return run


def verdicts(done):
    return [quote["verdict"] for quote in done.report["quotes"]]


def test_each_verdict(check, bare):
    rows = [
        (LEFT, "logs/harbour.txt"),
        ("the  FERRY left at nine", "harbour.txt"),
        ("The ferry left at nine … it reached the far pier", None),
        ("left at nine with 11 crates of salt", "harbour.txt"),
        ("Nobody was aboard when the alarm rang", None),
        (LEFT, "memo.md"),
        (LEFT, "invented.pdf"),
        ("", None),
    ]
    done = check(rows, "--junit", "junit.xml")
    assert verdicts(done) == [
        "exact",
        "normalised",
        "elided",
        "altered",
        "absent",
        *["misattributed"] * 2,
        "absent",
    ]
    quotes = done.report["quotes"]
    assert (done.status, done.report["kind"], done.report["verdict"]) == (
        1,
        "quotes",
        "3 of 8 quotes supported",
    )
    assert [(quote["text"], quote["source"]) for quote in quotes] == rows
    assert [quote["foundIn"] for quote in quotes[3:6]] == [
        "logs/harbour.txt",
        None,
        "logs/harbour.txt",
    ]
    assert "711 crates of salt" in quotes[2]["why"]
    assert (
        quotes[3]["why"] == "it has “11” where the document has “711”"
        and quotes[3]["why"] in done.stdout
    )
    assert "no document 'invented.pdf'" in quotes[6]["why"]
    assert "<mark>711 </mark>" in (bare.out / "report.html").read_text()
    assert ElementTree.parse(bare.folder / "junit.xml").find("testsuite").get("failures") == "5"
    assert (bare.folder / "junit.xml").stat().st_mode & 0o077 == 0


def test_strict_fails_an_elision(check):
    rows = [("The ferry left at nine ... it reached the far pier",)]
    assert (check(rows).status, check(rows, "--strict").status) == (0, 1)


@pytest.mark.parametrize(
    "source", ["./logs/harbour.txt", "logs\\harbour.txt", "Harbour.TXT", "papers/logs/harbour.txt"]
)
def test_a_source_as_people_write_it(check, source):
    assert verdicts(check([(LEFT, source)])) == ["exact"]


def test_a_name_that_fits_two_files_is_refused_but_a_path_is_not(check, bare):
    (bare.folder / "papers/old").mkdir()
    for name in ("harbour.txt", "memo.md"):
        (bare.folder / "papers/old" / name).write_text(LOG)
    check([(LEFT, "harbour.txt")]).assert_refused(
        2, "line 1", "logs/harbour.txt", "old/harbour.txt"
    )
    assert verdicts(check([(LEFT, "memo.md")])) == ["misattributed"]


def test_a_report_does_not_support_itself_nor_does_our_own(check, bare):
    bare.out = bare.folder / "papers/checked"
    for _ in range(2):
        done = check('It says "nobody was aboard when it sank".', name="papers/draft.md")
        assert (verdicts(done), done.report["unread"]) == (["absent"], [])


def test_an_unread_source_is_named_and_the_others_are_read(check, bare):
    (bare.folder / "papers/cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    done = check([(LEFT,), ("what the cut file says here", "cut.pdf")])
    assert (verdicts(done), [each["source"] for each in done.report["unread"]]) == (
        ["exact", "absent"],
        ["cut.pdf"],
    )
    assert (
        "could not be read" in done.report["quotes"][1]["why"]
        and "1 file not read" in done.report["verdict"]
    )


SALT = "711 crates of salt, and it"


@pytest.mark.parametrize(
    "content",
    [
        f'text,source\n"{SALT}",harbour.txt\n',
        f'\ufeffText,Source\r\n"{SALT}",harbour.txt\r\n,\r\n\r\n',
        f"sep=;\nSource;Note; Quote \nharbour.txt;ok;{SALT}\n",
        f'Quotes to check,,\n,,\n,text,source\n,"{SALT}",harbour.txt\n',
        f"text\tsource\r{SALT}\tharbour.txt\r",
        f'text, source\n"{SALT}", harbour.txt\ntext, source\n',
        f"text\n{SALT}\n",
        f"text\tsource\r\n{SALT}\tharbour.txt\r\n".encode("utf-16"),
    ],
)
def test_a_list_as_spreadsheets_save_it(check, content):
    [quote] = check(content, name="quotes.CSV").report["quotes"]
    assert (quote["text"], quote["verdict"]) == (SALT, "exact")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("q.csv", "text,source\n", "no quotes"),
        ("q.jsonl", "\n", "no quotes"),
        ("q.md", 'Only a "short term".', "no quotes"),
        ("q.csv", "claim,file\na,b\n", "no column is headed 'text'"),
        ("q.csv", f"text,source\n{SALT},harbour.txt\n", "line 2: more cells"),
        ("q.csv", 'text,source\n"never closed,a\nmore,b\n', "line 2: a cell's quotation marks"),
        ("q.csv", "text,text\na,b\n", "two columns"),
        ("q.csv", "text\ncafe".encode("utf-16-le"), "UTF-8"),
        ("q.jsonl", '{"text": "a"}\n{"text":', "line 2: not valid JSON"),
        ("q.jsonl", '{"text": 7}', "must be strings"),
        ("q.json", '[{"body": "a"}]', 'entry 1: "text" is missing'),
        ("q.docx", "not a zip file", "q.docx"),
    ],
)
def test_a_bad_file_is_refused(check, name, content, words):
    check(content, name=name).assert_refused(2, name, words)


def test_text_stays_text(check, bare):
    done = check([("<script>alert(1)</script> \x1b[2J \ud800 x", "<img src=x>")])
    page = (bare.out / "report.html").read_text()
    assert (
        done.status == 1
        and "<script>" not in page
        and "<img" not in page
        and "\x1b" not in page + done.stdout
    )


def test_compare_finds_a_quote_that_went_wrong(check, bare):
    check([(LEFT,)])
    bare.out.rename(bare.folder / "before")
    check([(LEFT,), ("The board did approve the payment to Tidewrack",)])
    done = bare("compare", "before", bare.out)
    assert done.status == 1 and "Lost: support for “The board did approve" in done.stdout


def test_a_quote_from_a_pdf_viewer(check, bare):
    def page(number, *lines):
        return (
            lines_at(810, "Harbour Board, annual report")
            + lines_at(700, *lines)
            + lines_at(30, f"Page {number}")
        )

    pages = [
        page(
            1,
            "It was a quiet year.",
            "The office confirmed that the well-",
            "known pilot had fi-",
            "nally signed the",
        ),
        page(2, "agreement before the winter storms.", "Nothing more was heard."),
    ]
    (bare.folder / "papers/report.pdf").write_bytes(pdf(*pages))
    quotes = [
        "The of\ufb01ce con\ufb01rmed that the well-\nknown pilot had \ufb01-\nnally signed the\nPage 1\nHarbour Board, annual report\nagreement before",
        "the well-known pilot had finally signed the agreement before the winter storms.",
        "Nothing more was heard",
        "the well-known pilot had finally signed the agreement after the winter storms.",
    ]
    found = check([(quote, "report.pdf") for quote in quotes]).report["quotes"]
    assert [quote["verdict"] for quote in found] == ["normalised", "normalised", "exact", "altered"]
    assert [quote["place"] for quote in found] == ["page 1", "page 1", "page 2", "page 1"]
    assert "“after” where the document has “before”" in found[3]["why"]


def test_a_list_in_a_workbook(check):
    cells = {
        "A1": "To check",
        "A3": "Source",
        "B3": "Text",
        "B4": LEFT,
        "A5": "memo.md",
        "B5": LEFT,
    }
    assert verdicts(check(xlsx(Notes={"A1": "none here"}, Quotes=cells), name="q.xlsx")) == [
        "exact",
        "misattributed",
    ]


def test_a_report_in_word(check):
    body = paragraph(f"It says “{LEFT}”.") + paragraph("The board did approve the payment", "Quote")
    assert verdicts(check(docx(body), name="report.docx")) == ["exact", "altered"]
