"""What the process that `tests.warm` forks has done already."""

from importlib import import_module

from pydantic import BaseModel

_OURS = ("cli", "ask.evaluate", "investigation.evaluate", "retrieval.freshness", "study.commands")
_LIBRARIES = ("jinja2", "matplotlib.figure", "jsonschema", "httpx2", "mcp.server", "uvicorn")
for _name in (*_LIBRARIES, "tests.warm", *(f"engine_eval.{name}" for name in _OURS)):
    import_module(_name)


def _build(model):
    for child in model.__subclasses__():
        if child.__module__.startswith("engine_eval."):
            child.model_rebuild()
            _build(child)


_build(BaseModel)
