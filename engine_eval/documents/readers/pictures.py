"""Reads the text in pictures by OCR, or names them as unread.

OCR needs far more time and memory than any reader. So a file is first read without it, which counts
its pictures, and then again with an allowance for that many.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec
from typing import IO, Any

from engine_eval.common.text import plural
from engine_eval.documents.building import TextBuilder
from engine_eval.documents.model import BY_OCR, Reading, Unread, Unreadable

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
NEEDS_OCR = "text in a picture is read only with the extra 'ocr'"
# The kind of a picture that was read, and holds no text.
NO_WORDS = "picture with no text"
MAX_PIXELS = 80_000_000
# No word fits in a picture with a shorter side.
_LEAST_SIDE = 12

_is_on = ContextVar("is_ocr_on", default=False)


@cache
def has_ocr() -> bool:
    """Whether the extra is installed."""
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def is_ocr_on() -> bool:
    """Whether pictures are to be read now."""
    return _is_on.get()


@contextmanager
def using_ocr(is_wanted: bool) -> Iterator[None]:
    """Turns OCR on, if it is wanted and installed."""
    token = _is_on.set(is_wanted and has_ocr())
    try:
        yield
    finally:
        _is_on.reset(token)


def read_picture(name: str, file: IO[bytes]) -> Reading:
    """A picture in a file of its own. A TIFF file may have many pages."""
    with _opened(file) as picture:
        pages = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
        if not is_ocr_on():
            return Reading(unread=[Unread(name, NEEDS_OCR, None, "picture", pages)])
        text = TextBuilder(name)
        for page in range(pages):
            picture.seek(page)
            words = recognise(picture)
            if pages == 1 and not words:
                return Reading(unread=[Unread(name, "OCR found no text in it", None, NO_WORDS)])
            if not words:
                text.lacks(f"page {page + 1}", "OCR found no text in it", NO_WORDS)
            text.add(words, BY_OCR if pages == 1 else f"page {page + 1}, {BY_OCR}")
    return text.reading()


def add_pictures(text: TextBuilder, pictures: Sequence[Callable[[], bytes]]) -> None:
    """Adds the text of a document's pictures. Each is given as a call that fetches its file."""
    if pictures and not is_ocr_on():
        text.lacks(plural(len(pictures), "picture"), NEEDS_OCR, "picture", len(pictures))
        return
    for number, fetch in enumerate(pictures, 1):
        try:
            with _opened(io.BytesIO(fetch())) as picture:
                text.add(recognise(picture), f"picture {number}, {BY_OCR}")
        except (OSError, ValueError, Unreadable):
            text.lacks(f"picture {number}", "it is a drawing, too large or damaged", "picture")


def recognise(picture: Any) -> str:
    """The lines of text in one of Pillow's images."""
    from PIL import Image, ImageOps

    if picture.width * picture.height > MAX_PIXELS:
        raise Unreadable(f"it has more than the limit of {MAX_PIXELS:,} pixels")
    if min(picture.size) < _LEAST_SIDE:
        return ""
    upright = ImageOps.exif_transpose(picture).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    found = _engine()(on_white.convert("RGB"))
    if not found.txts:
        return ""
    from engine_eval.documents.readers.pdf_lines import PrintedLine
    from engine_eval.documents.readers.pdf_order import in_columns

    boxes = ([*box.min(axis=0), *box.max(axis=0)] for box in found.boxes)
    lines = [
        PrintedLine(words, left, right, top, bottom)
        for words, (left, top, right, bottom) in zip(found.txts, boxes, strict=True)
    ]
    return "\n".join(line.text for line in in_columns(lines))


def _opened(file: IO[bytes]) -> Any:
    from PIL import Image

    # Pillow's other formats include some that it reads by starting a program.
    try:
        return Image.open(file, formats=("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP"))
    except Image.DecompressionBombError:
        raise Unreadable(f"it has more than the limit of {MAX_PIXELS:,} pixels") from None


@cache
def _engine() -> Any:
    """RapidOCR, with the models that its wheel holds. Any other would be downloaded."""
    from rapidocr import RapidOCR

    settings = {
        "Global.log_level": "critical",
        # Files are read one to a core already.
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        # Lines that are padded to one width take longer, and lose spaces.
        "Rec.rec_batch_num": 1,
    }
    return RapidOCR(params=settings)
