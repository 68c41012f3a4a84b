"""What retrieval makes of front matter, mail and the other formats."""

import json

import pytest

from engine_eval.retrieval.origin import Origin
from engine_eval.retrieval.workspace import Workspace
from tests.documents.files import attachment, lines_at, mbox, multipart, pdf, response, write
from tests.retrieval.conftest import retrieve, write_cases
from tests.retrieval.test_sources import MARCH, snapshot

REPORT = pdf(lines_at(700, "The quay reopens in June."), "")
MESSAGE = "Message-ID: <m@example.org>\nDate: 1 Mar 2024 00:00 +0000\n" + multipart(
    "mixed", "\nSee", attachment("r.pdf", REPORT), attachment("x.7z", b"x")
)


def note(folder, matter):
    scan = snapshot(folder, {"s/kiln.md": f"---\n{matter}\n---\nBody"}).scan()
    [document] = scan.documents.values()
    return document, scan.faults


@pytest.mark.parametrize(
    "other",
    [
        "aliases: [oven]\ntags:\n- clay",
        "created: {{date}}, {{time}}",
        "see: [[A]] [[B]]",
        "revision: 1.2b",
        "title: a: b",
        "observedAt: soon",
    ],
)
def test_other_properties_and_bad_ones_are_text(tmp_path, other):
    document, faults = note(tmp_path, f"id: 007\n{other}\nvalid_to: 2024-03-01")
    assert (document.id, document.title, document.valid_to) == ("007", "kiln", MARCH)
    assert (document.body, faults) == (f"{other}\nBody", [])


@pytest.mark.parametrize(
    "matter",
    [
        "excluded: true\nbad: [",
        "bad: [\n\tExcluded: Yes # for now",
        "revision: 1.2b\nexcluded: true",
        "{excluded: true}",
        "{excluded: true, bad: [",
        "  id: a\n  excluded: true",
        "excluded:true",
        "excluded: ture",
        pytest.param("long: " + "x" * 70_000 + "\nexcluded: true", id="long"),
    ],
)
def test_an_excluded_note_stays_excluded(tmp_path, matter):
    assert note(tmp_path, matter)[0].excluded


@pytest.mark.parametrize(
    "matter", ["excluded: false\nbad: [", "excluded:\nbad: [", "why: it was excluded: true story"]
)
def test_other_notes_are_not_excluded(tmp_path, matter):
    assert not note(tmp_path, matter)[0].excluded


def test_each_document_in_a_file_has_an_id(tmp_path):
    write(
        tmp_path,
        {
            "Inbox": mbox(
                MESSAGE,
                "X-Mozilla-Status: 0008\n\nGone\n",
                multipart("mixed", attachment("n.txt", b"n")),
            )
        },
    )
    files = {
        "s/a.eml": MESSAGE,
        "s/Sent": mbox("Subject: s\n\nx\n"),
        "s/w.warc": response("https://example.org/", b"x"),
    }
    scan = snapshot(tmp_path, files, tmp_path / "Inbox").scan()
    assert ["/".join(key) for key in scan.documents] == [
        "s/Sent#message-1",
        "s/a.eml",
        "s/a.eml#r.pdf",
        "s/w.warc#https://example.org/",
        "mailbox/m@example.org",
        "mailbox/m@example.org#r.pdf",
        "mailbox/message-3",
        "mailbox/message-3#n.txt",
    ]
    assert scan.documents["mailbox", "m@example.org#r.pdf"].observed_at == MARCH
    assert scan.left_behind == {"attached .7z": 2, "deleted mail": 1}
    assert scan.faults[0].startswith("s/a.eml, r.pdf, page 2: it has no text layer")


def test_only_a_tools_home_has_folders_of_backups(tmp_path, monkeypatch):
    names = ["Backups/a.md", "s/Indexes/a.md", "s/backups/a.md"]
    assert snapshot(tmp_path, dict.fromkeys(names, "x")).contents().sources == [
        f"home/{name}" for name in names
    ]
    monkeypatch.delenv("ENGINE_EVAL_HOME", raising=False)
    monkeypatch.setenv("PI_MEMORY_HOME", str(tmp_path / "home"))
    space = Workspace(tmp_path / "other")
    space.fill(Origin().copy)
    assert space.contents().left_behind == {"backup": 1}


def test_a_version_1_workspace_is_read_with_todays_readers(tmp_path):
    message = b"Subject: s\nContent-Type: text/plain; charset=iso-8859-1\n\n>From \x93me\n"
    files = {
        "home/s/a.md": "---\nid: 7\ntags: [x]\n---\nBody",
        "home/s/bad.md": "---\nbad: [\n---\nBody",
        "home/s/p.mht": "Content-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n\nPage\n--b-",
        "mailbox": b"From a\n" + message,
    }
    write(tmp_path / "snapshot", files)
    contents = {
        "formatVersion": 1,
        "origins": [],
        "sources": list(files),
        "leftBehind": {},
        "faults": [],
    }
    scan = Workspace(write(tmp_path, {"workspace.json": json.dumps(contents)})).scan()
    assert [(each.id, each.title, each.body) for each in scan.documents.values()] == [
        ("7", "a", "tags: [x]\nBody"),
        ("bad.md", "bad", "bad: [\nBody"),
        ("p.mht", "p", "Page"),
        ("message-1", "s", "Subject: s\n\nFrom “me\n"),
    ]
    assert scan.faults == []


def test_a_pdf_is_retrieved_and_taken_through_its_lifecycle(sample):
    case = {
        "scopeId": "harbour",
        "documentId": "minutes.pdf",
        "query": "minutes.pdf",
        "contains": "in June",
    }
    write(sample.folder, {"home/harbour/minutes.pdf": REPORT, "one.json": json.dumps(case)})
    write_cases(
        sample,
        {
            "name": "pdf",
            "query": "quay reopens",
            "relevantIds": ["harbour/minutes.pdf"],
            "contains": "June",
        },
    )
    done = retrieve(sample, "--modes=lexical")
    assert (done.status, "minutes.pdf, page 2: it has no text layer" in done.stdout) == (3, True)
    assert (
        "12 of 12 checks passed"
        in sample("freshness", "--workspace=workspace", "--case=one.json", "--modes=lexical").stdout
    )
