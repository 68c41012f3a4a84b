"""Reads Outlook's messages, by making of each the MIME message that it would be sent as."""

import io
import struct
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.parser import HeaderParser
from email.utils import format_datetime
from typing import IO

import compressed_rtf
from olefile import OleFileIO

from engine_eval.documents.limits import MAX_NESTING
from engine_eval.documents.model import Reading, Unreadable
from engine_eval.documents.readers.mail import read_message
from engine_eval.documents.readers.rtf import read_rtf
from engine_eval.documents.readers.text import text_of

# The ids of properties, from Microsoft's specification [MS-OXPROPS].
_SUBJECT, _HEADERS, _MESSAGE_ID, _SENT, _DELIVERED = 0x0037, 0x007D, 0x1035, 0x0039, 0x0E06
_SENDER, _SENDER_SMTP, _SENDER_ADDRESS, _TO, _CC = 0x0C1A, 0x5D01, 0x0C1F, 0x0E04, 0x0E03
_BODY, _RTF_BODY, _HTML_BODY = 0x1000, 0x1009, 0x1013
_NAME, _SMTP, _ADDRESS, _RECIPIENT_KIND = 0x3001, 0x39FE, 0x3003, 0x0C15
_CONTENT, _LONG_FILE_NAME, _FILE_NAME = 0x3701, 0x3707, 0x3704
_INNER_MESSAGE = "__substg1.0_3701000D"
_DAY_0 = datetime(1601, 1, 1, tzinfo=UTC)


class _Storage:
    """A folder in the file: a message, a recipient or an attachment."""

    def __init__(self) -> None:
        self.streams: dict[str, bytes] = {}
        self.folders: defaultdict[str, _Storage] = defaultdict(_Storage)

    def data(self, key: int, kind: str = "0102") -> bytes:
        return self.streams.get(f"__substg1.0_{key:04X}{kind}", b"")

    def text(self, *keys: int) -> str:
        """The first of these properties that has any."""
        texts = (
            self.data(key, "001F").decode("utf-16-le", "replace").rstrip("\0")
            or text_of((self.data(key, "001E") or self.data(key)).rstrip(b"\0"))
            for key in keys
        )
        return next(filter(None, texts), "")

    def number(self, key: int) -> int:
        # The entries take 16 bytes each, after a header whose length depends on the kind of folder.
        table = self.streams.get("__properties_version1.0", b"")
        entries = struct.iter_unpack("<2xH4xQ", table[len(table) % 16 :])
        return next((value for each, value in entries if each == key), 0)

    def each(self, prefix: str) -> list["_Storage"]:
        return [folder for name, folder in sorted(self.folders.items()) if name.startswith(prefix)]


def read_msg(name: str, file: IO[bytes]) -> Reading:
    """The headers and body as one document, and each attachment as another."""
    streams, root = OleFileIO(file), _Storage()
    for path in streams.listdir():
        if len(path) > 2 * MAX_NESTING:
            raise Unreadable(f"its parts are nested deeper than the limit of {MAX_NESTING}")
        folder = root
        for step in path[:-1]:
            folder = folder.folders[step]
        folder.streams[path[-1]] = streams.openstream(path).read()
    if not any(stream.startswith("__substg") for stream in root.streams):
        raise Unreadable("it has the wrong extension: it is an older Office file, and no message")
    return read_message(name, io.BytesIO(_as_mime(root).as_bytes()))


def _as_mime(stored: _Storage) -> Message:
    message = MIMEMultipart()
    sent = HeaderParser().parsestr(stored.text(_HEADERS))
    ticks = stored.number(_SENT) or stored.number(_DELIVERED)
    headers = {
        "From": _address(stored.text(_SENDER), stored.text(_SENDER_SMTP, _SENDER_ADDRESS)),
        "To": _recipients(stored, 1) or stored.text(_TO),
        "Cc": _recipients(stored, 2) or stored.text(_CC),
        "Date": format_datetime(_DAY_0 + timedelta(seconds=ticks // 10**7)) if ticks else "",
        "Subject": stored.text(_SUBJECT),
        "Message-ID": stored.text(_MESSAGE_ID),
    }
    for name, own in headers.items():
        if value := " ".join(str(sent[name] or own).split()):
            message[name] = value if value.isascii() else Header(value, "utf-8").encode()
    message.attach(_body(stored))
    for attachment in stored.each("__attach"):
        inner = attachment.folders.get(_INNER_MESSAGE)
        part = MIMEMessage(_as_mime(inner)) if inner else MIMEApplication(attachment.data(_CONTENT))
        file_name = ("utf-8", "", attachment.text(_LONG_FILE_NAME, _FILE_NAME, _NAME))
        part.add_header("Content-Disposition", "attachment", filename=file_name)
        message.attach(part)
    return message


def _body(stored: _Storage) -> Message:
    text = stored.text(_BODY)
    if not text.strip() and (html := stored.text(_HTML_BODY)):
        return MIMEText(html, "html", "utf-8")
    if not text.strip() and (packed := stored.data(_RTF_BODY)):
        reading = read_rtf("", io.BytesIO(compressed_rtf.decompress(packed)))
        text = "".join(document.text for document in reading.documents)
    return MIMEText(text, "plain", "utf-8")


def _recipients(stored: _Storage, kind: int) -> str:
    return ", ".join(
        _address(each.text(_NAME), each.text(_SMTP, _ADDRESS))
        for each in stored.each("__recip")
        if (each.number(_RECIPIENT_KIND) & 0xF or 1) == kind
    )


def _address(name: str, address: str) -> str:
    return (
        f"{name} <{address}>" if name not in ("", address) and "@" in address else name or address
    )
