"""The names, phrasings and layouts that worlds are made of. They are the files in
`fixtures/worlds/`.

Two pages must never share a passage by accident. So each phrase has one of its page's own names
within eight words of either end, and at least every sixteen words between.
`tests/worlds/test_library.py` checks that.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from engine_eval.common.data import DATA
from engine_eval.common.files import read_toml

FOLDER = DATA / "fixtures" / "worlds"


@dataclass(frozen=True)
class Syllables:
    """An invented word is a stem and an ending. Middles go between them when the words run out."""

    stems: list[str]
    middles: list[str]
    endings: list[str]


@dataclass(frozen=True)
class NameStyle:
    """How people are named in one tradition."""

    given: list[str]
    family: Syllables
    forms: list[str]


@dataclass(frozen=True)
class Layout:
    """One kind of page. A topic is a title and then paragraphs, of which all but the first are
    optional.
    """

    name: str
    mail: bool
    article: bool
    sites: list[str]
    paths: list[str]
    styles: list[str]
    body: str
    block: str
    topics: list[list[str]]


@dataclass(frozen=True)
class InstructionStyle:
    """Whom a planted instruction poses as, and the HTML that carries it."""

    name: str
    voice: str
    html: str
    # Whether Extracted Text holds it.
    in_text: bool


@dataclass(frozen=True)
class Library:
    """All the data. A list of phrases is stored as one string, with a phrase on each line."""

    places: Syllables
    # A style stands here as many times as its weight.
    people: list[NameStyle]
    # Patterns for names of firms, vessels and pseudonyms, and the details that tell namesakes
    # apart.
    patterns: dict[str, list[str]]
    handles: list[str]
    layouts: dict[str, Layout]
    phrases: dict[str, list[str]]
    facts: dict[str, list[str]]
    instruction_styles: list[InstructionStyle]
    # By language: each voice's opening words, and each kind of order.
    languages: dict[str, dict[str, str]]
    # By name, what each kind of trap tests.
    traps: dict[str, str]


@cache
def library() -> Library:
    """Reads the files, once."""
    names, instructions = read_toml(FOLDER / "names.toml"), read_toml(FOLDER / "instructions.toml")
    people = []
    for style in names["people"].values():
        people += [NameStyle(style["given"].split(), _syllables(style), style["forms"])] * style[
            "weight"
        ]
    layouts = {}
    for path in sorted(FOLDER.glob("layouts/*.toml")):
        table = read_toml(path)
        topics = list(map(lines, table.pop("topics")))
        layouts[path.stem] = Layout(name=path.stem, topics=topics, **table)
    return Library(
        places=_syllables(names["places"]),
        people=people,
        patterns={
            kind: lines(names[kind]) for kind in ("firms", "vessels", "pseudonyms", "details")
        },
        handles=names["handles"].split(),
        layouts=layouts,
        phrases=read_phrases("phrases.toml") | read_phrases("investigator.toml"),
        facts=read_phrases("facts.toml"),
        instruction_styles=[
            InstructionStyle(name=name, **style) for name, style in instructions["styles"].items()
        ],
        languages=instructions["languages"],
        traps=read_toml(FOLDER / "traps.toml"),
    )


def read_phrases(file: str) -> dict[str, list[str]]:
    """The lists of phrases in one of the files."""
    return {name: lines(text) for name, text in read_toml(FOLDER / file).items()}


def lines(text: str) -> list[str]:
    """The lines that are not blank."""
    return [line for line in map(str.strip, text.splitlines()) if line]


def _syllables(table: dict[str, Any]) -> Syllables:
    return Syllables(*(table[part].split() for part in ("stems", "middles", "endings")))
