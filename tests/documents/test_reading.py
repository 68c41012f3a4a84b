import ctypes
import gzip
import io
import json
import os
import subprocess
import sys

import pypdf
import pytest

from engine_eval.common import extras
from engine_eval.common.processes import Allowance
from engine_eval.documents import jobs, limits
from engine_eval.documents.finder import Finder
from engine_eval.documents.formats import format_named
from engine_eval.documents.reading import read_bytes_as, read_files, read_folder
from tests.documents import files
from tests.documents.files import (
    docx,
    lines_at,
    mbox,
    multipart,
    paragraph,
    pdf,
    response,
    write,
    xlsx,
    zipped,
)
from tests.harness import OUTSIDE, needs_outside_data

REPORT = pdf(lines_at(700, "private"))
do = jobs.do


@needs_outside_data
@pytest.mark.parametrize("folder", ["documents", "everyday"])
def test_outside_files(folder):
    expected = json.loads((OUTSIDE / folder / "expected.json").read_text())
    reading = read_files(OUTSIDE / folder, list(expected))
    texts = {document.file: " ".join(document.text.split()) for document in reading.documents}
    causes = {each.file: each.cause for each in reading.unread if not each.unknown_kind}
    assert sorted([*texts, *causes]) == sorted(expected)
    for name, wanted in expected.items():
        if "unread" in wanted:
            assert wanted["unread"] in causes[name]
        else:
            assert [words for words in wanted["contains"] if words not in texts[name]] == []
            assert [words for words in wanted.get("lacks", []) if words in texts[name]] == []


def test_a_folder_of_plain_files_starts_no_process(tmp_path, monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    names = [
        "Backups/a.txt",
        "a/z.md",
        "a.csv",
        "b.dwg",
        ".git/a.txt",
        ".a.txt",
        "out/.engine-eval",
        "out/report.html",
    ]
    write(tmp_path, dict.fromkeys(names, "text"))
    (tmp_path / "link.txt").symlink_to("a.csv")
    os.mkfifo(tmp_path / "pipe.txt")
    steps = []
    reading = read_folder(tmp_path, lambda _, done, total: steps.append((done, total)))
    assert [document.file for document in reading.documents] == names[:3]
    assert [(unread.file, unread.cause) for unread in reading.unread] == [
        ("b.dwg", "no reader takes this kind of file")
    ]
    assert reading.skipped == {"hidden": 2, "symlink": 1, "special file": 1, "output folder": 1}
    assert steps == [(1, 3), (2, 3), (3, 3)]
    assert [unread.file for unread in read_files(tmp_path, ["pipe.txt", "gone.txt"]).unread] == [
        "pipe.txt",
        "gone.txt",
    ]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (b"Free of charge", ["Free of charge"]),
        (b"Message-ID: <a@b>\nContent-Transfer-Encoding: base64\n\nSGVsbG8=", ["Hello"]),
        (b"\x7fELF\x02\x01", []),
        (b"-----BEGIN OPENSSH PRIVATE KEY-----", []),
    ],
)
def test_a_file_with_no_extension_is_known_by_its_content(tmp_path, content, texts):
    (tmp_path / "LICENSE").write_bytes(content)
    assert [each.text.strip() for each in read_folder(tmp_path).documents] == texts


def test_a_name_tells_whether_there_is_a_reader():
    assert [bool(format_named(name)) for name in ("a/B.PDF", "a.warc.gz", "a.tar.gz", "pdf")] == [
        True,
        True,
        False,
        False,
    ]


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert 'pip install ".[documents]"' in read_bytes_as("a.pdf", REPORT).unread[0].cause
    assert read_bytes_as("a.eml", b"Subject: s\n\nx").unread == []


def encrypted_pdf():
    writer, saved = pypdf.PdfWriter(clone_from=io.BytesIO(REPORT)), io.BytesIO()
    writer.encrypt("secret", algorithm="RC4-128")
    writer.write(saved)
    return saved.getvalue()


def nested_mail(depth):
    return "Content-Type: message/rfc822\n\n" * depth + "Subject: private\n\nx"


def nested_zip(depth):
    return zipped({"a.zip": nested_zip(depth - 1)} if depth else {"a.txt": "private"})


def test_archives_in_archives_share_one_limit_on_expansion():
    inner = zipped({"a.txt": " " * 2**22})
    reading = read_bytes_as("a.zip", zipped({f"{number}.zip": inner for number in range(9)}))
    assert len(reading.documents) == 2
    assert ["expands past" in each.cause for each in reading.unread] == [True] * 7


def test_an_archive_is_read_as_a_folder():
    members = {
        "a/r.pdf": REPORT,
        "../n.txt": "Note",
        "bad.docx": "x",
        "__MACOSX/._r.pdf": "x",
        "a/": "",
    }
    reading = read_bytes_as("z.zip", zipped(members))
    assert [(each.source, each.text) for each in reading.documents] == [
        ("z.zip#a/r.pdf", "private"),
        ("z.zip#../n.txt", "Note"),
    ]
    assert ([each.part for each in reading.unread], reading.skipped) == (
        ["bad.docx"],
        {"hidden": 1},
    )


def test_plain_text_imports_no_library(tmp_path):
    write(tmp_path, {"a.txt": "é", "a.md": "é", "a.html": "é", "a.csv": "é", "a.json": "1"})
    program = (
        "import sys, pathlib; from engine_eval.documents.reading import read_folder;"
        "assert len(read_folder(pathlib.Path(sys.argv[1])).documents) == 5;"
        "assert not {'chardet', 'PIL', 'numpy', 'pypdfium2', 'olefile'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


@needs_outside_data
def test_the_files_that_were_misread():
    lists = sorted((OUTSIDE / "misread").glob("*/quotes.jsonl"))
    assert lists
    for path in lists:
        readings = (
            read_bytes_as(each.name, each.read_bytes()) for each in path.parent.glob("docs/*")
        )
        finder = Finder([document for reading in readings for document in reading.documents])
        for row in map(json.loads, path.read_text().splitlines()):
            assert finder.find([(row["text"], row["source"])])[0].supported == row["supported"], row


def refused_files():
    spaces, word, old_office = (
        " " * 12 * 2**20,
        docx(paragraph("private")),
        b"\xd0\xcf\x11\xe0" + bytes(508),
    )
    huge_page = response("https://example.org/", spaces.encode())
    repeated = '<table:table-row table:number-rows-repeated="1048576"><table:table-cell office:value="1" table:number-columns-repeated="16384"/></table:table-row>'
    return {
        "encrypted": {
            "e.pdf": encrypted_pdf(),
            "e.docx": old_office + "EncryptedPackage".encode("utf-16-le"),
            "e.ods": zipped({"META-INF/manifest.xml": "<m><encryption-data/></m>"}),
            "e.eml": multipart("encrypted", "\nprivate"),
        },
        "no text layer": {"scan.pdf": pdf(files.PICTURE)},
        "holds no text": {"blank.docx": docx("")},
        "is empty": {"empty.xlsx": b""},
        "cut short": {
            "cut.pdf": REPORT[:200],
            "end.pdf": REPORT[:-7],
            "cut.docx": word[:-40],
            "cut.zip": word[:-40],
            "cut.doc": old_office,
            "cut.ppt": old_office,
            "cut.xls": old_office,
            "cut.eml": multipart("mixed", "\nprivate")[:-8],
        },
        "wrong extension": {
            "w.txt": REPORT,
            "w.docx": REPORT,
            "w.pdf": word,
            "w.xlsx": word,
            "w.ods": word,
            "w.odt": word,
            "w.epub": word,
            "w.rtf": "private words",
            "w.doc": files.compound({"Book": b""}),
            "w.msg": files.compound({"Book": b""}),
            "w.pptx": old_office,
        },
        "not text": {"wide.txt": "private".encode("utf-16-le"), "binary.log": bytes(range(256))},
        "not a message": {"prose.eml": "private words"},
        "not an mbox": {"prose.mbox": "private words"},
        "not WARC": {"prose.warc": "private words"},
        "expands past": {
            "x.docx": docx(spaces),
            "x.pptx": files.pptx((spaces, "")),
            "x.xlsx": xlsx(Fees={"A1": spaces}),
            "x.ods": files.ods(spaces),
            "x.odt": files.ods(spaces),
            "x.epub": zipped({"a.xhtml": spaces}),
            "x.zip": zipped({"a.txt": spaces}),
            "x.wacz": zipped({"archive/a.warc": huge_page}),
            "x.warc.gz": gzip.compress(huge_page),
            "x.warc": response(
                "https://example.org/", gzip.compress(spaces.encode()), "Content-Encoding: gzip"
            ),
        },
        "20,000,000 cells": {
            "far.xlsx": xlsx(Fees={"A1": 1, "XFD1048576": 2}),
            "far.ods": files.ods(repeated),
        },
        "entities": {
            "laughs.docx": docx(paragraph("&a;"), prolog='<!DOCTYPE d [<!ENTITY a "private">]>')
        },
        "nested": {
            "deep.rtf": "{\\rtf1" + "{" * 5000,
            "deep.zip": nested_zip(40),
            "33.eml": nested_mail(33),
            "deep.eml": nested_mail(5000),
            "deep.docx": docx("<w:sdt>" * 5000 + "</w:sdt>" * 5000),
        },
    }


def test_each_bad_file_is_named_with_its_cause_and_the_others_are_read(tmp_path):
    refused = refused_files()
    for group in refused.values():
        write(tmp_path, group)
    reading = read_folder(write(tmp_path, {"good.pdf": REPORT, "32.eml": nested_mail(32)}))
    causes = {unread.file: unread.cause for unread in reading.unread}
    for words, group in refused.items():
        for name in group:
            cause = causes.pop(name)
            assert words in cause and "private" not in cause, (name, cause)
    assert causes == {}
    assert {document.file for document in reading.documents} == {
        "good.pdf",
        "32.eml",
        "e.eml",
        "cut.eml",
        "end.pdf",
    }


def do_with_faults(job):
    """Stands in for a library that goes wrong, in the child."""
    reading = do(job)
    match reading.documents[0].title:
        case "crashes":
            ctypes.string_at(0)
        case "hangs":
            # Holding the GIL, so that nothing in Python could stop it.
            ctypes.PyDLL(None).sleep(600)
        case "grows":
            bytearray(2**30)
    return reading


def test_a_reader_that_goes_wrong_costs_one_message(tmp_path, monkeypatch):
    faults = ["crashes", "hangs", "grows"]
    write(
        tmp_path,
        {"a.mbox": mbox(*(f"Subject: {subject}\n\nx\n" for subject in ["first", *faults, "last"]))},
    )
    monkeypatch.setattr(jobs, "do", do_with_faults)
    monkeypatch.setattr(limits, "allowance", lambda *_: Allowance(seconds=3, memory=2**29))
    reading = read_folder(tmp_path)
    assert [document.title for document in reading.documents] == ["first", "last"]
    assert [(unread.part, unread.cause) for unread in reading.unread] == [
        ("message-2", "its reader crashed, or needed more than the limit of 512 MiB of memory"),
        ("message-3", "reading it took longer than the limit of 3 s"),
        ("message-4", "it needs more memory than the limit allows"),
    ]
