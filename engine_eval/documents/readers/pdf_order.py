"""Puts a page's lines in reading order.

Nearly every program draws its text in reading order, column by column and cell by cell. So that
order is kept, except that a block which was drawn late goes before the blocks directly under it.
"""

import math
from dataclasses import dataclass

from engine_eval.documents.readers.pdf_lines import PrintedLine

# A wider gap between two lines, in heights of a line, ends a block.
_BLOCK_GAP = 2
# A page with more blocks is a chart or a form, which has no order to find.
_MAX_BLOCKS = 100
# A wider line, in heights of a line, is prose and no cell of a table.
_PROSE_WIDTH = 12


@dataclass
class _Block:
    lines: list[PrintedLine]
    left: float
    right: float
    top: float
    bottom: float

    @classmethod
    def of(cls, lines: list[PrintedLine]) -> "_Block":
        _, lefts, rights, tops, bottoms = zip(*lines, strict=True)
        return cls(lines, min(lefts), max(rights), min(tops), max(bottoms))

    def is_over(self, other: "_Block") -> bool:
        if self.bottom > other.top:
            return False
        shared = min(self.right, other.right) - max(self.left, other.left)
        return 2 * shared > min(self.right - self.left, other.right - other.left)

    def is_level_with(self, other: "_Block") -> bool:
        return self.top < other.bottom and other.top < self.bottom


def in_reading_order(lines: list[PrintedLine]) -> list[PrintedLine]:
    """The same lines, from the top of each column down."""
    runs = _runs(lines)
    if not 1 < len(runs) <= _MAX_BLOCKS:
        return lines
    ordered: list[PrintedLine] = []
    waiting = dict(enumerate(map(_Block.of, runs)))

    def place(number: int) -> None:
        block = waiting.pop(number)
        for other_number, other in list(waiting.items()):
            goes_first = other.is_over(block) or (
                other_number < number and other.is_level_with(block)
            )
            if goes_first and other_number in waiting:
                place(other_number)
        ordered.extend(block.lines)

    while waiting:
        place(min(waiting))
    return ordered


def in_columns(lines: list[PrintedLine]) -> list[PrintedLine]:
    """Puts together each paragraph's lines, which OCR finds top down. A table keeps its rows."""
    paragraphs: list[list[PrintedLine]] = []
    for line in lines:
        height = line.bottom - line.top
        for paragraph in paragraphs[-_MAX_BLOCKS:]:
            last = paragraph[-1]
            is_under = (
                -height / 2 < line.top - last.bottom < height
                and last.left - 3 * height < line.left < last.left + height
            )
            if is_under and last.right - last.left > _PROSE_WIDTH * height:
                paragraph.append(line)
                break
        else:
            paragraphs.append([line])
    return [line for paragraph in paragraphs for line in paragraph]


def _runs(lines: list[PrintedLine]) -> list[list[PrintedLine]]:
    """Runs of lines, each of which lies just under the one before, or level with it."""
    runs: list[list[PrintedLine]] = []
    previous_top = previous_bottom = math.inf
    for line in lines:
        _, _, _, top, bottom = line
        height = bottom - top
        if previous_top - height / 2 < top < previous_bottom + _BLOCK_GAP * height:
            runs[-1].append(line)
        else:
            runs.append([line])
        previous_top, previous_bottom = top, bottom
    return runs
