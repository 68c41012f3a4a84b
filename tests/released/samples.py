"""Unpacks what a release stored, and compares it with what today's code gives."""

import json
import tarfile
from pathlib import Path

import pytest

# Times, process ids and temporary paths.
VARYING = {"cost", "passes", "environment", "plugins", "controls", "clauses"}


def unpack(release, folder):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(folder, filter="tar")
    return folder


def read(path):
    return json.loads(path.read_text())


def assert_kept(old, new, ignored=(), where=""):
    """Every field of `old` is in `new` with the same value. `new` may have more."""
    if isinstance(old, dict):
        for name in old.keys() - set(ignored):
            assert name in new, f"{where}.{name}"
            assert_kept(old[name], new[name], ignored, f"{where}.{name}")
    elif where.endswith(".enum"):
        assert set(old) <= set(new), where
    elif isinstance(old, list):
        assert len(old) == len(new), where
        for number, pair in enumerate(zip(old, new, strict=True)):
            assert_kept(*pair, ignored, f"{where}[{number}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), where
