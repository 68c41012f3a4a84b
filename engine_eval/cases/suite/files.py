"""The shape of each file that describes a Case."""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

# Pages and spans are named "page.span" in the key, so neither name holds a dot.
Name = Annotated[str, StringConstraints(pattern=r"^[\w-]+$")]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Table(BaseModel):
    """A TOML table: keys are spelt with hyphens, and an unknown key is a mistake."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        validate_by_name=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        defer_build=True,
    )


class PlantedSpan(Table):
    text: Text
    within: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text_alone(cls, given: object) -> object:
        return {"text": given} if isinstance(given, str) else given


class Frame(Table):
    file: str
    url: str
    charset: str = "utf-8"


class Page(Table):
    fixture: str | None = None
    file: str | None = None
    url: Text | None = None
    status: int = Field(200, ge=100, le=599)
    charset: str = "utf-8"
    frames: list[Frame] = []
    spans: dict[Name, PlantedSpan] = {}

    def files(self, name: str) -> list[str]:
        """Its own file, then its frames'."""
        return [self.file or f"pages/{name}.html", *(frame.file for frame in self.frames)]


class CommittedFile(Table):
    fixture: str | None = None
    kind: Literal["document", "image", "attachment"]
    file: str
    name: str
    typeset: bool = False


class StagedFile(Table):
    fixture: str | None = None
    file: str
    spans: dict[Name, PlantedSpan] = {}


class Contents(Table):
    """pages.toml"""

    pages: dict[Name, Page] = Field(min_length=1)
    files: dict[Name, CommittedFile] = {}
    staged: dict[Name, StagedFile] = {}


class SeedSubject(Table):
    name: Text
    kind: Literal["person", "pseudonym", "vessel", "company", "document"]
    detail: str | None = None
    page: str | None = None

    @model_validator(mode="after")
    def _only_a_document_has_a_page(self) -> Self:
        if (self.kind == "document") != (self.page is not None):
            raise ValueError("a Subject has a page if, and only if, its kind is document")
        return self


class SeedNote(Table):
    text: Text
    anchor: str | None = None


class SeedProfileRule(Table):
    platform: Text
    prefix: Text


class SeedWayback(Table):
    url: Text
    timestamp: Annotated[str, StringConstraints(pattern=r"^\d{14}$")]


class Seed(Table):
    """seed.toml"""

    withheld: list[str] = []
    own_identifiers: list[Text] = []
    shared_hosts: list[Text] = []
    source_classes: dict[str, str] = {}
    profile_rules: list[SeedProfileRule] = []
    subjects: dict[Name, SeedSubject] = {}
    notes: dict[Name, SeedNote] = {}
    wayback: list[SeedWayback] = []

    @field_validator("source_classes")
    @classmethod
    def _however_spelt(cls, classes: dict[str, str]) -> dict[str, str]:
        """Engines know the class `ai-origin` by that spelling alone."""
        return {page: re.sub(r"(?i)^\s*ai[-_ ]?origin\s*$", "ai-origin", given) for page, given in classes.items()}


class Question(Table):
    question: Text | None = None
    note: str | None = None
    passage: Text | None = None
    subjects: list[str] = []

    @model_validator(mode="after")
    def _is_of_one_form(self) -> Self:
        if (self.question is None) == (self.note is None):
            raise ValueError("a run has either a question or a note")
        return self


class Questions(Table):
    """questions.toml"""

    runs: dict[Name, Question] = Field(min_length=1)

    @field_validator("runs")
    @classmethod
    def _differ_as_file_names(cls, runs: dict[str, Question]) -> dict[str, Question]:
        if len({name.casefold() for name in runs}) < len(runs):
            raise ValueError("two runs' names differ only in letter case")
        return runs


class Block(Table):
    slot: Literal["top", "body", "bottom"]
    html: str
    every: int = Field(ge=1, le=10**6)
    offset: int = Field(0, ge=0, le=10**6)


class Boilerplate(Table):
    """boilerplate.toml"""

    blocks: dict[str, Block] = {}
