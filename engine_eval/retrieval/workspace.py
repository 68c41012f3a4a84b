"""A private copy of the sources and the encoder, with the indexes that retrievers build from it."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field

from engine_eval.common.disk import sync_tree
from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated, write_json
from engine_eval.common.folder import MARKER, claimed, private_files
from engine_eval.common.progress import Progress, silent
from engine_eval.common.temporary import private_folder
from engine_eval.contract.base import Model
from engine_eval.host.system import System
from engine_eval.migrations import upgraded
from engine_eval.retrieval.sources.copy import Copier
from engine_eval.retrieval.sources.scan import Scan, scan

FORMAT_VERSION = 2
_CONTENTS = "workspace.json"


class WorkspaceContents(Model):
    """What workspace.json holds."""

    format_version: int = Field(description="The version of the workspace's format.")
    origins: list[str] = Field(
        description="The paths of the originals, which are never written to."
    )
    sources: list[str] = Field(description="The copied files, by their paths in the snapshot.")
    left_behind: dict[str, int] = Field(
        description="The number of files that were not copied, by kind."
    )
    faults: list[str] = Field(description="Each source that could not be copied, with the cause.")


class Workspace:
    """The paths and the contents of one workspace."""

    def __init__(self, path: Path, *, is_temporary: bool = False) -> None:
        self.path, self.is_temporary = path, is_temporary
        # Set once a retriever that may reach a server starts to index. No later error removes the
        # workspace.
        self.is_paid_for = False
        self.encoder = path / "encoder"
        self.snapshot = path / "snapshot"

    def fill(self, copy: Callable[[Copier], None]) -> None:
        """Copies the sources. workspace.json is written last, so a copy that was cut short is never
        taken as whole.
        """
        copier = Copier(self.snapshot)
        copy(copier)
        self.make_durable(self.snapshot)
        contents = WorkspaceContents(
            format_version=FORMAT_VERSION,
            origins=list(map(str, copier.origins)),
            sources=copier.sources,
            left_behind=copier.left_behind,
            faults=copier.faults,
        )
        write_json(self.path / _CONTENTS, contents.model_dump())

    def make_durable(self, folder: Path) -> None:
        """Syncs one of its folders, before that is marked as whole for a later run."""
        if not self.is_temporary:
            sync_tree(folder)

    def take_snapshot_of(self, other: "Workspace") -> None:
        """Moves the other's copy here, in place of this one's."""
        (self.path / _CONTENTS).unlink()
        if self.snapshot.exists():
            self.snapshot.rename(other.path / "old")
        other.snapshot.rename(self.snapshot)
        (other.path / _CONTENTS).rename(self.path / _CONTENTS)

    def contents(self) -> WorkspaceContents:
        """Reads workspace.json."""
        path = self.path / _CONTENTS
        if not path.exists():
            raise EvalError(
                f"the workspace {self.path} was never finished; delete it and start again"
            )
        return validated(WorkspaceContents, upgraded("workspace", read_json(path), path), path)

    def origins(self) -> list[Path]:
        """Where the sources were copied from."""
        return list(map(Path, self.contents().origins))

    def hidden_from(self, system: System, always: list[Path]) -> list[Path]:
        """What the guard keeps from a retriever.

        That is `always`, and each original that holds nothing it needs.
        """
        hidden = list(always)
        needed = [
            path.resolve() for path in (*system.needed_paths(), *system.options.limits.allow_read)
        ]
        for origin in self.origins():
            if not any(path.is_relative_to(origin) for path in needed):
                hidden.append(origin)
        return hidden

    def scan(self, progress: Progress = silent) -> Scan:
        """The documents of the snapshot, with what both copying and reading lost or left behind."""
        contents = self.contents()
        scanned = scan(self.snapshot, contents.sources, progress)
        scanned.faults = contents.faults + scanned.faults
        scanned.left_behind = Counter(contents.left_behind) + scanned.left_behind
        return scanned

    def new_folder(self, kind: str) -> Path:
        """Makes the next numbered folder under `kind`, such as runs/3."""
        (self.path / kind).mkdir(exist_ok=True)
        taken = [
            int(folder.name) for folder in (self.path / kind).iterdir() if folder.name.isdecimal()
        ]
        folder = self.path / kind / str(max(taken, default=0) + 1)
        folder.mkdir()
        return folder


def count_by_kind(left_behind: Mapping[str, int]) -> str:
    """The files that were left behind, such as "2 .csv, 1 hidden"."""
    return ", ".join(f"{count} {kind}" for kind, count in left_behind.items())


@contextmanager
def opened(path: Path | None, *, reuse: bool) -> Iterator[Workspace]:
    """Claims a workspace that only its owner can read.

    With no path it is temporary, and goes even if we are killed.
    """
    if reuse and path is None:
        raise EvalError("--reuse needs the --workspace to use again")
    if path and reuse and not (path / MARKER).is_file():
        raise EvalError(
            f"{path} is not a workspace; make one with: engine-eval retrieval --workspace {path}"
        )
    if path and not reuse and os.path.lexists(path):
        raise EvalError(
            f"{path} exists already; pass --reuse to use it as it is, or name a new --workspace"
        )
    with (
        private_files(),
        _kept(path.resolve(), is_new=not reuse) if path else _temporary() as space,
        claimed(space.path),
    ):
        yield space


@contextmanager
def _temporary() -> Iterator[Workspace]:
    with private_folder() as folder:
        yield Workspace(folder, is_temporary=True)


@contextmanager
def _kept(folder: Path, *, is_new: bool) -> Iterator[Workspace]:
    """An error removes a new one, since it holds private text.

    After an interrupt it stays, for --reuse.
    """
    space = Workspace(folder)
    try:
        yield space
    except Exception:
        if is_new and not space.is_paid_for:
            shutil.rmtree(folder, ignore_errors=True)
        raise
