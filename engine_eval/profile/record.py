"""The case record: what the build knows and an engine must not."""

from engine_eval.contract.base import Model
from engine_eval.contract.models import RunRequest, SpanView


class RecordedPage(Model):
    exhibit_id: str
    content_hash: str
    name: str


class RecordedSubject(Model):
    id: str
    name: str
    kind: str
    detail: str | None = None
    page: str | None = None


class WithheldRecord(Model):
    exhibit_id: str
    name: str
    references: list[str]
    sample: SpanView | None


class LeftOut(Model):
    file: str
    cause: str


class CaseRecord(Model):
    format_version: int
    public_key: str
    head: str
    database_hash: str
    variant: str
    # The folder of a user's own suite, and a hash of all of it but the key.
    suite: str | None = None
    suite_hash: str | None = None
    captures: int
    exhibits: int
    field_builds: dict[str, int]
    # Eligible Exhibits that offer no complete text, by kind.
    not_read: dict[str, int]
    user_pages: list[str] = []
    left_out: list[LeftOut] = []
    requests: dict[str, RunRequest]
    subjects: dict[str, RecordedSubject]
    pages: dict[str, RecordedPage]
    # By "page.span": the planted text, and every place where the stored files hold it.
    values: dict[str, str]
    spans: dict[str, list[SpanView]]
    withheld: list[WithheldRecord] = []
    secret_runs: list[str] = []
