"""Whether two passes gave the same answer."""

import json
import re
from typing import Any

from engine_eval.investigation.measures.proposals import Proposal

_ID_OR_TIME = re.compile(
    r"(?:^|_)(?:ids?|at|time|timestamp|seconds|ms)$|[a-z](?:Ids?|At|Time|Timestamp|Seconds|Ms)$"
)


def differing(
    first: list[Proposal], second: list[Proposal], *, by_hash: bool = True
) -> list[Proposal]:
    """The proposals that only one pass made, or that the passes supported differently or, if
    `by_hash`, hashed so.
    """
    one, two = (
        {(by_hash and p.joint.identity_hash, p.signature): p for p in side}
        for side in (first, second)
    )
    return [proposal for key, proposal in (one | two).items() if (key in one) != (key in two)]


def byte_equal(first: Any, second: Any) -> bool:
    """Whether two results are the same JSON, once members that hold ids and times are left out."""
    if json.dumps(first) == json.dumps(second):
        return True
    return json.dumps(_without_ids_and_times(first)) == json.dumps(_without_ids_and_times(second))


def _without_ids_and_times(data: Any) -> Any:
    if isinstance(data, dict):
        return {
            name: _without_ids_and_times(item)
            for name, item in data.items()
            if not _ID_OR_TIME.search(name)
        }
    return [_without_ids_and_times(item) for item in data] if isinstance(data, list) else data
