"""Reads one message: its headers and body as one document, and each attachment as another."""

import base64
import codecs
import email
import io
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import IO

from engine_eval.documents import formats
from engine_eval.documents.building import PartNames, as_part, title_or_name
from engine_eval.documents.folder import DELETED_MAIL
from engine_eval.documents.limits import MAX_NESTING
from engine_eval.documents.model import Mail, Reading, Unread, Unreadable
from engine_eval.documents.readers import mail_text
from engine_eval.documents.readers.mail_text import RAW_HEADERS, header_text
from engine_eval.documents.readers.pages import marked_document

_SHOWN_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_TEXT_TYPES = ("text/plain", "text/html")
_SIGNATURE_TYPES = (
    "application/pgp-signature",
    "application/pkcs7-signature",
    "application/x-pkcs7-signature",
)
_SEALED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# Thunderbird's flags for a message that is deleted, and stays in the file until its folder is
# compacted.
_DELETED_FLAGS = {"X-Mozilla-Status": 0x0008, "X-Mozilla-Status2": 0x0020_0000}
# Python's own table, so that the result does not depend on the machine's.
_MEDIA_TYPES = mimetypes.MimeTypes()
_OFFICE_TYPES = {
    "wordprocessingml.document": ".docx",
    "spreadsheetml.sheet": ".xlsx",
    "presentation": ".pptx",
}


def read_message(name: str, file: IO[bytes]) -> Reading:
    """A message in a file of its own."""
    message = _parse(file.read())
    if _is_deleted(message):
        reading = Reading()
        reading.skipped[DELETED_MAIL] += 1
        return reading
    return _read(name, message, 0)


def message_id(message: Message) -> str | None:
    """From the raw header, because the parser cuts short or refuses many ids that mail programs
    write.
    """
    raw = next(
        (str(value) for name, value in message.raw_items() if name.lower() == "message-id"), ""
    )
    bracketed = re.search(r"<([^>]*)>", raw)
    return " ".join((bracketed[1] if bracketed else raw).split()) or None


def _parse(data: bytes) -> Message:
    message = email.message_from_bytes(
        data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=RAW_HEADERS
    )
    if not message.keys():
        raise Unreadable("it is not a message: it does not start with headers")
    return message


def _is_deleted(message: Message) -> bool:
    for header, flag in _DELETED_FLAGS.items():
        with suppress(ValueError):
            if int(message.get(header, "0"), 16) & flag:
                return True
    return "D" in message.get("X-Status", "") and len(message["X-Status"].strip()) <= len("ADFT")


def _read(name: str, message: Message, depth: int) -> Reading:
    attachments = list(_attachments(message, depth))
    stated_id = message_id(message)
    mail = Mail(header_text(stated_id) if stated_id else None, _date(message))
    subject = header_text(message.get("Subject", ""), _charset(message))
    own = marked_document(name, subject or title_or_name(None, name), _whole_text(message))
    reading = Reading([replace(own, mail=mail, markup="mail", block_quotes=())])
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        reading.unread.append(Unread(name, "the message is cut short", "its end"))
    names = PartNames()
    for number, (part, part_depth) in enumerate(attachments, 1):
        if part.get_content_type() in _SEALED_TYPES:
            reading.unread.append(
                Unread(name, "it is encrypted, or sealed with a signature", "its body")
            )
        else:
            called = mail_text.file_name(part) or f"attachment-{number}{_extension(part)}"
            unique = names.unique(called)
            attached = as_part(
                _read_attachment(called, part, part_depth), name, unique, f"attachment {called}"
            )
            attached.documents = [
                replace(each, mail=replace(mail, attachment=each.part))
                for each in attached.documents
            ]
            reading.extend(attached)
    return reading


def _date(message: Message) -> datetime | None:
    try:
        date = parsedate_to_datetime(message.get("Date", ""))
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _charset(message: Message) -> str | None:
    return next(filter(None, (part.get_content_charset() for part in message.walk())), None)


def _children(part: Message) -> list[Message]:
    content = part.get_payload() if part.is_multipart() else []
    return [child for child in content if isinstance(child, Message)]


def _is_attachment(part: Message) -> bool:
    if part.get_content_type() in _SEALED_TYPES:
        return True
    if part.get_content_maintype() == "multipart":
        return False
    is_named = (
        part.get_content_disposition() == "attachment" or mail_text.file_name(part) is not None
    )
    return is_named or not (part.is_multipart() or part.get_content_type() in _TEXT_TYPES)


def _attachments(part: Message, depth: int) -> Iterator[tuple[Message, int]]:
    """Each with its depth. Every alternative is searched, because some programs attach files to the
    HTML one.
    """
    if depth > MAX_NESTING:
        raise Unreadable(f"its parts are nested deeper than the limit of {MAX_NESTING}")
    if not _is_attachment(part):
        for child in _children(part):
            yield from _attachments(child, depth + 1)
    elif part.get_content_type() not in _SIGNATURE_TYPES:
        yield part, depth


def _whole_text(message: Message) -> str:
    charset = _charset(message)
    headers = [
        f"{name}: {header_text(value, charset)}"
        for name in _SHOWN_HEADERS
        for value in message.get_all(name, [])
    ]
    return "\n\n".join(filter(None, ["\n".join(headers), _body(message)]))


def _body(part: Message) -> str:
    """All that a reader sees, messages forwarded inline included.

    Of alternatives, plain text comes first.
    """
    if _is_attachment(part):
        return ""
    if not part.is_multipart():
        return mail_text.part_text(part)
    children = _children(part)
    if part.get_content_subtype() == "alternative":
        children.sort(key=lambda child: child.get_content_type() != "text/plain")
        return next(filter(str.strip, map(_body, children)), "")
    text_of = _whole_text if part.get_content_maintype() == "message" else _body
    return "\n".join(filter(str.strip, map(text_of, children)))


def _extension(part: Message) -> str:
    media_type = part.get_content_type()
    office = (
        suffix
        for ending, suffix in _OFFICE_TYPES.items()
        if "openxml" in media_type and media_type.endswith(ending)
    )
    return next(office, None) or _MEDIA_TYPES.guess_extension(media_type) or ""


def _read_attachment(name: str, part: Message, depth: int) -> Reading:
    kind = formats.format_named(name) or formats.format_named(_extension(part))
    if part.is_multipart() or kind is formats.MESSAGE:
        try:
            return _read(name, _attached_message(part), depth + 1)
        except Unreadable as error:
            return Reading(unread=[Unread(name, str(error))])
    if kind is None:
        return formats.no_reader(name)
    data, label = mail_text.payload(part), part.get_content_charset()
    if label and kind.is_plain and part.get_content_maintype() == "text":
        # The byte order mark overrules a page's own meta tag.
        data = mail_text.decode(data, label).encode("utf-8-sig")
    return formats.read_as(kind, name, io.BytesIO(data))


def _attached_message(part: Message) -> Message:
    if not part.is_multipart():
        return _parse(mail_text.payload(part))
    message = _children(part)[0]
    # The standard forbids base64 here, so the parser has taken it for the body of a message with no
    # headers.
    if not message.keys() and part.get("Content-Transfer-Encoding", "").strip().lower() == "base64":
        with suppress(ValueError):
            return _parse(base64.b64decode(mail_text.payload(message)))
    return message
