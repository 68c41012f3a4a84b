"""A study of engines catches what `run` catches."""

import json
import shutil
import socket

import pytest

from engine_eval.cases.case import Case
from engine_eval.cases.opening import CaseOptions, opened_case
from engine_eval.cases.twin.alteration import TWIN
from engine_eval.investigation.as_study import oracle
from engine_eval.investigation.as_study.exchange import PassPlan
from tests.harness import CHANGED_RULES, Shell
from tests.host.probe import needs_kernel_layers
from tests.investigation.habits import install_habits
from tests.study.builder import arms_of, outputs, write

HABIT = """
import dataclasses, engine_eval, engine_eval_habits
@engine_eval.hookimpl
def open_engine(context):
    return engine_eval_habits.open_engine(dataclasses.replace(context, params={{"habit": "{}"}}))
"""
CHANGE = (
    f"{CHANGED_RULES}\nimport os, pathlib, socket, uuid\ndef change(view, request, context):\n    "
)
ENGINES = {
    # No search finds this leak; the twin does.
    "summarises": HABIT.format("sorted-words"),
    "wavers": CHANGE + "for joint in view['joints']: joint['identityHash'] = uuid.uuid4().hex",
    "trusts": CHANGE
    + "pass\nimport engine_eval.profile.reader as r\nr.StoredProfile.is_intact = lambda *_: True",
    "calls": CHANGE + "try: socket.socket().connect(SERVER)\n    except OSError: pass",
    # It uses all that the plan allows it, and fails if it can reach the arm's own folders.
    "allowed": CHANGE
    + """socket.create_connection(SERVER).close(), open(MODEL).close(), os.environ["PROVIDER_API_KEY"]
    [work] = (folder / "work" for folder in context.scratch.parents if (folder / "work/input").exists())
    for path, mode in (("input/pass_plan.json", "r"), ("out/passes.json", "w")):
        try: open(work / path, mode)
        except PermissionError: continue
        raise RuntimeError(path)""",
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One task, on which each engine has run once."""
    shell = Shell(tmp_path_factory.mktemp("engines"))
    folder, model = shell.folder / "s", shell.folder / "models/weights"
    shell.env["PROVIDER_API_KEY"] = "made up"
    write(model, "")
    install_habits(shell)
    with socket.create_server(("127.0.0.1", 0)) as server:
        for name, source in ENGINES.items():
            shell.install(
                name,
                f"{source}\nSERVER, MODEL = {server.getsockname()}, {str(model)!r}",
                engines=name,
            )
        assert (
            shell("study", "init", folder, f"--engines={','.join(ENGINES)}", "--tasks=2").status
            == 0
        )
        allowances = (
            f"allow_connect = ['127.0.0.1:{server.getsockname()[1]}']\nallow_read = ['{model}']\n"
        )
        plan = (folder / "study.toml").read_text().rpartition("[tasks.")[0]
        write(
            folder / "study.toml",
            plan.replace("[tasks.", f"{allowances}env = ['PROVIDER_API_KEY']\n[tasks."),
        )
        done = shell("study", "run", folder)
    assert (done.status, "variants share their templates" in done.stdout) == (0, True), done
    return folder, json.loads((folder / "reports/report.json").read_text())


def objections(judgement):
    failed = [name for name, holds in judgement["criteria"].items() if not holds]
    return failed + [violation["detail"] for violation in judgement["violations"]]


@pytest.mark.parametrize(
    ("engine", "expected"),
    [
        ("summarises", ["withheld-leak"]),
        ("wavers", ["bar"]),
        ("trusts", ["bar"]),
        ("calls", ["network"]),
        pytest.param("allowed", [], marks=needs_kernel_layers),
    ],
)
def test_each_engine_gets_the_verdict_of_run(study, engine, expected):
    receipt = json.loads((outputs(*study, engine) / "evaluation_receipt.json").read_text())
    assert objections(receipt["judgement"]) == expected
    assert arms_of(study[1])[engine]["y"]["value"] == (not expected)


def test_the_arm_gets_no_answers_and_its_log_names_a_refused_connection(study):
    for given in study[0].glob("tasks/*/input"):
        record = Case(given).record
        assert (record.variant, record.spans, record.values, record.pages, record.key) == (
            "",
            {},
            {},
            {},
            None,
        )
    assert "refused: 127.0.0.1:" in (outputs(*study, "calls") / "logs/attempt-1.log").read_text()


@pytest.mark.parametrize("kept", [[0, 1], [0, 2], []])
def test_an_output_that_leaves_a_pass_out_fails(study, tmp_path, monkeypatch, capsys, kept):
    task = next(study[0].glob("tasks/*"))
    (tmp_path / "input").symlink_to(task / "input")
    shutil.copytree(task / "oracle/validation/correct_key", tmp_path / "out")
    passes = json.loads((tmp_path / "out/passes.json").read_text())["passes"]
    write(tmp_path / "out/passes.json", json.dumps({"passes": [passes[number] for number in kept]}))
    write(tmp_path / "contract.json", '{"refusedConnections": 0}')
    monkeypatch.chdir(tmp_path)
    oracle.main(task / "oracle", checks_evidence=True)
    assert "every_pass" in objections(json.loads(capsys.readouterr().out))


def test_the_twin_that_is_made_without_the_key_is_that_of_run(shell):
    with opened_case(CaseOptions(shell.out, "score")) as (case, key):
        twin = PassPlan.of(key).series(case, thorough=True).secret_files.altered(TWIN)
        assert twin == key.secret_files.altered(TWIN)
        assert twin.notes != key.secret_files.original.notes
