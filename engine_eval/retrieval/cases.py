"""What a case holds, and which documents it names. A case that they cannot answer is bad input."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self
from unicodedata import normalize

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)
from pydantic.alias_generators import to_camel

from engine_eval.common.errors import EvalError
from engine_eval.common.files import by_field_name
from engine_eval.common.text import plural
from engine_eval.contract.retrieval import Document, Mode
from engine_eval.retrieval.checks import contains_text
from engine_eval.retrieval.sources.files import MAILBOX
from engine_eval.retrieval.sources.scan import Key, Scan

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_AsList = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
_Lower = BeforeValidator(lambda given: given.strip().lower() if isinstance(given, str) else given)


class _CaseModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _accept_any_spelling(cls, given: object) -> object:
        return by_field_name(given, map(to_camel, cls.model_fields))


class SearchCase(_CaseModel):
    """A query, with the documents that answer it or the demand that the retriever abstain."""

    # Empty until a default is filled in.
    name: Text = ""
    project_id: Text | None = None
    query: Text
    relevant_ids: Annotated[list[Text], _AsList] = []
    contains: Text | None = None
    max_rank: int = Field(3, ge=1)
    abstain: bool = False
    modes: Annotated[list[Annotated[Mode, _Lower]], _AsList] | None = Field(None, min_length=1)
    drafted: bool = False

    @model_validator(mode="after")
    def _is_positive_or_negative(self) -> Self:
        if self.abstain == bool(self.relevant_ids) or (self.abstain and self.contains):
            raise ValueError(
                "a case has either relevantIds, with an optional contains, or abstain: true"
            )
        return self

    def runs_in(self, mode: str) -> bool:
        """Whether the case is asked in this mode."""
        return self.modes is None or mode in self.modes


class FreshnessCase(_CaseModel):
    """The document whose lifecycle is simulated, and a query that finds it."""

    scope_id: Text | None = None
    document_id: Text
    query: Text
    contains: Text | None = None


class DocumentFinder:
    """Finds documents by the ids that a case uses."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._scopes = {scope for scope, _ in scan.documents}
        # By the scope that is searched, or None for all, and the id that a case would use there.
        self._keys: dict[tuple[str | None, str], list[Key]] = defaultdict(list)
        for key in scan.documents:
            for scope in (key[0], None):
                self._keys[scope, scan.id_in(scope, key)].append(key)

    def find(
        self, scope: str | None, ids: list[str], contains: str | None, where: str
    ) -> list[Key]:
        """The documents with these ids, one of which must hold `contains`.

        `where` begins any error.
        """
        for path, file in self._scan.withheld.items():
            for name in ids:
                is_named = name in file.ids or path in (name, f"{scope}/{name}")
                if is_named and (scope, name) not in self._keys:
                    raise EvalError(f"{where}: '{name}' is withheld, so no retriever may return it")
        if scope is not None and scope not in self._scopes:
            raise EvalError(
                f"{where}: the snapshot has no scope '{scope}'; "
                f"--list shows the scopes{self._hint(None, scope)}"
            )
        keys = []
        for name in ids:
            # A Message-ID may be typed with its angle brackets.
            mail = [
                key for key in self._keys.get((scope, name.strip("<>")), []) if key[0] == MAILBOX
            ]
            found = self._keys.get((scope, normalize("NFC", name))) or mail
            if not found:
                advice = self._advice(scope, name) + self._hint(scope, name)
                raise EvalError(f"{where}: '{name}' is not in the snapshot; {advice}")
            keys += found
        if contains and not any(
            contains_text(self._scan.documents[key].body, contains) for key in keys
        ):
            raise EvalError(
                f"{where}: the text of contains is not in the body of {' or '.join(ids)}"
            )
        return keys

    def relevant(self, case: SearchCase, path: Path, now: datetime) -> list[Key]:
        """The relevant documents of a case in the file `path`.

        A retriever must be allowed to return one `now`.
        """
        where = f"{path}: case '{case.name}'"
        keys = self.find(case.project_id, case.relevant_ids, case.contains, where)
        faults = [_why_unfindable(self._scan.documents[key], now) for key in keys]
        if faults and all(faults):
            raise EvalError(
                f"{where}: {case.relevant_ids[0]} {faults[0]}, so no retriever may return it"
            )
        return keys

    def _hint(self, scope: str | None, name: str) -> str:
        """The fault of the file or folder that has this name, and otherwise only how many faults
        there are.
        """
        path = "/".join(filter(None, (scope, name.partition("#")[0])))
        own = re.compile(rf"(?:^|/){re.escape(path)}[:,/]")
        if fault := next(filter(own.search, self._scan.faults), None):
            return f" (it could not be read: {fault})"
        return (
            f" (and {plural(len(self._scan.faults), 'source')} that could not be read)"
            if self._scan.faults
            else ""
        )

    def _advice(self, scope: str | None, name: str) -> str:
        for key in self._scan.documents:
            if key[1] == name:
                return f"there is '{self._scan.id_in(scope, key)}', in the scope '{key[0]}'"
        return "--list shows the ids"


def _why_unfindable(document: Document, now: datetime) -> str | None:
    if document.is_valid(now):
        return None
    if document.excluded:
        return "is excluded"
    if document.valid_to and document.valid_to <= now:
        return f"expired on {document.valid_to:%Y-%m-%d} (validTo)"
    field = "validFrom" if document.valid_from else "observedAt, or its file's time"
    return (
        f"is not valid until {document.valid_from or document.observed_at:%Y-%m-%d %H:%M} ({field})"
    )
