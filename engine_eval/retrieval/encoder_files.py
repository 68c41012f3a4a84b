"""Finds the encoder's files, and copies them into a workspace."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.host.encoder import MODEL, TOKENIZER
from engine_eval.retrieval.report_model import EncoderInfo

_NAME = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Each file's name in a workspace, and its path in the model's repository.
_FILES = {TOKENIZER: "tokenizer.json", MODEL: "onnx/model.onnx"}


@dataclass(frozen=True)
class EncoderFiles:
    """The folder that holds the encoder, and the name of its embedding space."""

    folder: Path
    space: str

    def info(self) -> EncoderInfo:
        """How a report names it."""
        return EncoderInfo(name=_NAME, space=self.space)


def prepare_encoder(folder: Path, cache: Path | None, tell: Callable[[str], None]) -> EncoderFiles:
    """Copies the encoder into `folder`, unless it is there already."""
    if not folder.exists():
        originals = find_model(cache, tell)
        partial = folder.with_name(f"{folder.name}.partial")
        partial.mkdir(exist_ok=True)
        for name, original in zip(_FILES, originals, strict=True):
            shutil.copyfile(original, partial / name)
        partial.rename(folder)
    digests = _native.hash_files([folder / name for name in _FILES])
    return EncoderFiles(folder, space="-".join(digest[:12] for digest in digests))


def find_model(cache: Path | None, tell: Callable[[str], None]) -> list[Path]:
    """The tokenizer's file and the model's.

    They come from `cache` if there is one, and then never from the network.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for folder in (cache, cache / _NAME) if cache else ():
        for layout in (_FILES.values(), _FILES.keys()):
            if all((folder / file).is_file() for file in layout):
                return [folder / file for file in layout]
    for hub_cache in (cache, cache / "hub") if cache else (None,):
        # A cache that the user names may have another revision. The report's embedding space shows
        # which it was.
        for revision in (_REVISION, "main") if cache else (_REVISION,):
            cached = [
                try_to_load_from_cache(_NAME, file, hub_cache, revision) for file in _FILES.values()
            ]
            if all(isinstance(path, str) for path in cached):
                return [Path(str(path)) for path in cached]
        for snapshot in (
            sorted(hub_cache.glob(f"models--{_NAME.replace('/', '--')}/snapshots/*"))
            if hub_cache
            else ()
        ):
            if all((snapshot / file).is_file() for file in _FILES.values()):
                return [snapshot / file for file in _FILES.values()]
    if cache:
        raise EvalError(
            f"{cache} does not hold the model {_NAME} ({' and '.join(_FILES.values())}); "
            "leave out --model-cache to download it, or pass --modes=lexical,automatic"
        )
    tell(f"Downloading the encoder {_NAME} (90 MB) from Hugging Face. None of your data is sent.")
    try:
        return [Path(hf_hub_download(_NAME, file, revision=_REVISION)) for file in _FILES.values()]
    # The client raises its HTTP library's errors as well as its own.
    except Exception as error:
        raise EvalError(
            f"the model {_NAME} could not be downloaded ({type(error).__name__}); "
            "pass --model-cache, or --modes=lexical,automatic"
        ) from error
