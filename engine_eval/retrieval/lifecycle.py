"""Simulates twelve states of one document, by rewriting its source in a sandbox."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from engine_eval.contract.retrieval import Document
from engine_eval.retrieval import edits
from engine_eval.retrieval.cases import FreshnessCase
from engine_eval.retrieval.sources.files import HOME
from engine_eval.retrieval.sources.scan import Scan, scan

SCOPE = "sandbox"
# It holds the invented document that is edited and shortened, and its decoys.
EDITS_SCOPE = "sandbox-edits"
STATE_COUNT = 12
# A second document, which must be found in every state, so that wiping the index does not pass.
BYSTANDER_ID, BYSTANDER_QUERY = "invented-bystander", "Quokka zither tuning ledger"
BYSTANDER_BODY = "This invented quokka keeps a zither tuning ledger, and never changes it."
# Words that only the later revision has, so that an index of the old one cannot find it.
NEW_WORDS = "marmot sextant almanac"
_SOURCES = (
    f"{HOME}/{SCOPE}/records.jsonl",
    f"{HOME}/{SCOPE}/bystander.jsonl",
    f"{HOME}/{EDITS_SCOPE}/records.jsonl",
)
PUBLISHED, EXPIRES, REVISED, LATER = (
    datetime(2020, month, 1, tzinfo=UTC) for month in (1, 3, 5, 7)
)
_DAY_AFTER = PUBLISHED + timedelta(days=1)


@dataclass(frozen=True)
class State:
    """One step of the lifecycle, and what a search must then give."""

    number: int
    name: str
    as_of: datetime
    # Whether the search must return the document.
    found: bool
    # What the retriever is told to do before the search.
    step: Literal["sync", "rebuild"] | None = "sync"
    # Whether the answer must report a source fault. None if it may or may not.
    fault: bool | None = None
    # Whether the later revision is the current one.
    revised: bool = False
    # Asked in place of the case's query.
    query: str | None = None
    # Whether the sync brings a body that is new to the retriever.
    new_body: bool = False
    # What has just been done to the invented document, whose old words are then asked for too.
    edit: edits.Stage | None = None


class ScratchWorkspace:
    """A home with a copy of the document, the bystander, and a second scope for edits."""

    def __init__(self, root: Path, original: Document, case: FreshnessCase) -> None:
        self._root, self.original = root, original
        self._records, bystander, self._edited = (root / source for source in _SOURCES)
        self._records.parent.mkdir(parents=True)
        self._edited.parent.mkdir()
        self._edit("first")
        # Short, so that any excerpt of it shows which revision it came from.
        self._new_body = (
            f"Revised in a simulation: {case.query} (revised) {case.contains or ''} (revised) "
            f"{NEW_WORDS}"
        )
        record = {"id": BYSTANDER_ID, "title": BYSTANDER_QUERY, "body": BYSTANDER_BODY}
        bystander.write_text(json.dumps(record | {"observedAt": PUBLISHED.isoformat()}))

    def scan(self) -> Scan:
        """Reads the sources as they now stand."""
        return scan(self._root, _SOURCES)

    def states(self) -> Iterator[State]:
        """Each state is yielded with the source as it then stands.

        States 5, 6 and 11 come in several steps.
        """
        first = self._revision(1, PUBLISHED, self.original.body)
        self._write(first)
        yield State(1, "as published", _DAY_AFTER, found=True, fault=False, new_body=True)
        first["validTo"] = EXPIRES.isoformat()
        self._write(first)
        yield State(2, "asked at exactly validTo", EXPIRES, found=False)
        yield State(
            3,
            "asked one millisecond earlier",
            EXPIRES - timedelta(milliseconds=1),
            found=True,
            step=None,
        )
        yield State(
            4,
            "rebuilt; asked after validTo",
            EXPIRES + timedelta(days=1),
            found=False,
            step="rebuild",
        )
        second = self._revision(2, REVISED, self._new_body)
        self._write(first, second)
        yield State(5, "a later revision", LATER, found=True, revised=True, new_body=True)
        yield State(
            5, "a later revision", LATER, found=True, step=None, revised=True, query=NEW_WORDS
        )
        for stage in ("edited", "shortened"):
            self._edit(stage)
            yield State(5, "a later revision", LATER, found=True, revised=True, edit=stage)
        # The first revision was valid then, so a retriever that kept it is caught.
        yield State(6, "asked before that revision", _DAY_AFTER, found=False, step=None)
        self._write(
            first, second | {"observedAt": PUBLISHED.isoformat(), "validFrom": REVISED.isoformat()}
        )
        yield State(6, "asked before that revision", _DAY_AFTER, found=False)
        self._records.write_text('{"id": "cut off')
        yield State(7, "its source is malformed", LATER, found=True, fault=True, revised=True)
        self._records.unlink()
        yield State(8, "its source is unavailable", LATER, found=True, fault=True, revised=True)
        self._write(first, second)
        self._records.with_name(str(second["blob"])).unlink()
        yield State(9, "its blob is missing", LATER, found=True, fault=True, revised=True)
        second = self._revision(2, REVISED, self._new_body)
        self._write(first, second, second | {"revision": 3, "excluded": True})
        yield State(10, "the newest revision is excluded", LATER, found=False)
        self._write(first, second | {"revision": 4})
        yield State(11, "restored, then removed", LATER, found=True, fault=False, revised=True)
        self._write()
        yield State(11, "restored, then removed", LATER, found=False)
        yield State(12, "rebuilt after removal", LATER, found=False, step="rebuild")

    def _edit(self, stage: edits.Stage) -> None:
        revision = list(edits.BODIES).index(stage) + 1
        records = [{"id": edits.ID, "body": edits.BODIES[stage], "revision": revision}]
        records += [{"id": name, "body": body} for name, body in edits.DECOYS.items()]
        shared = {"title": edits.TITLE, "observedAt": PUBLISHED.isoformat()}
        self._edited.write_text("".join(json.dumps(record | shared) + "\n" for record in records))

    def _revision(self, number: int, observed: datetime, body: str) -> dict[str, object]:
        blob = f"revision-{number}.blob"
        self._records.with_name(blob).write_text(body, encoding="utf-8", errors="replace")
        named = {"id": self.original.id, "title": self.original.title}
        return named | {"blob": blob, "revision": number, "observedAt": observed.isoformat()}

    def _write(self, *records: dict[str, object]) -> None:
        self._records.write_text("".join(json.dumps(record) + "\n" for record in records))
