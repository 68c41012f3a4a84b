"""Reads a search's results, in the shapes in which libraries and endpoints give them."""

from dataclasses import dataclass, field, replace
from typing import Any

# In the order of trust. A result's own id is last, as it is often that of a chunk.
_NAMES = (
    "docid",
    "documentid",
    "refdocid",
    "parentid",
    "source",
    "filepath",
    "path",
    "file",
    "filename",
    "url",
    "id",
)
_TEXTS = (
    "text",
    "pagecontent",
    "passage",
    "content",
    "chunk",
    "excerpt",
    "snippet",
    "body",
    "document",
)
_LISTS = (
    "results",
    "hits",
    "documents",
    "matches",
    "passages",
    "items",
    "data",
    "result",
    "points",
    "docs",
    "ids",
)
_HOLDERS = ("metadata", "payload", "source", "meta", "fields", "document", "node")


@dataclass
class Result:
    """One result, before it is known which document it is from."""

    names: list[str] = field(default_factory=list)
    text: str | None = None
    score: float | None = None
    # A bare string may be an id or a passage.
    is_bare: bool = False


def read_results(data: Any) -> list[Result]:
    """Raises `ValueError`, with a cause that quotes nothing, if this is no list of results."""
    while isinstance(data, dict):
        members = _by_bare_name(data)
        data = next(
            (members[name] for name in _LISTS if isinstance(members.get(name), list | dict)), None
        )
    if not isinstance(data, list):
        raise ValueError("it gave no list of results")
    results = list(map(_result, data))
    for number, result in enumerate(results, 1):
        if not result.names and result.text is None:
            raise ValueError(f"result {number} has neither an id nor a text")
    return results


def _result(value: Any) -> Result:
    match value:
        case str() | int():
            return Result([str(value)], is_bare=True)
        case dict():
            return _from_members(value)
        case [str() | int() as name, str() as text, *rest]:
            return Result([str(name)], text, _score(rest))
        case [float() as score, second, *_]:
            return replace(_result(second), score=score)
        case [first, *rest]:
            return replace(_result(first), score=_score(rest))
    return Result()


def _from_members(value: dict[str, Any]) -> Result:
    own = _by_bare_name(value)
    layers = [
        *(_by_bare_name(own[name]) for name in _HOLDERS if isinstance(own.get(name), dict)),
        own,
    ]
    names = (layer.get(name) for name in _NAMES for layer in layers)
    texts = (layer.get(name) for layer in reversed(layers) for name in _TEXTS)
    return Result(
        [str(name) for name in names if isinstance(name, str | int)],
        next((text for text in texts if isinstance(text, str)), None),
        _score([own.get("score")]),
    )


def _score(values: list[Any]) -> float | None:
    return next(
        (float(value) for value in values if isinstance(value, int | float) and abs(value) < 1e300),
        None,
    )


def _by_bare_name(members: dict[str, Any]) -> dict[str, Any]:
    """So that doc_id, docId and _id are found alike."""
    return {name.replace("_", "").lower(): value for name, value in members.items()}
