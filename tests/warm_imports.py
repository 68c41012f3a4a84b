"""What the process that `tests.warm` forks has done already."""

from importlib import import_module

from pydantic import BaseModel

_OURS = ("cli", "investigation.evaluate", "retrieval.freshness", "study.commands")
for _name in ("jinja2", "matplotlib.figure", "jsonschema", "tests.warm", *(f"engine_eval.{name}" for name in _OURS)):
    import_module(_name)


def _build(model):
    for child in model.__subclasses__():
        if child.__module__.startswith("engine_eval."):
            child.model_rebuild()
            _build(child)


_build(BaseModel)
