"""Random choices that are the same for a seed in any process."""

import random
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import TypeVar

T = TypeVar("T")


class Chance:
    """Python promises to keep only `random()` the same between its versions, so all else is built
    on that.
    """

    def __init__(self, *seed: object) -> None:
        self._random = random.Random(" ".join(map(str, seed))).random

    def happens(self, probability: float) -> bool:
        """True this often."""
        return self._random() < probability

    def between(self, low: int, high: int) -> int:
        """A whole number. Both ends can occur."""
        return low + int(self._random() * (high - low + 1))

    def pick(self, items: Sequence[T]) -> T:
        """One of the items."""
        return items[int(self._random() * len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """The items in a random order."""
        return sorted(items, key=lambda _: self._random())

    def token(self, length: int) -> str:
        """Up to twelve hexadecimal digits."""
        return f"{int(self._random() * 16**length):0{length}x}"

    def day(self, first_year: int = 2012, last_year: int = 2024) -> date:
        """A day in these years."""
        return date(self.between(first_year, last_year), 1, 1) + timedelta(self.between(0, 364))
