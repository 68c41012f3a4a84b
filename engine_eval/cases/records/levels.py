"""How large and how hard each level is, and how `--level` names them."""

import re
from dataclasses import dataclass

from engine_eval.common.errors import EvalError

MAX_QUESTIONS = 200


@dataclass(frozen=True)
class WorldLevel:
    """What the worlds of one level have in common."""

    number: int
    documents: int
    companies: int
    sites_of_a_company: int
    years: int
    # They take turns.
    kinds: tuple[str, ...]
    # Of so many sound questions, the one with the most corrections and aliases is asked.
    candidates: int
    # The share of notices that a later one corrects or withdraws.
    amended: float
    # The share of files in PDF, DOCX or XLSX, among those that could be. These are slow to read.
    office_files: float

    @property
    def has_long_files(self) -> bool:
        """Whether there are annual reports, stock counts, long contracts and their drafts."""
        return self.number >= 3

    @property
    def has_busy_ledgers(self) -> bool:
        """Whether a supplier may have enough entries in a year for a long sum."""
        return "sum" in self.kinds


_CHAINS = ("fee", "in-charge", "deadline", "limit")
_SETS = ("sum", "conditions", "branch-people", "branch-fees")
LEVELS = {
    2: WorldLevel(2, 1_000, 3, 3, 4, _CHAINS, 2, amended=0, office_files=0.25),
    3: WorldLevel(3, 3_000, 5, 4, 5, (*_CHAINS, "restated"), 14, amended=0.35, office_files=0.12),
    4: WorldLevel(
        4,
        10_000,
        12,
        5,
        6,
        (*_SETS, "fee", "in-charge", "sum", "conditions", "deadline", "restated"),
        14,
        amended=0.35,
        office_files=0.05,
    ),
}


def parse_levels(given: str | int | None) -> list[int]:
    """Returns the levels in a list such as `3`, `1,3` or `1-4`, in rising order."""
    levels: set[int] = set()
    for item in str(1 if given is None else given).split(","):
        found = re.fullmatch(r"\s*([1-4])\s*(?:(?:-|–|\.\.)\s*([1-4])\s*)?", item)
        if not found or found[1] > (found[2] or found[1]):
            raise EvalError(f"--level takes 1, 2, 3 or 4, or several, as in 1-4, not '{given}'")
        levels.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(levels)


def name_at_level(variant: str, level: int) -> str:
    """Returns the name of a world in reports, such as `world:7/level3`."""
    return variant if level == 1 else f"{variant}/level{level}"
