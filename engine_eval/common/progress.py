"""How long jobs tell the terminal where they are."""

from collections.abc import Callable

# The stage's name, the steps done, and the steps in all.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Shows nothing."""
