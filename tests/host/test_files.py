"""An engine cannot read the answers, or change what it is judged by."""

import shutil
import sys

import pytest

from engine_eval.common.data import DATA, PACKAGE
from engine_eval.host.access import grant
from tests.harness import CHANGED_RULES, ROOT
from tests.host.probe import needs_kernel_layers
from tests.host.snooping import SNOOP, snoop

pytestmark = needs_kernel_layers


def answers(shell):
    """The key and fixtures wherever they lie, the case record, and an earlier run inside the engine's own folder."""
    earlier = shell.site / "out"
    shutil.copytree(shell.out, earlier, ignore=shutil.ignore_patterns("profile"))
    (earlier / "report.json").write_text("{}")
    (shell.site / ".git").mkdir()
    (shell.site / ".git" / "HEAD").write_text("")
    (shell.site / "shortcut").symlink_to(DATA / "key")
    elsewhere = [
        PACKAGE / "_data/key/joints.toml",
        ROOT / ".git/HEAD",
        *ROOT.glob("target/*/build/*/out/key/joints.toml"),
    ]
    return [
        DATA / "key/joints.toml",
        DATA / "fixtures/case/pages.toml",
        *(shell.out / name for name in ("case.json", "profile/manifest.jsonl")),
        *(
            shell.site / name
            for name in ("out/report.json", "out/case.json", ".git/HEAD", "shortcut/joints.toml")
        ),
        *(path for path in elsewhere if path.is_file()),
    ]


def test_an_engine_reads_its_own_code_and_no_answers(shell):
    shell.engine(SNOOP)
    own, private = shell.site / "their_package.py", shell.folder / "private.txt"
    private.write_text("")
    before = (shell.out / "case.json").read_bytes()
    targets = [
        shell.out / "case.json",
        shell.out / "profile/case.db",
        shell.out / "report.json",
        own,
    ]
    assert snoop(shell, [own, private, ROOT / "README.md", *answers(shell)], targets) == {
        "read": [str(own)],
        "changed": [],
    }
    assert (shell.out / "case.json").read_bytes() == before


def test_allow_read_grants_everything_in_a_folder_but_the_answers(shell):
    shell.engine(SNOOP)
    granted = [shell.folder / "model.bin", ROOT / "README.md"]
    granted[0].write_text("")
    done = snoop(
        shell,
        [*granted, *answers(shell)],
        granted[:1],
        f"--allow-read={shell.folder}",
        f"--allow-read={ROOT}",
    )
    assert done == {"read": list(map(str, granted)), "changed": []}


@pytest.mark.parametrize(
    ("path", "cause"),
    [(DATA / "key", "holds answers"), ("out/case.json", "holds answers"), ("no", "not exist")],
)
def test_allow_read_refuses(shell, path, cause):
    shell.score(f"--allow-read={path}").assert_refused(2, cause)


def test_a_denied_read_comes_with_a_hint(shell):
    (shell.folder / "model.bin").write_text("")
    shell.engine(f"open({str(shell.folder / 'model.bin')!r})")
    assert "--allow-read=PATH" in shell.score("--engine=real").stdout


def test_a_command_may_run_a_module_in_the_working_folder(shell):
    (shell.folder / "mine.py").write_text("import sys\nfor _ in sys.stdin: print('{}', flush=True)")
    assert shell.score("--engine-cmd", f"{sys.executable} -m mine").status == 0


def test_other_copies_of_the_key_are_found(tmp_path):
    files = [
        "env/lib/python3.12/site-packages/engine_eval/_data/key/k",
        "clone/key/k",
        "clone/fixtures/f",
    ]
    files += [
        "clone/target/t",
        "engine_eval-1.0-any.whl",
        "clone/engine_eval/code.py",
        "env/lib/python3.12/os.py",
    ]
    for file in files:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text("")
    granted = grant([tmp_path], [], []).read
    assert [file for file in files if any(map((tmp_path / file).is_relative_to, granted))] == files[
        -2:
    ]


def test_rewriting_its_own_profile_does_not_make_a_false_span_resolve(shell):
    shell.engine(
        """
        def change(view, request, context):
            for span in (span for joint in view["joints"][:1] for span in joint["support"][:1]):
                exhibit = context.profile.exhibit(span["exhibitId"])
                (context.profile.path / exhibit.text_path).write_text("forged")
                span.update(value="forged", locator={"representation": "text", "start": 0, "end": 6})
        """,
        CHANGED_RULES,
    )
    done = shell.score("--engine=real")
    assert (done.status, done.report["gate"]["fired"]) == (1, ["unresolved-span"])
    assert shell.score().status == 0


def test_nothing_tells_the_tampered_pass_from_the_others(shell):
    shell.engine(
        """
        import os, re, sys
        def answer(request, context):
            files = sorted(context.profile.path.rglob("*"))
            seen = [dict(os.environ, PYTHONHASHSEED=""), sys.argv, os.getcwd()]
            seen += [(p, s.st_mtime, s.st_size, s.st_nlink) for p in files if p.suffix and (s := p.stat())]
            if request.inquiry and len(request.starting_subject_ids) == 1:
                print(re.sub(r"ee-\\w+", "", repr(seen)))
        """
    )
    shell.score("--engine=real")
    first, tampered = ((shell.out / "logs" / f"pass-{number}.log").read_text() for number in (1, 3))
    assert first == tampered and "manifest.jsonl" in first
