"""One retriever in its guarded process.

Its errors may quote a document, so only its log has their text.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field, ValidationError

from engine_eval.common.errors import EvalError
from engine_eval.common.files import describe, write_json, write_text
from engine_eval.common.temporary import private_folder
from engine_eval.contract.base import Model
from engine_eval.contract.retrieval import Document, Mode, SearchResult, SyncResult
from engine_eval.host.dialogue import Dialogue
from engine_eval.host.launch import Program
from engine_eval.host.process import ProcessError
from engine_eval.host.spawn import Place
from engine_eval.retrieval.checks import Synced
from engine_eval.retrieval.encoder_files import EncoderFiles
from engine_eval.retrieval.modes import PLAIN, Budget
from engine_eval.retrieval.plain.results import Result, read_results
from engine_eval.retrieval.sources.scan import Scan

M = TypeVar("M", bound=Model)

_REPLY_FIELDS = frozenset({"modes", "indexed", "status", "error", "can", "results"})
# The starts of error messages that our own worker wrote, which cannot hold a document's text.
_SAFE_CAUSE = re.compile(
    r"raised HTTPError: HTTP Error \d{3}|raised \w{1,40}Error\b|"
    r"retriever '[\w.:/-]+' (failed to load: \w{1,40}Error\b|has no [\w @.]+$)"
)


class RetrieverError(Exception):
    """One request got no usable answer.

    The message completes "the retriever ...", and is safe to show.
    """


class _Modes(Model):
    modes: list[Mode]


class _Claims(Model):
    can: list[Literal["search", "index", "delete", "abstains", "uses_encoder"]] = Field(
        min_length=1
    )
    # Only for a framework's store.
    store: Literal["empty", "full", "uncounted"] | None = None


class _EncoderCount(Model):
    texts: int = 0
    # The positions, in the last sync, of the documents that were never encoded.
    unseen: list[int] = []


class Session:
    """Sends a running retriever its requests.

    Each raises `RetrieverError` if it gets no usable answer.
    """

    def __init__(self, dialogue: Dialogue, log: Path, *, counts_encoder: bool) -> None:
        self.dialogue = dialogue
        self.log = log
        # Each mode that was asked for, and whether the retriever has it.
        self.supports: dict[str, bool] = {}
        # What a plain retriever says that it can do. Empty for one with the full contract.
        self.claims: frozenset[str] = frozenset()
        # What a count of a framework's store showed: "empty", "full" or "uncounted". None for any
        # other retriever.
        self.store: str | None = None
        # Whether entries that we added to that store could not be removed.
        self.left_entries = False
        self.encoder: EncoderFiles | None = None
        self._errors: list[str] = []
        self._details: list[object] = []
        self._counts_encoder = counts_encoder
        self._has_encoded = False

    def agree_modes(self, wanted: list[str]) -> None:
        """Fills `supports`. A retriever that cannot answer is taken to have every mode, so that
        every check fails.
        """
        offered = wanted
        try:
            reply = self._reply({"op": "modes"})
            if isinstance(reply, dict) and "can" in reply and "modes" not in reply:
                claims = _validated(_Claims, reply, "modes")
                self.claims, self.store, self.supports = (
                    frozenset(claims.can),
                    claims.store,
                    {PLAIN: True},
                )
                return
            offered = list(_validated(_Modes, reply, "modes").modes)
        except RetrieverError as error:
            self.give_up(error)
        self.supports = {mode: mode in offered for mode in wanted}
        if not any(self.supports.values()):
            has = ", ".join(offered) or "none"
            raise EvalError(f"the retriever supports none of the modes asked for; it has: {has}")

    def sync(self, scan: Scan) -> Synced:
        """Sends every document of the scan."""
        documents = [
            document.model_dump(mode="json", exclude_none=True)
            for document in scan.documents.values()
        ]
        claimed = self._ask(
            {"op": "sync", "documents": documents, "scanComplete": not scan.faults}, SyncResult
        )
        counted = (
            self._ask({"op": "counted"}, _EncoderCount) if self._counts_encoder else _EncoderCount()
        )
        self._has_encoded |= bool(counted.texts)
        # A retriever that never calls our encoder may have one of its own.
        if not self._has_encoded:
            return Synced(claimed)
        keys = list(scan.documents)
        return Synced(claimed, counted.texts, [keys[position] for position in counted.unseen])

    def rebuild(self) -> None:
        """Has it build its indexes again."""
        self._ask({"op": "rebuild"}, Model)

    def search(
        self, scope: str | None, query: str, mode: str, budget: Budget, as_of: datetime
    ) -> SearchResult:
        """Asks one query."""
        asked = {
            "scope": scope,
            "query": query,
            "mode": mode,
            "limit": budget.results,
            "bytes": budget.bytes,
        }
        return self._ask({"op": "search", **asked, "asOf": as_of.isoformat()}, SearchResult)

    def index(self, documents: Sequence[Document]) -> None:
        """Sends a plain retriever its documents."""
        self._reply(
            {
                "op": "index",
                "documents": [
                    each.model_dump(mode="json", exclude_none=True) for each in documents
                ],
            }
        )

    def delete(self, ids: Sequence[str]) -> None:
        """Has a plain retriever drop these documents."""
        self._reply({"op": "delete", "ids": ids})

    def restore(self) -> None:
        """Has all that we added to a framework's store removed."""
        self._reply({"op": "restore"})

    def why_no_index(self) -> str:
        """Says why a plain retriever cannot be given documents, and what to do about it."""
        if self.store is None:
            return "the retriever has no index method"
        cause = "is not empty" if self.store == "full" else "is of a kind that we cannot count"
        return f"the store {cause}, so we write to it only with --scratch-store"

    def find(self, query: str, limit: int) -> list[Result]:
        """Asks a plain retriever one query."""
        try:
            return read_results(self._reply({"op": "search", "query": query, "limit": limit}))
        except ValueError as error:
            raise RetrieverError(f"broke the contract in search: {error}") from error

    def give_up(self, error: RetrieverError) -> None:
        """Makes every later request fail with this error."""
        self.dialogue.breakdown = str(error)

    def keep(self, answer: Mapping[str, object], **labels: object) -> None:
        """Keeps an answer whole, excerpts and all, for details.json."""
        self._details.append({**labels, **answer})

    def write_private_files(self) -> None:
        """Writes the log, and details.json beside it. Both may hold private text."""
        write_text(self.log, "\n".join([self.dialogue.log, *self._errors, *self.dialogue.stray]))
        write_json(self.log.with_name("details.json"), self._details)

    def _ask(self, request: Mapping[str, object], shape: type[M]) -> M:
        return _validated(shape, self._reply(request), request["op"])

    def _reply(self, request: Mapping[str, object]) -> Any:
        try:
            data = self.dialogue.ask(request).data
        except ProcessError as error:
            raise RetrieverError(str(error)) from error
        if isinstance(data, dict) and "error" in data:
            self._errors.append(str(data["error"]))
            safe = _SAFE_CAUSE.match(self._errors[-1])
            raise RetrieverError(safe[0] if safe else "reported an error")
        return data


def _validated(shape: type[M], data: Any, op: object) -> M:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        raise RetrieverError(f"broke the contract in {op}: {describe(error)}") from error


@contextmanager
def started(
    program: Program,
    params: Mapping[str, object],
    folder: Path,
    writable: Sequence[Path],
    encoder: EncoderFiles | None,
    *,
    floors: bool = True,
    scratch_store: bool = False,
) -> Iterator[Session]:
    """Runs the retriever for the length of the block.

    `folder` is this run's own. The index is `writable` first.
    """
    variables = {
        "ENGINE_EVAL_INDEX": str(writable[0]),
        "ENGINE_EVAL_PARAMS": json.dumps(params),
        "ENGINE_EVAL_FLOORS": str(int(floors)),
        "ENGINE_EVAL_SCRATCH_STORE": str(int(scratch_store)),
        "ENGINE_EVAL_ENCODER": str(encoder.folder) if encoder else "",
        "ENGINE_EVAL_ENCODER_SPACE": encoder.space if encoder else "",
        # ONNX Runtime would otherwise try to send usage data, which the guard would hold against
        # the retriever.
        "ORT_DISABLE_TELEMETRY": "1",
        # So would Chroma.
        "ANONYMIZED_TELEMETRY": "False",
    }
    # Its scratch folder may come to hold private text, so it too lies in the workspace.
    with private_folder(folder) as private:
        place = Place(private, writable=writable, readable=[encoder.folder] if encoder else [])
        with Dialogue(program, place, variables, _REPLY_FIELDS) as dialogue:
            session = Session(dialogue, folder / "retriever.log", counts_encoder=program.in_worker)
            yield session
    session.write_private_files()
