"""Builds the Case that the user asked for, or opens the one that is there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from blake3 import blake3

from engine_eval import _native
from engine_eval.cases.build.case import build_case
from engine_eval.cases.build.saved_pages import find_saved_pages
from engine_eval.cases.case import Case
from engine_eval.cases.hidden_files import SUITE
from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.suite.key import KeyFile
from engine_eval.cases.suite.load import Suite, load_suite
from engine_eval.cases.worlds.as_suite import world_suite
from engine_eval.cases.worlds.seeds import seed_of
from engine_eval.common.errors import EvalError
from engine_eval.common.files import validated
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.common.temporary import private_folder
from engine_eval.profile import earlier_runs, layout

MIN_CAPTURES, DEFAULT_CAPTURES, MAX_CAPTURES = 200, 1000, 1_000_000
PHASES = ("build", "score", "all")


@dataclass(frozen=True)
class CaseOptions:
    """Which Case to build or open.

    A size or variant left out is the default, or that of the Case there.
    """

    out: Path
    phase: str = "all"
    captures: int | None = None
    variant: str | None = None
    filler_from: Path | None = None
    suite: Path | None = None
    # The folder of the batch that this Case belongs to, if any.
    batch: Path | None = None

    def __post_init__(self) -> None:
        if self.phase not in PHASES:
            raise EvalError(f"--eval-phase is one of {', '.join(PHASES)}, not '{self.phase}'")
        if self.captures is not None and not MIN_CAPTURES <= self.captures <= MAX_CAPTURES:
            raise EvalError(
                f"--eval-captures must be at least {MIN_CAPTURES} and at most {MAX_CAPTURES:,}, "
                f"not {self.captures}"
            )

    def secret_paths(self) -> list[Path]:
        """What an engine must not read."""
        # The guard knows a suite by its files, wherever it comes upon one. This covers a suite
        # under a system folder.
        suite_files = SUITE.inside(self.suite) if self.suite else []
        return [path.absolute() for path in (self.batch or self.out, *suite_files)]

    def load_suite(self) -> Suite:
        """The suite to build from, in the variant asked for."""
        return _load(self.variant or "a", self.suite)

    def inputs_hash(self) -> str | None:
        """A hash of all that the Case would be built from, or None if it is not to be built."""
        if self.phase == "score":
            return None
        suite = self.load_suite()
        pages = [page for page in self.user_pages() if page.is_file() and os.access(page, os.R_OK)]
        inputs = [
            suite.variant.name,
            suite.digest(),
            self.captures or DEFAULT_CAPTURES,
            _native.hash_files(pages),
        ]
        return blake3(ascii(inputs).encode()).hexdigest(16)

    def user_pages(self) -> list[Path]:
        """The saved pages to add as filler."""
        return find_saved_pages(self.filler_from) if self.filler_from else []


@contextmanager
def opened_case(
    where: CaseOptions, progress: Progress = silent
) -> Iterator[tuple[Case, ResolvedKey]]:
    """Builds the Case or checks the one that is there, and keeps other commands out of
    its folder.
    """
    if where.phase == "score":
        layout.require_case(where.out)
        with claimed(where.out):
            layout.settle(where.out)
            yield _stored_case(where)
        return
    suite, user_pages = where.load_suite(), where.user_pages()
    with claimed(where.out):
        earlier_runs.keep_if_costly(where.out)
        build_case(suite, where.captures or DEFAULT_CAPTURES, user_pages, where.out, progress)
        case = Case(where.out)
        yield case, ResolvedKey(suite.key, case.record, case.stored)


def restore_case(where: CaseOptions, head: str) -> bool:
    """Builds a damaged Case again, and keeps what is stored beside it. False if the new one has
    another `head`.

    A Case is not synced to the disk, since it has so many files and its build gives the same bytes
    each time.
    """
    with claimed(where.out), private_folder(where.out) as new:
        build_case(where.load_suite(), where.captures or DEFAULT_CAPTURES, where.user_pages(), new)
        is_same = Case(new).record.head == head
        if is_same:
            layout.move_case(new, where.out)
    return is_same


def _stored_case(where: CaseOptions) -> tuple[Case, ResolvedKey]:
    case = Case(where.out)
    record = case.record
    if where.suite and record.suite is None:
        source = "is a world" if record.world else "was built from the bundled suite"
        raise EvalError(f"the Case in {where.out} {source}; leave out --suite, or build another")
    captures = record.captures - len(record.user_pages)
    if where.variant not in (None, record.variant) or where.captures not in (None, captures):
        raise EvalError(
            f"the Case in {where.out} is variant {record.variant} with {captures} Captures; "
            "leave out --variant and --eval-captures to score it, or build another"
        )
    case.check_files()
    if record.world:
        return case, ResolvedKey(
            validated(KeyFile, record.key, layout.record_path(where.out)), record, case.stored
        )
    suite = _load(record.variant, where.suite or record.suite)
    if record.suite_hash and suite.digest() != record.suite_hash:
        raise EvalError(
            f"the suite {suite.folder} differs, outside its key, "
            f"from the one that the Case in {where.out} "
            "was built from; undo the change, or build the Case again with engine-eval run"
        )
    return case, ResolvedKey(suite.key, record, case.stored)


def _load(variant: str, folder: Path | str | None) -> Suite:
    seed = seed_of(variant)
    if seed is None:
        return (
            load_suite(variant, Path(folder), Path(folder, "key"))
            if folder
            else load_suite(variant)
        )
    if folder:
        raise EvalError(
            f"--variant={variant} is a whole Case of its own; leave out either that or --suite"
        )
    return world_suite(seed)
