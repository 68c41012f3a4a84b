"""Whether a chunk is a file's, however another program extracted it."""

import pytest

from engine_eval.documents.model import ReadDocument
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


def test_a_sheet_may_be_read_without_its_formats(tmp_path):
    text = "Item\tDue\tRate\tSum\nRope\t2021-05-03\t15%\t£1,234.57\nTar\t2021-06-04\t5%\t£90.00"
    sheet = FileText([ReadDocument("a.xlsx", "a", text)], tmp_path)
    assert not sheet.stranger_in(
        "Rope\t2021-05-03 00:00:00\t0.15\t1234.5678\nTar\t6/4/2021\t0.05\t90"
    )
    assert sheet.stranger_in("Rope\t2021-05-03 00:00:00\t0.16\t1234.5678")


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
