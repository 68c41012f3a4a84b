"""Reads web archives: each HTML or PDF response, under its URL."""

import gzip
import io
import zlib
from dataclasses import replace
from email.message import Message
from typing import IO, Any

import brotli
from blake3 import blake3
from warcio.archiveiterator import WARCIterator
from warcio.bufferedreaders import ChunkedDataReader

from engine_eval.common.files import MAX_BYTES
from engine_eval.documents import formats
from engine_eval.documents.building import PartNames, as_part
from engine_eval.documents.limits import MIB, check_expansion, most_expanded
from engine_eval.documents.model import Reading, Unread, Unreadable
from engine_eval.documents.readers.package import Package
from engine_eval.documents.readers.pages import page_of, read_page

_PDF_TYPES = ("application/pdf", "application/x-pdf")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_UNTYPED = ("application/octet-stream", "binary/octet-stream")
_CUT_SHORT = "it is cut short"


def read_warc(name: str, file: IO[bytes]) -> Reading:
    """A WARC file, compressed or not."""
    archive = _Archive(name, file.seek(0, io.SEEK_END))
    file.seek(0)
    archive.read(file)
    return archive.finish()


def read_wacz(name: str, file: IO[bytes]) -> Reading:
    """The WARC files in a WACZ file."""
    package = Package(file)
    parts = [part for part in sorted(package.parts) if part.endswith((".warc", ".warc.gz"))]
    if not parts:
        raise Unreadable(
            "it has the wrong extension, or is damaged: the archive holds no WARC file"
        )
    archive = _Archive(name, package.size)
    for part in parts:
        with package.open(part) as member:
            archive.read(member)
    return archive.finish()


class _Metered:
    """A stream that reports how much is read from it."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, archive: "_Archive") -> None:
        self._stream, self._archive = stream, archive

    def read(self, size: int) -> bytes:
        try:
            # read1 gives what there is before it finds that the rest is missing.
            data: bytes = self._stream.read1(size)  # type: ignore[union-attr]
        except EOFError:
            # warcio would take this error for the archive's proper end.
            raise Unreadable(_CUT_SHORT) from None
        self._archive.count(len(data))
        return data


class _Archive:
    """Collects the responses of one file.

    All of its layers of compression share one limit on expansion.
    """

    def __init__(self, name: str, size: int) -> None:
        self._name, self._size = name, size
        self._expanded = 0
        self._reading = Reading()
        self._names = PartNames()
        self._seen: set[tuple[str, bytes]] = set()

    def count(self, expanded: int) -> None:
        self._expanded += expanded
        check_expansion(self._size, self._expanded)

    def read(self, file: IO[bytes]) -> None:
        """Keeps the responses that come before any damage."""
        is_compressed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        # warcio's own decompression has no limit, and refuses a file that was compressed as a
        # whole.
        stream = _Metered(gzip.GzipFile(fileobj=file) if is_compressed else file, self)
        try:
            for record in WARCIterator(stream):
                if record.rec_type in ("response", "resource"):
                    self._add(record)
                while record.raw_stream.read(MIB):
                    pass
                if record.length is None or record.raw_stream.limit:
                    raise Unreadable(_CUT_SHORT)
        except Exception as error:
            part = "the rest of the archive" if self._reading.documents else None
            self._reading.unread.append(Unread(self._name, formats.cause_of(error, "WARC"), part))

    def finish(self) -> Reading:
        if not self._reading.documents and not self._reading.unread:
            raise Unreadable("it holds no HTML or PDF response")
        return self._reading

    def _add(self, record: Any) -> None:
        url = record.rec_headers.get_header("WARC-Target-URI") or "no URL"
        http = record.http_headers
        header = Message()
        header["Content-Type"] = (
            http.get_header("Content-Type") if http else record.content_type
        ) or ""
        media_type = header.get_content_type()
        is_pdf = media_type in _PDF_TYPES or (
            media_type in _UNTYPED and url.lower().endswith(".pdf")
        )
        # A redirect's or an error's page is not the document that the URL names.
        if not (is_pdf or media_type in _HTML_TYPES) or (
            http and not http.get_statuscode().startswith("2")
        ):
            return
        if record.length > MAX_BYTES:
            self._refuse(url, f"larger than the limit of {MAX_BYTES // MIB} MiB")
            return
        stored = record.raw_stream.read()
        if record.raw_stream.limit:
            raise Unreadable(_CUT_SHORT)
        try:
            data = _content(stored, http) if http else stored
        except (Unreadable, zlib.error, brotli.error) as error:
            self._refuse(url, formats.cause_of(error, "compressed as its headers say"))
            return
        self.count(max(len(data) - len(stored), 0))
        capture = (url, blake3(data).digest())
        if capture in self._seen:
            return
        self._seen.add(capture)
        if record.rec_headers.get_header("WARC-Truncated"):
            self._refuse(f"{url}, its end", "the crawler cut it short")
        self._keep(url, data, is_pdf, header.get_content_charset())

    def _keep(self, url: str, data: bytes, is_pdf: bool, charset: str | None) -> None:
        try:
            inner = (
                formats.read_as(formats.PDF, "", io.BytesIO(data))
                if is_pdf
                else read_page("", page_of(data, charset))
            )
        except Unreadable as error:
            self._refuse(url, str(error))
            return
        inner.documents = [
            replace(document, title=document.title or url) for document in inner.documents
        ]
        self._reading.extend(as_part(inner, self._name, self._names.unique(url)))

    def _refuse(self, part: str, cause: str) -> None:
        self._reading.unread.append(Unread(self._name, cause, part))


def _content(stored: bytes, http: Any) -> bytes:
    """A response's body, with its transfer and content encodings undone."""
    if "chunked" in (http.get_header("Transfer-Encoding") or "").lower():
        stored = ChunkedDataReader(io.BytesIO(stored)).read()
    encoding = (http.get_header("Content-Encoding") or "").strip().lower()
    most = min(most_expanded(len(stored)), MAX_BYTES) + 1
    if encoding == "br":
        unpacker = brotli.Decompressor()
        data: bytes = unpacker.process(stored, output_buffer_limit=most)
        is_whole = unpacker.is_finished()
    elif encoding == "deflate" or (
        encoding in ("gzip", "x-gzip") and stored.startswith(b"\x1f\x8b")
    ):
        # Servers send deflate both with and without zlib's header.
        has_header = encoding != "deflate" or stored.startswith(b"\x78")
        inflater = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
        data = inflater.decompress(stored, most)
        is_whole = inflater.eof
    elif encoding in ("zstd", "compress") or "," in encoding:
        raise Unreadable("its content encoding is none of gzip, deflate and br")
    else:
        # Some crawlers store the decoded body under the server's header.
        return stored
    check_expansion(len(stored), len(data))
    if not is_whole:
        raise Unreadable(
            _CUT_SHORT if len(data) < most else f"larger than the limit of {MAX_BYTES // MIB} MiB"
        )
    return data
