"""Which environment variables reach a guarded program."""

import json
import sys

import pytest

from engine_eval.host.limits import Limits
from engine_eval.host.system import System, SystemOptions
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
    assert withheld_variables(Limits(allow_connect=(("localhost", 1),))) == withheld_variables(
        Limits()
    )


@pytest.mark.parametrize(
    ("value", "is_secret"),
    [
        ("postgresql://app:hunter2@db.example/main", True),
        ("redis://:1234@cache.example", True),
        ("https://hooks.chat.example/services/T000/B000/a1B2c3D4e5F6g7H8i9", True),
        ("https://chat.example/api/webhooks/1234/a1B2c3D4e5F6g7H8i9", True),
        ("https://store.example/box?sv=2&sig=a1B2c3", True),
        ("Server=db;User Id=app;Password=hunter2", True),
        ('{"client_secret": "hunter2"}', True),
        ("sk-proj-a1B2c3D4e5F6g7H8i9J0", True),
        ("-----BEGIN RSA PRIVATE KEY-----", True),
        ("postgresql://app@db.example:5432/main", False),
        ("http://localhost:8080/users/@me", False),
        ("ssh://git@code.example/team/hooks.git", False),
        ("--max_tokens=5 --monkey=1", False),
        ("/usr/bin:/opt/sk-learn-and-other-tools/bin", False),
    ],
)
def test_a_value_marks_a_secret(monkeypatch, value, is_secret):
    monkeypatch.setenv("MY_SETTING", value)
    assert ("MY_SETTING" in withheld_variables(Limits())) == is_secret
    assert "MY_SETTING" not in withheld_variables(Limits(env=("MY_SETTING",)))


def test_a_report_names_a_system_without_its_keys():
    command = [
        sys.executable,
        "--api-key",
        "a1B2c3D4e5",
        "--db=redis://:hunter2@localhost",
        "--depth",
        "12345678",
    ]
    params = {
        "apiKey": "a1B2c3D4e5",
        "key": "title",
        "more": {"url": "http://me:hunter2@localhost"},
    }
    info = System("engine", SystemOptions(command=command, params=params), default="key").info()
    assert info.name.endswith("--api-key '***' --db=redis://localhost --depth 12345678")
    assert info.params == {"apiKey": "***", "key": "title", "more": {"url": "http://localhost"}}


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
