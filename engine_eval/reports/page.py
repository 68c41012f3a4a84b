"""A report made of tables and notes, which can be written as Markdown or as one HTML file."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine_eval.common.files import write_text
from engine_eval.reports.environment import Environment
from engine_eval.reports.render import TEMPLATES, render


@dataclass(frozen=True)
class Picture:
    """An image. A page in HTML holds it, and one in Markdown has it as a file beside it."""

    name: str
    data: bytes

    @property
    def url(self) -> str:
        """The image as a data URL."""
        kind = "svg+xml" if self.name.endswith(".svg") else "png"
        return f"data:image/{kind};base64,{base64.b64encode(self.data).decode()}"


@dataclass(frozen=True)
class Link:
    """A table cell that leads to another file of ours, by its relative path."""

    text: str
    path: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Section:
    """A heading with any of a table, a picture and notes."""

    title: str
    # The first row is the heading.
    table: Sequence[Sequence[object]] = ()
    notes: Sequence[str] = ()
    picture: Picture | None = None


@dataclass(frozen=True)
class Page:
    """A title and opening lines, then the sections."""

    title: str
    lead: Sequence[str]
    sections: Sequence[Section]
    # "good", "bad", "warn" or none.
    tone: str = ""

    def write(self, *paths: Path) -> None:
        """Writes the page to each path, as Markdown or HTML by its suffix."""
        for path in paths:
            write_text(
                path,
                render(
                    TEMPLATES / f"sections{path.suffix}",
                    page=self,
                    environment=Environment.current(),
                ),
            )
            for section in self.sections:
                if section.picture and path.suffix == ".md":
                    path.with_name(section.picture.name).write_bytes(section.picture.data)
