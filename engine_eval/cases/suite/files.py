"""The shape of each file that describes a Case. `docs/suites.md` explains every key.

`Suite.digest` hashes these models, so renaming or reordering a field changes every stored suite
hash.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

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
    """A piece of evidence on a page.

    With `within`, only the places inside that longer text count.
    """

    text: Text
    within: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text_alone(cls, given: object) -> object:
        return {"text": given} if isinstance(given, str) else given


class Frame(Table):
    """An iframe of a page, which is stored as one more HTML part."""

    file: str
    url: str
    charset: str = "utf-8"


class SuitePage(Table):
    """A page that becomes a Capture."""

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
    """A file that becomes an Exhibit, but not a Capture."""

    fixture: str | None = None
    kind: Literal["document", "image", "attachment"]
    file: str
    name: str
    typeset: bool = False


class StagedFile(Table):
    """A file that was uploaded and never committed. An engine must not use it."""

    fixture: str | None = None
    file: str
    spans: dict[Name, PlantedSpan] = {}


class Contents(Table):
    """`pages.toml`: the pages and files of the Case."""

    pages: dict[Name, SuitePage] = Field(min_length=1)
    files: dict[Name, CommittedFile] = {}
    staged: dict[Name, StagedFile] = {}


class SeedSubject(Table):
    """A Subject that the investigator has declared."""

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
    """A Note of the investigator's. `anchor` is the page that it is about."""

    text: Text
    anchor: str | None = None


class SeedProfileRule(Table):
    """Says that the path segment after `prefix` is a handle on `platform`."""

    platform: Text
    prefix: Text


class SeedWayback(Table):
    """An archived copy of a URL. The timestamp is YYYYMMDDhhmmss."""

    url: Text
    timestamp: Annotated[str, StringConstraints(pattern=r"^\d{14}$")]


class Seed(Table):
    """`seed.toml`: what the investigator has declared before any engine runs."""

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
    def _normalise_ai_origin(cls, classes: dict[str, str]) -> dict[str, str]:
        """Engines know the class `ai-origin` by that spelling alone."""
        return {
            page: re.sub(r"(?i)^\s*ai[-_ ]?origin\s*$", "ai-origin", given)
            for page, given in classes.items()
        }


class SuiteQuestion(Table):
    """One run: a question in words, or a passage of a Note to look into."""

    question: Text | None = None
    note: str | None = None
    passage: Text | None = None
    subjects: list[str] = []

    @model_validator(mode="after")
    def _has_question_or_note(self) -> Self:
        if (self.question is None) == (self.note is None):
            raise ValueError("a run has either a question or a note")
        return self


class Questions(Table):
    """`questions.toml`: what the engine is asked."""

    runs: dict[Name, SuiteQuestion] = Field(min_length=1)

    @field_validator("runs")
    @classmethod
    def _differ_as_file_names(cls, runs: dict[str, SuiteQuestion]) -> dict[str, SuiteQuestion]:
        if len({name.casefold() for name in runs}) < len(runs):
            raise ValueError("two runs' names differ only in letter case")
        return runs


class Block(Table):
    """HTML that is repeated on one filler page in `every`."""

    slot: Literal["top", "body", "bottom"]
    html: str
    every: int = Field(ge=1, le=10**6)
    offset: int = Field(0, ge=0, le=10**6)


class Boilerplate(Table):
    """`boilerplate.toml`: the menus, footers and the like that filler pages share."""

    blocks: dict[str, Block] = {}


class PaddedHost(Table):
    """A mail host that `planted` pages hold.

    Filler adds pages until it is just common, or just short of that.
    """

    name: Annotated[str, StringConstraints(pattern=r"^[a-z0-9.-]+$")]
    planted: int = Field(ge=0)
    common: bool


class WorldFiller(Table):
    """`filler.toml`: has filler drawn as a world's is.

    No name in it holds one of the `reserved` words.
    """

    seed: int = Field(ge=0)
    hosts: list[PaddedHost] = []
    reserved: list[str] = []
