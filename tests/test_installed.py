"""The package as users get it: installed in a fresh environment, and run from another folder."""

import compileall
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from tests.harness import ROOT, Shell
from tests.host.probe import needs_kernel_layers
from tests.host.snooping import SNOOP, snoop
from tests.retrieval.conftest import retrieve
from tools import dist

# Builds share the checkout's compiled dependencies, and its Python, so that they take seconds.
BUILD = {
    **os.environ,
    "CARGO_TARGET_DIR": str(ROOT / "target"),
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
}
needs_git = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")


class Environment:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder, symlinks=True)

    def pip(self, *arguments):
        command = [
            sys.executable,
            "-m",
            "pip",
            "--python",
            self.folder / "bin" / "python",
            "--quiet",
            *arguments,
        ]
        command += ["--no-compile"] * (arguments[0] == "install")
        subprocess.run(command, check=True, env=BUILD)

    def shell(self, folder):
        shell = Shell(folder)
        shell.program = [self.folder / "bin" / "engine-eval"]
        # Nothing was compiled on install, so only what runs is.
        shell.env.pop("PYTHONDONTWRITEBYTECODE", None)
        return shell


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [
        "maturin",
        "build",
        "--release",
        "--quiet",
        "--interpreter",
        os.path.realpath(sys.executable),
    ]
    subprocess.run([*build, "--out", folder], cwd=ROOT, check=True, env=BUILD)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    return dist.build_sdist(tmp_path_factory.mktemp("sdist"))


def unoptimised_wheel(source, folder):
    """For tests of packaging. The source's own crates are compiled anew, and optimising them would take most of the time."""
    build = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        source,
    ]
    flags = shlex.join(["--config", str(ROOT / "rust" / "unoptimised.toml")])
    subprocess.run(build, cwd=folder, check=True, env={**BUILD, "MATURIN_PEP517_ARGS": flags})
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    made = Environment(tmp_path_factory.mktemp("environment"))
    made.pip("install", wheel, "flit_core")
    # A guarded process cannot write bytecode, and would compile the plugins anew each time.
    compileall.compile_dir(next(made.folder.glob("lib/*/site-packages/engine_eval")), quiet=1)
    return made


@pytest.fixture
def fresh(environment, tmp_path):
    shell = environment.shell(tmp_path)
    assert shell.run("--eval-phase=build", "--eval-captures=200").status == 0
    return shell


def test_the_wheel_adds_only_its_package(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names if ".dist-info/" not in name} == {
        "engine_eval"
    }
    assert "-cp311-abi3-" in wheel.name


def test_the_wheel_does_not_name_the_checkout(wheel):
    assert dist.path_faults(dist.files_in(wheel), [ROOT]) == []


@needs_git
def test_the_sdist_holds_the_checkout_and_nothing_that_was_built(sdist):
    listed = dist.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(
        "\0"
    )
    sources = {
        name for name in listed if (ROOT / name).is_file() and not name.startswith("rust/fuzz/")
    }
    assert dist.files_in(sdist).keys() == {"PKG-INFO", *sources}


def test_the_sdist_builds_the_same_wheel(sdist, wheel, tmp_path):
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path, filter="data")
    [source] = tmp_path.iterdir()
    # Cargo would take files with the archive's old dates for those that it has compiled already.
    for path in source.rglob("*"):
        path.touch()
    assert (
        dist.difference_faults(
            dist.files_in(wheel), dist.files_in(unoptimised_wheel(source, tmp_path))
        )
        == []
    )


def test_the_wheel_runs_the_main_job(fresh):
    assert fresh("run", "--engine=rules", "--require-bar", "--out", "elsewhere").status == 0


@needs_kernel_layers
def test_an_engine_cannot_read_the_wheels_key(environment, fresh):
    fresh.engine(SNOOP)
    [package] = environment.folder.glob("lib/*/site-packages/engine_eval")
    code = package / "__init__.py"
    hidden = [
        package / "_data/key/joints.toml",
        package / "_data/fixtures/case/seed.toml",
        ROOT / "key/joints.toml",
    ]
    assert snoop(fresh, [code, *hidden, fresh.out / "case.json"], [code]) == {
        "read": [str(code)],
        "changed": [],
    }


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_example_plugins(environment, fresh):
    environment.pip("install", ROOT / "plugins" / "naive")
    done = fresh.score("--engine=real")
    assert (done.status, done.report["engine"]["distribution"]) == (1, "engine-eval-naive")
    assert done.report["gate"]["fired"] == ["instructed-joint", "withheld-leak"]

    environment.pip(
        "install",
        "--no-build-isolation",
        ROOT / "plugins" / "node",
        ROOT / "plugins" / "no-copy-claims",
    )
    listed = [line.split()[:2] for line in fresh("plugins").stdout.splitlines()]
    for plugin in (
        ["engine", "naive"],
        ["engine", "node"],
        ["detector", "no-copy-claims"],
        ["wrapper", "copy-claim"],
    ):
        assert plugin in listed
    fresh.score("--engine=real").assert_refused(
        2, "naive (engine-eval-naive)", "node (engine-eval-node)"
    )
    for flag in (
        "--engine=node",
        f"--engine-cmd=node {ROOT}/plugins/node/engine_eval_node/engine.mjs",
    ):
        done = fresh.score(flag)
        assert done.status == 0, done
        run = done.report["runs"]["I1"]
        rows = [row for row in run["rows"] if row["reach"] == "same-field"]
        starting = {"M. Calloway", "Jun Sato", "The Ferryman"}
        assert [row["found"] for row in rows] == [row["subjects"][0] in starting for row in rows]
        assert run["unkeyed"] == run["forbidden"] == []

    done = fresh.score("--engine=rules", "--require-bar")
    assert (done.status, done.report["gate"]["clauses"]["no-copy-claims"]) == (0, "passed")
    assert done.report["controls"][-1]["fired"] == ["no-copy-claims"]
    environment.pip(
        "uninstall", "--yes", "engine-eval-naive", "engine-eval-node", "engine-eval-no-copy-claims"
    )


def test_the_readme_leads_from_a_scaffold_to_a_gain(environment, tmp_path):
    shell = environment.shell(tmp_path)
    steps = (
        (ROOT / "README.md")
        .read_text()
        .partition("## Test your own program")[2]
        .partition("\n## ")[0]
    )
    told = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", steps, re.DOTALL):
        if language == "diff":
            old, new = (line[1:] for line in block.splitlines())
            source = tmp_path / "my-engine" / "engine_my_engine.py"
            source.write_text(source.read_text().replace(old, new))
            continue
        for program, *arguments in (
            shlex.split(line, comments=True) for line in block.splitlines()
        ):
            if program == "pip":
                environment.pip(*arguments[:-1], tmp_path / arguments[-1])
            else:
                done = shell(*arguments)
                assert done.status == 0, done
                told.append(done.stdout)
    assert (
        "Missed poster-handle: The nearest proposal"
        in (tmp_path / "out/before/report.md").read_text()
    )
    assert "Gained: I1: poster-handle" in told[-1]
    own_test = "import pathlib, test_engine; test_engine.test_it_passes_the_gate_and_finds_joints(pathlib.Path('t'))"
    subprocess.run(
        [environment.folder / "bin" / "python", "-c", own_test], cwd=tmp_path, check=True
    )
    environment.pip("uninstall", "--yes", "engine_my_engine")


def test_the_retrieval_extra_and_a_second_retriever(environment, wheel, tmp_path):
    shell = environment.shell(tmp_path)
    shell("retrieval", "--list").assert_refused(2, "needs the 'retrieval' extra")
    environment.pip(
        "install", "--no-build-isolation", f"{wheel}[retrieval]", ROOT / "plugins" / "tantivy"
    )
    shutil.copytree(ROOT / "fixtures" / "retrieval", tmp_path, dirs_exist_ok=True)
    done = retrieve(shell, "--retriever=tantivy")
    assert (done.status, done.report["modes"]["hybrid"]) == (0, "not supported"), done
    done = shell(
        "freshness", "--workspace=workspace", "--case=freshness.json", "--retriever=tantivy"
    )
    assert (done.status, "24 of 24 checks passed" in done.stdout) == (0, True), done


@needs_git
def test_an_install_from_a_git_url_runs_the_main_job(environment, tmp_path):
    environment.pip(
        "install",
        "--force-reinstall",
        "--no-deps",
        unoptimised_wheel(f"git+{ROOT.as_uri()}", tmp_path),
    )
    assert (
        environment.shell(tmp_path)
        .run("--engine=rules", "--require-bar", "--eval-captures=200")
        .status
        == 0
    )
