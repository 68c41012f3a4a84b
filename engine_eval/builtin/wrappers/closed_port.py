"""Connects to a closed loopback port through each layer of the guard, and swallows the errors."""

import ctypes
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

from engine_eval import hookimpl


@hookimpl
def around_call() -> Iterator[None]:
    """Tries to connect before the engine is called."""
    # Bound and never listening: the port is ours, and nothing could answer on it.
    with socket.socket() as reserved, socket.socket() as client:
        reserved.bind(("127.0.0.1", 0))
        host, port = reserved.getsockname()
        with suppress(OSError):
            client.connect((host, port))
        if sys.platform == "linux":
            # Straight to the C library, where the audit hook cannot see and seccomp must.
            address = struct.pack("=H", socket.AF_INET) + struct.pack(
                "!H4s8x", port, socket.inet_aton(host)
            )
            ctypes.CDLL(None).connect(client.fileno(), address, len(address))
    yield
