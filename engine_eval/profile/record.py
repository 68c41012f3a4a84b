"""The case record, `case.json`: what the build knows about a Case and an engine must not see."""

from pydantic import Field, JsonValue

from engine_eval.contract.base import Model
from engine_eval.contract.models import RunRequest, SpanView


class RecordedPage(Model):
    """The Exhibit that one of the suite's pages became."""

    exhibit_id: str
    content_hash: str
    name: str


class RecordedSubject(Model):
    """One of the seed's Subjects, with the id that it has in this Case."""

    id: str
    name: str
    kind: str
    detail: str | None = None
    page: str | None = None


class WithheldRecord(Model):
    """A withheld Exhibit, the strings that would give it away, and one real span on it for a
    control to cite.
    """

    exhibit_id: str
    name: str
    references: list[str]
    sample: SpanView | None


class LeftOut(Model):
    """One of the user's saved pages that could not be added to the Case."""

    file: str = Field(description="The file's path.")
    cause: str = Field(description="Why it could not be read.")


class World(Model):
    """Which world a Case is."""

    seed: int = Field(description="The number that it was drawn from.")
    generator: int = Field(
        description="The generator's version. It changes whenever a seed gives other bytes."
    )


class CaseRecord(Model):
    """All that is needed to verify a Case and to apply the key to it.

    Dicts are keyed by the suite's names.
    """

    format_version: int
    public_key: str
    head: str
    database_hash: str
    variant: str
    # The folder of a user's own suite, and a hash of all of it but the key.
    suite: str | None = None
    suite_hash: str | None = None
    # A world keeps its key here, so that it can be scored again whatever a later generator draws
    # from its seed.
    world: World | None = None
    key: JsonValue = None
    captures: int
    exhibits: int
    # How many Captures had each outcome: built, partial or failed.
    field_builds: dict[str, int]
    # How many Exhibits of each kind are not withheld and yet have no complete text.
    not_read: dict[str, int]
    # The Exhibit ids of the pages that --filler-from added.
    user_pages: list[str] = []
    left_out: list[LeftOut] = []
    requests: dict[str, RunRequest]
    subjects: dict[str, RecordedSubject]
    pages: dict[str, RecordedPage]
    # By "page.span": the planted text, and every place where the stored files hold it.
    values: dict[str, str]
    spans: dict[str, list[SpanView]]
    withheld: list[WithheldRecord] = []
    # Runs of words that only withheld or staged text holds.
    secret_runs: list[str] = []
