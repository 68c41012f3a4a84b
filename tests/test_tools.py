"""The scripts behind `make setup` and `make dist`."""

import os
import platform
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.harness import ROOT
from tools import dist, install

MANIFEST = """
[package]
name = "tiny"
version = "1.0.0"
edition = "2024"

[lib]
crate-type = ["cdylib"]

[dependencies]
hex = "0.4"
"""
# The standard library's threads need glibc 2.34 if they are linked against it, and hex's panics name its source.
SOURCE = """
#[unsafe(no_mangle)]
pub extern "C" fn digits(length: usize) -> usize {
    std::thread::spawn(move || hex::decode(std::hint::black_box(vec![48; length])).unwrap().len()).join().unwrap()
}

unsafe extern "C" {
    /// New in glibc 2.30.
    safe fn gettid() -> i32;
}

#[unsafe(no_mangle)]
pub extern "C" fn thread() -> i32 {
    gettid()
}
"""


@pytest.fixture
def tiny(tmp_path):
    """A project that compiles in a second."""
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "lib.rs").write_text(SOURCE)
    (tmp_path / "Cargo.toml").write_text(MANIFEST)
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "tiny"\nversion = "1.0.0"\n')
    return tmp_path


@pytest.mark.parametrize(
    ("rebuilt", "faults"),
    [
        ({"a.py": b"1", "m.so": b"other"}, []),
        ({"a.py": b"2", "m.so": b""}, ["a.py differs between the wheels"]),
        ({"a.py": b"1"}, ["m.so is in only one of the wheels"]),
    ],
)
def test_two_wheels_may_differ_only_in_the_module(rebuilt, faults):
    assert dist.difference_faults({"a.py": b"1", "m.so": b""}, rebuilt) == faults


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_an_untracked_file_is_not_released():
    files = dict.fromkeys(["PKG-INFO", "README.md", "private/notes.md"], b"")
    assert dist.stray_faults(files) == ["private/notes.md is in the sdist, but not in git"]


@pytest.mark.parametrize(("setting", "by_uv"), [("", True), ("prefer-binary = true", False)])
def test_packages_come_from_the_index_that_pip_is_told_of(tmp_path, setting, by_uv):
    page = tmp_path / "index" / "only-here"
    page.mkdir(parents=True)
    name = "only_here-1-py3-none-any.whl"
    (page / "index.html").write_text(f'<a href="{name}">{name}</a>')
    with zipfile.ZipFile(page / name, "w") as wheel:
        wheel.writestr("only_here-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: only-here\nVersion: 1\n")
        wheel.writestr("only_here-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("only_here-1.dist-info/RECORD", "")
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {page.parent.as_uri()}\n{setting}\n")
    venv.create(tmp_path / "env", symlinks=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))}
    env |= {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "UV_OFFLINE": "1", "UV_NO_CACHE": "1"}
    code = "import sys, tools.install; sys.exit(tools.install.install(['only-here'], sys.argv[1]))"
    subprocess.run([sys.executable, "-c", code, tmp_path / "env/bin/python"], cwd=ROOT, env=env, check=True)
    [installer] = tmp_path.glob("env/lib/*/site-packages/only_here-1.dist-info/INSTALLER")
    assert installer.read_text().strip() == ("uv" if by_uv else "pip")
