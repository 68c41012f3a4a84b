"""The guard's Python layer: an audit hook that records and refuses connections and name lookups."""

import errno
import ipaddress
import json
import os
import socket
import sys
from collections.abc import Callable, Sequence
from typing import Any

RECORD_VARIABLE = "ENGINE_EVAL_RECORD"
_SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
_LOOKUPS = {
    "socket.getaddrinfo",
    "socket.gethostbyname",
    "socket.gethostbyaddr",
    "socket.getnameinfo",
}


class _Watch:
    def __init__(self, record: int, scratch: str, allowed: Sequence[tuple[str, int]]) -> None:
        self._record = record
        self._scratch = os.path.realpath(scratch) + os.sep
        self._allowed = {(host.lower(), port) for host, port in allowed}

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SENDS:
            self.send(event.removeprefix("socket."), *arguments)
        elif event in _LOOKUPS:
            self._look_up(event.removeprefix("socket."), arguments[0])

    def send(self, call: str, sock: socket.socket, address: Any) -> None:
        # No address means a socket that is connected already, or one of a pair.
        if address is None or sock.family == getattr(socket, "AF_NETLINK", None):
            return
        if sock.family == socket.AF_UNIX:
            path = os.fsdecode(address if isinstance(address, str) else bytes(address))
            if "\0" in path or not os.path.realpath(path).startswith(self._scratch):
                self._refuse(call, "unix:" + path.replace("\0", "@"))
        elif sock.family in (socket.AF_INET, socket.AF_INET6):
            host, port = _text(address[0]), address[1]
            destination = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            if not self._allows(host, port):
                self._refuse(call, destination)
            self._write(call, destination, allowed=True)
        else:
            self._refuse(call, repr(address))

    def _look_up(self, call: str, asked: Any) -> None:
        host = _text(asked[0] if isinstance(asked, tuple) else asked)
        asks_nobody = call in ("getaddrinfo", "gethostbyname") and (not host or _is_numeric(host))
        if not asks_nobody and all(host != name for name, _ in self._allowed):
            self._refuse(call, host)

    def _allows(self, host: str, port: int) -> bool:
        # A name may stand for other addresses each time, so it is looked up when it is needed.
        names = [name for name, allowed_port in self._allowed if allowed_port == port]
        return host in names or any(host in _addresses(name) for name in names)

    def _refuse(self, call: str, destination: str) -> None:
        self._write(call, destination, allowed=False)
        raise PermissionError(errno.EACCES, f"engine-eval's guard refused {call} to {destination}")

    def _write(self, call: str, destination: str, *, allowed: bool) -> None:
        event = {"call": call, "destination": destination[:300], "allowed": allowed}
        try:
            os.write(self._record, json.dumps(event).encode() + b"\n")
        except OSError:
            # Whoever closed the record must not get an unrecorded attempt out of it.
            os._exit(70)


def install(record: int, scratch: str, allowed: Sequence[tuple[str, int]]) -> None:
    """Guards this process for good.

    Each attempt is written to the descriptor `record` as a JSON line.
    """
    watch = _Watch(record, scratch, allowed)
    sys.addaudithook(watch)

    # CPython looks a host name up before it raises the audit event, so these are checked a step
    # earlier.
    def checked_first(name: str) -> Callable[..., Any]:
        original = getattr(socket.socket, name)

        def method(sock: socket.socket, *arguments: Any) -> Any:
            address = arguments[-1] if arguments else None
            if (
                isinstance(address, tuple)
                and len(address) > 1
                and not _is_numeric(_text(address[0]))
            ):
                watch.send(name.removesuffix("_ex"), sock, address)
            return original(sock, *arguments)

        return method

    for name in ("connect", "connect_ex", "sendto"):
        setattr(socket.socket, name, checked_first(name))


def _text(host: Any) -> str:
    return (host.decode("ascii", "replace") if isinstance(host, bytes) else str(host or "")).lower()


def _is_numeric(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _addresses(name: str) -> set[str]:
    try:
        return {str(found[4][0]) for found in socket.getaddrinfo(name, None)}
    except OSError:
        return set()
