import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import jsonschema
import pytest

import engine_eval


def test_results_fit_the_published_schema_and_resolve(shell):
    shell.score("--engine=rules")
    schemas = json.loads(shell("schema").stdout)
    path = shell.out / "results" / "I1.json"
    result = json.loads(path.read_text())
    jsonschema.validate(result, schemas["InvestigationView"])
    for request in json.loads((shell.out / "case.json").read_text())["requests"].values():
        jsonschema.validate(request, schemas["RunRequest"])
    with pytest.raises(jsonschema.ValidationError, match="noteId"):
        jsonschema.validate({"caseId": "c", "from": "note-claim"}, schemas["RunRequest"])
    assert shell("resolve", path, "--out", shell.out).status == 0

    spans = result["joints"][0]["support"][:2]
    spans[0]["value"] += "!"
    path.write_text("\ufeff" + json.dumps(spans, indent=1), newline="\r\n")
    done = shell("resolve", path, "--out", shell.out)
    assert done.status == 1
    assert done.stdout.startswith(f"span {spans[0]['id']}") and done.stdout.endswith(
        "1 of 2 spans resolve\n"
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "not valid JSON"),
        (b"\xff", "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[{}]", "[0].id: Field required"),
        (b'{"verdict": 1}', "neither a result nor a list of spans"),
    ],
    ids=range(5),
)
def test_resolve_names_a_bad_file_and_the_cause(shell, content, cause):
    (shell.folder / "given.json").write_bytes(content)
    shell("resolve", "given.json", "--out", shell.out).assert_refused(2, "given.json", cause)


def test_a_terminal_shows_progress(shell):
    ours, theirs = pty.openpty()
    command = shell.command("run", "--out", shell.out, "--eval-phase=score")
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env={**shell.env, "TERM": "xterm"}
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"Pass 1 of 2" in shown and b"gate passed, bar met" in shown


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "engine_eval", "--help"],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pydantic", "jinja2", "rich.console", "numpy", "engine_eval._native"}


def test_every_export_exists():
    assert all(getattr(engine_eval, name) is not None for name in engine_eval.__all__)
    assert not hasattr(engine_eval, "CaseRecord")
