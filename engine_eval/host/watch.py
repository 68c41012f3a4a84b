"""What the guard's layers report of one process, and what they could not see."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from engine_eval.contract.gate import Connection

AUDIT_HOOK, SECCOMP, LANDLOCK = "audit-hook", "seccomp", "landlock"
NETWORK_LAYERS = frozenset({AUDIT_HOOK, SECCOMP})
HAS_WARDEN = sys.platform == "linux"
_MAX_CONNECTIONS = 200
# The first Landlock versions that stop truncation, and signals to other processes.
_TRUNCATE_ABI, _SIGNAL_ABI = 3, 6


@dataclass
class Watch:
    layers: list[str] = field(default_factory=list)
    # By kernel layer, why it is not active.
    unavailable: dict[str, str] = field(default_factory=dict)
    landlock_abi: int = 0
    private_shm: bool = False
    connections: dict[Connection, None] = field(default_factory=dict)
    pid: int | None = None
    # The exit status, or minus the signal's number.
    status: int | None = None
    not_started: str | None = None

    def take_from_warden(self, line: bytes) -> None:
        event = json.loads(line)
        if event["event"] == "started":
            self.pid, self.landlock_abi, self.private_shm = event["pid"], event["landlock_abi"], event["private_shm"]
            self.unavailable = {layer: event[layer] for layer in (SECCOMP, LANDLOCK) if event[layer]}
            self.layers += [layer for layer in (SECCOMP, LANDLOCK) if not event[layer]]
        elif event["event"] == "not-started":
            self.not_started = event["cause"]
        elif event["event"] == "ended":
            self.status = event["status"]
        else:
            self._add(Connection(SECCOMP, event["call"], event["destination"], event["allowed"]))

    def take_from_hook(self, line: bytes) -> None:
        """The hook shares a process with the plugin, so its lines may be anything."""
        try:
            event = json.loads(line)
            self._add(Connection(AUDIT_HOOK, str(event["call"]), str(event["destination"]), event["allowed"] is True))
        except (ValueError, TypeError, KeyError, RecursionError):
            self._add(Connection(AUDIT_HOOK, "write", "the guard's own record"))

    def not_seen(self) -> Iterator[str]:
        if SECCOMP not in self.layers:
            what = "connections from native code and child processes" if AUDIT_HOOK in self.layers else "connections"
            yield f"{what} ({self._why(SECCOMP)})"
        else:
            outside = " made outside Python" if AUDIT_HOOK in self.layers else ""
            yield f"lookups{outside} that /etc/hosts answers"
        if LANDLOCK not in self.layers:
            yield f"which files it reads or writes, so it could have read the answers ({self._why(LANDLOCK)})"
        elif self.landlock_abi < _SIGNAL_ABI:
            truncation = " and truncated files" if self.landlock_abi < _TRUNCATE_ABI else ""
            yield f"signals to other processes{truncation} (Landlock version {self.landlock_abi})"
        if LANDLOCK in self.layers and not self.private_shm:
            yield "what it leaves in /dev/shm for another pass (it could not be given one of its own)"

    def _why(self, layer: str) -> str:
        cause = self.unavailable.get(layer, "it was not started" if HAS_WARDEN else "it needs Linux")
        return f"{layer} is unavailable: {cause}"

    def _add(self, seen: Connection) -> None:
        # Allowed connections never crowd a refused one out of the record.
        if sum(known.allowed == seen.allowed for known in self.connections) < _MAX_CONNECTIONS:
            self.connections[seen] = None


def guard_section(watches: Iterable[Watch]) -> dict[str, Any]:
    """The report's account of the guard. A layer counts only if it was active for every process."""
    watches = list(watches)
    weakest = min(watches, key=lambda watch: len(watch.layers))
    seen = list(dict.fromkeys(connection for watch in watches for connection in watch.connections))
    watched = not NETWORK_LAYERS.isdisjoint(weakest.layers)
    return {
        "layers": weakest.layers,
        "unavailable": weakest.unavailable,
        "network": "failed" if any(not c.allowed for c in seen) else "passed" if watched else "not checked",
        "offline": False if any(c.allowed for c in seen) else True if watched else None,
        "connections": [asdict(connection) for connection in seen],
        "notSeen": list(weakest.not_seen()),
    }


def guard_lines(guard: dict[str, Any]) -> Iterator[str]:
    yield f"Guard: {', '.join(guard['layers']) or 'no layer active'}. Not seen: {'; '.join(guard['notSeen'])}."
    for destination in dict.fromkeys(c["destination"] for c in guard["connections"] if c["allowed"]):
        yield f"  Allowed a connection to {destination}"
