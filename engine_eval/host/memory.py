"""Memory in use by a program and all that it started."""

import re
from contextlib import suppress
from pathlib import Path

import psutil


class MemoryGauge:
    """Follows the peak memory of the processes below `root`, and of `root` itself if it counts."""

    def __init__(self, root: int, *, root_counts: bool) -> None:
        self.peak = 0
        self._root, self._root_counts = root, root_counts
        self._processes: list[psutil.Process] = []

    def read(self, *, look_for_children: bool) -> int:
        """The peak so far. Looking for children reads every process on the machine, so it is done
        less often.
        """
        if look_for_children or not self._processes:
            with suppress(psutil.Error):
                root = psutil.Process(self._root)
                self._processes = [root] * self._root_counts + root.children(recursive=True)
        total = 0
        for process in self._processes:
            with suppress(psutil.Error, OSError):
                # Forked workers share pages; the proportional size counts each page once.
                info = (
                    process.memory_full_info()
                    if len(self._processes) > 1
                    else process.memory_info()
                )
                total += getattr(info, "pss", info.rss)
                # The kernel's own high-water mark catches a peak between two readings.
                if mark := re.search(
                    rb"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_bytes()
                ):
                    self.peak = max(self.peak, int(mark[1]) * 1024)
        self.peak = max(self.peak, total)
        return self.peak
