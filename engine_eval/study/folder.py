"""A study's folder: its plan, and the files that are frozen with it."""

import os
import re
import shutil
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from blake3 import blake3

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.common.files import read_text
from engine_eval.host.limits import Limits
from engine_eval.host.program_files import module_files
from engine_eval.study.file_tree import Tree, digest, read_tree
from engine_eval.study.hashes import ENVIRONMENT, PLAN, Hashes, files_of, input_of, oracle_of
from engine_eval.study.hidden_files import STUDY
from engine_eval.study.interpreter import Python
from engine_eval.study.plan import Grader, read_plan
from engine_eval.study.sandbox import Launch

PLAN_FILE = "study.toml"
# What a command runs. Its other words may name files in input/ and out/, which do not exist yet.
_SCRIPT = re.compile(r"(?!input/|out/)[\w./-]+\.(py|sh|m?js|R|jl|rb|pl)")


class Study:
    """A study's folder, as one command sees it.

    A `table` below is the plan's `arms.NAME` or `grader`.
    """

    def __init__(self, folder: Path, *, trial: bool = False) -> None:
        require("study", "jsonschema", "matplotlib")
        if not (folder / PLAN_FILE).is_file():
            raise EvalError(
                f"{folder} has no {PLAN_FILE}; write a sample with: engine-eval study init {folder}"
            )
        self.folder = folder.resolve()
        self.plan = read_plan(folder / PLAN_FILE)
        self.trial = trial
        # Where the ledger, the runs and the reports go.
        self.records = self.folder / "trial" if trial else self.folder
        self.secret = tuple(STUDY.inside(self.folder))
        # Each is read once, so that an edit while the study runs cannot pass for what was frozen.
        self.hashes = cache(self._hashes)
        self.launch = cache(self._launch)

    def run_folder(self, split: str, run: str) -> Path:
        """Where a run's output, logs and receipt go."""
        return self.records / "runs" / split / run

    def task_tree(self, task: str, part: Literal["input", "oracle"]) -> Tree:
        """One of a task's two folders, as it is now."""
        folder = self.folder / "tasks" / task / part
        if not folder.is_dir() or folder.is_symlink():
            raise self._error(f"tasks.{task}", f"{folder} is missing, or is a link")
        return self._whole(read_tree(folder), f"tasks.{task}")

    @cached_property
    def python(self) -> Python:
        """The interpreter and the pins that the plan names."""
        given = self.plan.environment
        program = (
            str(self.folder / given.python)
            if given.python and "/" in given.python
            else given.python
        )
        if program and not shutil.which(program):
            raise self._error("environment.python", f"'{given.python}' was not found")
        pins = {}
        for line in read_text(self.folder / given.pins).splitlines() if given.pins else ():
            name, _, version = map(str.strip, line.partition("#")[0].partition("=="))
            if name and (not version or "\0" in name + version):
                raise self._error("environment.pins", f"'{line}' is not of the form name==version")
            if name:
                pins[name] = version
        return Python(program, tuple(sorted(pins.items())))

    def grader_hash(self) -> str | None:
        """A hash of the grader's table and files, if the plan has a grader."""
        if self.plan.grader is None:
            return None
        return digest({self.hashes()[files_of("grader")]: self.plan.grader.meaning()})

    def oracle_hash(self, task: str, oracle: Tree) -> str:
        """A hash of the oracle and of the task's truth, which is part of how its runs
        are judged.
        """
        return digest({**oracle.hashes(), "": self.plan.tasks[task].truth})

    def require_variables(self) -> None:
        """Refuses to go on if a variable that an arm asks for is not set here."""
        for name, arm in self.plan.arms.items():
            if unset := [variable for variable in arm.env if variable not in os.environ]:
                raise self._error(f"arms.{name}.env", f"{unset[0]} is not set")

    def _hashes(self) -> Hashes:
        """Everything that the first run freezes. Reading it all also checks that it is there."""
        if problem := self.python.problem():
            raise self._error("environment", problem)
        environment = ascii((self.python.version(), self.python.pins))
        hashes = {
            PLAN: digest({"plan": self.plan.meaning()}),
            ENVIRONMENT: blake3(environment.encode()).hexdigest(),
        }
        for task in self.plan.tasks:
            hashes[input_of(task)] = digest(self.task_tree(task, "input").hashes())
            hashes[oracle_of(task)] = self.oracle_hash(task, self.task_tree(task, "oracle"))
        for table in self.plan.commands():
            hashes[files_of(table)] = digest(
                self.launch(table).files.hashes() | self._outside_hashes(table)
            )
        self._check_rerun()
        return hashes

    def _outside_hashes(self, table: str) -> dict[str, str]:
        """Code that is frozen where it lies: files that the command names by their whole path, and
        `modules`.
        """
        given = self.plan.commands()[table]
        groups = {
            word: [Path(word)]
            for word in given.command
            if os.path.isabs(word) and os.path.isfile(word)
        }
        for module in given.modules:
            groups[f"module {module}"] = files = module_files(module, self.python.path)
            if not files:
                raise self._error(f"{table}.modules", f"{module} is not installed")
        return {name: "".join(_native.hash_files(files)) for name, files in groups.items()}

    def _check_rerun(self) -> None:
        program, *words = self.plan.contract.rerun or ["python"]
        if not program.removeprefix("./").startswith(("input/", "out/")):
            self._require_program("contract.rerun", program, program)
        for word in words:
            if _is_lost_script(word.removeprefix("./")):
                raise self._error(
                    "contract.rerun", f"{word} will not be there: a re-run has only input/ and out/"
                )

    def _launch(self, table: str) -> Launch:
        """The command in this table, with the files that are sent with it."""
        given = self.plan.commands()[table]
        own = {word: Path(word).as_posix() for word in given.command if self._is_own_file(word)}
        files = [*given.files, *own.values()]
        if isinstance(given, Grader):
            files += [given.prompt, given.rubric]
            for field, file in (("prompt", given.prompt), ("rubric", given.rubric)):
                if not self._is_own_file(file):
                    raise self._error(
                        f"{table}.{field}", f"{file} is no file in the study's folder"
                    )
        for file in files:
            if Path(file).parts[0] in STUDY.names:
                cause = (
                    f"{file} is among the study's own files, which nothing that it runs may read"
                )
                raise self._error(f"{table}.files", cause)
        program, *words = given.command
        self._require_program(
            f"{table}.command", program, self.folder / program if program in own else program
        )
        for word in words:
            if word not in own and _is_lost_script(word):
                raise self._error(f"{table}.command", f"{word} is no file in the study's folder")
        # Unlike pathlib's, these raise nothing for an unknown user, a loop of links or a name that
        # is too long.
        readable = [
            Path(os.path.realpath(self.folder / os.path.expanduser(path)))
            for path in given.allow_read
        ]
        for path in readable:
            if not os.path.exists(path) or any(map(path.is_relative_to, self.secret)):
                raise self._error(
                    f"{table}.allow_read", f"{path} is missing, or is among the study's own files"
                )
        argv = [own.get(word, word) for word in given.command]
        sent = self._whole(read_tree(self.folder, files), f"{table}.files")
        limits = Limits.parse(allow_read=readable, allow_connect=given.allow_connect)
        return Launch(argv, self.python, self.secret, sent, limits, tuple(given.env))

    def _require_program(self, field: str, program: str, path: Path | str) -> None:
        if program != "python" and not shutil.which(path):
            raise self._error(field, f"'{program}' was not found, or is not executable")

    def _is_own_file(self, word: str) -> bool:
        path = Path(word)
        is_inside = not path.is_absolute() and ".." not in path.parts
        return len(word) < 255 and is_inside and os.path.isfile(self.folder / path)

    def _whole(self, tree: Tree, field: str) -> Tree:
        if tree.left_out:
            cause = (
                f"{tree.left_out[0]} is missing, a link, or past the limit of 512 MiB in "
                "20,000 files"
            )
            raise self._error(field, cause)
        return tree

    def _error(self, field: str, cause: str) -> EvalError:
        return EvalError(f"{self.folder / PLAN_FILE}: {field}: {cause}")


def _is_lost_script(word: str) -> bool:
    """Whether the word names a script that a command in a private folder would not find."""
    return bool(_SCRIPT.fullmatch(word)) and not (os.path.isabs(word) and os.path.exists(word))
