"""The folder in which one retriever keeps its index."""

import json
import shutil
from pathlib import Path

from blake3 import blake3

from engine_eval.host.system import System
from engine_eval.retrieval.encoder_files import EncoderFiles


class IndexFolder:
    """There is one for each retriever, its code, its parameters, the encoder and the snapshot.

    Opening it empties an index that was never marked complete, and takes the mark off one that was.
    """

    def __init__(self, workspace: Path, system: System, encoder: EncoderFiles | None, snapshot_digest: str) -> None:
        retriever = system.info().model_dump() | {"code": system.code_hashes()}
        identity = json.dumps([retriever, encoder and encoder.space, snapshot_digest], sort_keys=True)
        self.path = workspace / "indexes" / blake3(identity.encode()).hexdigest(8)
        # Beside the folder, where the retriever cannot write.
        self._mark = self.path.with_suffix(".complete")
        self.is_new = not self._mark.exists()
        if self.is_new and self.path.exists():
            shutil.rmtree(self.path)
        self.path.mkdir(parents=True, exist_ok=True)
        self._mark.unlink(missing_ok=True)

    def mark_complete(self) -> None:
        """Lets a later run reuse the index."""
        self._mark.touch()
