"""Which environment variables reach a guarded program."""

import json

import pytest

from engine_eval.host.limits import Limits
from engine_eval.host.variables import withheld_variables

SECRETS = [
    "OPENAI_API_KEY",
    "AWS_SECRET_ACCESS_KEY",
    "HF_TOKEN",
    "PGPASSWORD",
    "db_pass",
    "myApiKey",
    "GITHUB_PAT2",
]
SETTINGS = [
    "PATH",
    "PWD",
    "MAX_TOKENS",
    "TOKENIZERS_PARALLELISM",
    "KEYBOARD",
    "TOKEN_LIMIT",
    "AUTHOR",
    "MONKEY",
]


@pytest.mark.parametrize("name", SECRETS + SETTINGS)
def test_a_name_marks_a_secret(monkeypatch, name):
    monkeypatch.setenv(name, "x")
    assert (name in withheld_variables(Limits())) == (name in SECRETS)
    assert not withheld_variables(Limits(allow_connect=(("localhost", 1),)))


def test_an_engine_gets_a_secret_only_by_name_and_no_report_has_its_value(shell):
    shell.env |= {
        "ONE_API_KEY": "value-one",
        "TWO_API_KEY": "value-two",
        "MY_SETTING": "value-three",
    }
    shell.engine(
        "import os\ndef answer(request, context): return {'subjects': [], 'names': sorted(os.environ)}"
    )
    done = shell.score("--engine=real", "--env=TWO_API_KEY")
    seen = json.loads((shell.out / "results/I1.json").read_text())["names"]
    assert ("ONE_API_KEY" in seen, "TWO_API_KEY" in seen, "MY_SETTING" in seen) == (
        False,
        True,
        True,
    )
    withheld = done.report["guard"]["envWithheld"]
    assert (
        "ONE_API_KEY" in withheld and "TWO_API_KEY" not in withheld and "ONE_API_KEY" in done.stdout
    )
    assert not [path for path in shell.out.glob("*.*") if "value-" in path.read_text()]
    shell.score("--env=NOT_SET_ANYWHERE").assert_refused(2, "no such variable")
    assert "hunter2" not in shell.score("--env=KEY=hunter2").stderr
