"""The plan is frozen, the oracles are tried, and nobody sees what they should not."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import uuid
import venv
from pathlib import Path
from unittest.mock import Mock

import pytest

from engine_eval import EvalError
from engine_eval.common.folder import claimed
from engine_eval.host.program_files import module_files
from engine_eval.study import commands
from tests.host.probe import needs_kernel_layers
from tests.study.builder import ORACLE, arms_of, outputs, report_of, rows, run, write, write_study


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path / "study", {"only": "finish()"})


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda oracle: write(oracle / "validation/wrong_near/results.json", '{"sum": 6}'),
            "accepted wrong_near",
        ),
        (
            lambda oracle: write(oracle / "validation/correct_six/results.json", "{}"),
            r"rejected correct_six \(the criterion sum fails",
        ),
        (lambda oracle: shutil.rmtree(oracle / "validation/wrong_far"), "lacks its seeded outputs"),
        (lambda oracle: write(oracle / "evaluate.py", "print('{}')"), "returned nonsense"),
    ],
)
def test_an_oracle_that_fails_its_validation_stops_the_study(study, spoil, cause):
    spoil(study / "tasks/add/oracle")
    with pytest.raises(EvalError, match=cause) as refused:
        run(study)
    assert refused.value.exit_code == 3
    assert not (study / "runs/main").exists()


def test_a_change_needs_an_amendment_and_an_amended_oracle_judges_again(study):
    edit(study / "arms/only.py", "finish()", "finish(odd=True)")
    assert arms_of(run(study))["only"]["y"]["value"] == 1
    edit(study / "study.toml", "[envelope]", "# A comment changes nothing.\n[envelope]")
    run(study)
    edit(study / "study.toml", "[envelope]", "repeats = 2\n[envelope]")
    edit(
        study / "tasks/add/oracle/evaluate.py",
        '{"sum": told',
        '{"even": "odd" not in told, "sum": told',
    )
    with pytest.raises(EvalError, match="frozen: the plan, the oracle of add"):
        run(study)
    assert commands.amend(study, "stricter")[:2] == (["the plan", "the oracle of add"], 0)
    report = report_of(study)
    assert [(made["attempts"], made["y"]) for made in report["runs"]] == [
        (["completed"], 0),
        ([], None),
    ]
    assert (report["amendments"][0]["reason"], arms_of(run(study))["only"]["notFinished"]) == (
        "stricter",
        0,
    )


def test_an_amended_arm_runs_again_and_its_old_runs_are_kept_apart(tmp_path):
    study = write_study(tmp_path, {"broken": "sys.exit(1)", "sound": "finish()"}, "rerun_limit = 0")
    run(study)
    edit(study / "arms/broken.py", "sys.exit(1)", "finish()")
    edit(study / "study.toml", "[tasks.add]", "family = 'only a label'\n[tasks.add]")
    assert commands.amend(study, "a typo")[1] == 1
    report = run(study)
    assert [(arm["y"]["count"], arm["runs"]) for arm in arms_of(report).values()] == [
        (1, 1),
        (1, 1),
    ]
    assert (report["runsDroppedByAmendment"], commands.verify(study)) == (1, (3, []))


def test_undoing_an_amendment_brings_back_the_runs_that_it_replaced(study, bare):
    first = run(study)["runs"]
    edit(study / "arms/only.py", "finish()", "finish(sum=0)")
    commands.amend(study, "an idea")
    second = run(study)["runs"]
    assert [(made["run"], made["y"]) for made in first + second] == [("RD0001", 1), ("RD0002", 0)]
    edit(study / "arms/only.py", "finish(sum=0)", "finish()")
    assert "brings back 1 run" in bare("study", "amend", study, "--reason=a bad idea").stdout
    assert (report_of(study)["runs"], run(study)["runs"]) == (first, first)
    edit(study / "arms/only.py", "finish()", "finish(sum=0)")
    commands.amend(study, "no second roll of the dice")
    assert (run(study)["runs"], commands.verify(study)) == (second, (2, []))


def test_code_outside_the_study_is_frozen_too(tmp_path, study, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    edit(
        study / "study.toml", 'only.py"', f'only.py {tmp_path}/agent.sh"\nmodules = ["agent_core"]'
    )
    for name in ("agent.sh", "agent_core.py"):
        write(tmp_path / name, "")
    run(study)
    for name in ("agent.sh", "agent_core.py"):
        write(tmp_path / name, "# edited")
        assert commands.verify(study)[1] == ["the files of arms.only was changed with no amendment"]
        write(tmp_path / name, "")


def test_modules_are_those_of_the_studys_own_python(tmp_path):
    venv.create(tmp_path / "own")
    [site] = tmp_path.glob("own/lib/*/site-packages")
    write(site / "agent/core.py", "")
    python = str(tmp_path / "own/bin/python")
    assert [module_files(name, python) for name in ("agent.core", "pytest")] == [
        [site / "agent/core.py"],
        [],
    ]


def test_a_raised_limit_gives_more_attempts(study):
    edit(
        study / "arms/only.py",
        "finish()",
        "assert os.environ['ENGINE_EVAL_ATTEMPT'] == '2'; finish()",
    )
    edit(study / "study.toml", "[envelope]", "rerun_limit = 0\n[envelope]")
    report = run(study)
    assert (report["runs"][0]["y"], "not guarded" in report["verdict"]) == (0, False)
    edit(study / "study.toml", "limit = 0", "limit = 1")
    commands.amend(study, "an outage")
    assert (run(study)["runs"][0]["y"], commands.verify(study)) == (1, (1, []))


def test_a_slow_oracle_keeps_no_finished_attempt_out_of_the_ledger(tmp_path):
    arms = {
        name: f"time.sleep({wait}); finish(oracle='import time; time.sleep(60)')"
        for name, wait in (("a", 0), ("b", 0.5))
    }
    study = write_study(tmp_path, arms)

    def stop_once_both_have_ended(stage, *_):
        if rows(study, "SELECT status FROM attempts") == [("completed",)] * 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(study, jobs=2, progress=stop_once_both_have_ended)
    assert [made["y"] for made in report_of(study)["runs"]] == [None, None]


def test_a_ledger_that_was_edited_or_lost_gives_no_report(study):
    run(study)
    commands.intervene(study, "RD0001", 1, "")
    (study / "runs/main/RD0002").mkdir()
    (study / "arms/only.py").rename(study / "moved.py")
    with sqlite3.connect(study / "study.db") as ledger:
        ledger.executescript("UPDATE assignments SET basis = 'another'; DELETE FROM interventions")
    causes = (
        "cannot be hashed again",
        "RD0002 is not in the ledger",
        "the ledger lacks",
        "its arm or task",
    )
    assert all(
        cause in change for cause, change in zip(causes, commands.verify(study)[1], strict=True)
    )
    with pytest.raises(EvalError, match="its arm or task in the ledger was changed"):
        report_of(study)
    (study / "moved.py").rename(study / "arms/only.py")
    write(study / "study.db", "")
    for command in (run, commands.verify):
        with pytest.raises(EvalError, match="shows that runs were made"):
            command(study)


def test_a_trial_leaves_a_users_own_folder_alone(study):
    write(study / "trial/patients.csv", "mine")
    with pytest.raises(EvalError, match="did not make"):
        run(study, trial=True)
    assert (study / "trial/patients.csv").read_text() == "mine"


def test_a_trial_keeps_the_one_before_it_and_any_file_of_the_users(study):
    run(study, trial=True)
    write(study / "trial/notes.txt", "mine")
    first = (study / "trial/reports/report.json").read_bytes()
    assert len(run(study, trial=True)["runs"]) == 1
    assert (study / "trial/notes.txt").read_text() == "mine"
    assert (study / "trial/earlier/1/reports/report.json").read_bytes() == first
    assert list(study.glob("trial/earlier/1/runs/*/*/out/results.json"))


def test_the_output_of_an_abandoned_attempt_is_kept(study, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("engine_eval.study.runner.sync_tree", Mock(side_effect=KeyboardInterrupt))
        run(study)
    assert run(study)["runs"][0]["attempts"] == ["abandoned", "completed"]
    assert list(study.glob("runs/*/*/logs/out-before-attempt-2/results.json"))


@needs_kernel_layers
def test_no_run_finds_what_another_left_in_shared_memory_or_the_report_says_so(study):
    left = Path("/dev/shm", uuid.uuid4().hex)
    edit(study / "arms/only.py", "finish()", f"open({str(left)!r}, 'x'); finish()")
    edit(study / "study.toml", "[envelope]", "repeats = 2\nrerun_limit = 0\n[envelope]")
    report = run(study, jobs=1)
    was_shared = left.exists()
    left.unlink(missing_ok=True)
    assert (report["privateShm"], arms_of(report)["only"]["y"]["count"]) == (
        (False, 1) if was_shared else (True, 2)
    )
    namespace = [
        "unshare",
        "-m" if os.geteuid() == 0 else "-Urm",
        "mount",
        "-t",
        "tmpfs",
        "tmpfs",
        "/dev/shm",
    ]
    assert was_shared == bool(subprocess.run(namespace, capture_output=True).returncode)
    assert ("shared /dev/shm" in (study / "reports/report.md").read_text()) == was_shared


def test_verify_names_what_changed(study, bare):
    folder = outputs(study, run(study), "only")
    assert bare("study", "verify", study).status == 0
    edit(folder / "out/results.json", "6", "7")
    edit(folder / "evaluation_receipt.json", '"attempt": 1', '"attempt": 2')
    write(folder / "out/new.txt", "")
    done = bare("study", "verify", study)
    assert done.status == 3
    for named in (
        "results.json was changed",
        "evaluation_receipt.json was changed",
        "new.txt was added",
    ):
        assert named in done.stdout
    with sqlite3.connect(study / "study.db") as ledger:
        ledger.execute("UPDATE evaluations SET receipt = receipt || ' '")
    assert commands.verify(study)[1] == ["RD0001: its receipt in the ledger was changed"]


def test_a_trial_freezes_nothing_and_a_split_runs_alone(tmp_path):
    study = write_study(tmp_path, {"only": "finish()"}, tasks=["add", "more\nsplit = 'held'"])
    assert run(study, trial=True)["trial"]
    edit(study / "arms/only.py", "finish()", "finish(sum=0)")
    report = run(study, split="held")
    assert (arms_of(report, "held")["only"]["y"]["value"], report["splitsNotRun"]) == (0, ["main"])


def test_a_second_run_at_the_same_time_is_refused(study, bare):
    with claimed(study / "runs"):
        bare("study", "run", study).assert_refused(2, "another engine-eval command")


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("seconds = 20", "seconds = 0", "envelope.seconds"),
        ("[envelope]", "repeets = 2\n[envelope]", "repeets: unknown field"),
        (
            "[envelope]",
            "[weights]\nbaseline = 0.5\n[envelope]",
            "weights: the five weights must add up to 1",
        ),
        ("python arms", "no-such-program arms", "arms.only.command"),
        ("only.py", "olny.py", "arms.only.command: arms/olny.py is no file"),
        ("[tasks.add]", "env = ['NEVER_SET']\n[tasks.add]", "arms.only.env"),
        ("[tasks.add]", "files = ['gone.py']\n[tasks.add]", "arms.only.files"),
        ("[tasks.add]", "files = ['tasks/add/oracle']\n[tasks.add]", "arms.only.files"),
        ("[tasks.add]", "allow_read = ['tasks']\n[tasks.add]", "arms.only.allow_read"),
        ("[tasks.add]", "allow_connect = ['localhost']\n[tasks.add]", "arms.only.allow_connect"),
        ("[tasks.add]", "modules = ['json.typo']\n[tasks.add]", "arms.only.modules"),
        ("[tasks.add]", "modules = ['absent']\n[tasks.add]", "arms.only.modules"),
        (
            "[tasks.add]",
            "[contract]\nrerun = 'pyhton out/analysis.py'\n[tasks.add]",
            "contract.rerun: 'pyhton'",
        ),
        (
            "[tasks.add]",
            "[contract]\nrerun = 'python again.py'\n[tasks.add]",
            "contract.rerun: again.py",
        ),
        ("[tasks.add]", "[tasks.add]\ninterrupt_after = 20", "tasks.add.interrupt_after"),
        ("[tasks.add]", "[tasks.other]", "tasks.other"),
        (
            "[tasks.add]",
            "[environment]\npins = 'pins.txt'\n[tasks.add]",
            "environment: pluggy==0.1 is pinned",
        ),
    ],
)
def test_a_bad_plan_is_refused_by_field(study, old, new, field):
    write(study / "pins.txt", "pluggy==0.1\n")
    edit(study / "study.toml", old, new)
    with pytest.raises(EvalError, match=field):
        run(study)
    assert not (study / "study.db").exists()


@needs_kernel_layers
def test_an_arm_and_its_rerun_see_no_oracle_or_other_run_and_the_oracle_no_arm(
    tmp_path, monkeypatch
):
    study = tmp_path / "study"
    secrets = [
        str(study / name)
        for name in (
            "tasks/add/oracle/evaluate.py",
            "study.db",
            "runs/main/RD0001/out/results.json",
            "copy/tasks/add/oracle/evaluate.py",
        )
    ]
    peek = f"""
import json
def can_read(path):
    try: return bool(open(path))
    except PermissionError: return False
    except FileNotFoundError: return False
read = [path for path in {secrets!r} if can_read(path)]
"""
    spy = f"""{peek}
finish(read=read, rerun={peek + "json.dump(dict(sum=sum(json.load(open('input/numbers.json'))), read=read, env=[True, False]), open('out/results.json', 'w'))"!r},
       env=[name in os.environ for name in ("PASSED", "KEPT")])
os.symlink({secrets[0]!r}, "out/fetched")
os.symlink({str(study)!r}, "out/folder")
"""
    write_study(study, {"zebra": (spy, "env = ['PASSED']\nallow_read = ['.']")}, "repeats = 2")
    write_study(study / "copy", {"zebra": ""})
    told = "import os, sys\nprint(os.environ, sys.argv, list(os.walk('.')), open('contract.json').read(), file=sys.stderr)"
    write(study / "tasks/add/oracle/evaluate.py", f"{peek}\nassert not read\n{told}\n{ORACLE}")
    monkeypatch.setenv("PASSED", "value-to-keep-out")
    monkeypatch.setenv("KEPT", "1")
    assert arms_of(run(study, jobs=1))["zebra"]["reproducibility"]["value"] == 1
    second = study / "runs/main/RD0002"
    assert json.loads((second / "out/results.json").read_text()) == {
        "sum": 6,
        "read": [],
        "env": [True, False],
    }
    receipt = json.loads((second / "evaluation_receipt.json").read_text())
    assert (receipt["scientificSuccess"], receipt["execution"]["notCollected"]) == (
        True,
        ["fetched", "folder"],
    )
    assert not (second / "out/fetched").exists()
    seen = (second / "logs/oracle.log").read_text()
    assert "results.json" in seen and "zebra" not in seen
    assert b"value-to-keep-out" not in (study / "study.db").read_bytes()


@needs_kernel_layers
def test_an_arm_reaches_only_its_own_hosts_and_checks_only_if_allowed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        to = f"127.0.0.1:{server.getsockname()[1]}"
        code = f"""
import socket
finish()
checked = subprocess.run([sys.executable, "-m", "engine_eval", "study", "check"]).returncode
finish(checked=checked, error=socket.socket().connect_ex({server.getsockname()}))
"""
        report = run(
            write_study(
                tmp_path,
                {"trusted": (code, f"allow_connect = ['{to}']\nmay_check = true"), "other": code},
            )
        )
    told = [
        json.loads((outputs(tmp_path, report, arm) / "out/results.json").read_text())
        for arm in ("trusted", "other")
    ]
    assert [(result["checked"], result["error"]) for result in told] == [(0, 0), (2, 13)]
    assert [arm["refusedConnections"] for arm in arms_of(report).values()] == [[], [to]]
    assert report["allowed"]["trusted"]["connect"] == [to]
