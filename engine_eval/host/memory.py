"""Memory in use by a process and all that it started."""

import re
from contextlib import suppress
from pathlib import Path

import psutil


def in_use(processes: list[psutil.Process]) -> int:
    """Bytes resident now or, where it is more, the most that one of the processes ever held."""
    total = peak = 0
    for process in processes:
        with suppress(psutil.Error, OSError):
            # Forked workers share pages; the proportional size counts each page once.
            info = process.memory_full_info() if len(processes) > 1 else process.memory_info()
            total += getattr(info, "pss", info.rss)
            if mark := re.search(rb"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_bytes()):
                peak = max(peak, int(mark[1]) * 1024)
    return max(total, peak)
