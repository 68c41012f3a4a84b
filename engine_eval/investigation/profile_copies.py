"""Gives each pass a copy of the profile that holds no trace of the passes before it.

Making and removing the Exhibits' files is most of what a large Case costs. So their folder moves on
to the next pass, if the engine only read it, and is hashed again on the way. If the engine touched
anything in it, the next pass gets a new one: mending single files would leave them with new inodes,
in which an engine could keep notes.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from engine_eval import _native
from engine_eval.cases.case import Case
from engine_eval.cases.twin.rewrite import rewrite
from engine_eval.cases.twin.secret_files import SecretContents
from engine_eval.common.removal import remove_many_files
from engine_eval.common.temporary import private_folder
from engine_eval.profile.layout import EXHIBITS


class ProfileCopies:
    """The copies of one Case's profile, for one pass at a time.

    `shelf` holds the Exhibits between two passes.
    """

    def __init__(self, case: Case, shelf: Path) -> None:
        self._case, self._kept = case, shelf / EXHIBITS

    @contextmanager
    def lend(
        self, copy: Path, tampered: Mapping[str, bytes], secret_files: SecretContents | None
    ) -> Iterator[None]:
        """Makes the empty folder `copy` a profile while the block runs. The engine must have ended
        when it ends.

        `tampered` replaces files in the copy and nothing else. `secret_files` does so too, and
        leaves the copy sound.
        """
        exhibits = copy / EXHIBITS
        try:
            self._fill(copy)
            for path, data in tampered.items():
                _overwrite(copy / path, data)
            if secret_files:
                rewrite(copy, secret_files)
            _native.reset_times(copy)
            as_lent = _native.fingerprint(exhibits)
            yield
            with suppress(OSError):
                if _native.fingerprint(exhibits) == as_lent:
                    exhibits.rename(self._kept)
        finally:
            if not copy.is_symlink():
                remove_many_files(exhibits)

    def _fill(self, copy: Path) -> None:
        profile = self._case.profile
        if not self._kept.exists():
            _native.copy_tree(profile, copy)
            return
        _native.copy_tree(profile, copy, without=EXHIBITS)
        self._kept.rename(copy / EXHIBITS)
        for path in self._case.files_changed_in(copy):
            _overwrite(copy / path, (profile / path).read_bytes())


@contextmanager
def profile_copies(case: Case) -> Iterator[ProfileCopies]:
    """Lends copies while the block runs."""
    with private_folder() as shelf:
        try:
            yield ProfileCopies(case, shelf)
        finally:
            remove_many_files(shelf / EXHIBITS)


def _overwrite(path: Path, data: bytes) -> None:
    """Emptying the file first would send it to the disk at once, which would set it apart from the
    others.
    """
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
