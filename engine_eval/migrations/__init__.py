"""Brings stored data up to today's format as it is opened.

No other code asks which version wrote it.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.migrations import ask, workspace

# By format, the step from version 1 to 2, then from 2 to 3, and so on. Any other has one version.
_STEPS: Mapping[str, Sequence[Callable[[dict[str, Any]], None]]] = {
    "journal": [ask.share_settings],
    "ask plan": [ask.share_settings],
    "workspace": [workspace.keep_fields],
}


def upgraded(format_: str, data: Any, source: Path) -> Any:
    """Returns a stored JSON object in today's version of its format.

    An unknown version is refused.
    """
    steps = _STEPS.get(format_, ())
    latest = len(steps) + 1
    version = data.get("formatVersion") if isinstance(data, dict) else None
    if type(version) is not int or not 1 <= version <= latest:
        raise EvalError(
            f"{source}: format version {version} is unknown to this engine-eval, "
            f"which reads version {latest}"
        )
    try:
        for step in steps[version - 1 :]:
            step(data)
    except (LookupError, TypeError, AttributeError) as error:
        raise EvalError(
            f"{source} is damaged: it lacks a field of format version {version}"
        ) from error
    return {**data, "formatVersion": latest}
