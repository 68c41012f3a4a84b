"""Reads a ZIP archive as the folder that it holds."""

import zlib
from typing import IO
from zipfile import BadZipFile

from engine_eval.documents import formats
from engine_eval.documents.building import PartNames, as_part
from engine_eval.documents.model import Reading, Unread, Unreadable
from engine_eval.documents.readers.package import Package


def read_zip(name: str, file: IO[bytes]) -> Reading:
    """The documents of each member, under its path in the archive."""
    package, reading, names = Package(file), Reading(), PartNames()
    for member in package.members:
        path = member.filename.replace("\\", "/")
        if path.endswith("/"):
            continue
        if any(step == "__MACOSX" or _is_hidden(step) for step in path.split("/")):
            reading.skipped["hidden"] += 1
            continue
        try:
            with package.open_member(member) as content:
                inner = formats.read_data(path, content.read())
        except (Unreadable, BadZipFile, zlib.error, EOFError) as error:
            inner = Reading(unread=[Unread(path, formats.cause_of(error, "ZIP"))])
        reading.extend(as_part(inner, name, names.unique(path)))
    if not reading.documents and not reading.unread:
        raise Unreadable("it holds no files")
    return reading


def _is_hidden(step: str) -> bool:
    return step.startswith(".") and step not in (".", "..")
