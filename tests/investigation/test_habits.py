"""The catalogue of habits: each gets the verdict that it deserves. benches/ tries it on other Cases."""

import pytest

from tests.investigation.habits import HABITS, install_habits, verdict_of


@pytest.mark.parametrize("name", HABITS)
def test_on_the_bundled_case(shell, name):
    install_habits(shell)
    done = shell.score("--engine=habits", f"--param=habit={name}", f"--track={HABITS[name].track}")
    assert verdict_of(done.report) == HABITS[name].verdict, done.stdout
