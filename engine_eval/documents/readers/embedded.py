"""Reads the pictures and the other files that lie inside an office file."""

import posixpath
import re
from functools import partial

from engine_eval.documents import formats
from engine_eval.documents.building import TextBuilder, as_part
from engine_eval.documents.readers.package import Package
from engine_eval.documents.readers.pictures import PICTURE_SUFFIXES, add_pictures

_DRAWING_SUFFIXES = (".emf", ".wmf", ".svg", ".svm")
_PREVIEWS = ("thumbnails/", "docprops/", "objectreplacements/")
# The header of a record that holds a picture in the formats of Office 97.
_PICTURE_RECORD = re.compile(
    rb"(?s)(?:[\x00\x10]\x6e\x1e|[\xa0\xb0]\x46\x1d|[\x20\x30]\x6e\x1d|[\x40\x50]\x3d\x1a"
    rb"|[\x60\x70]\x21\x1b|[\x80\x90]\x7a\x1f)\xf0(...[\x00-\x1f])"
)


def add_packaged(text: TextBuilder, package: Package) -> None:
    """Adds the pictures of an archive, and the files in it, such as a chart's workbook."""
    pictures, objects = [], 0
    for part in package.parts:
        if part.endswith(PICTURE_SUFFIXES + _DRAWING_SUFFIXES) and not part.startswith(_PREVIEWS):
            pictures.append(partial(package.read, part))
        elif "/embeddings/" in part and formats.format_named(part):
            name = posixpath.basename(part)
            text.others.extend(
                as_part(formats.read_data(name, package.read(part)), text.name, name)
            )
        elif re.fullmatch(r".*/embeddings/[^/]+|object \d+", part):
            objects += 1
    add_pictures(text, pictures)
    text.lacks_objects(objects)


def add_recorded(text: TextBuilder, *streams: bytes) -> None:
    """Adds the pictures in the streams of a DOC, PPT or XLS file."""
    pictures = []
    for stream in streams:
        for header in _PICTURE_RECORD.finditer(stream):
            # One checksum or two, and a tag, stand before the picture's own bytes.
            start = header.end() + (33 if header[0][0] & 0x10 else 17)
            end = header.end() + int.from_bytes(header[1], "little")
            pictures.append(partial(bytes, memoryview(stream)[start:end]))
    add_pictures(text, pictures)
