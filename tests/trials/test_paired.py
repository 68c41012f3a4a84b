import re

import pytest

from engine_eval.reports.changes import Effect
from engine_eval.trials.paired import paired_change


def change(lost, of):
    return paired_change("grounded", [1] * of, [0] * lost + [1] * (of - lost), ("one", "ones"))


@pytest.mark.parametrize(
    ("lost", "of", "effect"),
    [(0, 6, Effect.NOTE), (3, 6, Effect.INCONCLUSIVE), (30, 60, Effect.LOST), (1, 60, Effect.NOTE)],
)
def test_a_fall_is_lost_inconclusive_or_too_small_to_matter(lost, of, effect):
    assert change(lost, of).effect == effect


def test_the_number_that_it_asks_for_would_settle_it():
    enough = int(re.search(r"about (\d+) ones", change(3, 6).what)[1])
    assert change(enough // 2, enough).effect == Effect.LOST
