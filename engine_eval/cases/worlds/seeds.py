"""How a world is named in `--variant`."""

import re
import secrets

from engine_eval.common.errors import EvalError
from engine_eval.host.command_line import blank_out

NEW = "world:new"


def seed_of(variant: str) -> int | None:
    """The seed in `world:N`, or None for a variant of another family."""
    family, colon, seed = variant.partition(":")
    if family != "world" or not colon:
        return None
    if not re.fullmatch("[0-9]{1,18}", seed):
        raise EvalError(
            f"no world is named '{variant}'; give a number of up to 18 digits, as in world:7, "
            f"or {NEW}"
        )
    return int(seed)


def hide_seeds() -> None:
    """Takes every seed off our command line, where the system under test could read it."""
    blank_out(rb"(?<=world:)[^\0]*")


def new_world() -> str:
    """The name of a world that nobody has seen, and that is too many tries away to be found by
    trying.
    """
    return f"world:{10**17 + secrets.randbelow(9 * 10**17)}"
