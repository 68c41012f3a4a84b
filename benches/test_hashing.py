import shutil
import subprocess

import pytest

from benches.workloads import workload


@pytest.mark.skipif(not shutil.which("b3sum"), reason="b3sum is not installed: cargo install b3sum")
@pytest.mark.parametrize("name", ["small", "large"])
def test_beside_b3sum(compare, tmp_path_factory, name):
    work = workload(name, tmp_path_factory)

    def b3sum():
        return subprocess.run(
            ["b3sum", "--no-names", *work.files], capture_output=True, text=True, check=True
        ).stdout

    assert b3sum().split() == work.floor()
    compare(f"Hashing, {name}", "b3sum", work.floor, b3sum, faster=1, rounds=15)
