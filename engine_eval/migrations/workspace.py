"""The steps by which an older workspace.json is brought up to date."""

from typing import Any


def keep_fields(contents: dict[str, Any]) -> None:
    """From version 1 to 2, which has the same fields.

    A workspace stores files and not their text, so today's readers read it. An index is kept under
    a hash of the text, and is therefore built again only if that has changed.
    """
