"""Starts a retriever, with the encoder only if it has a use for one."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.host.frameworks import ADDED_IDS
from engine_eval.host.launch import Program
from engine_eval.host.system import System
from engine_eval.retrieval.encoder_files import EncoderFiles
from engine_eval.retrieval.modes import NEEDS_ENCODER
from engine_eval.retrieval.session import RetrieverError, Session, started

LEFT_ENTRIES = (
    "what we added to the store could not be removed: delete the entries with engine_eval_run in "
    "their metadata"
)
# The user's --timeout may be the very reason for a second start.
_RESTORE_SECONDS = 300.0


@dataclass(frozen=True, kw_only=True)
class Start:
    """What it takes to start one retriever. `folder` is this run's own."""

    system: System
    program: Program
    folder: Path
    modes: list[str]
    # Fetches the encoder.
    encoder: Callable[[], EncoderFiles]
    # Gives the folder for the index of a retriever with the full contract.
    index: Callable[[EncoderFiles | None], Path]
    # Shows the user a notice.
    tell: Callable[[str], None]
    writable: tuple[Path, ...] = ()
    floors: bool = True
    scratch_store: bool = False


@contextmanager
def running(start: Start) -> Iterator[Session]:
    """Only the retriever knows its modes, so it is first started with an empty folder for an
    encoder, and asked.

    A plain retriever goes on in that process. Its index is new on each run, and is removed after
    it.
    """
    plugin, needs_encoder, is_plain = start.system.plugin, NEEDS_ENCODER in start.modes, False
    own = start.folder / "plain-index"
    try:
        if not (plugin and plugin.bundled and plugin.name == "bundled"):
            own.mkdir()
            (own / "encoder").mkdir()
            with _session(
                start, own, EncoderFiles(own / "encoder", "none") if needs_encoder else None
            ) as session:
                is_plain = bool(session.claims)
                # A plugin or a program that failed may have tried to load the encoder, so it gets a
                # second start.
                has_failed = session.dialogue.timed_out or (
                    session.dialogue.breakdown and plugin and plugin.is_loose
                )
                if has_failed or (is_plain and "uses_encoder" not in session.claims):
                    yield session
                    return
                needs_encoder = is_plain or session.supports.get(NEEDS_ENCODER, False)
            shutil.rmtree(own)
            own.mkdir()
        encoder = start.encoder() if needs_encoder else None
        with _session(start, own if is_plain else start.index(encoder), encoder) as session:
            session.encoder = encoder
            yield session
    finally:
        shutil.rmtree(own, ignore_errors=True)


def writable_paths(asked: list[Path], protected: list[Path]) -> tuple[Path, ...]:
    """The values of --allow-write. None may hold or lie in what is `protected`."""
    paths = tuple(path.expanduser().resolve() for path in asked)
    for path in paths:
        if not path.exists():
            raise EvalError(f"--allow-write: {path} does not exist")
        for other in map(Path.resolve, protected):
            if path.is_relative_to(other) or other.is_relative_to(path):
                raise EvalError(
                    f"--allow-write: {path} overlaps {other}; name only the folder of the store"
                )
    return paths


@contextmanager
def _session(start: Start, index: Path, encoder: EncoderFiles | None) -> Iterator[Session]:
    """Runs the retriever. However the block ends, what we added to a framework's store is then
    removed.
    """
    added_ids, session = index / ADDED_IDS, None
    try:
        with _started(start, index, encoder) as session:
            yield session
            if added_ids.exists():
                with suppress(RetrieverError):
                    session.restore()
    finally:
        if session and session.store and added_ids.exists():
            _restore_in_a_new_process(start, index, encoder)
            session.left_entries = added_ids.exists()
            if session.left_entries:
                start.tell(f"Warning: {LEFT_ENTRIES}.")


def _restore_in_a_new_process(start: Start, index: Path, encoder: EncoderFiles | None) -> None:
    """For when the first process crashed, hung or was interrupted."""
    program = replace(start.program, limits=replace(start.program.limits, timeout=_RESTORE_SECONDS))
    again = replace(start, program=program, folder=start.folder / "restore")
    again.folder.mkdir()
    with _started(again, index, encoder) as session, suppress(RetrieverError):
        session.restore()


@contextmanager
def _started(start: Start, index: Path, encoder: EncoderFiles | None) -> Iterator[Session]:
    params, writable = start.system.options.params, (index, *start.writable)
    with started(
        start.program,
        params,
        start.folder,
        writable,
        encoder,
        floors=start.floors,
        scratch_store=start.scratch_store,
    ) as session:
        session.agree_modes(start.modes)
        yield session
