"""Notices when a program opens certain files."""

import sys
from collections.abc import Iterable
from pathlib import Path

CAN_WATCH = sys.platform == "linux"


class OpenWatch:
    """Watches some files of a folder with inotify, until it is closed."""

    def __init__(self, folder: Path, files: Iterable[str]) -> None:
        from inotify_simple import INotify, flags

        self._inotify, self._files = INotify(), set(files)
        # The kernel limits the number of watches, so each folder gets one, and not each file.
        self._folders = {
            self._inotify.add_watch(folder / parent, flags.OPEN): parent
            for parent in {Path(file).parent for file in self._files}
        }

    def opened(self) -> list[str]:
        """Returns the files that have been opened since the last call."""
        events = (event for event in self._inotify.read(timeout=0) if event.name)
        paths = {(self._folders[event.wd] / event.name).as_posix() for event in events}
        return sorted(paths & self._files)

    def close(self) -> None:
        """Ends the watch."""
        self._inotify.close()
