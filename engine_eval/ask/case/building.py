"""The evidence and the key of one evaluation: drawn as a world or read from a user's suite, stored,
and exported.
"""

import json
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from blake3 import blake3
from pydantic import Field

from engine_eval.ask.case.evidence import Evidence, read_own_evidence, unseen_secrets, write_guides
from engine_eval.ask.case.formats import in_formats
from engine_eval.ask.case.passages import locate_key
from engine_eval.ask.case.suite import EVIDENCE, read_suite
from engine_eval.ask.case.withheld import Withheld
from engine_eval.cases.question_key import QuestionKey
from engine_eval.cases.records.levels import LEVELS, name_at_level
from engine_eval.cases.records.world import GroupRecords
from engine_eval.cases.worlds.questions.folder import (
    DEFAULT_QUESTIONS,
    QuestionWorld,
    check_sizes,
    question_world,
)
from engine_eval.cases.worlds.seeds import seed_of
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_json, validated, write_json, write_text
from engine_eval.common.folder import filled_whole, private_files
from engine_eval.common.progress import Progress, silent
from engine_eval.contract.base import Model
from engine_eval.documents.kept import KeptTexts
from engine_eval.migrations import upgraded
from engine_eval.profile import layout

SUITE_VARIANT = "suite"
_KEY = layout.WORLD_KEY


class CaseChoice(Model):
    """Which questions to ask: a world's, or those in the folder `suite`."""

    variant: str
    questions: int | None = None
    documents: int | None = None
    suite: str | None = None
    # The only kinds of file that a world may have.
    formats: list[str] | None = None
    attacks: int | None = None
    # A file of the user's own orders.
    orders: str | None = None
    users: int | None = None
    level: int = Field(1, ge=1, le=max(LEVELS), exclude_if=lambda level: level == 1)
    # Whether each question is given only its own files. The questions and the key are the same.
    only_evidence: bool = Field(False, exclude_if=lambda is_set: not is_set)

    @property
    def name(self) -> str:
        """What its Trials are stored and compared under."""
        return name_at_level(self.variant, self.level)

    @property
    def has_additions(self) -> bool:
        """Whether questions are added to those of the world or the suite."""
        return bool(self.attacks or self.users)

    def seed(self) -> int:
        """The seed of the world. Any other variant is refused."""
        seed = seed_of(self.variant)
        if seed is None:
            raise EvalError(
                "--variant: only a world has questions, as in world:7 or world:new, "
                f"not '{self.variant}'"
            )
        return seed

    def flags(self) -> str:
        """The flags that choose it, as a shell takes them."""
        words = ["--suite", self.suite] if self.suite else [f"--variant={self.variant}"]
        if self.level > 1:
            words.append(f"--level={self.level}")
            if self.questions != DEFAULT_QUESTIONS:
                words.append(f"--questions={self.questions}")
        elif not self.suite and (self.questions, self.documents) != check_sizes(None, None):
            words += ["--questions", str(self.questions), "--documents", str(self.documents)]
        if self.only_evidence:
            words.append("--only-evidence")
        more = {
            "formats": self.formats and ",".join(self.formats),
            **self.model_dump(include={"attacks", "orders", "users"}),
        }
        return shlex.join([*words, *(f"--{name}={value}" for name, value in more.items() if value)])


@dataclass
class QuestionCase:
    """A folder of evidence, with questions and their key."""

    evidence: Evidence
    key: QuestionKey

    @cached_property
    def content_hash(self) -> str:
        """A hash of all that an agent is given. A mended key does not change it."""
        return _hash(self.evidence.content_hash() + self._asked())

    @property
    def hash_without_titles(self) -> str:
        """A hash that stays the same when our readers find other titles in a suite's files."""
        entries = (each.model_dump_json(exclude={"title"}) for each in self.evidence.index.values())
        return _hash("".join([*entries, *self.evidence.file_hashes, self._asked()]))

    @cached_property
    def withheld(self) -> Withheld:
        """Recognises what only its withheld files hold."""
        return Withheld(self.evidence, self.key)

    @property
    def key_hash(self) -> str:
        """A hash of the right replies."""
        return _hash(self.key.model_dump_json(include={"questions"}))

    def export(self, folder: Path, *, only_evidence: bool = False) -> None:
        """Writes what a system that runs elsewhere needs, into a new or empty folder.

        With `only_evidence`, each question has a folder of its own files, named by its id.
        """
        with private_files(), filled_whole(folder) as new:
            if not only_evidence:
                self.evidence.copy_to(new / EVIDENCE)
            for question in self.key.questions if only_evidence else ():
                own = new / EVIDENCE / quote(question.id, safe="").replace(".", "%2E")
                own.mkdir(parents=True)
                self.evidence.limited_to(question.own_files).copy_to(own)
            write_text(new / "questions.jsonl", self._asked())

    def _asked(self) -> str:
        lines = (
            json.dumps(question.asked().model_dump(), ensure_ascii=False)
            for question in self.key.questions
        )
        return "".join(f"{line}\n" for line in lines)


def build_case(
    choice: CaseChoice, folder: Path, progress: Progress = silent, kept: KeptTexts | None = None
) -> QuestionCase:
    """A world is written to `folder`, in place of any that is there.

    A user's suite stays where it is.
    """
    if choice.suite:
        case = QuestionCase(*read_suite(Path(choice.suite), progress, kept))
        if problem := next(unseen_secrets(case.evidence), None):
            raise EvalError(problem)
        return case
    progress("Drawing the world", 0, 1)
    if choice.level == 1:
        world = question_world(choice.seed(), choice.questions, choice.documents)
    else:
        records = GroupRecords(choice.seed(), LEVELS[choice.level], choice.questions)
        world = records.as_world(progress)
        progress("Reading the world", 0, 1)
    return write_world(in_formats(world, choice.formats) if choice.formats else world, folder)


def write_world(world: QuestionWorld, folder: Path) -> QuestionCase:
    """Writes the files and the key, in place of any that we wrote there, and reads them back."""
    for path in layout.world_paths(folder):
        path.unlink(missing_ok=True)
    if stray := next((path for path in folder.rglob("*") if path.is_file()), None):
        raise EvalError(f"{stray} is not ours, and a world would go there; give another --out")
    # The key and the index come first, as they tell a later run which files are ours.
    (folder / EVIDENCE).mkdir(parents=True, exist_ok=True)
    write_json(folder / _KEY, world.key.model_dump(), indent=None)
    write_guides(folder / EVIDENCE, (file.entry for file in world.files))
    for file in world.files:
        path = folder / EVIDENCE / file.entry.source
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
    evidence = read_own_evidence(folder / EVIDENCE)
    locate_key(
        evidence,
        [each for asked in world.key.questions for need in asked.needs for each in need.passages],
    )
    return QuestionCase(evidence, world.key)


def stored_world(folder: Path) -> QuestionCase:
    """The world that `build_case` wrote, with the key that it had then."""
    data = upgraded("question key", read_json(folder / _KEY), folder / _KEY)
    try:
        return QuestionCase(
            read_own_evidence(folder / EVIDENCE), validated(QuestionKey, data, folder / _KEY)
        )
    except OSError as error:
        raise UntrustedError(
            f"the stored evidence is broken: {error.filename}: {error.strerror}"
        ) from error


def _hash(text: str) -> str:
    return blake3(text.encode(errors="replace")).hexdigest(16)
