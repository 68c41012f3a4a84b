"""Writes a sibling in the format of its original."""

from collections.abc import Callable
from importlib import import_module

from engine_eval.planting.writers.revision import Revision

# By suffix, MODULE.FUNCTION in this package. A library is imported only if a file needs it.
_WRITERS = {
    ".txt": "text.write_text",
    ".rst": "text.write_text",
    ".md": "text.write_text",
    ".markdown": "text.write_text",
    ".html": "page.write_page",
    ".htm": "page.write_page",
    ".xhtml": "page.write_page",
    ".eml": "text.write_mail",
    ".csv": "sheets.write_csv",
    ".tsv": "sheets.write_csv",
    ".xlsx": "office.write_workbook",
    ".docx": "office.write_word",
    ".pdf": "pdf.write_pdf",
}
LIBRARIES = ("docx", "lxml", "openpyxl", "reportlab")


def suffix_for(suffix: str) -> str:
    """Returns the suffix of a sibling. One of a format that we cannot write is plain text."""
    return suffix if suffix in _WRITERS else ".txt"


def write_sibling(suffix: str, revision: Revision) -> bytes:
    """Returns the new file. The same revision gives the same bytes."""
    module, _, function = _WRITERS[suffix].partition(".")
    write: Callable[[Revision], bytes] = getattr(import_module(f"{__name__}.{module}"), function)
    return write(revision)
