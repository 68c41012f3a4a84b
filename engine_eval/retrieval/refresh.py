"""Tells whether a workspace's originals have changed since they were copied, and copies
them again.
"""

import shutil
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.text import plural
from engine_eval.retrieval.origin import Origin
from engine_eval.retrieval.sources import beir
from engine_eval.retrieval.sources.copy import Copier
from engine_eval.retrieval.sources.files import HOME, MAILBOX
from engine_eval.retrieval.workspace import Workspace

# A file's size, and its time in nanoseconds.
_Stamp = tuple[int, int]


class _Surveyor(Copier):
    """Goes through the originals as a copy would, and copies nothing."""

    def __init__(self) -> None:
        super().__init__(Path())
        self.stamps: dict[str, _Stamp] = {}

    def _copy(self, file: Path, name: str, *, is_streamed: bool = False) -> bool:
        self.stamps[name] = _stamp(file)
        return True


def changes_in_originals(space: Workspace) -> str | None:
    """A sentence on what differs, by the files' sizes and times.

    None if nothing does, or if there are no originals.
    """
    origin, surveyor = stored_origin(space), _Surveyor()
    if origin is None:
        return None
    if gone := [path for path in space.origins() if not path.exists()]:
        return f"{gone[0]} is gone, so the workspace's copy of it was not compared with it."
    try:
        origin.copy(surveyor)
    except (EvalError, OSError):
        return (
            "The originals can no longer be read as they were, "
            "so the workspace's copy was not compared with them."
        )
    files = filter(Path.is_file, space.snapshot.rglob("*"))
    was, now = (
        {path.relative_to(space.snapshot).as_posix(): _stamp(path) for path in files},
        surveyor.stamps,
    )
    # A file that could not be copied is not new.
    faults = "\n".join(space.contents().faults)
    groups = {
        "changed": [name for name in now if name in was and was[name] != now[name]],
        "new": [
            name for name in now if name not in was and f"/{name.partition('/')[2]}: " not in faults
        ],
        "gone": [name for name in was if name not in now],
    }
    said = [
        f"{plural(len(names), 'file')} {what} (such as {min(names).removeprefix(f'{HOME}/')})"
        for what, names in groups.items()
        if names
    ]
    return (
        f"The originals have changed since they were copied: {', '.join(said)}. Add --refresh."
        if said
        else None
    )


def refresh(space: Workspace, origin: Origin) -> None:
    """Makes a new copy beside the old one, and then puts it in its place.

    The old indexes go with the old text.
    """
    staged = Workspace(space.path / ".next")
    shutil.rmtree(staged.path, ignore_errors=True)
    staged.snapshot.mkdir(parents=True)
    try:
        staged.fill(origin.copy)
        space.take_snapshot_of(staged)
    finally:
        shutil.rmtree(staged.path)
    shutil.rmtree(space.path / "indexes", ignore_errors=True)


def stored_origin(space: Workspace) -> Origin | None:
    """The flags that the workspace was made with. None for a world's, which has no originals."""
    origins, sources = space.origins(), space.contents().sources
    if not origins:
        return None
    if sources == [f"{HOME}/{beir.SCOPE}/{beir.CORPUS}"] and (origins[0] / beir.CORPUS).exists():
        return Origin(beir=origins[0])
    has_mailbox = len(origins) > 1 or any(source.startswith(MAILBOX) for source in sources)
    mailbox = origins.pop() if has_mailbox else None
    if not origins:
        return Origin(mailbox=mailbox, has_home=False)
    return Origin(None if origins[0] == Origin().home else origins[0], mailbox)


def _stamp(file: Path) -> _Stamp:
    status = file.stat()
    return status.st_size, status.st_mtime_ns
