"""Each check that `make dist` makes can fail."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.harness import ROOT
from tools import dist

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="manylinux wheels are built on Linux")


def wheel_that_calls(functions, folder, platform=dist.PLATFORM):
    """A wheel whose module is linked against this machine's C library."""
    source = "".join(
        f"void {name}(void); void call_{name}(void) {{ {name}(); }}" for name in functions
    )
    compiler = ["cc", "-w", "-shared", "-fPIC", "-xc", "-", "-o", folder / "tiny.so"]
    subprocess.run(compiler, input=source, text=True, check=True)
    path = folder / f"tiny-1-py3-none-{platform}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.write(folder / "tiny.so", "tiny.so")
        wheel.writestr("tiny-1.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: py3-none-{platform}\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "tiny.so,,\n")
    return path


@on_linux
def test_a_wheel_must_be_fit_for_the_tag_that_it_has(tmp_path):
    # These came with glibc 2.14, or 2.17 on Arm, and with 2.30.
    old, new = ["clock_adjtime"], ["gettid"]
    wheel = wheel_that_calls(new, tmp_path)
    assert dist.tag_faults(wheel) == [
        f"auditwheel does not find {wheel.name} fit for {dist.PLATFORM}"
    ]
    wheel = wheel_that_calls(old, tmp_path, dist.PLATFORM.replace("manylinux_2_17", "linux"))
    assert dist.tag_faults(wheel) == [f"{wheel.name} is not tagged {dist.PLATFORM}"]


@on_linux
def test_a_function_that_the_c_library_lacks_is_found(tmp_path):
    wheel = wheel_that_calls(["getpid", "PyErr_Clear", "unheard_of"], tmp_path)
    assert dist.symbol_faults(wheel) == ["the old glibc has no unheard_of"]


def test_a_file_may_not_name_a_folder_of_the_machine_that_built_it():
    files = {"a.so": b"at /home/me/src/lib.rs", "b.so": b"at /home/meant/lib.rs"}
    assert dist.path_faults(files, [Path("/home/me")]) == ["a.so names /home/me"]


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
