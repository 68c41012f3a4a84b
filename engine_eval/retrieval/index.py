"""The folder in which one retriever keeps its index."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from blake3 import blake3

from engine_eval.retrieval.model import EncoderFiles


class Index:
    """Kept apart by retriever, parameters and encoder. One whose sync did not finish is built again from nothing."""

    def __init__(
        self, workspace: Path, retriever: Mapping[str, Any], encoder: EncoderFiles | None, snapshot: str
    ) -> None:
        identity = json.dumps([retriever, encoder and encoder.space, snapshot], sort_keys=True)
        self.path = workspace / "indexes" / blake3(identity.encode()).hexdigest(8)
        # Beside the folder, where the retriever cannot write.
        self._seal = self.path.with_suffix(".complete")
        self.is_new = not self._seal.exists()
        if self.is_new and self.path.exists():
            shutil.rmtree(self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        self._seal.unlink(missing_ok=True)

    def seal(self) -> None:
        self._seal.touch()
