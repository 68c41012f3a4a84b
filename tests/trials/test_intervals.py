import random

import pytest
from scipy import stats

from engine_eval.trials import intervals


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 9, 20, 101, 5000])
def test_students_t_is_scipys(degrees):
    for t in (0.0, 0.4, 2.0, 6.0):
        assert intervals.t_tails(degrees, t) == pytest.approx(2 * stats.t.sf(t, degrees), abs=1e-12)
    for tails in (0.05, 0.05 / 45):
        assert intervals.t_quantile(degrees, tails) == pytest.approx(
            stats.t.isf(tails / 2, degrees), rel=1e-8
        )


def test_unequal_totals_are_pooled():
    assert intervals.rate(
        intervals.pooled_shares([(1, 10), (2, 2), (0, 0)])
    ).value == pytest.approx(3 / 12)
    assert intervals.pooled_shares([(1, 4), (3, 4)]) == [0.25, 0.75]


@pytest.mark.parametrize(("cases", "decided"), [(3, False), (5, True), (20, True)])
def test_a_small_gain_on_every_case_shows_once_there_are_enough(cases, decided):
    low, high = intervals.difference([0.85] * cases, [0.8] * cases, step=0.05).interval()
    assert low < 0.05 < high and (low > 0) == decided


@pytest.mark.parametrize("cases", [5, 20])
@pytest.mark.parametrize("gain", [0.0, 0.1])
def test_intervals_cover_the_truth_where_cases_differ_in_difficulty(cases, gain):
    draw, rows, covered = random.Random(cases), 27, {"rate": 0, "difference": 0}

    def shares(chances):
        return [sum(draw.random() < chance for _ in range(rows)) / rows for chance in chances]

    for _ in range(400):
        chances = [draw.uniform(0.5, 0.9) for _ in range(cases)]
        old, new = shares(chances), shares([chance + gain for chance in chances])
        low, high = intervals.rate(old).interval()
        covered["rate"] += low <= 0.7 <= high
        low, high = intervals.difference(new, old, step=1 / rows).interval()
        covered["difference"] += low <= gain <= high
    assert min(covered.values()) >= 0.94 * 400, covered
