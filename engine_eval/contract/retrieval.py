"""A retriever's input and output."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import AwareDatetime, Field

from engine_eval.contract.base import Model

Mode = Literal["lexical", "hybrid", "automatic"]


class Document(Model):
    """The newest revision of one document. Its id is unique within its scope."""

    scope: str
    id: str
    title: str
    body: str
    observed_at: AwareDatetime
    revision: int | None = None
    valid_from: AwareDatetime | None = None
    valid_to: AwareDatetime | None = None
    excluded: bool = False

    def is_valid(self, as_of: datetime) -> bool:
        started = (self.valid_from or self.observed_at) <= as_of
        return not self.excluded and started and (self.valid_to is None or as_of < self.valid_to)


class SyncResult(Model):
    """How many documents one sync indexed, embedded and retired."""

    indexed: int = Field(ge=0)
    embedded: int = Field(0, ge=0)
    retired: int = Field(0, ge=0)


class Hit(Model):
    scope: str
    id: str
    score: float
    reason: Literal["words", "meaning", "words-and-meaning"]
    # A stretch of the body. Anything less than the whole body is truncated.
    excerpt: str
    excerpt_truncated: bool = False


class SearchResult(Model):
    """Hits in rank order, or an abstention."""

    status: Literal["complete", "partial"]
    abstained: bool = False
    hits: list[Hit] = []
    gaps: list[Literal["source-fault", "candidate-limit", "lexical-fallback"]] = []


class Encoder(Protocol):
    """A local sentence encoder."""

    @property
    def space(self) -> str:
        """Names the embedding space. Vectors from different spaces cannot be compared."""

    @property
    def path(self) -> Path:
        """The folder that holds `tokenizer.json` and `model.onnx`."""

    def encode(self, texts: Sequence[str]) -> Any:
        """A NumPy array with one unit vector for each text. A text is cut at 256 tokens."""


class Retriever(Protocol):
    """What `open_retriever` returns. A method may be async, and may return a dict. Arguments come in this order."""

    @property
    def modes(self) -> Sequence[str]: ...

    def sync(self, documents: Sequence[Document], scan_complete: bool, /) -> Any:
        """Takes in every document that a scan found. Only a complete scan may retire the others."""

    def rebuild(self) -> Any:
        """Makes its indexes again from the documents that it holds."""

    def search(
        self, scope: str | None, query: str, mode: str, limit: int, budget: int | None, as_of: datetime, /
    ) -> Any:
        """`budget` is the UTF-8 bytes that all excerpts may take. With no scope, every scope is searched."""
