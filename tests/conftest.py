import gc
import shutil
import tarfile
from pathlib import Path

import pytest

import engine_eval

pytest.register_assert_rewrite("tests.harness")

from tests.harness import Shell  # noqa: E402

# As the command sets it. Otherwise tests that score in this process spend half their time collecting.
gc.set_threshold(100_000)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_installed.py", "test_whole.py", "test_browser.py"))


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The smallest Case of variant a. Tests only read it."""
    out = tmp_path_factory.mktemp("case")
    engine_eval.evaluate(out=out, phase="build", captures=200)
    return out


@pytest.fixture(
    scope="session", params=sorted(Path(__file__).parent.glob("released/*.tar.xz")), ids=lambda path: path.name
)
def released(request, tmp_path_factory):
    """The samples that one release stored. Tests only read them."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="tar")
    return folder


@pytest.fixture
def bare(tmp_path):
    """A shell with no Case."""
    return Shell(tmp_path)


@pytest.fixture
def shell(bare, built):
    """A shell with its own copy of the smallest Case."""
    shutil.copytree(built, bare.out)
    return bare
