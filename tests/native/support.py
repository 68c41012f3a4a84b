"""Builds small profiles with the native module alone."""

from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from engine_eval import _native

OUTSIDE = Path(__file__).resolve().parents[3] / "shared" / "data" / "mhtml"
needs_outside_data = pytest.mark.skipif(
    not OUTSIDE.is_dir(), reason="the outside test pages are absent"
)
quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)

URL = "https://www.example.com/😀/page"


def page(*htmls: str) -> bytes:
    return _native.write_mhtml([(URL, html, "utf-8") for html in htmls])


def multipart(*parts: bytes, boundary: bytes = b"=_b") -> bytes:
    body = b"".join(b"--%s\r\n%s\r\n" % (boundary, part) for part in parts)
    return b'Content-Type: multipart/related; boundary="%s"\r\n\r\n%s--%s--\r\n' % (
        boundary,
        body,
        boundary,
    )


def html_part(body: bytes, transfer: str = "binary", parameters: str = "") -> bytes:
    head = f"Content-Type: text/html{parameters}\r\nContent-Transfer-Encoding: {transfer}\r\n\r\n"
    return head.encode() + body


@dataclass
class Built:
    """Capture `n` has the id `str(n)` and the files `n.mhtml` and `n.txt`."""

    path: Path
    stored: list
    rows: list
    entries: list
    public_key: str
    head: str

    def open(self) -> _native.VerifiedCase:
        return _native.VerifiedCase(self.path, self.public_key, self.head)

    def text(self, number: int) -> str:
        return (self.path / f"{number}.txt").read_bytes().decode()

    def span(self, representation, start, end, value, part=None, exhibit="0") -> dict:
        return {
            "exhibitId": exhibit,
            "contentHash": self.stored[int(exhibit)].content_hash,
            "locator": {"representation": representation, "part": part, "start": start, "end": end},
            "value": value,
        }

    def row_spans(self) -> list[dict]:
        return [self.span(row[2], *row[4:7], part=row[3], exhibit=row[0]) for row in self.rows]


def build(path: Path, pages: list[bytes]) -> Built:
    captures = [(str(n), f"{n}.mhtml", f"{n}.txt", data) for n, data in enumerate(pages)]
    stored, rows = _native.store_captures(path, captures)
    entries = [
        (exhibit_id, "capture", file, capture.content_hash, text_file, capture.text_hash, URL, 200)
        for (exhibit_id, file, text_file, _), capture in zip(captures, stored, strict=True)
    ]
    return Built(path, stored, rows, entries, *_native.write_manifest(path, entries, b"secret"))
