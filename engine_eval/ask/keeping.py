"""Model calls cost time and money. A run that made some is moved aside when another starts in its folder."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from engine_eval.ask import journal
from engine_eval.common.folder import MARKER
from engine_eval.profile import layout

PREVIOUS = "previous"


def has_called_a_model(out: Path) -> bool:
    """Whether a server answered any call of the run in this folder. A replay does not count."""
    return any(map(journal.has_own_responses, _journals(out)))


def set_aside(out: Path, names: Iterable[str]) -> None:
    """Makes `previous/` the run's output folder, in place of any that was there. `names` are what the run stored."""
    previous = out / PREVIOUS
    shutil.rmtree(previous, ignore_errors=True)
    previous.mkdir()
    (previous / MARKER).touch()
    for name in names:
        if (out / name).exists():
            (out / name).rename(previous / name)


def _journals(out: Path) -> Iterator[Path]:
    yield from out.glob(journal.NAME)
    yield from out.glob(f"{layout.TRIALS}/*/{journal.NAME}")
