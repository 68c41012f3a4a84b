"""The folder in which one retriever keeps its index."""

import json
import shutil
from pathlib import Path

from blake3 import blake3

from engine_eval.host.system import System
from engine_eval.retrieval.encoder_files import EncoderFiles
from engine_eval.retrieval.sources.scan import Scan
from engine_eval.retrieval.workspace import Workspace


class IndexFolders:
    """There is one for each retriever, its code, its parameters, the encoder and the snapshot."""

    def __init__(
        self, workspace: Workspace, system: System, snapshot_digest: str, scan: Scan
    ) -> None:
        self._workspace, self._digest = workspace, snapshot_digest
        self._details = _hash_details(scan)
        self._retriever = system.info().model_dump() | {"code": system.code_hashes()}
        self._mark: Path | None = None
        self.is_new = True
        # Whether the index was made from these very documents, so that a sync has nothing to do.
        self.is_current = False

    def open(self, encoder: EncoderFiles | None) -> Path:
        """Empties an index that was never marked complete, and takes the mark off one that was."""
        identity = json.dumps(
            [self._retriever, encoder and encoder.space, self._digest], sort_keys=True
        )
        path = self._workspace.path / "indexes" / blake3(identity.encode()).hexdigest(8)
        # Beside the folder, where the retriever cannot write.
        self._mark = path.with_suffix(".complete")
        self.is_new = not self._mark.exists()
        self.is_current = not self.is_new and self._mark.read_bytes() == self._details
        if self.is_new and path.exists():
            shutil.rmtree(path)
        path.mkdir(parents=True, exist_ok=True)
        self._mark.unlink(missing_ok=True)
        return path

    def mark_complete(self) -> None:
        """Lets a later run reuse the index that was opened, if one was."""
        if self._mark:
            self._workspace.make_durable(self._mark.with_suffix(""))
            self._mark.write_bytes(self._details)


def _hash_details(scan: Scan) -> bytes:
    """What the snapshot's digest leaves out.

    A date can be a file's time, which changes when a workspace is copied.
    """
    digest = blake3()
    for _, document in sorted(scan.documents.items()):
        digest.update(ascii(document.model_dump(exclude={"title", "body"})).encode())
    return digest.digest()
