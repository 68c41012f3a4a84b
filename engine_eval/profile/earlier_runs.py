"""Makes room for a new run in an output folder, and loses nothing that cannot be made again.

A run that reached a model or a server cost time and money. It is moved to `previous/`, as is
one whose files a person has edited. Any other run is removed, file by file.
"""

import mmap
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from engine_eval.common.disk import sync
from engine_eval.common.folder import MARKER
from engine_eval.profile import layout

PREVIOUS = "previous"
_MOVING = ".previous"
# By stored file, the bytes that show a call to a server. Even a damaged file is searched.
_SIGNS = {
    layout.TRIAL: [b'"allowed": true'],
    layout.JOURNAL: [b'"allowed": true', b'{"event": "request"', b'"answerer": "service"'],
    "report.json": [b'"offline": false'],
    "sweep.json": [b'"offline": false'],
}
_EDITABLE = ("answers.jsonl", "review.csv", "report.md")


def make_room(out: Path, *, keep_cases: bool = False) -> None:
    """Sets the folder's run aside or removes it. `keep_cases` leaves a batch's Cases in place."""
    keep_if_costly(out, keep_cases=keep_cases)
    layout.clear_scores(out, keep_cases=keep_cases)


def keep_if_costly(out: Path, *, keep_cases: bool = False) -> None:
    """Sets the folder's run aside if it reached a server or was edited."""
    folders = [out, *layout.trial_folders(out)]
    if (out / _MOVING).exists() or reached_a_server(out) or any(map(_was_edited, folders)):
        set_aside(out, keep_cases=keep_cases)


def reached_a_server(out: Path) -> bool:
    """Returns True if any Trial in the folder called a model or a server. A replay does not."""
    files = (folder / name for folder in (out, *layout.trial_folders(out)) for name in _SIGNS)
    return any(map(_shows_a_call, files))


def kept_in(out: Path) -> list[Path]:
    """Returns the folder and the runs that were set aside in it, the newest first."""
    older = sorted(out.glob(f"{PREVIOUS}-*"), key=lambda path: (len(path.name), path.name))
    return [path for path in (out, out / PREVIOUS, *reversed(older)) if path.is_dir()]


def set_aside(out: Path, *, keep_cases: bool = False) -> None:
    """Makes `previous/` the run's output folder.

    One that is there becomes `previous-1/`, and so on.
    """
    # The files gather under another name, so that a move that is cut short is taken up again.
    moving = out / _MOVING
    moving.mkdir(exist_ok=True)
    (moving / MARKER).touch()
    sweep = [out / name for name in ("sweep.json", "sweep.html") if (out / name).exists()]
    for path in [*sweep, *layout.stored_paths(out), *layout.case_paths(out)]:
        target = moving / path.relative_to(out)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
        layout.remove_empty_folders(path.parent, out)
    for folder in (moving, *layout.trial_folders(moving)) if keep_cases else ():
        if layout.record_path(folder).exists():
            place = out / folder.relative_to(moving)
            place.mkdir(parents=True, exist_ok=True)
            (place / MARKER).touch()
            layout.copy_case(folder, place)
    previous = out / PREVIOUS
    if previous.exists() and not (previous / MARKER).exists():
        previous = next(_free_names(out))
    elif previous.exists():
        previous.rename(next(_free_names(out)))
    moving.rename(previous)
    sync(out)


def _free_names(out: Path) -> Iterator[Path]:
    names = (out / f"{PREVIOUS}-{number}" for number in count(1))
    return (path for path in names if not path.exists())


def _shows_a_call(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        signs = _SIGNS[path.name]
        if data.find(b'"isReplay": true') >= 0 > data.find(b'"isReplay": false'):
            signs = signs[:1]
        return any(data.find(sign) >= 0 for sign in signs)


def _was_edited(folder: Path) -> bool:
    """We write report.json last, so a file that is newer is somebody else's."""
    report = folder / "report.json"
    written = report.stat().st_mtime_ns if report.exists() else 0
    files = [folder / name for name in _EDITABLE if (folder / name).is_file()]
    return any(file.stat().st_mtime_ns > written for file in files)
