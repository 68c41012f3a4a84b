"""The tables of a Word 97 file: where its text lies, how it is set, and how its lists are numbered.

The layouts are those of Microsoft's specification [MS-DOC].
"""

import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from engine_eval.documents.limits import check_expansion
from engine_eval.documents.model import Unreadable
from engine_eval.documents.readers.numbering import Level, ListCounter
from engine_eval.documents.readers.package import ENCRYPTED

# The value of each property, by its code.
Look = dict[int, int]
DELETED, HIDDEN, SHIFT, POSITION, FONT, SYMBOL = 0x0800, 0x083C, 0x2A48, 0x4845, 0x4A4F, 0x6A09
STRUCK, STRUCK_TWICE = 0x0837, 0x2A53
IN_TABLE, ENDS_ROW = 0x2416, 0x2417
_RUN_STYLE, _STYLE, _DEPTH, _LIST = 0x4A30, 0x4600, 0x260A, 0x460B
# A switch may say "as the style has it", or "the opposite".
_AS_STYLE, _AGAINST_STYLE = 0x80, 0x81
_VALUE_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
_TABLE_LAYOUT = 0xD608

# The place of each table in the header's list of them.
_STYLES, _RUNS, _PARAGRAPHS, _FONTS, _PIECES, _LISTS, _LIST_USES = 1, 12, 13, 15, 33, 73, 74
_STORIES = ("body", "footnote", "header", "macro", "comment", "endnote", "text box", "header box")
_NOTE_BOUNDS = {"footnote": 3, "comment": 5, "endnote": 47, "header": 11}
_NUMBER_STYLES = {1: "I", 2: "i", 3: "A", 4: "a", 22: "01", 23: "", 255: ""}
_BULLET = 23
_PAGE, _WORD_97, _MAX_BASES = 512, 0xC0, 30


def _number(data: bytes, at: int, size: int = 4) -> int:
    return int.from_bytes(data[at : at + size], "little")


def _properties(data: bytes) -> Look:
    look, at = {}, 0
    while at + 2 < len(data):
        code = _number(data, at, 2)
        size = _VALUE_SIZES[code >> 13]
        if size:
            look[code] = _number(data, at + 2, size)
        else:
            size = 1 + (_number(data, at + 2, 2) if code == _TABLE_LAYOUT else data[at + 2])
        at += 2 + size
    return look


def table_stream(main: bytes) -> str:
    """The name of the stream that holds the tables. A file that cannot be read is refused."""
    flags = _number(main, 0x0A, 2)
    if flags & 0x0100:
        raise Unreadable(ENCRYPTED)
    if _number(main, 2, 2) < _WORD_97:
        raise Unreadable("it is from Word 95 or earlier; save it as DOCX")
    return "1Table" if flags & 0x0200 else "0Table"


class DocFile:
    """One file, from its two streams. A position counts characters, through all of its stories."""

    def __init__(self, main: bytes, tables: bytes) -> None:
        self._main, self._tables = main, tables
        self.fonts = list(self._font_names())
        self._styles = list(self._read_styles())
        self._style_looks: dict[int, Look] = {}
        self._runs = self._formats(_RUNS)
        self._paragraphs = self._formats(_PARAGRAPHS)
        self._bounds, self._offsets = self._pieces()
        self._list_uses = list(self._read_list_uses(dict(self._read_lists())))
        self._counters: defaultdict[int, ListCounter] = defaultdict(ListCounter)

    def stories(self) -> Iterator[tuple[str, list[tuple[int, int]]]]:
        """Each kind of story, with the start and end of each of its notes or headers."""
        start = 0
        for kind, length in zip(_STORIES, struct.unpack_from("<8I", self._main, 0x4C), strict=True):
            table = self._table(_NOTE_BOUNDS[kind]) if kind in _NOTE_BOUNDS else b""
            inner = (_number(table, at) for at in range(0, len(table), 4))
            bounds = sorted({0, length, *(bound for bound in inner if bound < length)})
            yield kind, [(start + first, start + last) for first, last in pairwise(bounds)]
            start += length

    def runs(self, start: int, end: int) -> Iterator[tuple[str, Look, Look]]:
        """Each stretch of text that is set alike, with its own look and its paragraph's."""
        while start < min(end, self._bounds[-1]):
            piece = bisect_right(self._bounds, start) - 1
            is_narrow = self._offsets[piece] & 1 << 30
            width, first = (
                (1, (self._offsets[piece] - (1 << 30)) // 2)
                if is_narrow
                else (2, self._offsets[piece])
            )
            offset = first + width * (start - self._bounds[piece])
            (run_end, run), (paragraph_end, paragraph) = (
                _at(self._runs, offset),
                _at(self._paragraphs, offset),
            )
            alike = max((min(run_end, paragraph_end) - offset) // width, 1)
            count = min(alike, end - start, self._bounds[piece + 1] - start)
            data = self._main[offset : offset + width * count]
            paragraph = self._style(paragraph.get(_STYLE, 0)) | paragraph
            yield (
                data.decode("cp1252" if is_narrow else "utf-16-le", "replace"),
                self._run_look(run, paragraph),
                paragraph,
            )
            start += count

    def next_label(self, paragraph: Look) -> str:
        """Counts a paragraph with this look, and returns its label, such as "4.2"."""
        use, depth = paragraph.get(_LIST, 0), paragraph.get(_DEPTH, 0)
        if not 0 < use <= len(self._list_uses):
            return ""
        key, levels, restarts = self._list_uses[use - 1]
        if depth in restarts:
            self._counters[key].restart(depth, restarts.pop(depth))
        return self._counters[key].next_label(levels, depth)

    def _run_look(self, run: Look, paragraph: Look) -> Look:
        styled = paragraph | (self._style(run[_RUN_STYLE]) if _RUN_STYLE in run else {})
        look = styled | run
        for switch in (HIDDEN, DELETED, STRUCK, STRUCK_TWICE):
            by_style = styled.get(switch, 0) in (1, _AGAINST_STYLE)
            own = run.get(switch, _AS_STYLE)
            look[switch] = {_AS_STYLE: by_style, _AGAINST_STYLE: not by_style}.get(own, own)
        return look

    def _style(self, index: int) -> Look:
        if index not in self._style_looks:
            look: Look = {}
            base = index
            for _ in range(_MAX_BASES):
                if base < len(self._styles):
                    base, own = self._styles[base]
                    look = own | look
            self._style_looks[index] = look
        return self._style_looks[index]

    def _table(self, index: int) -> bytes:
        start, length = struct.unpack_from("<2I", self._main, 0x9A + 8 * index)
        return self._tables[start : start + length]

    def _pieces(self) -> tuple[list[int], list[int]]:
        """The position at which each piece of text starts, and where its bytes lie."""
        table, at = self._table(_PIECES), 0
        while table[at] == 1:
            at += 3 + _number(table, at + 1, 2)
        count = (_number(table, at + 1) - 4) // 12
        bounds = list(struct.unpack_from(f"<{count + 1}I", table, at + 5))
        if bounds != sorted(bounds) or bounds[0]:
            raise Unreadable("it is damaged: its pieces of text are out of order")
        check_expansion(len(self._main), bounds[-1])
        first = at + 5 + 4 * len(bounds)
        return bounds, [_number(table, first + 8 * piece + 2) for piece in range(count)]

    def _formats(self, index: int) -> list[tuple[int, Look]]:
        """The offset at which each run or paragraph ends, with its look."""
        table = self._table(index)
        count = (len(table) - 4) // 8
        formats = []
        for number in dict.fromkeys(struct.unpack_from(f"<{count}I", table, 4 * (count + 1))):
            page = self._main[number * _PAGE : (number + 1) * _PAGE]
            for entry in range(page[-1]):
                at = 2 * page[4 * (page[-1] + 1) + entry * (1 if index == _RUNS else 13)]
                look: Look = {}
                if at and index == _RUNS:
                    look = _properties(page[at + 1 : at + 1 + page[at]])
                elif at:
                    start, size = (
                        (at + 1, 2 * page[at] - 1) if page[at] else (at + 2, 2 * page[at + 1])
                    )
                    look = {_STYLE: _number(page, start, 2)} | _properties(
                        page[start + 2 : start + size]
                    )
                formats.append((_number(page, 4 * entry + 4), look))
        return sorted(formats, key=lambda each: each[0])

    def _font_names(self) -> Iterator[str]:
        table, at = self._table(_FONTS), 4
        while at < len(table):
            yield (
                table[at + 40 : at + 1 + table[at]]
                .decode("utf-16-le", "replace")
                .partition("\0")[0]
            )
            at += 1 + table[at]

    def _read_styles(self) -> Iterator[tuple[int, Look]]:
        """Each style's base and its own look."""
        table = self._table(_STYLES)
        at, name_at = 2 + _number(table, 0, 2), _number(table, 4, 2)
        for _ in range(_number(table, 2, 2)):
            style = table[at + 2 : at + 2 + _number(table, at, 2)]
            at += 2 + len(style) + len(style) % 2
            base, kind = divmod(_number(style, 2, 2), 16)
            look: Look = {}
            start = name_at + 4 + 2 * _number(style, name_at, 2)
            # A paragraph's style has two lists of properties. The first opens with its index.
            for skipped in {1: (2, 0), 2: (0,)}.get(kind, ()):
                size = _number(style, start, 2)
                look |= _properties(style[start + 2 + skipped : start + 2 + size])
                start += 2 + size + size % 2
            yield base if style else 0xFFF, look

    def _read_lists(self) -> Iterator[tuple[int, dict[int, Level]]]:
        table = self._table(_LISTS)
        count = _number(table, 0, 2)
        # The levels follow the table, outside its stated length.
        at = _number(self._main, 0x9A + 8 * _LISTS) + 2 + 28 * count
        for entry in range(2, 2 + 28 * count, 28):
            levels = {}
            for depth in range(1 if table[entry + 26] & 1 else 9):
                levels[depth], at = _level(self._tables, at)
            yield _number(table, entry), levels

    def _read_list_uses(
        self, lists: dict[int, dict[int, Level]]
    ) -> Iterator[tuple[int, dict[int, Level], dict[int, int]]]:
        """Each use of a list: the list's id, its levels, and the numbers that it restarts at."""
        table = self._table(_LIST_USES)
        at = 4 + 16 * _number(table, 0)
        for entry in range(4, at, 16):
            key = _number(table, entry)
            levels, restarts = dict(lists.get(key, {})), {}
            at += 4
            for _ in range(table[entry + 12]):
                start, flags = _number(table, at), table[at + 4]
                at += 8
                if flags & 0x20:
                    levels[flags & 0xF], at = _level(table, at)
                    start = levels[flags & 0xF].start
                if flags & 0x10:
                    restarts[flags & 0xF] = start
            yield key, levels, restarts


def _at(formats: list[tuple[int, Look]], offset: int) -> tuple[int, Look]:
    index = bisect_right(formats, offset, key=lambda each: each[0])
    return formats[index] if index < len(formats) else (2**32, {})


def _level(data: bytes, at: int) -> tuple[Level, int]:
    """A list's level, and where the next one starts."""
    text_at = at + 30 + data[at + 24] + data[at + 25]
    end = text_at + 2 * _number(data, text_at - 2, 2)
    written = "" if data[at + 4] == _BULLET else data[text_at:end].decode("utf-16-le", "replace")
    pattern = re.sub("[\0-\x08]", lambda depth: f"%{ord(depth[0]) + 1}", written)
    style = _NUMBER_STYLES.get(data[at + 4], "1")
    return Level(pattern, style, _number(data, at), is_legal=bool(data[at + 5] & 4)), end
