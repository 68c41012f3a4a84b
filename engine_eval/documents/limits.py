"""How much one file may ask of its reader. docs/documents.md states these limits."""

from engine_eval.common.processes import Allowance
from engine_eval.documents.model import Unreadable

MIB = 2**20
# Office files expand 5 to 50 times. Deflate can reach a thousand.
MAX_EXPANSION = 200
_FREE_EXPANSION = 8 * MIB
# Of MIME parts and attached messages.
MAX_NESTING = 32
# In the rectangle that a sheet's filled cells span, because the library holds all of it in memory.
MAX_CELLS = 20_000_000

_SECONDS, _SECONDS_PER_MIB = 20, 5
_MEMORY, _MEMORY_PER_BYTE = 1024 * MIB, 40


def allowance(size: int) -> Allowance:
    """The time and memory that reading `size` bytes may take."""
    return Allowance(_SECONDS + _SECONDS_PER_MIB * size / MIB, _MEMORY + _MEMORY_PER_BYTE * size)


def most_expanded(size: int) -> int:
    """How many bytes may come out of `size` compressed ones."""
    return _FREE_EXPANSION + MAX_EXPANSION * size


def check_expansion(size: int, expanded: int) -> None:
    """Refuses `size` compressed bytes that give too many."""
    if expanded > most_expanded(size):
        raise Unreadable(f"it expands past the limit of {MAX_EXPANSION} times its size")


def check_cells(count: int) -> None:
    """Refuses a sheet that spans too many cells."""
    if count > MAX_CELLS:
        raise Unreadable(f"it spans more than the limit of {MAX_CELLS:,} cells")
