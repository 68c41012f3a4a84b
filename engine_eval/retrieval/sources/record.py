"""What a source says about one document."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from engine_eval.common.files import by_field_name
from engine_eval.retrieval.sources.times import read_time

_TIMES = ("observed_at", "valid_from", "valid_to")


class SourceRecord(BaseModel):
    """Its names may be spelt in any letter case, with or without separators.

    Other names are the user's own.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    id: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None = None
    # A length makes pydantic check that the text is valid Unicode.
    title: str | None = Field(None, min_length=0)
    body: str | None = Field(None, min_length=0)
    # A file that holds the body, relative to the file that holds the record.
    blob: str | None = None
    observed_at: datetime | None = None
    revision: int | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    excluded: bool = False
    # What follows the file's name in a default id.
    _within: str = ""

    def at_line(self, number: int) -> Self:
        """Notes the line that it came from, and returns the record."""
        self._within = f":{number}"
        return self

    def as_part(self, part: str | None) -> Self:
        """Notes which of its file's documents it is, and returns the record."""
        self._within = "" if part is None else f"#{part}"
        return self

    def place(self, file: str) -> str:
        """FILE:LINE or FILE#PART, or just the file if the record is all of it."""
        return file + self._within

    @model_validator(mode="before")
    @classmethod
    def _however_spelt(cls, given: Any) -> Any:
        named = by_field_name(given, [*cls.model_fields, "text"])
        if isinstance(named, dict) and "text" in named:
            named.setdefault("body", named["text"])
        return named

    @field_validator(*_TIMES, mode="before")
    @classmethod
    def _however_dated(cls, given: Any) -> datetime:
        return read_time(given)
