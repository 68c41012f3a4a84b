"""A private copy of the sources and the encoder, with the indexes that retrievers build from it."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated, write_json
from engine_eval.common.folder import MARKER, claimed
from engine_eval.contract.base import Model
from engine_eval.retrieval.sources.copy import Copier, keep_out_of
from engine_eval.retrieval.sources.scan import Scan, scan

FORMAT_VERSION = 1
_CONTENTS = "workspace.json"


class Contents(Model):
    format_version: int
    # The originals, which are never written to.
    origins: list[str]
    sources: list[str]
    left_behind: dict[str, int]
    faults: list[str]


class Workspace:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.encoder = path / "encoder"
        self.snapshot = path / "snapshot"

    def fill(self, copy: Callable[[Copier], None]) -> None:
        """The list of contents is written last, so a copy that was cut short is never taken for a whole one."""
        copier = Copier(self.snapshot)
        copy(copier)
        contents = Contents(
            format_version=FORMAT_VERSION,
            origins=list(map(str, copier.origins)),
            sources=copier.sources,
            left_behind=copier.left_behind,
            faults=copier.faults,
        )
        write_json(self.path / _CONTENTS, contents.model_dump())

    def contents(self) -> Contents:
        path = self.path / _CONTENTS
        if not path.exists():
            raise EvalError(f"the workspace {self.path} was never finished; delete it and start again")
        contents = validated(Contents, read_json(path), path)
        if contents.format_version != FORMAT_VERSION:
            raise EvalError(f"{path}: format version {contents.format_version} is unknown to this engine-eval")
        return contents

    def origins(self) -> list[Path]:
        return list(map(Path, self.contents().origins))

    def protect_origins(self, *written: Path | None) -> None:
        keep_out_of(self.origins(), written)

    def scan(self) -> Scan:
        contents = self.contents()
        done = scan(self.snapshot, contents.sources)
        done.faults[:0] = contents.faults
        return done

    def new_folder(self, kind: str) -> Path:
        (self.path / kind).mkdir(exist_ok=True)
        taken = [int(folder.name) for folder in (self.path / kind).iterdir() if folder.name.isdecimal()]
        folder = self.path / kind / str(max(taken, default=0) + 1)
        folder.mkdir()
        return folder

    def warning(self) -> list[str]:
        return [
            f"Workspace: {self.path}",
            f"It holds your private text. To delete just that folder: rm -rf -- {shlex.quote(str(self.path))}",
        ]


@contextmanager
def opened(path: Path | None, *, reuse: bool) -> Iterator[Workspace]:
    """An error removes a new workspace, so that no stray copy of private text remains."""
    if reuse and path is None:
        raise EvalError("--reuse needs the --workspace to use again")
    if path and reuse and not (path / MARKER).is_file():
        raise EvalError(f"{path} is not a workspace; make one with: engine-eval retrieval --workspace {path}")
    if path and not reuse and os.path.lexists(path):
        raise EvalError(f"{path} exists already; pass --reuse to use it as it is, or name a new --workspace")
    previous = os.umask(0o077)
    try:
        folder = (path or Path(tempfile.mkdtemp(prefix="engine-eval-workspace-"))).resolve()
        try:
            with claimed(folder):
                yield Workspace(folder)
        except BaseException as error:
            # One that the user named is kept after an interrupt, for --reuse.
            if not reuse and (path is None or isinstance(error, Exception)):
                shutil.rmtree(folder, ignore_errors=True)
            raise
    finally:
        os.umask(previous)
