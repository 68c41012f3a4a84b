"""Migrations of what `ask` stores."""

from typing import Any


def share_settings(stored: dict[str, Any]) -> None:
    """Version 2 of a journal and of a batch's plan has the settings that every Trial has."""
    settings = stored["settings"]
    system, code_hash = settings.pop("agent"), settings["codeHash"]
    settings.update(
        system=system,
        requested=system["name"],
        answerer="process" if code_hash else "file",
        codeHash=code_hash or "",
        timeout=0,
        maxMemory=None,
        disabled=[],
        requireBar=False,
    )
