"""A report made of tables and notes, which can be written as Markdown or as one HTML file."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine_eval.common.environment import environment
from engine_eval.common.files import write_text
from engine_eval.common.render import TEMPLATES, render


@dataclass(frozen=True)
class Picture:
    name: str
    data: bytes

    @property
    def url(self) -> str:
        kind = "svg+xml" if self.name.endswith(".svg") else "png"
        return f"data:image/{kind};base64,{base64.b64encode(self.data).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    # The first row is the heading.
    table: Sequence[Sequence[object]] = ()
    notes: Sequence[str] = ()
    picture: Picture | None = None


@dataclass(frozen=True)
class Page:
    title: str
    lead: Sequence[str]
    sections: Sequence[Section]
    # "good", "bad", "warn" or none.
    tone: str = ""

    def write(self, *paths: Path) -> None:
        for path in paths:
            write_text(path, render(TEMPLATES / f"sections{path.suffix}", page=self, environment=environment()))
            for picture in (section.picture for section in self.sections if path.suffix == ".md"):
                if picture:
                    path.with_name(picture.name).write_bytes(picture.data)
