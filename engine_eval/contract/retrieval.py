"""A retriever's input and output."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import AwareDatetime, Field

from engine_eval.contract.base import Model

Mode = Literal["lexical", "hybrid", "automatic"]


class Document(Model):
    """The newest revision of one document.

    Its id is unique within its scope, and for `index` across all.
    """

    scope: str = Field(
        description="The folder of the home that holds it; mailbox for mail; "
        "empty for a loose file."
    )
    id: str = Field(description="The id that its source gives, or else its path in the scope.")
    title: str = Field(description="Its title, on one line.")
    body: str = Field(description="Its whole text. Every excerpt must be taken from this.")
    observed_at: AwareDatetime = Field(
        description="When this revision was recorded; by default, its file's time."
    )
    revision: int | None = Field(None, description="Its revision number, if the source gives one.")
    valid_from: AwareDatetime | None = Field(
        None, description="When it becomes valid; by default, at observedAt."
    )
    valid_to: AwareDatetime | None = Field(
        None, description="The first moment at which it is no longer valid."
    )
    excluded: bool = Field(False, description="If true, no search may return it.")

    @property
    def text(self) -> str:
        """Another name for `body`."""
        return self.body

    def is_valid(self, as_of: datetime) -> bool:
        """Whether a search at this time may return it."""
        started = (self.valid_from or self.observed_at) <= as_of
        return not self.excluded and started and (self.valid_to is None or as_of < self.valid_to)


class SyncResult(Model):
    """How many documents one sync indexed, embedded and retired."""

    indexed: int = Field(
        ge=0, description="The documents that were new or changed, and were indexed."
    )
    embedded: int = Field(0, ge=0, description="The documents that were given new embeddings.")
    retired: int = Field(
        0, ge=0, description="The documents that were dropped because a complete scan lacked them."
    )


class Hit(Model):
    """One document that a search returned."""

    scope: str = Field(description="The document's scope.")
    id: str = Field(description="The document's id.")
    score: float = Field(
        description="The retriever's own score. It is reported, "
        "but the order of hits gives the rank."
    )
    reason: Literal["words", "meaning", "words-and-meaning"] = Field(
        description="How the document matched the query."
    )
    excerpt: str = Field(
        description="A stretch of the document's body, or several with an ellipsis between them."
    )
    excerpt_truncated: bool = Field(
        False, description="Must be true if the excerpt is less than the whole body."
    )


class SearchResult(Model):
    """Hits in rank order, or an abstention."""

    status: Literal["complete", "partial"] = Field(
        description="Must be partial if an excerpt is truncated, "
        "or if the last scan was incomplete."
    )
    abstained: bool = Field(
        False, description="True if nothing answers the query. There must then be no hits."
    )
    hits: list[Hit] = Field([], description="The results, best first.")
    gaps: list[Literal["source-fault", "candidate-limit", "lexical-fallback"]] = Field(
        [],
        description="What limited the answer. source-fault: the last scan was incomplete. "
        "candidate-limit: not every "
        "match was considered. lexical-fallback: a hybrid search ranked by words alone.",
    )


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
    """What `open_retriever` returns.

    A method may be async, and may return a dict. Arguments come in this order.
    """

    @property
    def modes(self) -> Sequence[str]:
        """Those that it supports, out of lexical, hybrid and automatic."""

    def sync(self, documents: Sequence[Document], scan_complete: bool, /) -> Any:
        """Takes in all that a scan found, and returns a `SyncResult`.

        Only a complete scan may retire the others.
        """

    def rebuild(self) -> Any:
        """Makes its indexes again from the documents that it holds."""

    def search(
        self,
        scope: str | None,
        query: str,
        mode: str,
        limit: int,
        budget: int | None,
        as_of: datetime,
        /,
    ) -> Any:
        """Returns a `SearchResult`.

        `budget` is the UTF-8 bytes for all excerpts. No scope means every scope.
        """
