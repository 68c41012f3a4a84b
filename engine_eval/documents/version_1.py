"""Reads the sources of a version 1 workspace exactly as the release that stored it did.

Its cases, indexes and reports depend on that text, faults and all, so nothing here is to be improved.
"""

import email.policy
import mailbox
from collections.abc import Sequence
from contextlib import closing
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_bytes, read_text
from engine_eval.documents.building import title_or_name
from engine_eval.documents.model import Document, Mail, Reading, Unread, Unreadable
from engine_eval.documents.readers.mail import message_id
from engine_eval.documents.readers.pages import as_mhtml, title_and_text

_MAILBOX = "mailbox"


def read_files(root: Path, files: Sequence[str]) -> Reading:
    """These paths below the snapshot `root`: text, Markdown, pages, "mailbox" or "mailbox/.../MESSAGE"."""
    reading = Reading()
    for name in files:
        try:
            reading.extend(_read(root / name, name))
        except (EvalError, Unreadable, _native.MhtmlError) as error:
            reading.unread.append(Unread(name, str(error).removeprefix(f"{root / name}: ")))
    return reading


def _read(path: Path, name: str) -> Reading:
    if name == _MAILBOX:
        return _mbox(path, name)
    if name.startswith(f"{_MAILBOX}/"):
        return _message(read_bytes(path), name, path.name.partition(":")[0])
    if path.suffix.lower() in (".html", ".htm"):
        title, text = title_and_text(as_mhtml(read_bytes(path)))
    elif path.suffix.lower() in (".mhtml", ".mht"):
        title, text = _archive(read_bytes(path))
    else:
        title, text = "", read_text(path)
    return Reading([Document(name, title_or_name(title, name), text)])


def _archive(mhtml: bytes) -> tuple[str, str]:
    frames = [
        title_and_text(as_mhtml(html.encode("utf-8-sig")))
        for html in _native.read_unmended_html(mhtml)
    ]
    if not frames:
        raise Unreadable("the file has no HTML part")
    return frames[0][0], "\n".join(text for _, text in frames if text)


def _mbox(path: Path, name: str) -> Reading:
    reading = Reading()
    with closing(mailbox.mbox(path, create=False)) as box:
        if not len(box) and path.stat().st_size:
            raise Unreadable("not an mbox file: no line starts with 'From '")
        for number, key in enumerate(box.iterkeys(), 1):
            reading.extend(_message(box.get_bytes(key), name, f"message-{number}"))
    return reading


def _message(data: bytes, file: str, name: str) -> Reading:
    try:
        message = email.message_from_bytes(data, EmailMessage, policy=email.policy.default)
        mail = Mail(message_id(message) or name, message["date"] and message["date"].datetime)
        title, text = str(message["subject"] or name), _text(message)
        # A message whose text is not valid Unicode is refused.
        f"{mail.message_id}{title}{text}".encode()
    # The mail parser raises many kinds of error on damaged headers.
    except Exception as error:
        cause = (
            "its character set is unknown" if type(error) is LookupError else type(error).__name__
        )
        return Reading(unread=[Unread(file, f"{name} cannot be decoded ({cause})")])
    return Reading([Document(file, title, text, mail=mail)])


def _text(part: Any) -> str:
    if part.is_multipart():
        children = part.get_payload()
        if is_choice := part.get_content_subtype() == "alternative":
            children = sorted(children, key=lambda child: child.get_content_type() != "text/plain")
        texts = filter(str.strip, map(_text, children))
        return next(texts, "") if is_choice else "\n".join(texts)
    if part.is_attachment() or part.get_content_type() not in ("text/plain", "text/html"):
        return ""
    text: str = (
        part.get_payload(decode=True)
        .decode(part.get_content_charset("utf-8"), "replace")
        .replace("\r\n", "\n")
    )
    return (
        title_and_text(as_mhtml(text.encode("utf-8-sig")))[1]
        if part.get_content_subtype() == "html"
        else text
    )
