"""Opens a retriever plugin, inside the worker."""

import json
import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine_eval.contract.hooks import RetrieverContext
from engine_eval.contract.retrieval import Document
from engine_eval.host.encoder import CountingEncoder
from engine_eval.host.loading import load

if TYPE_CHECKING:
    from engine_eval.host.worker import Line


def open_server(plan: dict[str, Any], line: "Line") -> Callable[[Any], Any]:
    """Opens the plugin that the plan names, and returns the function that answers each request."""
    folder = os.environ.get("ENGINE_EVAL_ENCODER")
    encoder = CountingEncoder(Path(folder), os.environ["ENGINE_EVAL_ENCODER_SPACE"]) if folder else None
    context = RetrieverContext(
        index=Path(os.environ["ENGINE_EVAL_INDEX"]),
        encoder=encoder,
        floors=os.environ["ENGINE_EVAL_FLOORS"] == "1",
        params=json.loads(os.environ["ENGINE_EVAL_PARAMS"]),
        scratch=Path(os.environ["ENGINE_EVAL_SCRATCH"]),
        progress=line.progress,
    )
    [(group, name, target)] = plan["plugins"]
    retriever = line.settled(load(group, name, target).open_retriever(context=context))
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
                return line.settled(retriever.search(*asked, datetime.fromisoformat(request["asOf"])))
            case _:
                # The worker's own question, which a retriever by command is never asked.
                return {"texts": len(encoder.texts), "unseen": encoder.unseen(synced)} if encoder else {}

    return answer
