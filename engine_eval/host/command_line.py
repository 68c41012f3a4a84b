"""Any process can read another's command line in /proc. This takes a secret out of ours."""

import re
from contextlib import suppress
from pathlib import Path

# Where /proc/PID/stat gives the address of the arguments, counting the fields after the program's
# name.
_ARGUMENTS_START = 45


def blank_out(pattern: bytes) -> None:
    """Overwrites each match with stars, where the system allows it.

    `sys.argv` is a copy, and stays as it is.
    """
    with suppress(OSError):
        shown = Path("/proc/self/cmdline").read_bytes()
        blanked = re.sub(pattern, lambda secret: b"*" * len(secret[0]), shown)
        if blanked != shown:
            address = int(
                Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[_ARGUMENTS_START]
            )
            with open("/proc/self/mem", "r+b", buffering=0) as memory:
                memory.seek(address)
                memory.write(blanked)
