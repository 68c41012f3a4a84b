"""The hash by which `compare` knows that two reports are on the same cases.

Stored reports hold it, so the text that is hashed must never change. A new field may join it only
when it is set.
"""

from collections.abc import Iterable

from blake3 import blake3

from engine_eval.retrieval.cases import SearchCase
from engine_eval.retrieval.sources.beir import Collection

_CASE_FIELDS = (
    "name",
    "project_id",
    "query",
    "relevant_ids",
    "contains",
    "max_rank",
    "abstain",
    "modes",
)
_COLLECTION_FIELDS = ("queries", "grades")


def cases_hash(cases: Iterable[SearchCase], collection: Collection | None) -> str:
    """Hashes the cases, or a collection's queries and judgements."""
    of_cases = ", ".join(f"Case({_spelt_out(case, _CASE_FIELDS)})" for case in cases)
    of_collection = (
        f"Collection({_spelt_out(collection, _COLLECTION_FIELDS)})" if collection else "None"
    )
    return blake3(f"[[{of_cases}], {of_collection}]".encode()).hexdigest(16)


def _spelt_out(record: object, fields: Iterable[str]) -> str:
    """Each value is a string, a number, None, or a list or dict of those."""
    return ", ".join(f"{name}={getattr(record, name)!a}" for name in fields)
