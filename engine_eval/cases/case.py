"""A built Case, opened for scoring."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from engine_eval import _native
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_json, validated
from engine_eval.contract.models import SpanView
from engine_eval.profile import layout
from engine_eval.profile.reader import DATABASE, StoredProfile
from engine_eval.profile.record import CaseRecord

_LAST_LETTER = re.compile(rb".*([a-z])", re.DOTALL)
# Positions in a Manifest entry.
_PATH, _TEXT_PATH = 2, 4


class Case:
    """The Case in an output folder. Opening it checks the Manifest against the case record."""

    def __init__(self, out: Path) -> None:
        data, self._verified = layout.open_case(out)
        try:
            self.record = validated(CaseRecord, data, layout.record_path(out))
        except EvalError as error:
            raise UntrustedError(f"the case record is broken: {error}") from error
        self.out = out
        self.profile = layout.profile_path(out)
        self.stored = StoredProfile(self.profile)

    def build_seconds(self) -> float | None:
        """How long the build took, if that was recorded."""
        path = self.out / layout.BUILD_TIME
        return (
            validated(dict[str, float], read_json(path), path).get("seconds")
            if path.exists()
            else None
        )

    def check_files(self) -> None:
        """Raises `UntrustedError` if any file changed after the build, so that no engine is blamed
        for it.
        """
        damaged = self._verified.damaged_files()
        database = self.profile / DATABASE
        if not database.is_file() or _native.hash_files([database]) != [self.record.database_hash]:
            damaged.append(DATABASE)
        if damaged:
            others = f" (and {len(damaged) - 1} more)" if len(damaged) > 1 else ""
            raise UntrustedError(
                f"{self.profile / damaged[0]}{others} is missing or was changed after the build; "
                "build the Case again"
            )

    def files_changed_in(self, copy: Path) -> list[str]:
        """The Exhibits' files, by relative path, that a copy of the profile lacks or holds with
        other bytes.
        """
        return self._verified.damaged_files(copy)

    def resolve(
        self, spans: Sequence[SpanView], changed: Mapping[str, bytes] | None = None
    ) -> list[_native.Resolution]:
        """Checks each span against the stored files.

        `changed` gives, by path, bytes to read in place of a file's.
        """
        return self._verified.resolve(spans, changed)

    def tampered(self, pages: Sequence[str], texts: Sequence[str]) -> dict[str, bytes]:
        """By path, these Exhibits' stored files or text files with one byte changed.

        The byte is a letter near the end, away from what is cited, so only a hash reveals the
        change.
        """
        changed = {}
        for exhibit_ids, column in ((pages, _PATH), (texts, _TEXT_PATH)):
            for exhibit_id in exhibit_ids:
                entry = self._verified.entry(exhibit_id)
                assert entry is not None
                path = str(entry[column])
                changed[path] = _flip_last_letter(
                    (self.profile / path).read_bytes(), is_mhtml=column == _PATH
                )
        return changed


def _flip_last_letter(stored: bytes, *, is_mhtml: bool) -> bytes:
    """Puts the last lower-case letter in upper case. An MHTML file's closing boundary is spared."""
    data = bytearray(stored)
    closing_boundary = data.rfind(b"\n--") if is_mhtml else -1
    letter = _LAST_LETTER.match(data, 0, closing_boundary if closing_boundary > 0 else len(data))
    data[letter.start(1) if letter else -1] ^= 0x20
    return bytes(data)
