"""The public `Resolver`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine_eval._native import Resolution
from engine_eval.profile.layout import open_case

if TYPE_CHECKING:
    from engine_eval.contract.models import SpanView


class Resolver:
    """Checks that spans hold the text that they claim, against the stored files of the Case in
    `out_dir`.

    Raises `EvalError` if the folder has no Case, or if its Manifest does not agree with the case
    record.
    """

    def __init__(self, out_dir: str | os.PathLike[str]) -> None:
        _, self._case = open_case(Path(out_dir).absolute())

    def resolve(self, spans: "Iterable[SpanView | Mapping[str, Any]]") -> list[Resolution]:
        """One answer for each span, in order. Every call reads and hashes the files afresh."""
        return self._case.resolve(spans)
