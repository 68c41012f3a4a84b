import json
import signal
import subprocess
import time

import pytest

from engine_eval.common.folder import claimed


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--eval-captures=199", "at least 200"),
        ("--eval-captures=99999999999", "at most"),
        ("--variant=c", "no variant is named 'c'"),
        ("--eval-phase=both", "build, score, all"),
        ("--engine=absent", "available: key, rules"),
        ("--engine=", "no engine is named"),
        ("--disable-plugin=absent", "no plugin is named 'absent'"),
        ("--param=novalue", "NAME=VALUE"),
        ("--filler-from=absent", "absent is not a folder"),
        ("--filler-from=site", "holds no .mhtml"),
    ],
)
def test_bad_usage_leaves_the_last_case(shell, flag, cause):
    before = (shell.out / "case.json").read_bytes()
    shell.run(flag).assert_refused(2, cause)
    assert (shell.out / "case.json").read_bytes() == before


def test_someone_elses_folder_is_left_alone(bare):
    bare.out.mkdir()
    (bare.out / "report.md").write_text("mine")
    bare.run().assert_refused(2, str(bare.out), "did not make")
    assert [path.read_text() for path in bare.out.iterdir()] == ["mine"]


def test_a_rebuild_keeps_files_that_the_user_added(shell):
    (shell.out / "old-report.json").write_text("mine")
    assert shell.run("--eval-phase=build", "--eval-captures=201").status == 0
    assert (shell.out / "old-report.json").read_text() == "mine"


def test_score_needs_a_case(bare):
    bare.score().assert_refused(2, "there is no Case", "--eval-phase=build")
    assert not bare.out.exists()


def test_score_refuses_to_pass_one_variant_off_as_another(shell):
    shell.score("--variant=b").assert_refused(2, "variant a with 200 Captures")


def test_two_commands_cannot_share_a_folder(shell):
    with claimed(shell.out):
        shell.score().assert_refused(2, "another engine-eval command")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("profile/manifest.jsonl", "Manifest is broken"),
        ("case.json", "case record is broken"),
        ("profile/case.db", "case.db"),
        ("profile/exhibits/*.txt", "changed after the build"),
    ],
)
def test_a_damaged_case_gives_no_verdict(shell, pattern, cause):
    path = next(shell.out.glob(pattern))
    path.write_bytes(path.read_bytes()[:-40])
    shell.score().assert_refused(3, cause)


def test_a_case_from_a_later_release_is_named_as_such(shell):
    record = json.loads((shell.out / "case.json").read_text())
    (shell.out / "case.json").write_text(json.dumps(record | {"formatVersion": 99}))
    shell.score().assert_refused(2, "format version 99")


def test_an_unreadable_page_is_named_and_left_out(bare):
    pages = bare.folder / "pages"
    (pages / "deeper").mkdir(parents=True)
    page = "<meta charset=windows-1252><p>caf\xe9\r\n--\r\n".encode("cp1252")
    (pages / "deeper" / "A PAGE.HTML").write_bytes(page)
    (pages / "junk.mhtml").write_bytes(bytes(range(256)))
    (pages / "gone.mht").symlink_to("nowhere")
    done = bare.run("--eval-phase=build", "--eval-captures=200", "--filler-from", pages)
    assert done.status == 0
    assert "201 Captures (1 of them yours)" in done.stdout and "Left out 2 files" in done.stdout
    assert "gone.mht: No such file" in done.stdout and "junk.mhtml: " in done.stdout
    entries = map(json.loads, (bare.out / "profile" / "manifest.jsonl").read_text().splitlines())
    [entry] = [entry for entry in entries if entry.get("url") == "file:///A%20PAGE.HTML"]
    assert page in (bare.out / "profile" / entry["path"]).read_bytes()
    assert "café" in (bare.out / "profile" / entry["textPath"]).read_text()


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_build_leaves_the_last_good_case(shell, how, status):
    command = shell.command("run", "--out", shell.out, "--eval-captures=100000")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as build:
        while not any(shell.out.glob(".next/profile/exhibits/*")):
            assert build.poll() is None
            time.sleep(0.01)
        build.send_signal(how)
        assert build.wait() == status
        assert build.stderr.read() == ("engine-eval: interrupted\n" if status == 130 else "")
    done = shell.score()
    assert (done.status, done.report["build"]["captures"]) == (0, 200)
    assert not (shell.out / ".next").exists()
