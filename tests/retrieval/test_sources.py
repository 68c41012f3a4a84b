import mailbox
import os
from datetime import UTC, datetime

import pytest

from engine_eval import _native
from engine_eval.retrieval.case_file import read_cases
from engine_eval.retrieval.origin import Origin
from engine_eval.retrieval.sources.times import read_time
from engine_eval.retrieval.workspace import Workspace
from tests.retrieval.conftest import retrieve, write_cases

MARCH = datetime(2024, 3, 1, tzinfo=UTC)
CASE = {"name": "mine", "projectId": "kitchen", "query": "loaf", "relevantIds": ["rye-loaf.md"]}


def snapshot(folder, files, mail=None):
    for name, content in files.items():
        (folder / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "home" / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
    space = Workspace(folder / "workspace")
    space.fill(Origin(folder / "home", mail).copy)
    return space


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.jsonl",
            '\r{"id": " 007 ", "title": "T", "body": "Body\\n", "validTo": "2024-03-01"}\r',
        ),
        ("a.md", "---\nid: 007\ntitle: T\nvalidTo: 2024-03-01\n---\nBody\n"),
        (
            "A.MD",
            "\ufeff---\r\nID: '007'\r\nvalid_to: 2024-03-01 01:00+01:00\r\nTitle: T\r\n---\r\nBody\r\n",
        ),
        (
            "a.jsonl",
            '\ufeff\r\n{"_id": "007", "title": "T", "text": "Body\\n", "Valid To": "2024-03-01T00:00:00Z"}\r\n\r\n',
        ),
    ],
)
def test_a_document_however_it_was_saved(tmp_path, name, content):
    [document] = snapshot(tmp_path, {f"s/{name}": content}).scan().documents.values()
    assert (document.scope, document.id, document.title, document.body, document.valid_to) == (
        "s",
        "007",
        "T",
        "Body\n",
        MARCH,
    )


@pytest.mark.parametrize(
    "text",
    [
        "20240301",
        "Fri Mar 01 2024 01:00:00 GMT+0100",
        "2024-02-29 22:00 UTC-02:00",
        "2024/03/01",
        "1 March 2024",
        "Mar 1st, 2024",
        "Fri, 01 Mar 2024 01:00:00 +0100",
        1709251200,
        1709251200000,
    ],
)
def test_a_time_however_it_was_spelt(text):
    assert read_time(text) == MARCH


@pytest.mark.parametrize(
    "text",
    ["01/03/2024", "1.3.2024", "March 2024", 2099, "1 March 24", "1 March 2024 9:00 XYZ", True],
)
def test_a_time_that_could_be_another_is_refused(text):
    with pytest.raises(ValueError, match="write it as"):
        read_time(text)


def test_text_that_only_looks_like_a_title_or_front_matter_stays_in_the_body(tmp_path):
    files = {
        "s/long.md": "# " + "private " * 99,
        "s/list.md": "---\n# Shopping\n---\nEggs",
        "s/open.html": "<title>" + "private " * 99,
    }
    scan = snapshot(tmp_path, files).scan()
    assert [document.title for document in scan.documents.values()] == ["list", "long", "open"]
    assert scan.documents["s", "list.md"].body == files["s/list.md"]


def test_an_old_revision_does_not_stand_in_for_one_whose_blob_is_lost(tmp_path):
    records = '{"id": "a", "revision": 1, "body": "old", "text": "other"}\n{"id": "%s", "revision": 2, "blob": "gone"}'
    scan = snapshot(tmp_path, {"s/x.jsonl": records % "a", "t/x.jsonl": records % "b"}).scan()
    assert {key: document.body for key, document in scan.documents.items()} == {("t", "a"): "old"}


def test_ids_titles_and_times_by_default(tmp_path):
    page = _native.write_mhtml(
        [("https://www.example.com/", "<title>Page</title><p>Saved", "utf-8")]
    )
    files = {"s/deep/a.md": "# Heading\ntext", "s/b.mhtml": page, "loose.txt": "text"}
    snapshot(tmp_path, files)
    os.utime(tmp_path / "home/loose.txt", (0, MARCH.timestamp()))
    scan = snapshot(tmp_path, {}).scan()
    named = {scan.id_in(None, key): document.title for key, document in scan.documents.items()}
    assert named == {"s/deep/a.md": "Heading", "s/b.mhtml": "Page", "loose.txt": "loose"}
    assert scan.documents["", "loose.txt"].observed_at == MARCH


def test_no_document_is_lost_in_silence(tmp_path):
    files = {
        f"s/{year}/log.jsonl": '{"body": "a"}\n{"id": "x", "body": "b"}' for year in (2024, 2025)
    }
    scan = snapshot(tmp_path, files).scan()
    assert [name for _, name in scan.documents] == ["2024/log.jsonl:1", "x", "2025/log.jsonl:1"]
    assert scan.faults == [
        "s/2025/log.jsonl:2: s/2024/log.jsonl gives the same id, and no revision orders them"
    ]


def test_what_stays_behind(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "secret.md").write_text("outside")
    (tmp_path / "home/s").mkdir(parents=True)
    (tmp_path / "home/s/link.md").symlink_to(tmp_path / "outside/secret.md")
    (tmp_path / "home/s/linked").symlink_to(tmp_path / "outside")
    blobs = "".join(
        f'{{"id": "b", "blob": "{path}"}}\n'
        for path in ("../../outside/secret.md", "linked/secret.md", "link.md")
    )
    files = dict.fromkeys(
        [".git/a.md", "s/run/.engine-eval", "s/a.md.bak", "s/a.mp3", "s/kept.md"], "text"
    )
    space = snapshot(tmp_path, files | {"s/blobs.jsonl": blobs})
    assert space.contents().left_behind == {
        "hidden": 1,
        "old index": 1,
        "backup": 1,
        ".mp3": 1,
        "symlink": 2,
    }
    assert sorted(path.name for path in space.snapshot.rglob("*.*")) == ["blobs.jsonl", "kept.md"]
    assert (list(space.scan().documents), len(space.scan().faults)) == ([("s", "kept.md")], 3)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", "private", "s/a.pdf: it has the wrong extension"),
        ("a.md", "---\nvalidTo: 01/02/2024\n---\nprivate", "write it as 2024-03-31"),
        ("a.jsonl", "\nprivate", "s/a.jsonl, line 2: not valid JSON"),
        ("a.jsonl", '{"id": "a", "blob": "private"}', "s/a.jsonl:1: its blob is missing"),
        (
            "a.jsonl",
            '{"id": "a", "blob": "' + "private " * 99 + '"}',
            "s/a.jsonl:1: its blob is missing",
        ),
        ("a.mhtml", "private", "s/a.mhtml: "),
    ],
)
def test_an_unreadable_source_is_named_and_never_quoted(tmp_path, name, content, cause):
    [fault] = snapshot(tmp_path, {f"s/{name}": content}).scan().faults
    assert cause in fault and "private" not in fault


def test_a_maildir(tmp_path):
    mailbox.Maildir(tmp_path / "mail").add(
        "Message-ID: <m@a.example.org>\nSubject: =?utf-8?q?Caf=C3=A9?=\n\nHello\n"
    )
    [document] = snapshot(tmp_path, {"x.png": ""}, tmp_path / "mail").scan().documents.values()
    assert (document.scope, document.id, document.title, document.body) == (
        "mailbox",
        "m@a.example.org",
        "Café",
        "Subject: Café\n\nHello\n",
    )


def test_no_message_is_lost_to_its_id_or_folder(tmp_path):
    mailbox.Maildir(tmp_path / "mail")
    sent = mailbox.Maildir(tmp_path / "mail" / "Sent")
    headers = ["<2024 01@x>", "<2024 02@x>", "<a@b@x> (added)", "<[a=@x]>", "<2024 01@x>"]
    for body, header in [*enumerate(headers), (1, headers[1])]:
        sent.add(f"Message-ID: {header}\n\n{body}")
    scan = snapshot(tmp_path, {}, tmp_path / "mail").scan()
    assert {name for _, name in scan.documents} == {
        "2024 01@x",
        "2024 02@x",
        "a@b@x",
        "[a=@x]",
        "2024 01@x#2",
    }


def test_a_case_however_it_was_typed(tmp_path):
    (tmp_path / "c.json").write_text(
        '\ufeff[{"Name": " n ", "project_id": 7, "QUERY": "q", "relevantIds": 12, "modes": "Hybrid"}]'
    )
    [case] = read_cases(tmp_path / "c.json").cases
    assert (case.name, case.project_id, case.relevant_ids, case.modes) == (
        "n",
        "7",
        ["12"],
        ["hybrid"],
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"relevantIds": ["absent.md"]}, "case 'mine': 'absent.md' is not in the snapshot"),
        ({"contains": "absent"}, "case 'mine': the text of contains is not in the body"),
        ({"projectId": None}, "there is 'kitchen/rye-loaf.md'"),
        ({"projectId": "garden", "relevantIds": ["watering-2019.md"]}, "expired on"),
        ({"projectId": "attic"}, "no scope 'attic'"),
        ({"abstain": True}, "[0]: a case has either"),
        ({"maxRnak": 1}, "[0]: maxRnak: unknown field"),
    ],
)
def test_a_bad_case_is_the_files_fault_and_leaves_no_copy(sample, change, cause):
    write_cases(sample, CASE | change)
    retrieve(sample).assert_refused(2, "cases.json", cause)
    assert not sample.workspace.exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--workspace=site"], "exists already"),
        (["--workspace=site", "--reuse"], "is not a workspace"),
        (["--workspace=home/w"], "never written to"),
        (["--junit=home/j.xml"], "never written to"),
        (["--model-cache=site"], "does not hold the model"),
        (["--home=absent"], "is not a folder"),
        (["--modes=fuzzy"], "--modes takes"),
    ],
)
def test_bad_usage(sample, flags, cause):
    retrieve(sample, *flags).assert_refused(2, cause)
    assert sample.site.exists()


def test_the_home_is_not_written_to_by_way_of_tmpdir_or_reuse(sample):
    retrieve(sample, "--reuse", "--home=site", "--out=site/out").assert_refused(
        2, "never written to"
    )
    sample.env["TMPDIR"] = str(sample.home / "garden")
    for flag in ("--list", "--cases=cases.json"):
        sample("retrieval", "--home=home", flag).assert_refused(2, "never written to")


def test_a_copy_that_was_cut_short_is_refused(sample):
    sample.workspace.mkdir()
    (sample.workspace / ".engine-eval").touch()
    retrieve(sample, "--reuse").assert_refused(2, "never finished")


def test_list_takes_the_home_from_the_environment_and_leaves_nothing(sample):
    (sample.folder / "tmp").mkdir()
    sample.env |= {
        "PI_MEMORY_HOME": "home",
        "PRJCT_HOME": "site",
        "TMPDIR": str(sample.folder / "tmp"),
    }
    assert ["workshop", "lathe", "Lathe"] in map(
        str.split, sample("retrieval", "--list").stdout.splitlines()
    )
    assert not any((sample.folder / "tmp").iterdir())
    sample("retrieval", "--list", "--home=site").assert_refused(2, "holds no documents")
