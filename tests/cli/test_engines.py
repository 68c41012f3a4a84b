"""Choosing an engine, and what becomes of one that misbehaves."""

import json

import pytest

from tests.harness import CHANGED_RULES, PLAIN

NOTHING = "def answer(request, context): pass"


def test_an_installed_engine_that_returns_nothing_passes_the_gate_and_misses_the_bar(shell):
    shell.engine(NOTHING)
    done = shell.score("--engine=real")
    assert done.status == 0
    assert done.stdout.startswith("Engine: theirs (their-package 1.2)\n")
    assert done.stdout.endswith("Verdict: gate passed, bar not met\n")
    assert done.report["runs"]["I1"]["recall"]["count"] == 0
    assert shell.score("--engine=real", "--require-bar").status == 1


@pytest.mark.parametrize("command", [("run", "--engine=real"), ("sweep",)])
def test_no_bundled_engine_stands_in_for_one_that_is_not_installed(bare, command):
    bare(*command, "--out", bare.out).assert_refused(2, "--engine=rules", "init engine")
    assert not bare.out.exists()


def test_a_self_test_says_so_and_cannot_be_held_to_the_bar(shell):
    shell.score("--require-bar").assert_refused(2, "--require-bar needs an engine")
    assert "self-test" in shell.score().report["verdict"]


def test_several_engines_are_listed_unless_one_is_named_real(shell):
    shell.install("one", PLAIN + NOTHING, engines="first")
    shell.install("two", PLAIN + NOTHING, engines="second")
    shell.score("--engine=real").assert_refused(2, "first (one)", "second (two)")
    shell.install("three", PLAIN + NOTHING, engines="real")
    assert shell.score("--engine=real").report["engine"]["distribution"] == "three"


def test_a_name_claimed_twice_is_reported_and_can_be_settled(shell):
    shell.install("impostor", PLAIN + NOTHING, engines="key")
    shell.score().assert_refused(2, "claimed by engine-eval and impostor")
    assert "claimed by" in shell("plugins").stdout
    assert shell.score("--disable-plugin=impostor:key").report["engine"]["selfTest"]
    # Only the bundled plugin is handed the answers.
    assert not shell.score("--disable-plugin=engine-eval:key").report["engine"]["selfTest"]


def test_listing_plugins_imports_none(bare):
    bare.install("broken", "raise SystemExit(9)", engines="bad")
    done = bare("plugins")
    assert done.status == 0
    assert ["engine", "bad", "broken", "1.2"] in map(str.split, done.stdout.splitlines())


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "engine 'theirs' failed to load: ModuleNotFoundError"),
        ("@hookimpl\ndef open_engien(context): pass", "unknown hook 'open_engien'"),
        ("def open_engine(context): pass", "has no open_engine function marked"),
        ("@hookimpl\ndef open_engine(context): return 3", "open_engine returned int"),
        ("def answer(request, context): raise KeyError('oops')", "raised KeyError: 'oops'"),
        (
            "def answer(request, context): return 42",
            "broke the contract: Input should be a valid dictionary",
        ),
        (
            "def answer(request, context): return {'joints': [{}]}",
            "broke the contract: joints[0].id: Field required",
        ),
        ("def answer(request, context): return {'nonsense': 1}", "no field of a result"),
        ("def answer(request, context): return {'joints': {1, 2}}", "no JSON form"),
        ("import os\ndef answer(request, context): os._exit(7)", "exited with status 7"),
        ("import os\ndef answer(request, context): os.abort()", "was killed by SIGABRT"),
    ],
)
def test_a_broken_engine_fails_its_runs_and_is_never_replaced(shell, source, cause):
    shell.engine(source)
    shell.env["TMPDIR"] = str(shell.folder)
    done = shell.score("--engine=real", "--require-bar")
    assert (done.status, list(shell.folder.glob("ee-*"))) == (4, [])
    assert cause in done.stdout and "logs/pass-1.log" in done.stdout
    assert done.report["engine"]["name"] == "theirs"
    assert [(run["failed"], run["recall"]["value"]) for run in done.report["runs"].values()] == [
        (True, 0)
    ] * 6


def test_an_error_in_one_run_costs_that_run_alone(shell):
    shell.engine(
        "def change(view, request, context): assert request.from_ == 'inquiry'", CHANGED_RULES
    )
    done = shell.score("--engine=real", "--require-bar")
    assert done.status == 4
    assert [name for name, run in done.report["runs"].items() if run["failed"]] == ["N1", "N2"]
    assert "AssertionError" in (shell.out / "logs" / "pass-1.log").read_text()


def test_prints_progress_parameters_and_unknown_fields_pass_through(shell):
    shell.engine(
        """
        import os
        def answer(request, context):
            print("chatter")
            os.system("echo from a child")
            context.progress("half way")
            return {"run": {"parameters": context.params}, "mine": True}
        """
    )
    assert (
        shell.score("--engine=real", "--param", "n=3", "--param", "s=x=y", "--param=l=[1]").status
        == 0
    )
    result = json.loads((shell.out / "results" / "I1.json").read_text())
    assert result == {"run": {"parameters": {"n": 3, "s": "x=y", "l": [1]}}, "mine": True}
    assert (shell.out / "logs" / "pass-1.log").read_text().startswith("chatter\nfrom a child\n")


def test_an_engine_that_depends_on_the_hash_seed_misses_the_bar(shell):
    shell.engine(
        """
        def change(view, request, context):
            for joint in view["joints"]:
                joint["identityHash"] = str(hash(joint["claim"]))
        """,
        CHANGED_RULES,
    )
    report = shell.score("--engine=real").report
    assert not report["determinism"]["equal"]
    assert "the two passes disagree" in report["bar"]["unmet"][0]


def test_an_engines_text_stays_text(shell):
    shell.engine(
        r"def answer(request, context): raise ValueError('\x1b[2J<img src=x>|[a](b)\n# h \ud800')"
    )
    done = shell.score("--engine=real")
    assert done.status == 4
    assert "\x1b" not in done.stdout and r"\x1b[2J" in done.stdout
    assert r"\<img src=x\>\|\[a\](b)\\n\# h" in (shell.out / "report.md").read_text()
