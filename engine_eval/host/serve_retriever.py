"""Opens a retriever plugin, inside the worker."""

import json
import os
import sys
from collections.abc import Callable
from datetime import datetime
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from engine_eval.contract.hooks import RetrieverContext
from engine_eval.contract.retrieval import Document
from engine_eval.host.encoder import CountingEncoder
from engine_eval.host.frameworks import adapted
from engine_eval.host.loading import PluginError, load
from engine_eval.host.plain_retriever import is_plain, made, plain_server

if TYPE_CHECKING:
    from engine_eval.host.worker import Line


def open_server(plan: dict[str, Any], line: "Line") -> Callable[[Any], Any]:
    """Opens the plugin that the plan names, and returns the function that answers each request."""
    folder = os.environ.get("ENGINE_EVAL_ENCODER")
    encoder = (
        CountingEncoder(Path(folder), os.environ["ENGINE_EVAL_ENCODER_SPACE"]) if folder else None
    )
    context = RetrieverContext(
        index=Path(os.environ["ENGINE_EVAL_INDEX"]),
        encoder=encoder,
        floors=os.environ["ENGINE_EVAL_FLOORS"] == "1",
        params=json.loads(os.environ["ENGINE_EVAL_PARAMS"]),
        scratch=Path(os.environ["ENGINE_EVAL_SCRATCH"]),
        progress=line.progress,
    )
    [(group, name, target)] = plan["plugins"]
    if ":" in name:
        retriever = made(_imported(name, target, Path(plan["path"][0])), context, line.settled)
    else:
        retriever = line.settled(load(group, name, target).open_retriever(context=context))
    if is_plain(retriever):
        is_scratch = os.environ["ENGINE_EVAL_SCRATCH_STORE"] == "1"
        return plain_server(
            name, adapted(retriever, context.index, is_scratch=is_scratch), line.settled
        )
    synced: list[Document] = []

    def answer(request: dict[str, Any]) -> Any:
        match request["op"]:
            case "modes":
                return {"modes": list(retriever.modes)}
            case "sync":
                synced[:] = map(Document.model_validate, request.pop("documents"))
                if encoder:
                    encoder.texts.clear()
                return line.settled(retriever.sync(list(synced), request["scanComplete"]))
            case "rebuild":
                line.settled(retriever.rebuild())
                return {}
            case "search":
                asked = (request[name] for name in ("scope", "query", "mode", "limit", "bytes"))
                return line.settled(
                    retriever.search(*asked, datetime.fromisoformat(request["asOf"]))
                )
            case _:
                # The worker's own question, which a retriever by command is never asked.
                return (
                    {"texts": len(encoder.texts), "unseen": encoder.unseen(synced)}
                    if encoder
                    else {}
                )

    return answer


def _imported(name: str, target: str, folder: Path) -> Any:
    """The object in `module:object`.

    A file in `folder` is loaded by its path, since the folder may not be listable.
    """
    module = target.partition(":")[0]
    try:
        if (
            (file := folder / f"{module}.py").is_file()
            and (spec := spec_from_file_location(module, file))
            and spec.loader
        ):
            sys.modules[module] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[module])
        return resolve_name(target)
    except (Exception, SystemExit) as error:
        raise PluginError(
            f"retriever '{name}' failed to load: {type(error).__name__}: {error}"
        ) from error
