"""Whether a chunk is a file's, however another program extracted it."""

from datetime import date

import openpyxl
import pytest

from engine_eval.documents.model import OtherSpelling, ReadDocument
from engine_eval.documents.reading import read_bytes_as
from engine_eval.prose.chunks import FileText, holds_passage
from engine_eval.prose.sources import CitableFiles

PAGE = """<html><head><title>Harbour fees</title><style>p { margin: 0 }</style></head><body>
<p>A berth costs <b>$1,250</b> a month, and is not refunded. Notice is due within 30 days.</p>
<p>Appeals are heard within 14 days by <a href="/board?id=7">Jun Sato</a> &amp; the board.</p>
<table><tr><th>Boat</th><th>Berth</th><th>Fee</th></tr>
<tr><td>Marlow Star</td><td>North quay</td><td>900</td></tr>
<tr><td>Grey Gull</td><td>South quay</td><td>750</td></tr>
<tr><td>Tern</td><td>Old dock</td><td>410</td></tr></table></body></html>"""


@pytest.fixture
def page(tmp_path):
    (tmp_path / "fees.html").write_text(PAGE)
    return FileText(read_bytes_as("fees.html", PAGE.encode()).documents, tmp_path)


@pytest.mark.parametrize(
    "chunk",
    [
        "rth costs $1,250 a month, and is not refunded. Notice is due wi",
        "250 a month, and is not refunded.\nNotice is due within 3",
        PAGE[40:300],
        "Appeals are heard within 14 days by [Jun Sato](/board?id=7) & the board.",
        "Harbour fees\nPage 2\nA berth costs **$1,250** a month, and is not re-\nfunded.",
        "file_path: /srv/7/fees.html\n\nNotice is due within 30 days. … Appeals are heard",
        "| Boat | Berth | Fee |\n|---|---|---|\n| Grey Gull | South quay | 750 |",
        "Boat: Marlow Star\nBerth: North quay\nFee: 900\n\nBoat: Grey Gull\nBerth: South",
        '[{"Boat": "Tern", "Berth": "Old dock", "Fee": 410}]',
        "Boat Berth Fee 0 Marlow Star North quay 900 1 Grey Gull South quay 750",
        '[{"Boat": "T\\u0065rn", "Berth": "Old dock", "Fee": 410}] (C)',
        "Boat,Marlow Star,Grey Gull,Tern\nFee,900,750,410",
    ],
)
def test_a_real_chunk(page, chunk):
    assert page.stranger_in(chunk) is None


@pytest.mark.parametrize(
    "chunk",
    [
        "A berth costs $1,350 a month, and is not refunded.",
        "A berth costs €1,250 a month",
        "A berth costs $1.250 a month",
        "A berth costs $1,250 a month, and is refunded.",
        "Notice is due within 14 days.",
        "Notice is due within 3\ndays.",
        "Notice is due within\n14\ndays. Appeals are heard",
        "Appeals are heard within 14 days by Rowan Pike & the board.",
        "Notice is due within 30 days. The board is due a month.",
        "<p>A berth costs <b>$250</b> a month</p>",
        "| Marlow Star | North quay | 901 |",
        "| Marlow Star | North quay | 750 |",
        "| Marlow Star | North quay | 750 |\n| Grey Gull | South quay | 900 |",
        "Boat: Marlow Star\nBerth: North quay\nFee: 410\n\nBoat: Grey Gull\nBerth: South quay",
        "Mooring is free for members.",
    ],
)
def test_a_changed_or_invented_chunk(page, chunk):
    assert page.stranger_in(chunk)


@pytest.mark.parametrize(
    ("chunk", "is_real"),
    [
        ("Rope\t2021-05-03 00:00:00\t0.0725\t1234.5678\nTar\t6/4/2021\t0.1\t90", True),
        ("| Rope | 2021-05-03 | 0.072500 | 1234.57 |\n| Tar | 2021-06-04 00:0", True),
        ("Oak,2021-07-05,-0.02,1.25e+06", True),
        ("Rope\t2021-05-03\t7.3%\t£1,234.57", True),
        ("Rope\t2021-05-03\t0.0726\t1234.5678", False),
        ("Rope\t2021-05-03\t0.0725\t1234.59", False),
        ("Tar\t2021-06-04\t0.12\t90", False),
        ("Oak,2021-07-05,0.02,1250000", False),
    ],
)
def test_a_sheet_may_be_read_without_its_formats(tmp_path, chunk, is_real):
    book = openpyxl.Workbook()
    book.active.append(["Item", "Due", "Rate", "Sum"])
    rows = [("Rope", 0.0725, 1234.5678), ("Tar", 0.1, 90), ("Oak", -0.02, 1_250_001)]
    for number, (item, rate, amount) in enumerate(rows):
        book.active.append([item, date(2021, 5 + number, 3 + number), rate, amount])
        book.active.cell(number + 2, 3).number_format = "0.0%"
        book.active.cell(number + 2, 4).number_format = '"£"#,##0.00'
    book.save(tmp_path / "a.xlsx")
    documents = read_bytes_as("a.xlsx", (tmp_path / "a.xlsx").read_bytes()).documents
    assert (FileText(documents, tmp_path).stranger_in(chunk) is None) == is_real


@pytest.mark.parametrize(
    ("name", "text", "chunk"),
    [
        ("a.csv", "No\tItem\tPrice\n001\tBolt\t1.50\n002\tNut\t2", "0 1 Bolt 1.5\n1 2 Nut 2.0"),
        ("a.xlsx", "Job\tAt\nTar\t2024-03-17 09:00", "Tar,2024-03-17T09:00:00.000"),
        (
            "a.csv",
            "No\tBoat\tCrew\n7\tTern\tAnn\n8\tGull\tBo",
            "No: 7\nBoat: Tern\nCrew: Ann\nNo: 8",
        ),
        ("a.csv", "Item\tPrice\nBolt\t1,050.00", "Item: Bolt, Price: 1050"),
        (
            "a.docx",
            "North\t75\nWest\t310\nA remark.\nSales\t900\tunits",
            "North\n75\nWest\n310\nA remark.\nSales\n900\nunits",
        ),
    ],
)
def test_other_real_tables(tmp_path, name, text, chunk):
    assert not FileText([ReadDocument(name, "a", text)], tmp_path).stranger_in(chunk)


def test_columns_may_be_read_straight_across_a_broken_word(tmp_path):
    hyphen = OtherSpelling(14, 14, "-\n", "hyphen")
    text = "The ferry is refitted.\nIts crew is on leave\nuntil May."
    file = FileText([ReadDocument("a.pdf", "a", text, variants=(hyphen,))], tmp_path)
    assert not file.stranger_in("The ferry is r- Its crew is on leave\nefitted. until May.")


def test_a_chunk_holds_a_passage_only_with_the_words_between_its_values():
    fact, values = "In May, Jun Sato took command of the Marlow Star.", ["Sato", "Marlow"]
    assert holds_passage("un <b>Sato</b> took com-\nmand of the Marlow St", fact, values)
    assert not holds_passage("Jun Sato took a photograph of the Marlow Star.", fact, values)
    assert holds_passage("Fee: 900, Boat: Tern", "Tern\t£900")


def test_the_names_that_a_file_goes_by(tmp_path):
    names = ("2024/fee list.pdf", "2023/a.txt", "2024/a.txt")
    files = CitableFiles([ReadDocument(name, f"On {name[:6]}", "") for name in names], tmp_path)
    for source in (
        "fee list.pdf",
        "2024/fee list.pdf#page=2",
        "Fee List.pdf, p. 2",
        "https://docs.example/files/fee%20list.pdf?version=3#page=2",
        "C:\\uploads\\fee list.pdf",
        "2024_fee_list.pdf",
        "fee list",
    ):
        assert files.named(source) == [names[0]], source
    assert files.named("a.txt") == list(names[1:])
    assert files.named("/srv/2023/a.txt") == [names[1]]
    assert not files.named("2023/fee list.pdf") + files.named("fee list.docx") + files.named("")
