"""Writes a sibling of a CSV file."""

import csv
import io

from engine_eval.documents.readers.csv_table import csv_rows
from engine_eval.documents.readers.text import text_of
from engine_eval.planting.writers.revision import Revision, edited_runs


def sheet_opening(revision: Revision) -> str:
    """Returns the cell that ends the first row. A row of its own would displace the header."""
    return f"{revision.title}. {revision.opening}"


def write_csv(revision: Revision) -> bytes:
    """Edits the cells, and keeps the separator."""
    text = text_of(revision.path.read_bytes())
    rows = csv_rows(text, "\t" if revision.path.suffix.lower() == ".tsv" else ",")
    cells = [(row, column) for row in rows for column in range(len(row))]
    for index, new in edited_runs([row[column] for row, column in cells], revision).items():
        row, column = cells[index]
        row[column] = new
    separator = max(",;\t|", key=lambda each: _width(text, each))
    width = max(map(len, rows))
    written = io.StringIO()
    writer = csv.writer(written, delimiter=separator)
    for number, row in enumerate(filter(any, rows)):
        writer.writerow(
            [*row, *[""] * (width - len(row)), "" if number else sheet_opening(revision)]
        )
    return written.getvalue().encode("utf-8" if written.getvalue().isascii() else "utf-8-sig")


def _width(text: str, separator: str) -> int:
    """Counts the lines near the start that have the separator."""
    return sum(separator in line for line in text.split("\n", 50)[:50]) * 2 + (separator != ",")
