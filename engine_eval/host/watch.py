"""What the guard's layers report of one process, and what they could not see."""

import json
import re
import sys
from collections.abc import Iterator

from pydantic import Field

from engine_eval.contract.base import Model
from engine_eval.contract.gate import Connection

AUDIT_HOOK, SECCOMP, LANDLOCK = "audit-hook", "seccomp", "landlock"
NETWORK_LAYERS = frozenset({AUDIT_HOOK, SECCOMP})
HAS_WARDEN = sys.platform == "linux"
_MAX_CONNECTIONS = 200
# The first Landlock versions that allow moves between folders, stop truncation, and stop signals to
# other processes.
_MOVE_ABI, _TRUNCATE_ABI, _SIGNAL_ABI = 2, 3, 6
_NO_MOVES = "Landlock version 1 refuses to rename or link a file between folders (EXDEV)"
_MOVE_ERROR = re.compile("cross-device link|EXDEV", re.IGNORECASE)


class Watch(Model):
    """What the guard saw of one process."""

    layers: list[str] = Field([], description="The layers that were active.")
    unavailable: dict[str, str] = Field({}, description="By kernel layer, why it was not active.")
    landlock_abi: int = Field(0, description="The kernel's version of Landlock.")
    private_shm: bool = Field(False, description="Whether the process had a /dev/shm of its own.")
    private_ipc: bool = Field(
        False, description="Whether it had System V IPC and message queues of its own."
    )
    connections: list[Connection] = Field(
        [], description="Each distinct attempt to reach the network."
    )
    env_withheld: list[str] = Field(
        [], description="The environment variables that were kept from the process."
    )
    pid: int | None = Field(None, description="The process id.")
    status: int | None = Field(None, description="The exit status, or minus the signal's number.")
    not_started: str | None = Field(
        None, description="Why the program could not be started, if it could not."
    )

    def take_from_warden(self, line: bytes) -> None:
        """Records one event from the warden, which is our own process."""
        match event := json.loads(line):
            case {"event": "started"}:
                self.pid = event["pid"]
                self.landlock_abi = event["landlock_abi"]
                self.private_shm = event["private_shm"]
                self.private_ipc = event.get("private_ipc", False)
                self.unavailable = {
                    layer: event[layer] for layer in (SECCOMP, LANDLOCK) if event[layer]
                }
                self.layers += [layer for layer in (SECCOMP, LANDLOCK) if not event[layer]]
            case {"event": "not-started", "cause": cause}:
                self.not_started = cause
            case {"event": "ended", "status": status}:
                self.status = status
            case {"call": call, "destination": destination, "allowed": allowed}:
                self._add(Connection(SECCOMP, call, destination, allowed))

    def take_from_hook(self, line: bytes) -> None:
        """The hook shares a process with the plugin, so its lines may be anything."""
        try:
            event = json.loads(line)
            self._add(
                Connection(
                    AUDIT_HOOK,
                    str(event["call"]),
                    str(event["destination"]),
                    event["allowed"] is True,
                )
            )
        except (ValueError, TypeError, KeyError, RecursionError):
            self._add(Connection(AUDIT_HOOK, "write", "the guard's own record"))

    def not_seen(self) -> Iterator[str]:
        """What the active layers cannot show, each with its reason."""
        if SECCOMP not in self.layers:
            what = (
                "connections from native code and child processes"
                if AUDIT_HOOK in self.layers
                else "connections"
            )
            yield f"{what} ({self._why(SECCOMP)})"
        else:
            outside = " made outside Python" if AUDIT_HOOK in self.layers else ""
            yield f"lookups{outside} that /etc/hosts answers"
        if LANDLOCK not in self.layers:
            yield (
                "which files it reads or writes, so it could have read the answers "
                f"({self._why(LANDLOCK)})"
            )
        elif self.landlock_abi < _SIGNAL_ABI:
            truncation = " and truncated files" if self.landlock_abi < _TRUNCATE_ABI else ""
            yield f"signals to other processes{truncation} (Landlock version {self.landlock_abi})"
        stores = {"/dev/shm": self.private_shm, "System V IPC or message queues": self.private_ipc}
        if LANDLOCK in self.layers and (
            shared := [store for store, private in stores.items() if not private]
        ):
            yield (
                f"what it leaves in {', '.join(shared)} for another pass (it could not be given "
                "its own)"
            )

    def notes(self) -> Iterator[str]:
        """What the active layers refuse although an honest program may need it."""
        if self._refuses_moves():
            yield (
                f"{_NO_MOVES}, even the program's own. Copy the file instead, "
                "or use Linux 5.19 or later."
            )

    def explain(self, failure: str, log: str) -> str:
        """The failure's cause, with the guard's likely part in it if the cause or the process's log
        shows one.
        """
        if self._refuses_moves() and _MOVE_ERROR.search(failure + log):
            return f"{failure}; the guard may be why: {_NO_MOVES}"
        return failure

    def _refuses_moves(self) -> bool:
        return LANDLOCK in self.layers and self.landlock_abi < _MOVE_ABI

    def _why(self, layer: str) -> str:
        cause = self.unavailable.get(
            layer, "it was not started" if HAS_WARDEN else "it needs Linux"
        )
        return f"{layer} is unavailable: {cause}"

    def _add(self, seen: Connection) -> None:
        # Allowed connections never crowd a refused one out of the record.
        alike = [known for known in self.connections if known.allowed == seen.allowed]
        if seen not in alike and len(alike) < _MAX_CONNECTIONS:
            self.connections.append(seen)
