"""Answers requests with a retriever that has only `search`, and perhaps `index` and `delete`.

It runs in the worker.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from pathlib import PurePath
from types import FunctionType, MethodType
from typing import Any
from uuid import UUID

from engine_eval.contract.hooks import RetrieverContext
from engine_eval.contract.retrieval import Document
from engine_eval.host.frameworks import FrameworkStore
from engine_eval.host.loading import PluginError

# The members of a result that may say which document it is from, or hold its text or its score.
_MEMBERS = (
    "id",
    "doc_id",
    "document_id",
    "ref_doc_id",
    "source",
    "text",
    "page_content",
    "content",
    "body",
    "score",
)
_HOLDERS = ("metadata", "payload")


def made(target: Any, context: RetrieverContext, settled: Callable[[Any], Any]) -> Any:
    """The retriever that `module:object` means.

    A class or a function that asks for no query makes it.
    """
    is_a_class = isinstance(target, type)
    if not (is_a_class or isinstance(target, FunctionType | MethodType)):
        return target
    parameters = inspect.signature(target).parameters
    # A search takes a query and a limit, and has no default for the query.
    has_defaults = all(each.default is not each.empty for each in parameters.values())
    if "context" in parameters or is_a_class or (has_defaults and "query" not in parameters):
        return settled(target(**({"context": context} if "context" in parameters else {})))
    return target


def is_plain(retriever: Any) -> bool:
    """Whether it lacks the full contract."""
    return not (hasattr(retriever, "modes") and hasattr(retriever, "sync"))


def plain_server(name: str, retriever: Any, settled: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The function that answers each request."""
    search = getattr(retriever, "search", retriever)
    if not callable(search):
        raise PluginError(f"retriever '{name}' has no search method")
    can = [name for name in ("index", "delete") if callable(getattr(retriever, name, None))]
    can += [
        name for name in ("abstains", "uses_encoder") if getattr(retriever, name, False) is True
    ]
    claims: dict[str, object] = {"can": ["search", *can]}
    if isinstance(retriever, FrameworkStore):
        claims = {"can": ["search", *retriever.can], "store": retriever.state}

    def answer(request: dict[str, Any]) -> Any:
        match request["op"]:
            case "modes":
                return claims
            case "restore":
                retriever.restore()
                return {}
            case "index":
                settled(retriever.index(list(map(Document.model_validate, request["documents"]))))
                return {}
            case "delete":
                settled(retriever.delete(request["ids"]))
                return {}
        results = settled(search(request["query"], request["limit"]))
        is_a_list = isinstance(results, Iterable) and not isinstance(results, str | Mapping)
        return {"results": list(map(_as_json, results)) if is_a_list else _as_json(results)}

    return answer


def _as_json(value: Any, depth: int = 3) -> Any:
    """A result's ids, text and score, whatever holds them.

    A vector or any other payload is left out.
    """
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, PurePath | UUID):
        return str(value)
    if isinstance(value, Real):
        return float(value) if abs(float(value)) < float("inf") else None
    if not depth:
        return None
    # A database's row has keys too.
    if isinstance(value, Mapping) or hasattr(value, "keys"):
        return {str(name): _as_json(item, depth - 1) for name, item in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_as_json(item, depth) for item in value[:1000]]
    members = {
        name: getattr(value, name) for name in (*_MEMBERS, *_HOLDERS) if hasattr(value, name)
    }
    return _as_json(members, depth) if members else None
