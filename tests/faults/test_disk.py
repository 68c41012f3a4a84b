"""A write that fails, a disk that is full, a ledger that is locked, and a power cut."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import engine_eval
from engine_eval.ask.journal import Asked, Journal
from engine_eval.study import commands, ledger
from tests.ask.conftest import SMALL, AskShell
from tests.study.builder import arms_of, rows, run, write, write_study

NAMESPACE = ("unshare", "-m" if os.geteuid() == 0 else "-Urm")
can_mount = (
    subprocess.run(
        [*NAMESPACE, "mount", "-t", "tmpfs", "tmpfs", "/tmp"], capture_output=True
    ).returncode
    == 0
)
HUNGRY = "import tempfile; tempfile.TemporaryFile().write(bytes(2**24))"


@pytest.fixture
def user(tmp_path):
    return AskShell(tmp_path)


@pytest.fixture
def power_cut(monkeypatch):
    """Empties each file in a folder that this process did not sync, and removes each whose name it did not."""
    synced, fsync = set(), os.fsync

    def note(descriptor):
        status = os.fstat(descriptor)
        synced.add(status.st_ino)
        if os.path.isdir(descriptor):
            synced.update((status.st_ino, entry.name) for entry in os.scandir(descriptor))
        fsync(descriptor)

    def cut(folder):
        for path in list(folder.iterdir()):
            if path.is_dir():
                cut(path)
            elif path.stat().st_ino not in synced:
                path.write_bytes(b"")
            if (folder.stat().st_ino, path.name) not in synced:
                if path.is_dir():
                    shutil.rmtree(path)
                elif (folder.stat().st_ino, staged := f".{path.name}.next") in synced:
                    path.rename(path.with_name(staged))
                else:
                    path.unlink()

    monkeypatch.setattr(os, "fsync", note)
    return cut


@pytest.mark.parametrize(
    ("blocks", "command"),
    [
        (300, ("run", "--out=out", "--eval-captures=200")),
        (300, ("run", "--out=out", "--eval-captures=200", "--variant=a,b")),
        (4, ("ask", "--out=out", *SMALL, "--variant=world:1-2")),
        (4, ("study", "run", "study")),
        (300, ("study", "run", "study")),
    ],
)
def test_a_failed_write_is_one_line_that_names_the_file(user, blocks, command):
    write_study(
        user.folder / "study",
        {"only": "finish(); [print('.' * 99999, file=f) for f in [sys.stdout, sys.stderr] * 2]"},
    )
    user.program = ("sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh", *user.program)
    user(*command).assert_refused(2, "out" if "--out=out" in command else "study")


def test_a_folder_that_cannot_be_copied_is_one_line(user):
    user.program = ("sh", "-c", 'ulimit -f 1; exec "$@"', "sh", *user.program)
    user("study", "init", "study").assert_refused(2, "File too large", "study")


@pytest.mark.skipif(not can_mount, reason="it needs a mount namespace")
def test_a_system_that_fails_on_a_full_disk_is_not_blamed(user):
    user.engine(f"def answer(request, context): {HUNGRY}")
    user.agent(f"def answer(question, context): {HUNGRY}")
    study = write_study(user.folder / "study", {"only": f"finish(); {HUNGRY}"}, "rerun_limit = 0")
    (user.folder / "small").mkdir()
    mount = 'mount -t tmpfs -o size=14m tmpfs small && TMPDIR="$PWD/small" exec "$@"'
    user.program = (*NAMESPACE, "sh", "-c", mount, "sh", *user.program)
    user("study", "run", study).assert_refused(2, "small: less than 16 MiB")
    assert arms_of(run(study))["only"]["y"]["count"] == 1
    user.run("--engine=theirs", "--eval-captures=200").assert_refused(2, "small: less than 16 MiB")
    assert not (user.out / "trial.json").exists()
    user.ask("--agent=theirs").assert_refused(2, "small: less than 16 MiB")
    assert '"replied"' not in user.stored("asked.jsonl")


def test_a_journal_keeps_no_reply_once_a_line_was_lost(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(5, "Input/output error")

    with Journal(tmp_path / "asked.jsonl") as journal:
        with monkeypatch.context() as failing, pytest.raises(OSError, match=r"asked\.jsonl"):
            failing.setattr(os, "fsync", fail)
            journal.write(Asked(id="first"), durable=True)
        with pytest.raises(OSError, match=r"asked\.jsonl"):
            journal.write(Asked(id="second"))
    assert "second" not in (tmp_path / "asked.jsonl").read_text()


def test_a_locked_ledger_is_not_a_damaged_one(tmp_path, monkeypatch, bare):
    study = write_study(tmp_path / "study", {"only": "finish()"})
    run(study)
    monkeypatch.setattr(ledger, "_LOCK_SECONDS", 0, raising=False)
    with closing(sqlite3.connect(study / "study.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(OSError, match=r"database is locked.*study\.db"):
            commands.report(study)
    write(study / "study.db", "no ledger" * 99)
    bare("study", "report", study).assert_refused(3, "not a database")


def test_a_study_outlasts_a_power_cut(tmp_path, power_cut):
    study = write_study(
        tmp_path, {"only": "finish(); os.mkdir('out/more'); open('out/more/a', 'w').write('a')"}
    )
    before = run(study)
    power_cut(study / "runs")
    assert commands.verify(study) == (1, [])
    assert (run(study)["runs"], rows(study, "SELECT count(*) FROM attempts")) == (
        before["runs"],
        [(1,)],
    )
    assert (study / "runs/main/RD0001/evaluation_receipt.json").exists()


@pytest.mark.parametrize("is_in_ledger", [False, True])
def test_a_kill_while_a_receipt_is_replaced_does_not_read_as_tampering(
    tmp_path, monkeypatch, is_in_ledger
):
    study, add = write_study(tmp_path, {"only": "finish()"}), ledger.Ledger.add
    run(study)
    write(study / "tasks/add/oracle/REFERENCE.md", "Still exact.")

    def add_and_die(self, table, **row):
        if table != "evaluations" or is_in_ledger:
            add(self, table, **row)
        if table == "evaluations":
            raise KeyboardInterrupt

    with monkeypatch.context() as dying, pytest.raises(KeyboardInterrupt):
        dying.setattr(ledger.Ledger, "add", add_and_die)
        commands.amend(study, "a new reference")
    assert commands.verify(study) == (1, [])
    run(study)
    [(receipt,)] = rows(study, "SELECT receipt FROM evaluations WHERE rowid > 1")
    assert (study / "runs/main/RD0001/evaluation_receipt.json").read_text() == receipt


def test_a_trial_outlasts_a_power_cut_and_its_case_is_built_again(tmp_path, power_cut):
    before = engine_eval.evaluate(out=tmp_path, captures=200)
    trial = (tmp_path / "trial.json").read_bytes()
    power_cut(tmp_path)
    with pytest.raises(engine_eval.EvalError, match="broken"):
        engine_eval.evaluate(out=tmp_path, phase="score", resume=True)
    assert engine_eval.evaluate(out=tmp_path, captures=200, resume=True) == before
    assert (tmp_path / "trial.json").read_bytes() == trial


def test_ask_draws_its_world_again_after_a_power_cut(user):
    before = user.ask().report
    for path in filter(Path.is_file, user.out.glob("case/evidence/*/*")):
        path.write_bytes(b"")
    assert user.ask("--resume").report == before
    assert user.stored("asked.jsonl").count('"event": "asked"') == 12


def test_a_workspace_is_whole_after_a_power_cut(tmp_path, power_cut):
    from engine_eval.retrieval import workspace
    from engine_eval.retrieval.origin import Origin

    write(tmp_path / "home/notes/lathe.md", "The lathe is blue.")
    with workspace.opened(tmp_path / "workspace", reuse=False) as space:
        space.fill(Origin(tmp_path / "home").copy)
    power_cut(space.path)
    assert [document.body for document in space.scan().documents.values()] == ["The lathe is blue."]
