import gzip
import zlib

import brotli
import pytest

from engine_eval import _native
from engine_eval.documents.reading import read_bytes_as
from tests.documents.files import lines_at, only, pdf, place_of, response, stretches, zipped

TABLE = 'Fees\n\nitem,cost\n"rent, yearly",48\n"two\nlines",\n'


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", TABLE.encode()),
        ("A.CSV", TABLE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv", b'Fees;\r;\ritem;cost\rrent, yearly;48\r"two\rlines";\r'),
        ("a.csv", b'sep=:\nFees\n\nitem:cost\nrent, yearly:48\n"two\nlines"\n'),
        ("a.csv", 'Fees\n\nitem\tcost\nrent, yearly\t48\n"two\nlines"\t\n'.encode("utf-16")),
        ("a.tsv", b'Fees\n\nitem\tcost\nrent, yearly\t48\n"two\nlines"\n'),
    ],
)
def test_a_table_however_it_was_saved(name, data):
    document = only(name, data)
    assert (document.text, place_of(document, "rent")) == (
        "Fees\nitem\tcost\nrent, yearly\t48\ntwo lines",
        "row 4",
    )


def test_decimal_commas_and_stray_quotation_marks_stay_in_their_cells():
    assert only("a.csv", "1,5;2,5\n3,5;4,5").text == "1,5\t2,5\n3,5\t4,5"
    assert only("a.csv", '"open,1\n"a,b",2').text == '"open\t1\na,b\t2'


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\ntitle: 'Kiln'\nbad: [\n---\nx", "Kiln"),
        ("---\nid: 7\n---\n# Kiln", "Kiln"),
        ("> x", "a"),
    ],
)
def test_markdown_stays_as_it_was_typed(text, title):
    document = only("notes/a.md", text)
    assert (document.text, document.title) == (text, title)


def test_json_lines():
    reading = read_bytes_as(
        "a.jsonl", b'{"Title": "T", "text": "one"}\n\n{"body": "\\ud800"}\n{\n[]\n{"body": "two"}'
    )
    assert [(each.part, each.title, each.text) for each in reading.documents] == [
        ("line 1", "T", "one"),
        ("line 3", "a", "\ufffd"),
        ("line 6", "a", "two"),
    ]
    assert [unread.part for unread in reading.unread] == ["line 4", "line 5"]


def test_the_block_quotes_of_a_page():
    html = (
        "<p>é😀 said<!-- <blockquote> --><BLOCKQUOTE cite='>'> said <b>so</b><blockquote>twice</blockquote>over</blockquote>"
        "<blockquote></blockquote><script>'<blockquote>'</script>then<blockquote><p>last"
    )
    saved = _native.write_mhtml([("https://example.org/", html, "utf-8"), ("", "A frame", "utf-8")])
    for document in (only("a.html", html), only("a.mhtml", saved)):
        assert stretches(document, document.block_quotes) == ["said so\ntwice\nover", "last"]


PAGE = "<title>Café</title><p>“Open”".encode("cp1252")


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (PAGE, []),
        (PAGE, ["Content-Encoding: gzip"]),
        (zlib.compress(PAGE), ["Content-Encoding: deflate"]),
        (zlib.compress(PAGE, wbits=-15), ["Content-Encoding: deflate"]),
        (brotli.compress(PAGE), ["Content-Encoding: br"]),
        (
            b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed := gzip.compress(PAGE, mtime=0)), packed),
            ["Content-Encoding: gzip", "Transfer-Encoding: chunked"],
        ),
    ],
    ids=range(6),
)
def test_a_response_however_it_was_sent(body, headers):
    document = only(
        "a.warc",
        response("https://example.org/", body, *headers, kind="text/html; charset=iso-8859-1"),
    )
    assert (document.source, document.title, document.text) == (
        "a.warc#https://example.org/",
        "Café",
        "“Open”",
    )


def test_an_archive_however_it_was_packed():
    records = [
        response("https://example.org/", b"Moved", status="301 Moved"),
        *(response("https://example.org/", text) for text in (b"Old", b"Old", b"New")),
        response("https://example.org/a.css", b"p {}", kind="text/css"),
        response("https://example.org/r", pdf(lines_at(700, "Report")), kind="application/pdf"),
    ]
    each = b"".join(map(gzip.compress, records))
    packings = [
        ("a.warc.gz", each),
        ("a.warc.gz", gzip.compress(b"".join(records))),
        ("a.wacz", zipped({"archive/a.warc.gz": each})),
    ]
    for name, data in packings:
        reading = read_bytes_as(name, data)
        assert reading.unread == []
        assert [(each.part, each.text, each.place_at(0)) for each in reading.documents] == [
            ("https://example.org/", "Old", None),
            ("https://example.org/#2", "New", None),
            ("https://example.org/r", "Report", "page 1"),
        ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", ["text/html", "image/png"])
def test_an_archive_that_is_cut_short_keeps_its_start(pack, kind):
    data = pack(response("https://example.org/1", b"One")) + pack(
        response("https://example.org/2", bytes(range(256)), kind=kind)
    )
    reading = read_bytes_as("a.warc", data[:-60])
    assert ([each.text for each in reading.documents], [each.cause for each in reading.unread]) == (
        ["One"],
        ["it is cut short"],
    )


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Night mooring,£45,the skipper’s café", "cp1252"),
        ("Größe und Preis für Müller: 12 €", "cp1252"),
        ("青葉丸は横浜から出ます", "cp932"),
        ("Совет утвердил бюджет порта", "cp1251"),
        (
            "The ferry leaves at nine, and is on time. " * 9_000 + "The skipper’s café costs £5",
            "cp1252",
        ),
        ("Grüße", "utf-16"),
    ],
    ids=lambda value: ascii(value[-12:]),
)
def test_text_with_no_label_is_decoded(text, codec):
    data = text.encode(codec)
    assert only("a.txt", data).text == only("a.html", data).text == text
    if codec != "utf-16":
        assert only("a.eml", b"X: y\n\n" + data).text == text
