"""A study's folder: its plan, and the files that are frozen with it."""

import os
import re
import shutil
from functools import cache, cached_property
from pathlib import Path

from blake3 import blake3

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_text
from engine_eval.host.program_files import module_files
from engine_eval.study.hidden_files import STUDY
from engine_eval.study.plan import Command, read_plan
from engine_eval.study.sandbox import Launch, Python
from engine_eval.study.trees import Tree, digest, read_tree

PLAN = "study.toml"
# What a command runs. Its other words may name files in input/ and out/, which do not exist yet.
_SCRIPT = re.compile(r"(?!input/|out/)[\w./-]+\.(py|sh|m?js|R|jl|rb|pl)")


class Study:
    def __init__(self, folder: Path, *, trial: bool = False) -> None:
        if not (folder / PLAN).is_file():
            raise EvalError(f"{folder} has no {PLAN}; write a sample with: engine-eval study init {folder}")
        self.folder = folder.resolve()
        self.plan = read_plan(folder / PLAN)
        self.trial = trial
        # Where the ledger, the runs and the reports go.
        self.records = self.folder / "trial" if trial else self.folder
        self.secret = tuple(STUDY.inside(self.folder))
        self.launch = cache(self._launch)

    def run_folder(self, split: str, run: str) -> Path:
        return self.records / "runs" / split / run

    def task_tree(self, task: str, part: str) -> Tree:
        folder = self.folder / "tasks" / task / part
        if not folder.is_dir() or folder.is_symlink():
            raise self._error(f"tasks.{task}", f"{folder} is missing, or is a link")
        return self._whole(read_tree(folder), f"tasks.{task}")

    @cached_property
    def python(self) -> Python:
        given = self.plan.environment
        program = given.python and (str(self.folder / given.python) if "/" in given.python else given.python)
        if program and not shutil.which(program):
            raise self._error("environment.python", f"'{given.python}' was not found")
        pins: dict[str, str] = {}
        for line in read_text(self.folder / given.pins).splitlines() if given.pins else ():
            name, equals, version = map(str.strip, line.partition("#")[0].partition("=="))
            if name and not (equals and version):
                raise self._error("environment.pins", f"'{line}' is not of the form name==version")
            pins |= {name: version} if name else {}
        return Python(program, tuple(sorted(pins.items())))

    def hashes(self) -> dict[str, str]:
        """Everything that the first run freezes. Reading it all also checks that it is there."""
        plan = self.plan
        if problem := self.python.problem():
            raise self._error("environment", problem)
        hashes = {
            # Of its meaning, so that a comment or a change of line ends needs no amendment.
            "the plan": digest({"plan": plan.model_dump_json(exclude_defaults=True)}),
            "the environment": blake3(ascii((self.python.version(), self.python.pins)).encode()).hexdigest(),
        }
        for task in plan.tasks:
            hashes[f"the input of {task}"] = digest(self.task_tree(task, "input").hashes())
            hashes[oracle_of(task)] = self.oracle_hash(task, self.task_tree(task, "oracle"))
        for name in [*(f"arms.{arm}" for arm in plan.arms), *(["grader"] if plan.grader else [])]:
            hashes[f"the files of {name}"] = digest(self.launch(name).files.hashes() | self._outside_hashes(name))
        self._check_rerun()
        return hashes

    def grader_hash(self, hashes: dict[str, str]) -> str | None:
        grader = self.plan.grader
        return (
            digest({hashes["the files of grader"]: grader.model_dump_json(exclude_defaults=True)}) if grader else None
        )

    def oracle_hash(self, task: str, oracle: Tree) -> str:
        """The task's truth is part of how its runs are judged."""
        return digest({**oracle.hashes(), "": self.plan.tasks[task].truth})

    def basis(self, arm: str, task: str, hashes: dict[str, str]) -> str:
        """All that a run depends on. Runs made on different bases must not be pooled."""
        plan = self.plan
        tables = {"arm": plan.arms[arm], "envelope": plan.envelope, "contract": plan.contract}
        return digest(
            {name: hashes[name] for name in ("the environment", f"the input of {task}", f"the files of arms.{arm}")}
            | {name: table.model_dump_json(exclude_defaults=True, exclude={"family"}) for name, table in tables.items()}
            | {"interrupt": str(plan.tasks[task].interrupt_after)}
        )

    def require_variables(self) -> None:
        for name, arm in self.plan.arms.items():
            if unset := [variable for variable in arm.env if variable not in os.environ]:
                raise self._error(f"arms.{name}.env", f"{unset[0]} is not set")

    def _command(self, field: str) -> Command:
        """`field` is "arms.NAME" or "grader"."""
        grader = self.plan.grader
        return grader if field == "grader" and grader else self.plan.arms[field.removeprefix("arms.")]

    def _outside_hashes(self, field: str) -> dict[str, str]:
        """Code that is frozen where it lies: files that the command names by their whole path, and `modules`."""
        given = self._command(field)
        groups = {word: [Path(word)] for word in given.command if os.path.isabs(word) and os.path.isfile(word)}
        for module in given.modules:
            groups[f"module {module}"] = files = module_files(module, self.python.path)
            if not files:
                raise self._error(f"{field}.modules", f"{module} is not installed")
        return {name: "".join(_native.hash_files(files)) for name, files in groups.items()}

    def _check_rerun(self) -> None:
        program, *words = self.plan.contract.rerun or ["python"]
        if (
            program != "python"
            and not program.removeprefix("./").startswith(("input/", "out/"))
            and not shutil.which(program)
        ):
            raise self._error("contract.rerun", f"'{program}' was not found, or is not executable")
        for word in words:
            if _SCRIPT.fullmatch(word.removeprefix("./")) and not (os.path.isabs(word) and os.path.exists(word)):
                raise self._error("contract.rerun", f"{word} will not be there: a re-run has only input/ and out/")

    def _launch(self, field: str) -> Launch:
        grader, given = self.plan.grader, self._command(field)
        named = {word: Path(word).as_posix() for word in given.command if self._is_own_file(word)}
        files = [*given.files, *named.values(), *([grader.prompt, grader.rubric] if given is grader and grader else [])]
        for file in files:
            if Path(file).parts[0] in STUDY.names:
                raise self._error(
                    f"{field}.files", f"{file} is among the study's own files, which nothing that it runs may read"
                )
        program = given.command[0]
        if program != "python" and not shutil.which(self.folder / program if program in named else program):
            raise self._error(f"{field}.command", f"'{program}' was not found, or is not executable")
        for word in given.command[1:]:
            if _SCRIPT.fullmatch(word) and word not in named and not (Path(word).is_absolute() and Path(word).exists()):
                raise self._error(f"{field}.command", f"{word} is no file in the study's folder")
        readable = tuple((self.folder / Path(path).expanduser()).resolve() for path in given.allow_read)
        for path in readable:
            if not path.exists() or any(map(path.is_relative_to, self.secret)):
                raise self._error(f"{field}.allow_read", f"{path} is missing, or is among the study's own files")
        return Launch(
            argv=tuple(named.get(word, word) for word in given.command),
            python=self.python,
            secret=self.secret,
            files=self._whole(read_tree(self.folder, files), f"{field}.files"),
            allow_read=readable,
            allow_connect=tuple(given.allow_connect),
            env=tuple(given.env),
        )

    def _is_own_file(self, word: str) -> bool:
        short = len(word) < 255 and "\0" not in word
        return (
            short and not Path(word).is_absolute() and ".." not in Path(word).parts and (self.folder / word).is_file()
        )

    def _whole(self, tree: Tree, field: str) -> Tree:
        if tree.left_out:
            raise self._error(
                field, f"{tree.left_out[0]} is missing, a link, or past the limit of 512 MiB in 20,000 files"
            )
        return tree

    def _error(self, field: str, cause: str) -> EvalError:
        return EvalError(f"{self.folder / PLAN}: {field}: {cause}")


def oracle_of(task: str) -> str:
    return f"the oracle of {task}"
