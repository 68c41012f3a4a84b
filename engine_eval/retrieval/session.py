"""One retriever in its guarded process. Its errors may quote a document, so only its log has their text."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from engine_eval.common.files import describe, write_text
from engine_eval.contract.base import Model
from engine_eval.contract.retrieval import Mode, SearchResult, SyncResult
from engine_eval.host import launch
from engine_eval.host.dialogue import Dialogue
from engine_eval.host.launch import Program
from engine_eval.host.process import GuardedProcess, ProcessError
from engine_eval.host.spawn import Place
from engine_eval.host.watch import Watch
from engine_eval.retrieval.checks import Synced
from engine_eval.retrieval.model import EncoderFiles
from engine_eval.retrieval.modes import Budget
from engine_eval.retrieval.sources.scan import Scan

M = TypeVar("M", bound=Model)

_REPLY_FIELDS = frozenset({"modes", "indexed", "status", "error"})
_SAFE_CAUSE = re.compile(
    r"raised \w{1,40}Error\b|retriever '[\w.-]+' (failed to load: \w{1,40}Error\b|has no [\w @.]+$)"
)


class RetrieverError(Exception):
    """One request got no usable answer. The message completes "the retriever ...", and is safe to show."""


class _Modes(Model):
    modes: list[Mode]


class _Counted(Model):
    texts: int = 0
    unseen: list[int] = []


class Session:
    def __init__(self, program: Program) -> None:
        self.watch = Watch()
        # Why the process stopped answering altogether, if it did.
        self.breakdown: str | None = None
        self.errors: list[str] = []
        self.dialogue: Dialogue | None = None
        self._counts = program.in_worker
        self._has_encoded = False

    def modes(self) -> list[str]:
        return list(self._ask({"op": "modes"}, _Modes).modes)

    def sync(self, scan: Scan) -> Synced:
        documents = [document.model_dump(mode="json", exclude_none=True) for document in scan.documents.values()]
        told = self._ask({"op": "sync", "documents": documents, "scanComplete": not scan.faults}, SyncResult)
        counted = self._ask({"op": "counted"}, _Counted) if self._counts else _Counted()
        keys = list(scan.documents)
        # A retriever that never calls our encoder may have one of its own.
        self._has_encoded |= bool(counted.texts)
        return Synced(told, counted.texts, [keys[n] for n in counted.unseen]) if self._has_encoded else Synced(told)

    def rebuild(self) -> None:
        self._ask({"op": "rebuild"}, Model)

    def search(self, scope: str | None, query: str, mode: str, budget: Budget, as_of: datetime) -> SearchResult:
        asked = {"scope": scope, "query": query, "mode": mode, "limit": budget.results, "bytes": budget.bytes}
        return self._ask({"op": "search", **asked, "asOf": as_of.isoformat()}, SearchResult)

    def _ask(self, request: dict[str, Any], shape: type[M]) -> M:
        if self.breakdown or self.dialogue is None:
            raise RetrieverError(self.breakdown)
        try:
            data = self.dialogue.ask(request).data
        except ProcessError as error:
            self.breakdown = str(error)
            raise RetrieverError(self.breakdown) from error
        if isinstance(data, dict) and "error" in data:
            self.errors.append(str(data["error"]))
            safe = _SAFE_CAUSE.match(self.errors[-1])
            raise RetrieverError(safe[0] if safe else "reported an error")
        try:
            return shape.model_validate(data)
        except ValidationError as error:
            raise RetrieverError(f"broke the contract in {request['op']}: {describe(error)}") from error


@contextmanager
def started(
    program: Program,
    params: Mapping[str, Any],
    index: Path,
    encoder: EncoderFiles | None,
    log: Path,
    *,
    floors: bool = True,
) -> Iterator[Session]:
    variables = {
        "ENGINE_EVAL_INDEX": str(index),
        "ENGINE_EVAL_PARAMS": json.dumps(params),
        "ENGINE_EVAL_FLOORS": str(int(floors)),
        "ENGINE_EVAL_ENCODER": str(encoder.folder) if encoder else "",
        "ENGINE_EVAL_ENCODER_SPACE": encoder.space if encoder else "",
        # ONNX Runtime would otherwise try to send usage data, which the guard would hold against the retriever.
        "ORT_DISABLE_TELEMETRY": "1",
    }
    session, process = Session(program), None
    with ExitStack() as stack:
        # Its scratch folder may come to hold private text, so it too lies in the workspace.
        scratch = launch.make_scratch(stack.enter_context(launch.private_folder(log.parent)))
        try:
            process = stack.enter_context(
                GuardedProcess(program, Place(scratch, [index], [encoder.folder] if encoder else []), variables)
            )
            session.watch, session.dialogue = process.watch, Dialogue(process, _REPLY_FIELDS)
        except ProcessError as error:
            session.breakdown = str(error)
        yield session
        if session.dialogue and not session.breakdown:
            try:
                session.dialogue.finish()
            except ProcessError as error:
                session.breakdown = str(error)
    stray = session.dialogue.stray if session.dialogue else []
    write_text(log, "\n".join([process.log.decode(errors="replace") if process else "", *session.errors, *stray]))
