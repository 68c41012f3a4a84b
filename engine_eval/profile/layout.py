"""Where a Case lies in its folder, and how a new one takes the old one's place.

A build fills `.next/` and writes the case record there last. From that moment the new Case is the current
one, wherever its two halves stand, so a build killed at any point leaves one whole Case.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine_eval import _native
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_json, read_text, require_version, write_text
from engine_eval.common.removal import remove_many_files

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
_SCORES = (TRIAL, "report.json", "report.md", "report.html", "results", "logs")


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
    require_version(record, FORMAT_VERSION, path)
    try:
        return record, _native.VerifiedCase(profile_path(out), record["publicKey"], record["head"])
    except (_native.ManifestError, OSError) as error:
        raise UntrustedError(f"the Manifest is broken: {error}") from error


@contextmanager
def replacing_case(out: Path) -> Iterator[Path]:
    """Yields an empty folder to build in. The caller writes the case record last."""
    settle(out)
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
    """Puts the Case in `source`, or as much of it as is still there, in the place of the one in `out`."""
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


def clear_scores(out: Path, *, keep_batch: bool = False) -> None:
    """Removes the stored Trial and its report and, unless `keep_batch`, any batch."""
    for name in _SCORES:
        _remove(out / name)
    if (out / BATCH).exists() and not keep_batch:
        _remove(out / TRIALS)
        _remove(out / BATCH)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        remove_many_files(path / EXHIBITS)
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
