"""Reads CSV and TSV as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import IO

from engine_eval.common.files import MAX_BYTES
from engine_eval.documents.building import TextBuilder, row_line
from engine_eval.documents.model import Reading
from engine_eval.documents.readers.text import text_of

_STATED_SEPARATOR = re.compile(r'(?i)"?sep=([^\n"])"?[,;\t]*\n')
# A tie goes to the first, because commas also stand inside numbers and sentences.
SEPARATORS = "\t;,|"
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 2**16, 50


def read_csv(name: str, file: IO[bytes]) -> Reading:
    """A line for each row, with tabs between its cells."""
    text = TextBuilder(name)
    rows = csv_rows(text_of(file.read()), "\t" if name.lower().endswith(".tsv") else ",")
    for number, row in enumerate(rows, 1):
        text.add(row_line(row), f"row {number}")
    return text.reading()


def csv_rows(text: str, usual: str = ",") -> list[list[str]]:
    """The cells of each row, whichever separator the text uses.

    `usual` is the one that its extension suggests.
    """
    if stated := _STATED_SEPARATOR.match(text):
        text, separator = text[stated.end() :], stated[1]
    else:
        separator = _separator(text[:_SAMPLE_CHARACTERS], usual)
    try:
        return [cells for cells, _ in split_rows(text, separator, strict=True)]
    except csv.Error:
        # A quotation mark that encloses no cell is text. Otherwise it would swallow the rows after
        # it.
        return [_cells(line, separator) for line in text.split("\n")]


def split_rows(text: str, separator: str, *, strict: bool) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the number of its last line. Every table and list is split here."""
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    return ((cells, reader.line_num) for cells in reader)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(split_rows(line, separator, strict=True))[0] if line else []
    except csv.Error:
        return line.split(separator)


def _separator(sample: str, usual: str) -> str:
    """The one that gives the most rows the same width. csv.Sniffer is misled by a title, and by
    decimal commas.
    """
    best, best_share = usual, 0.0
    for separator in "\t" if usual == "\t" else SEPARATORS:
        filled = (cells for cells, _ in split_rows(sample, separator, strict=False) if any(cells))
        rows = list(islice(filled, _SAMPLE_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        share = max(widths.values()) / len(rows) if widths else 0.0
        if share > best_share and share >= 1 / 3:
            best, best_share = separator, share
    return best
