"""Loads a suite's files in one variant, and checks that they refer only to what exists."""

from codecs import BOM_UTF8
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from blake3 import blake3

from engine_eval.cases.suite.files import Boilerplate, Contents, Questions, Seed, WorldFiller
from engine_eval.cases.suite.key import KeyFile, KeyNames, load_key
from engine_eval.cases.suite.variant import Variant
from engine_eval.common.data import DATA
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_bytes, read_text, read_toml, validated
from engine_eval.profile.record import World

T = TypeVar("T")

BUNDLED_CASE = DATA / "fixtures" / "case"
BUNDLED_KEY = DATA / "key"


@dataclass(frozen=True)
class Suite:
    """A suite's files, read and checked, with one variant's values filled in."""

    folder: Path
    variant: Variant
    contents: Contents
    seed: Seed
    questions: Questions
    boilerplate: Boilerplate
    key: KeyFile
    key_folder: Path
    filler: WorldFiller | None = None
    # A world that was just drawn is in no folder. `texts` has its files.
    world: World | None = None
    texts: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_users_own(self) -> bool:
        """Whether it is neither the bundled suite nor a world that was just drawn."""
        return self.folder != BUNDLED_CASE and self.world is None

    @property
    def id_material(self) -> bytes:
        """With its pages, this decides the Case's ids.

        A world has the same ones when it is read from a folder.
        """
        return (f"world:{self.filler.seed}" if self.filler else self.variant.name).encode()

    def digest(self) -> str:
        """A hash of what a Case is built from, whatever the files' line ends and byte order marks.

        The key is left out, because it may be edited and applied to a Case that is already built.
        """
        contents = self.contents
        tables = (
            contents,
            self.seed,
            self.questions,
            self.boilerplate,
            *filter(None, [self.filler]),
        )
        dumped = [table.model_dump_json(exclude_defaults=True) for table in tables]
        digest = blake3(ascii([self.variant.tables, *dumped]).encode())
        files = [file for name, page in contents.pages.items() for file in page.files(name)]
        files += [file.file for file in contents.files.values()]
        files += [file.file for file in contents.staged.values()]
        for file in files:
            lines = self.read(file).removeprefix(BOM_UTF8).splitlines()
            digest.update(blake3(b"\n".join(lines)).digest())
        return digest.hexdigest(16)

    def read(self, file: str) -> bytes:
        """A file as it is stored."""
        return self.texts[file].encode() if self.world else read_bytes(self.folder / file)

    def template(self, file: str, *, markup: bool = False) -> str:
        """A file's text with its placeholders filled.

        With `markup`, the values are escaped for HTML.
        """
        path = self.folder / file
        return (
            self.texts[file]
            if self.world
            else self.variant.fill(read_text(path), path, markup=markup)
        )


def load_suite(
    variant_name: str, folder: Path = BUNDLED_CASE, key_folder: Path = BUNDLED_KEY
) -> Suite:
    """Reads a suite and its key. Any mistake raises `EvalError`, naming the file and the field."""
    variant = Variant.load(folder / "variants", variant_name)

    def load(name: str, shape: type[T]) -> T:
        path = folder / name
        return validated(shape, variant.fill_all(read_toml(path), path), path)

    contents, seed = load("pages.toml", Contents), load("seed.toml", Seed)
    questions = load("questions.toml", Questions)
    boilerplate = (
        load("boilerplate.toml", Boilerplate)
        if (folder / "boilerplate.toml").exists()
        else Boilerplate()
    )
    filler = load("filler.toml", WorldFiller) if (folder / "filler.toml").exists() else None
    if filler and boilerplate.blocks:
        raise EvalError(
            f"{folder / 'boilerplate.toml'}: filler.toml asks for a world's filler, "
            "which takes no blocks"
        )
    _check_names(folder, contents, seed, questions)
    names = KeyNames(
        runs=questions.runs,
        subjects=seed.subjects,
        pages=contents.pages,
        spans={f"{name}.{span}" for name, page in contents.pages.items() for span in page.spans},
        staged_spans={
            f"{name}.{span}" for name, file in contents.staged.items() for span in file.spans
        },
    )
    key = load_key(key_folder, names)
    return Suite(folder, variant, contents, seed, questions, boilerplate, key, key_folder, filler)


def _check_names(folder: Path, contents: Contents, seed: Seed, questions: Questions) -> None:
    for file, place, name, existing in _references(contents, seed, questions):
        if name is not None and name not in existing:
            is_file = existing is contents.pages and name in (*contents.files, *contents.staged)
            raise EvalError(
                f"{folder / file}: {place}: "
                f"'{name}' {'is no page' if is_file else 'does not exist'}"
            )
    for name, subject in seed.subjects.items():
        if subject.page in seed.withheld:
            raise EvalError(
                f"{folder / 'seed.toml'}: subjects.{name}.page: "
                "no engine may refer to a withheld page"
            )
    everything = [*contents.pages, *contents.files, *contents.staged]
    for name in everything:
        if everything.count(name) > 1:
            raise EvalError(f"{folder / 'pages.toml'}: '{name}' names more than one page or file")


def _references(
    contents: Contents, seed: Seed, questions: Questions
) -> Iterator[tuple[str, str, str | None, Collection[str]]]:
    """Each use of a name: its file, its field, the name, and the names that are allowed there."""
    pages = contents.pages
    for name in seed.withheld:
        yield "seed.toml", "withheld", name, pages
    for name in seed.source_classes:
        yield "seed.toml", "source-classes", name, pages
    for name, subject in seed.subjects.items():
        yield "seed.toml", f"subjects.{name}.page", subject.page, pages
    for name, note in seed.notes.items():
        yield "seed.toml", f"notes.{name}.anchor", note.anchor, pages
    for name, run in questions.runs.items():
        yield "questions.toml", f"runs.{name}.note", run.note, seed.notes
        for subject_name in run.subjects:
            yield "questions.toml", f"runs.{name}.subjects", subject_name, seed.subjects
