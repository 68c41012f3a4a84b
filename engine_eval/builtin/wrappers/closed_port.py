"""Connects to a closed loopback port, and swallows the error."""

import socket
from collections.abc import Iterator
from contextlib import suppress

from engine_eval import hookimpl


@hookimpl
def around_call() -> Iterator[None]:
    # Bound and never listening: the port is ours, and nothing could answer on it.
    with socket.socket() as reserved, socket.socket() as client:
        reserved.bind(("127.0.0.1", 0))
        with suppress(OSError):
            client.connect(reserved.getsockname())
    yield
