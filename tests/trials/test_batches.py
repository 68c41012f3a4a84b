"""Several Trials at once: here and on a cluster, killed and resumed, and compared."""

import json
import signal
import subprocess
from xml.etree import ElementTree

import psutil
import pytest

from engine_eval import EvalError
from engine_eval.trials.batch_plan import parse_variants
from tests.cluster import cluster, wait_until
from tests.harness import CHANGED_RULES, Shell

SMALL = "--eval-captures=200"
THREE = (SMALL, "--variant=gen:1-3", "--jobs=2")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A batch of `rules` on three Cases. Tests only read it."""
    shell = Shell(tmp_path_factory.mktemp("batch"))
    return shell.run("--engine=rules", *THREE, "--junit=out/junit.xml")


def stored(shell):
    return {
        path.parent.name: path.stat().st_mtime_ns for path in shell.out.glob("trials/*/trial.json")
    }


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a", ["a"]),
        (" a , b,gen:2-4,", ["a", "b", "gen:2", "gen:3", "gen:4"]),
        ("gen:07-7", ["gen:7"]),
        ("gen:1–2,gen:5..6", ["gen:1", "gen:2", "gen:5", "gen:6"]),
    ],
)
def test_lists_and_ranges(text, names):
    assert parse_variants(text, 1) == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gen:3-1", "a range rises"),
        ("gen:1-3,gen:02", "gen:2 twice"),
        (",", "a name"),
        ("gen:1-99999999999", "limit"),
    ],
)
def test_bad_lists(text, cause):
    with pytest.raises(EvalError, match=cause):
        parse_variants(text, 1)


def test_each_trial_has_a_whole_folder_and_the_page_links_to_it(whole):
    report = whole.report
    assert (whole.status, report["kind"]) == (0, "batch")
    recall = report["measures"]["recall"]
    assert (recall["count"], recall["of"], recall["high"]) == (81, 81, 1) and 0 < recall["low"] < 1
    page = (whole.out / "report.html").read_text()
    for number, trial in enumerate(report["trials"], 1):
        own = json.loads((whole.out / trial["folder"] / "report.json").read_text())
        assert (own["variant"], own["verdict"]) == (f"gen:{number}", trial["verdict"])
        assert f'href="{trial["folder"]}/report.html"' in page
    assert len(list(ElementTree.parse(whole.out / "junit.xml").iter("testcase"))) == 3


def test_compare_gives_the_gain_with_its_interval(whole, bare):
    shallow = bare.run("--engine=rules", *THREE, "--variant=gen:1-4", "--param=followDepth=1")
    assert "4/4     missed chain-second-link in I1" in shallow.stdout
    better, worse = bare("compare", "out", whole.out), bare("compare", whole.out, "out")
    assert (better.status, worse.status) == (0, 1)
    assert "recall: 0.815 to 1.000, a difference of +0.185 [" in better.stdout
    assert "left out: 1 Case that only one batch has" in better.stdout
    assert "Lost: now missed chain-second-link in I1, on 3 of 3 Cases" in worse.stdout
    bare("compare", "out", "out/trials/gen-1-r1").assert_refused(2, "not comparable")


def test_a_failed_trial_stays_in_every_denominator(shell):
    shell.engine("def answer(request, context): raise SystemExit(9)")
    done = shell.score("--engine=real", "--repeats=2")
    assert done.status == 4
    measures = done.report["measures"]
    assert [
        (measures[name]["count"], measures[name]["of"])
        for name in ("recall", "barMet", "gatePassed")
    ] == [(0, 54), (0, 2), (0, 2)]
    assert shell("rescore", "out").report == done.report

    (shell.out / "trials/a-r2/trial.json").unlink()
    again = shell("rescore", "out")
    assert (again.status, again.report["measures"]["recall"]["of"]) == (3, 54)
    assert "has not been run" in again.stdout


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_batch_resumes_without_running_a_finished_trial_again(whole, bare, how):
    bare.engine("def change(view, request, context): pass", CHANGED_RULES)
    flags = ("--engine=real", *THREE)
    with subprocess.Popen(
        bare.command("run", "--out=out", *flags), env=bare.env, cwd=bare.folder
    ) as running:
        wait_until(lambda: stored(bare), running)
        workers = psutil.Process(running.pid).children(recursive=True)
        running.send_signal(how)
    assert psutil.wait_procs(workers, timeout=30)[1] == []
    finished = stored(bare)
    assert 0 < len(finished) < 3
    done = bare.run(*flags, "--resume")
    assert stored(bare).items() > finished.items()
    assert done.report["measures"] == whole.report["measures"]


def test_resume_refuses_whatever_changed_and_loses_nothing(bare):
    bare.engine("import helper\ndef answer(request, context): pass")
    (bare.site / "helper.py").write_text("")
    flags = ("--engine=real", SMALL, "--variant=a,b", "--jobs=2")
    bare.run(*flags)
    finished = stored(bare)
    for more, cause in [
        ("--param=depth=2", "its parameters"),
        ("--eval-captures=201", "the Case"),
        ("--engine=rules", "the system or its code"),
        ("--variant=a,gen:1", "leave out the finished Trial"),
        ("--variant=a", "holds a batch"),
    ]:
        bare.run(*flags, "--resume", more).assert_refused(2, "cannot resume", cause)
    bare.run(*flags, "--variant=a,c").assert_refused(2, "no variant is named 'c'")
    assert bare.run(*flags, "--resume", "--require-bar").status == 1
    (bare.site / "helper.py").write_text("CHANGED = True")
    bare.run(*flags, "--resume").assert_refused(2, "its code")
    assert stored(bare) == finished


def test_one_trial_is_resumed_too(shell):
    first = shell.score().report
    assert shell.score("--resume").report == first
    shell.score("--resume", "--param=x=1").assert_refused(2, "its parameters")
    assert shell.score().report["determinism"] != first["determinism"]


def test_a_cluster_gives_the_same_measures(whole, bare):
    bare.engine("def change(view, request, context): pass", CHANGED_RULES)
    with cluster(bare.folder) as (address, _):
        done = bare.run("--engine=rules", *THREE, "--scheduler", address)
        assert (done.status, done.report["measures"]) == (0, whole.report["measures"])
        # The workers do not have this engine.
        bare.run("--engine=theirs", SMALL, "--scheduler", address).assert_refused(
            2, "no engine is named 'theirs'"
        )
