"""Reads an mbox file: messages one after another, each under a line that starts with "From "."""

import codecs
import io
import mmap
import re
from collections.abc import Iterable
from typing import IO

from engine_eval.documents import formats
from engine_eval.documents.building import PartNames, as_part
from engine_eval.documents.model import Reading, Unreadable

_LATER_POSTMARK = re.compile(rb"\n" + formats.POSTMARK.pattern)
_QUOTED_FROM = re.compile(rb"\n>(>*From )")
_SEPARATING_LINE = re.compile(rb"(?<=\n)\r?\n\Z")


def read_mbox(name: str, file: IO[bytes]) -> Reading:
    """All of the messages, in this process."""
    data = file.read()
    messages = (
        (io.BytesIO(unquoted(data[start:end])) for start, end in message_spans(data))
        if data
        else ()
    )
    return as_mailbox(
        name, (formats.read_as(formats.MESSAGE, name, message) for message in messages)
    )


def message_spans(data: bytes | mmap.mmap) -> list[tuple[int, int]]:
    """Where each message starts and ends.

    A sentence that starts a line with "From " does not open one.
    """
    first = formats.POSTMARK.match(data, len(codecs.BOM_UTF8) if data[:3] == codecs.BOM_UTF8 else 0)
    postmarks = [first.span()] if first else []
    postmarks += [(found.start() + 1, found.end()) for found in _LATER_POSTMARK.finditer(data)]
    if not postmarks:
        raise Unreadable("not an mbox file: no message opens with a line that starts with 'From '")
    ends = [start for start, _ in postmarks[1:]] + [len(data)]
    return [(start, end) for (_, start), end in zip(postmarks, ends, strict=True)]


def unquoted(stored: bytes) -> bytes:
    """A message as it was sent.

    Storing put ">" before each line that starts with "From ", and a blank line after.
    """
    blank = _SEPARATING_LINE.search(stored, max(len(stored) - 2, 0))
    return _QUOTED_FROM.sub(rb"\n\1", stored[: blank.start()] if blank else stored)


def as_mailbox(name: str, messages: Iterable[Reading]) -> Reading:
    """Joins what each message gave. A message's part is its Message-ID, or else message-NUMBER."""
    mailbox, names = Reading(), PartNames()
    for number, message in enumerate(messages, 1):
        mail = message.documents[0].mail if message.documents else None
        called = (mail and mail.message_id) or f"message-{number}"
        mailbox.extend(as_part(message, name, names.unique(called), f"message {number}"))
    return mailbox
