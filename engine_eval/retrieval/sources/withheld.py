"""Tells which of the sources are withheld: those in a folder of that name, or marked so in an
index.jsonl.
"""

import os
import posixpath
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from engine_eval.common.errors import EvalError
from engine_eval.documents.lists import Columns, Row, list_text, read_list

WITHHELD = "withheld"
_INDEX = "index.jsonl"
_COLUMNS = Columns({"source": (), WITHHELD: ()})
_FLAG = TypeAdapter(bool)


def is_in_withheld_folder(path: str) -> bool:
    """Whether any folder in the path is named withheld, in any letter case."""
    return WITHHELD in path.casefold().split("/")[:-1]


def read_indexes(root: Path, files: Iterable[str]) -> dict[str, list[str]]:
    """Returns each index of evidence among the files, with the files that it withholds.

    Paths start at `root`.
    """
    indexes = {}
    for file in files:
        if posixpath.basename(file).casefold() == _INDEX and (rows := _rows(root / file)):
            sources = (str(row.values.get("source")) for row in rows if _is_marked(row))
            folder = posixpath.dirname(file)
            indexes[file] = [
                posixpath.normpath(posixpath.join(folder, source)) for source in sources
            ]
    return indexes


def refuse_unclear_withholding(home: Path, files: list[str]) -> None:
    """Refuses a home in which something is meant to be withheld, and would not be known as that."""
    for index, withheld in read_indexes(home, files).items():
        if missing := [file for file in withheld if not (home / file).is_file()]:
            raise EvalError(
                f"{home / index}: it withholds '{missing[0]}', and there is no such file"
            )
    for folder in {"", *(str(parent) for file in files for parent in Path(file).parents)}:
        for entry in os.scandir(home / folder):
            if entry.name.casefold() == WITHHELD and entry.is_symlink():
                raise EvalError(
                    f"{entry.path} is a link, so its files would not be looked for; "
                    "make it a folder"
                )


def _rows(path: Path) -> list[Row]:
    """The lines of an index. Returns none if the file holds records, and only has the same name."""
    text = list_text(path)
    is_of_records = (
        re.search(r'(?i)"(?:body|text|blob)"\s*:', text) and f'"{WITHHELD}"' not in text.casefold()
    )
    if is_of_records or '"source"' not in text.casefold():
        return []
    for name in set(re.findall(r'"([^"\\\n]{5,12})"\s*:', text)):
        if name.strip().casefold() != WITHHELD and get_close_matches(
            name.casefold(), [WITHHELD], cutoff=0.75
        ):
            raise EvalError(f"{path}: '{name}' is no field; did you mean '{WITHHELD}'?")
    return read_list(path, _COLUMNS)


def _is_marked(row: Row) -> bool:
    try:
        return _FLAG.validate_python(row.values.get(WITHHELD, False))
    except ValidationError:
        raise EvalError(f"{row.where}: {WITHHELD} is true or false") from None
