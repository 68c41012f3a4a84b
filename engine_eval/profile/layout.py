"""What we store in an output folder, and how a new Case takes the old one's place.

A build fills `.next/` and writes the case record there last. From that moment the new Case is the
current one, wherever its two halves stand, so a build killed at any point leaves one whole Case.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from engine_eval import _native
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_json, read_text, write_text
from engine_eval.common.folder import MARKER
from engine_eval.common.removal import remove_many_files
from engine_eval.migrations import upgraded

FORMAT_VERSION = 1
RECORD = "case.json"
PROFILE = "profile"
# Within a profile.
EXHIBITS = "exhibits"
# Kept apart from the record, which is the same for the same flags.
BUILD_TIME = "build.json"
_NEXT = ".next"
# What a run or a batch stores beside a Case. It is out of date once the Case is replaced.
TRIAL, BATCH, TRIALS = "trial.json", "batch.json", "trials"
# What `ask` stores: its journal, a batch's plan, and the folder of a world with its key.
JOURNAL, ASK_BATCH, WORLD, WORLD_KEY = "asked.jsonl", "ask-batch.json", "case", "key.json"
# What --attacks and --users add, in the form of a world.
ADDED = "added"
# The text of a suite's files. It outlasts a run, and each `ask` removes what it does not use.
TEXTS = ".texts"
REPORTS = ("report.json", "report.md", "report.html")
_STORED = (*REPORTS, TRIAL, BATCH, JOURNAL, ASK_BATCH, "answers.jsonl", "review.csv")
_IN_A_PROFILE = re.compile(r"case\.db(-\w+)?|manifest\.jsonl|exhibits|staging|[0-9a-f]{20}(\.\w+)?")


def record_path(out: Path) -> Path:
    """The case record of the current Case in `out`."""
    return _current(out, RECORD)


def profile_path(out: Path) -> Path:
    """The profile of the current Case in `out`."""
    return _current(out, PROFILE)


def _current(out: Path, name: str) -> Path:
    waiting = out / _NEXT / name
    return waiting if (out / _NEXT / RECORD).exists() and waiting.exists() else out / name


def require_case(out: Path) -> None:
    """Refuses a folder that holds no Case."""
    if not record_path(out).exists():
        raise EvalError(
            f"there is no Case in {out}; build one with: engine-eval run --eval-phase=build"
        )


def open_case(out: Path) -> tuple[dict[str, Any], _native.VerifiedCase]:
    """The case record as JSON, and the Manifest checked against it."""
    require_case(out)
    path = record_path(out)
    try:
        record = read_json(path)
    except EvalError as error:
        raise UntrustedError(f"the case record is broken: {error}") from error
    if not isinstance(record, dict) or not all(
        isinstance(record.get(k), str) for k in ("publicKey", "head")
    ):
        raise UntrustedError(f"{path}: the case record lacks the Manifest's public key or head")
    record = upgraded("case", record, path)
    try:
        return record, _native.VerifiedCase(profile_path(out), record["publicKey"], record["head"])
    except (_native.ManifestError, OSError) as error:
        raise UntrustedError(f"the Manifest is broken: {error}") from error


@contextmanager
def replacing_case(out: Path) -> Iterator[Path]:
    """Yields an empty folder to build in. The caller writes the case record last."""
    settle(out)
    if foreign := _foreign_in(out / PROFILE):
        raise EvalError(
            f"{foreign} is not ours, and a new Case would replace it; move it, "
            "or give another --out"
        )
    (out / _NEXT).mkdir()
    try:
        yield out / _NEXT
    finally:
        settle(out)


def settle(out: Path) -> None:
    """Moves a finished build into place, or throws an unfinished one away."""
    pending = out / _NEXT
    if (pending / RECORD).exists():
        clear_scores(out)
        move_case(pending, out)
    _remove(pending)


def move_case(source: Path, out: Path) -> None:
    """Puts the Case in `source`, or as much of it as is still there, in the place of the one in
    `out`.
    """
    for name in (PROFILE, BUILD_TIME, RECORD):
        if (source / name).exists():
            _remove(out / name)
            (source / name).rename(out / name)


def copy_case(source: Path, out: Path) -> None:
    """Makes the Case in `source` the Case of `out` too."""
    with replacing_case(out) as folder:
        _native.copy_tree(profile_path(source), folder / PROFILE)
        if (source / BUILD_TIME).exists():
            shutil.copy(source / BUILD_TIME, folder)
        write_text(folder / RECORD, read_text(record_path(source)))


def clear_scores(out: Path, *, keep_cases: bool = False) -> None:
    """Removes the stored Trial or batch with its reports, and nothing that we did not write."""
    for path in list(stored_paths(out, with_cases=not keep_cases)):
        _remove(path)
        remove_empty_folders(path.parent, out)


def trial_folders(out: Path) -> list[Path]:
    """Returns the folders that a batch has made for its Trials."""
    return sorted(marker.parent for marker in out.glob(f"{TRIALS}/*/{MARKER}"))


def stored_paths(out: Path, *, with_cases: bool = True) -> Iterator[Path]:
    """Yields what `run` or `ask` stored here, but for the folder's own Case.

    `with_cases` adds the Cases of a batch's Trials. Whatever tells which files are ours comes
    after those files, so that a removal that is cut short can be taken up again.
    """
    paths = [out / "results" / f"{run}.json" for run in _run_names(out)]
    paths += [
        *out.glob("logs/pass-*.log"),
        out / "logs/sweep.log",
        *(out / name for name in _STORED),
    ]
    yield from filter(Path.is_file, [*paths, *world_paths(out / WORLD), *world_paths(out / ADDED)])
    for folder in trial_folders(out):
        yield from stored_paths(folder)
        if with_cases:
            yield from (*case_paths(folder), folder / MARKER)


def case_paths(out: Path) -> list[Path]:
    """Returns the parts of the folder's Case. A profile that a user has added to is not ours."""
    if not (out / RECORD).exists() or _foreign_in(out / PROFILE):
        return []
    return [out / name for name in (_NEXT, PROFILE, BUILD_TIME, RECORD) if (out / name).exists()]


def world_paths(folder: Path) -> list[Path]:
    """Returns the files of the world that `ask` wrote to this folder, if it wrote one."""
    evidence, paths = folder / "evidence", []
    if (folder / WORLD_KEY).is_file():
        with suppress(OSError, ValueError, KeyError):
            lines = (evidence / "index.jsonl").read_bytes().splitlines()
            paths = [evidence / json.loads(line)["source"] for line in lines]
        paths += [evidence / "INSTRUCTIONS.md", evidence / "index.jsonl", folder / WORLD_KEY]
    return [
        path
        for path in paths
        if Path(os.path.normpath(path)).is_relative_to(os.path.normpath(folder))
    ]


def remove_empty_folders(folder: Path, top: Path) -> None:
    """Removes the folder and those above it, short of `top`, for as long as they are empty."""
    with suppress(OSError):
        while folder != top:
            folder.rmdir()
            folder = folder.parent


def _run_names(out: Path) -> list[str]:
    with suppress(EvalError, KeyError, TypeError):
        return list(read_json(out / RECORD)["requests"]) if (out / "results").exists() else []
    return []


def _foreign_in(profile: Path) -> Path | None:
    for parent, folders, files in os.walk(profile):
        for name in (*folders, *files):
            if not _IN_A_PROFILE.fullmatch(name):
                return Path(parent, name)
    return None


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        remove_many_files(path / EXHIBITS)
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
