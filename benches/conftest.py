"""Every benchmark measures two things side by side, and adds their ratio to one table.

None asserts a time.
"""

import time

import pytest

from engine_eval.common.text import table

_ROWS = []


@pytest.fixture
def row():
    def add(work, beside, measured, target, met):
        _ROWS.append(
            [work, beside, measured, target, "" if met is None else "met" if met else "MISSED"]
        )

    return add


@pytest.fixture
def compare(request, row):
    """Times two calls in alternation, so that a busy moment hits both, and compares the best round
    of each.
    """

    def run(work, beside, ours, baseline, *, faster=None, within=None, rounds=7):
        theirs = []

        def time_baseline():
            started = time.perf_counter()
            baseline()
            theirs.append(time.perf_counter() - started)

        benchmark = request.getfixturevalue("benchmark")
        # The fixture times one function only, so each comparison after a test's first gets a fresh
        # start.
        benchmark._mode = None
        benchmark.name = f"{work}, beside {beside}"
        benchmark.pedantic(ours, setup=time_baseline, rounds=rounds)
        mine, other = benchmark.stats.stats.min, min(theirs)
        benchmark.extra_info["baseline_seconds"] = other
        times = f"({mine * 1000:,.1f} ms; {other * 1000:,.1f} ms)"
        if faster:
            row(
                work,
                beside,
                f"{other / mine:.2f}x faster {times}",
                f"{faster:g}x faster",
                other / mine >= faster,
            )
        elif within:
            row(
                work,
                beside,
                f"{mine / other:.2f}x the time {times}",
                f"within {within:g}x",
                mine / other <= within,
            )
        return mine, other

    return run


def pytest_terminal_summary(terminalreporter):
    if _ROWS:
        terminalreporter.section("ratios")
        for line in table([["Work", "Beside", "Measured", "Target", ""], *_ROWS]):
            terminalreporter.line(line)
