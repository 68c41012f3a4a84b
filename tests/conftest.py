import gc
import shutil

import pytest

import engine_eval

pytest.register_assert_rewrite("tests.harness", "tests.released.samples")

from tests.harness import Shell  # noqa: E402
from tests.released.samples import unpack  # noqa: E402

# As the command sets it. Otherwise tests that score in this process spend half their time collecting.
gc.set_threshold(100_000)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left with one at the end."""
    longest = (
        "test_installed",
        "test_habits",
        "test_docs",
        "test_batches",
        "test_whole",
        "test_worlds",
        "test_browser",
    )
    items.sort(key=lambda item: item.path.stem not in longest)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The smallest Case of variant a. Tests only read it."""
    out = tmp_path_factory.mktemp("case")
    engine_eval.evaluate(out=out, phase="build", captures=200)
    return out


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The samples that the first release stored. Tests only read them."""
    return unpack("first", tmp_path_factory.mktemp("released"))


@pytest.fixture
def bare(tmp_path):
    """A shell with no Case."""
    return Shell(tmp_path)


@pytest.fixture
def shell(bare, built):
    """A shell with its own copy of the smallest Case."""
    shutil.copytree(built, bare.out)
    return bare
