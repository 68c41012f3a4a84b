"""Lists the files in and below a folder."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from engine_eval.common.folder import MARKER
from engine_eval.documents.model import Unread

DELETED_MAIL = "deleted mail"
# As in Trash, .Trash, .INBOX.Trash and .Trash.Receipts.
_TRASH = re.compile(r"(?i)(?:^|\.)(?:trash|deleted items|deleted messages)(?:\.|$)")
# Where a colon cannot be in a name, mail programs write another mark.
_TRASHED_FLAG = re.compile(r"[:;!]2,[A-Z]*T[A-Za-z]*$")

# Gives the kind that an entry is counted as, if it is to be skipped.
SkipRule = Callable[[os.DirEntry[str]], str | None]


@dataclass
class Listing:
    """What a folder holds."""

    # Paths below the folder, with forward slashes, in sorted order.
    files: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    # Folders that could not be listed.
    unread: list[Unread] = field(default_factory=list)


def list_folder(root: Path, also_skip: SkipRule | None = None) -> Listing:
    """Lists every regular file, and counts what is hidden, linked or deleted.

    `also_skip` adds a rule.
    """
    listing = Listing()
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            listing.unread.append(Unread(folder.rstrip("/") or ".", str(error.strerror)))
            continue
        for entry in entries:
            if kind := _why_skipped(entry, also_skip):
                listing.skipped[kind] += 1
            elif entry.is_dir():
                waiting.append(f"{folder}{entry.name}/")
            else:
                listing.files.append(folder + entry.name)
    listing.files.sort(key=lambda file: file.split("/"))
    return listing


def is_maildir(folder: str | Path) -> bool:
    """Whether the folder has either of a Maildir's folders of messages."""
    return any(os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new"))


def _why_skipped(entry: os.DirEntry[str], also_skip: SkipRule | None) -> str | None:
    if entry.is_symlink():
        return "symlink"
    if _is_deleted_mail(entry):
        return DELETED_MAIL
    # A Maildir keeps its subfolders under names such as .Sent.
    if entry.name.startswith(".") and not (
        is_maildir(entry.path) and is_maildir(os.path.dirname(entry.path))
    ):
        return "hidden"
    if also_skip and (kind := also_skip(entry)):
        return kind
    if entry.is_dir():
        # An earlier report holds the very quotes that are being checked.
        return "output folder" if os.path.exists(os.path.join(entry, MARKER)) else None
    return None if entry.is_file() else "special file"


def _is_deleted_mail(entry: os.DirEntry[str]) -> bool:
    if _TRASHED_FLAG.search(entry.name):
        return True
    if not _TRASH.search(entry.name):
        return False
    # Thunderbird keeps an index beside each mbox file, and its subfolders in NAME.sbd.
    return is_maildir(entry.path) or os.path.exists(entry.path.removesuffix(".sbd") + ".msf")
