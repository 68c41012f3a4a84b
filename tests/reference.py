"""A plain decoder and resolver on the standard library's `email`, to compare the native ones with.

It covers well-formed files in the common encodings. It does not check the Manifest's signature.
"""

import codecs
import email
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from blake3 import blake3

_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_META = re.compile(rb"""<meta\s[^>]*?charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
# Where a label means something else on the web than in Python.
_WEB_CODECS = {
    "iso-8859-1": "cp1252",
    "us-ascii": "cp1252",
    "shift_jis": "cp932",
    "x-user-defined": "cp1252",
}


def html_parts(data: bytes) -> list[str]:
    """The decoded text of each `text/html` part, in file order."""
    message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip())
    return [
        _decode(part.get_payload(decode=True), part.get_content_charset())
        for part in message.walk()
        if part.get_content_type() == "text/html"
    ]


def _decode(body: bytes, label: str | None) -> str:
    for bom, codec in _BOMS.items():
        if body.startswith(bom):
            return body[len(bom) :].decode(codec, "replace")
    if label is None:
        meta = _META.search(body)
        label = meta[1].decode().lower() if meta else "utf-8"
    return body.decode(_WEB_CODECS.get(label, label), "replace")


def resolve(profile_dir: str | Path, span_dicts: Sequence[dict[str, Any]]) -> list[bool]:
    """Whether each span resolves. Each cited file is read, hashed and decoded once."""
    profile = Path(profile_dir)
    lines = (profile / "manifest.jsonl").read_bytes().splitlines()
    entries = {entry["exhibitId"]: entry for entry in map(json.loads, lines)}
    cited = defaultdict(dict)
    for place, span in enumerate(span_dicts):
        cited[span["exhibitId"]][place] = span
    answers = [False] * len(span_dicts)
    for exhibit_id in cited.keys() & entries.keys():
        entry, spans = entries[exhibit_id], cited[exhibit_id]
        wanted = {span["locator"]["representation"] for span in spans.values()}
        texts = {
            key: text.encode("utf-16-le") for key, text in _representations(profile, entry, wanted)
        }
        for place, span in spans.items():
            answers[place] = span["contentHash"] == entry["contentHash"] and _holds(texts, span)
    return answers


def _representations(
    profile: Path, entry: dict[str, Any], wanted: set[str]
) -> Iterator[tuple[Any, str]]:
    stored = _read(profile / entry["path"], entry["contentHash"])
    if stored is None or entry["kind"] != "capture":
        return
    yield "capture-url", entry["url"]
    if "html-part" in wanted:
        yield from enumerate(html_parts(stored))
    if (
        "text" in wanted
        and (text := _read(profile / entry["textPath"], entry["textHash"])) is not None
    ):
        yield "text", text.decode()


def _read(path: Path, expected_hash: str) -> bytes | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return data if blake3(data).hexdigest() == expected_hash else None


def _holds(texts: dict[Any, bytes], span: dict[str, Any]) -> bool:
    locator = span["locator"]
    kind, start, end = locator["representation"], 2 * locator["start"], 2 * locator["end"]
    text = texts.get(locator.get("part") if kind == "html-part" else kind, b"")
    if kind == "capture-url" and (start, end) != (0, len(text)):
        return False
    return 0 <= start < end <= len(text) and text[start:end] == span["value"].encode("utf-16-le")
