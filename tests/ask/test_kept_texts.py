"""The text of a suite's files is kept between runs, and is never trusted blindly."""

import json

import pytest

from engine_eval.ask.case.evidence import read_evidence
from engine_eval.documents import jobs, kept
from engine_eval.documents.kept import KeptTexts
from engine_eval.documents.reading import read_bytes_as
from tests.ask import direct


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Reads the evidence as `ask` does, and returns the names of the files that were read anew."""
    (tmp_path / "evidence/withheld").mkdir(parents=True)
    for name in ("a", "b", "closed", "withheld/c"):
        (tmp_path / f"evidence/{name}.html").write_text(f"<p>The text of {name}.</p>")
    entry = {"source": "closed.html", "readers": ["ann"]}
    (tmp_path / "evidence/index.jsonl").write_text(json.dumps(entry))
    read, do = [], jobs.do
    monkeypatch.setattr(jobs, "do", lambda job: read.append(job.name) or do(job))

    def once():
        expected, texts = read_evidence(tmp_path / "evidence"), KeptTexts(tmp_path / "kept")
        read.clear()
        assert read_evidence(tmp_path / "evidence", kept=texts) == expected
        texts.save()
        return set(read) - {"closed.html", "withheld/c.html"}

    assert once() == {"a.html", "b.html"}
    return once


def stored(tmp_path):
    return b"".join(path.read_bytes() for path in (tmp_path / "kept").iterdir())


def test_only_a_changed_file_is_read_again_and_its_old_text_goes(run, tmp_path):
    assert run() == set()
    (tmp_path / "evidence/a.html").write_text("<p>Other words.</p>")
    (tmp_path / "evidence/b.html").unlink()
    assert run() == {"a.html"}
    assert b"Other words" in stored(tmp_path)
    assert b"The text of" not in stored(tmp_path)


def test_a_file_that_becomes_withheld_is_forgotten(run, tmp_path):
    with (tmp_path / "evidence/index.jsonl").open("a") as index:
        index.write('\n{"source": "a.html", "withheld": true}')
    run()
    assert b"text of b" in stored(tmp_path)
    assert b"text of a" not in stored(tmp_path)


@pytest.mark.parametrize("damage", ["altered", "cut", "swapped"])
def test_a_damaged_entry_is_rebuilt(run, tmp_path, damage):
    paths = list((tmp_path / "kept").iterdir())
    contents = [path.read_bytes() for path in paths]
    for path, own, other in zip(paths, contents, reversed(contents), strict=True):
        spoilt = {"altered": own.replace(b"The", b"One"), "cut": own[:40], "swapped": other}
        path.write_bytes(spoilt[damage])
    assert (run(), run()) == ({"a.html", "b.html"}, set())


@pytest.mark.parametrize("name", ["READERS_VERSION", "has_ocr"])
def test_other_readers_read_again(run, monkeypatch, name):
    monkeypatch.setattr(kept, name, lambda: None)
    assert run() == {"a.html", "b.html"}


def test_every_format_of_a_world_comes_back_whole(tmp_path, monkeypatch):
    evidence = direct.world(tmp_path / "world", 1).evidence
    files, texts = list(evidence.index), KeptTexts(tmp_path / "kept")

    def in_process(root, names, _):
        return [read_bytes_as(name, (root / name).read_bytes()) for name in names]

    monkeypatch.setattr(kept, "read_each", in_process)
    first = texts.read(evidence.folder, files, set(files))
    texts.save()
    assert len(list((tmp_path / "kept").iterdir())) > len(files) / 3
    assert KeptTexts(tmp_path / "kept").read(evidence.folder, files, set(files)) == first
