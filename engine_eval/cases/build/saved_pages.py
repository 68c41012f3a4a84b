"""Pages that a user saved from a browser."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_bytes
from engine_eval.common.folder import MARKER
from engine_eval.profile.html import wrap_html

ARCHIVES = (".mhtml", ".mht")
_SUFFIXES = (*ARCHIVES, ".html", ".htm")


@dataclass(frozen=True)
class SavedPage:
    """A saved page as MHTML, with the URL that it was saved from."""

    data: bytes
    url: str


def find_saved_pages(folder: Path) -> list[Path]:
    """The saved pages in and below `folder`, in a fixed order.

    Our own output folders are passed over.
    """
    if not folder.is_dir():
        raise EvalError(f"{folder} is not a folder")
    found = []
    for parent, folders, files in os.walk(folder):
        if MARKER in files:
            folders.clear()
        else:
            found += [Path(parent, name) for name in files if name.lower().endswith(_SUFFIXES)]
    if not found:
        raise EvalError(f"{folder} holds no {', '.join(_SUFFIXES)} file")
    return sorted(found)


def read_saved_page(path: Path) -> SavedPage:
    """The page as it will be stored, byte for byte.

    Raises `EvalError` if no HTML can be read from it.
    """
    if path.exists() and not path.is_file():
        raise EvalError(f"{path}: not a regular file")
    data = read_bytes(path, _native.MAX_FILE_BYTES)
    url = f"file:///{quote(os.fsencode(path.name))}"
    if path.suffix.lower() not in ARCHIVES:
        data = wrap_html(data, url)
    try:
        parts = _native.read_html_parts(data, partial=True)
    except _native.MhtmlError as error:
        raise EvalError(f"{path}: {error}") from error
    if all(part.problem for part in parts):
        raise EvalError(f"{path}: {parts[0].problem if parts else 'it has no HTML part'}")
    return SavedPage(data, parts[0].location or url)
