"""The three modes, and what each may return."""

from dataclasses import dataclass

from engine_eval.common.errors import EvalError


@dataclass(frozen=True)
class Budget:
    """The most results that a search may return, and the most UTF-8 bytes for all
    their excerpts.
    """

    results: int
    bytes: int | None


BUDGETS = {"lexical": Budget(6, 12_000), "hybrid": Budget(6, 12_000), "automatic": Budget(4, 2_200)}
NEEDS_ENCODER = "hybrid"
# How deep a ranking goes for its metrics.
DEPTH = Budget(100, None)
# What a report calls the one mode of a plain retriever.
PLAIN = "search"


def parse_modes(given: str | None) -> list[str]:
    """The modes that --modes names, in their usual order. All of them if it is not given."""
    modes = list(BUDGETS) if given is None else given.lower().replace(",", " ").split()
    if not modes or not set(modes) <= BUDGETS.keys():
        raise EvalError(f"--modes takes some of {','.join(BUDGETS)}, not '{given}'")
    return [mode for mode in BUDGETS if mode in modes]
