"""What the guard saw, and what it could not see."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from engine_eval.contract.gate import Connection
from engine_eval.host import audit


def guard_section(layers: Sequence[str], connections: Iterable[Connection]) -> dict[str, Any]:
    seen = list(dict.fromkeys(connections))
    watched = audit.LAYER in layers
    network = "failed" if any(not c.allowed for c in seen) else "passed" if watched else "not checked"
    return {
        "layers": list(layers),
        "network": network,
        "offline": False if any(c.allowed for c in seen) else True if watched else None,
        "connections": [asdict(connection) for connection in seen],
        "notSeen": ["connections from native code and child processes", "which files the engine reads or writes"],
    }
