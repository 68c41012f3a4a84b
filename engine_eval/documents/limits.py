"""How much one file may ask of its reader. docs/documents.md states these limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from engine_eval.common.processes import Allowance
from engine_eval.documents.model import Unreadable

MIB = 2**20
# Office files expand 5 to 50 times. Deflate can reach a thousand.
MAX_EXPANSION = 200
_FREE_EXPANSION = 8 * MIB
# Of MIME parts, and of files inside files.
MAX_NESTING = 32
# In the rectangle that a sheet's filled cells span, because the library holds all of it in memory.
MAX_CELLS = 20_000_000

_SECONDS, _SECONDS_PER_MIB = 20, 5
_MEMORY, _MEMORY_PER_BYTE = 1024 * MIB, 40
_SECONDS_PER_PICTURE, _OCR_MEMORY = 120, 2048 * MIB


def allowance(size: int, pictures: int = 0) -> Allowance:
    """The time and memory that reading `size` bytes may take, with OCR for so many pictures."""
    return Allowance(
        _SECONDS + _SECONDS_PER_MIB * size / MIB + _SECONDS_PER_PICTURE * pictures,
        _MEMORY + _MEMORY_PER_BYTE * size + (_OCR_MEMORY if pictures else 0),
    )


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


@dataclass
class _OuterFile:
    """The file on disk that is being read."""

    size: int
    depth: int = 0
    # The bytes that have come out of it and the files inside it.
    expanded: int = 0


_outer_file: ContextVar[_OuterFile | None] = ContextVar("outer_file", default=None)


@contextmanager
def inside_file(size: int) -> Iterator[None]:
    """Holds the files inside a file, at any depth, to the outermost one's limits."""
    outer = _outer_file.get() or _OuterFile(size)
    if outer.depth > MAX_NESTING:
        raise Unreadable(f"it is nested deeper than the limit of {MAX_NESTING}")
    token = _outer_file.set(outer)
    outer.depth += 1
    try:
        yield
    finally:
        outer.depth -= 1
        _outer_file.reset(token)


def count_expanded(size: int) -> None:
    """Counts bytes that are unpacked, at any depth, towards what the outermost file may give."""
    if outer := _outer_file.get():
        outer.expanded += size
        check_expansion(outer.size, outer.expanded)
