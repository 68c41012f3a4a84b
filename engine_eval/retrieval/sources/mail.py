"""Reads mail: an mbox file, or one message of a Maildir."""

import email.policy
import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_bytes
from engine_eval.profile.html import wrap_html
from engine_eval.retrieval.sources.readers import read_page
from engine_eval.retrieval.sources.record import Record


def read_mbox(path: Path) -> Iterator[Record | EvalError]:
    """Each message of an mbox file, or an error in its place."""
    with closing(mailbox.mbox(path, create=False)) as box:
        if not len(box) and path.stat().st_size:
            raise EvalError(f"{path}: not an mbox file: no line starts with 'From '")
        for number, key in enumerate(box.iterkeys(), 1):
            yield _message(box.get_bytes(key), path, f"message-{number}")


def read_message(path: Path) -> Iterator[Record | EvalError]:
    """The one message in a file of a Maildir."""
    yield _message(read_bytes(path), path, path.name.partition(":")[0])


def _message(data: bytes, path: Path, name: str) -> Record | EvalError:
    try:
        message = email.message_from_bytes(data, EmailMessage, policy=email.policy.default)
        return Record(
            id=_message_id(message) or name,
            title=str(message["subject"] or name),
            body=_text(message, path),
            observed_at=message["date"] and message["date"].datetime,
        )
    # The mail parser raises many kinds of error on damaged headers.
    except Exception as error:
        cause = "its character set is unknown" if type(error) is LookupError else type(error).__name__
        return EvalError(f"{path}: {name} cannot be decoded ({cause})")


def _message_id(message: EmailMessage) -> str:
    """From the raw header, because the parser cuts short or refuses many ids that mail programs write."""
    raw = next((str(value) for name, value in message.raw_items() if name.lower() == "message-id"), "")
    bracketed = re.search(r"<([^>]*)>", raw)
    return " ".join((bracketed[1] if bracketed else raw).split())


def _text(part: Any, path: Path) -> str:
    """All that a reader sees, forwarded messages included. Of alternatives, plain text comes first."""
    if part.is_multipart():
        children = part.get_payload()
        if is_choice := part.get_content_subtype() == "alternative":
            children = sorted(children, key=lambda child: child.get_content_type() != "text/plain")
        texts = filter(str.strip, (_text(child, path) for child in children))
        return next(texts, "") if is_choice else "\n".join(texts)
    if part.is_attachment() or part.get_content_type() not in ("text/plain", "text/html"):
        return ""
    text: str = part.get_payload(decode=True).decode(part.get_content_charset("utf-8"), "replace").replace("\r\n", "\n")
    if part.get_content_subtype() == "html":
        return read_page(wrap_html(text.encode("utf-8-sig")), path).body or ""
    return text
