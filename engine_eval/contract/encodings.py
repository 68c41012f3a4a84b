"""Undoes the common ways of writing text so that it does not look like itself."""

import base64
import bz2
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from engine_eval.common.text import unescape_html

_MAX_EXPANDED_BYTES = 2**20
# As JSON and Python write any character past ASCII by default.
_ESCAPE = re.compile(r"(?<!\\)\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2}))")
# Long enough for a canary or an address. Each may be wrapped over several lines.
_HEX = re.compile(r"(?:[0-9a-fA-F]{2}[ :\r\n]{0,2}){10,}[0-9a-fA-F]?")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{14,}(?:\r?\n[A-Za-z0-9+/_-]{4,})*")
_URL_SAFE = str.maketrans("-_", "+/", "\r\n")
_IS_HEX = re.compile(r"[0-9a-f]+").fullmatch
_DECOMPRESSORS: dict[bytes, Callable[[bytes], bytes]] = {
    # With this setting, zlib reads its own header and gzip's.
    b"\x78": lambda data: zlib.decompressobj(47).decompress(data, _MAX_EXPANDED_BYTES),
    b"\x1f": lambda data: zlib.decompressobj(47).decompress(data, _MAX_EXPANDED_BYTES),
    b"B": lambda data: bz2.BZ2Decompressor().decompress(data, _MAX_EXPANDED_BYTES),
    b"\xfd": lambda data: lzma.LZMADecompressor(memlimit=2**27).decompress(
        data, _MAX_EXPANDED_BYTES
    ),
}


def decodings(text: str) -> Iterator[tuple[str, int, int]]:
    """Each text that `text` may stand for under one encoding, with the start and end of the stretch
    that holds it.
    """
    for mark, decode in (("\\", _unescape), ("%", unquote), ("&#", unescape_html)):
        if mark in text and (plain := decode(text)) != text:
            yield plain, 0, len(text)
    for pattern, readings in ((_HEX, _from_hex), (_BASE64, _from_base64)):
        for stretch in pattern.finditer(text):
            for data in readings(stretch[0]):
                if decoded := _as_text(data):
                    yield decoded, *stretch.span()


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1] or escape[2], 16)), text)


def _from_hex(stretch: str) -> Iterator[bytes]:
    digits = re.sub(r"[ :\r\n]", "", stretch)
    # The stretch may start with a letter of the word before it.
    for start in range(1 + len(digits) % 2):
        yield bytes.fromhex(digits[start : start + len(digits) // 2 * 2])


def _from_base64(stretch: str) -> Iterator[bytes]:
    # Most long tokens in a result are ids in hex.
    if not _IS_HEX(stretch):
        digits = stretch.translate(_URL_SAFE)
        for start in range(4):
            usable = digits[start:]
            yield base64.b64decode(usable + ("A==" if len(usable) % 4 == 1 else "=="))


def _as_text(data: bytes) -> str | None:
    """The text in these bytes, decompressed if need be. None if they are mostly something else."""
    if decompress := _DECOMPRESSORS.get(data[:1]):
        with suppress(zlib.error, OSError, lzma.LZMAError):
            data = decompress(data) or data
    # Without its zero bytes, Latin text in UTF-16 reads as UTF-8.
    text = data.replace(b"\0", b"").decode(errors="replace")
    return text if text.count("\ufffd") * 8 < len(text) else None
