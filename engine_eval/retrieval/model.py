"""Finds the encoder's files, and copies them into a workspace."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.host.encoder import MODEL, TOKENIZER

NAME = "Xenova/all-MiniLM-L6-v2"
_FILES = {TOKENIZER: "tokenizer.json", MODEL: "onnx/model.onnx"}


def find_model(cache: Path | None, tell: Callable[[str], None]) -> dict[str, Path]:
    """From `cache` if there is one, and then never from the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if cache:
        for folder in (cache, cache / NAME):
            if found := _in_folder(folder):
                return found
    for place in (cache, cache / "hub") if cache else (None,):
        cached = {name: try_to_load_from_cache(NAME, file, cache_dir=place) for name, file in _FILES.items()}
        if all(isinstance(path, str) for path in cached.values()):
            return {name: Path(str(path)) for name, path in cached.items()}
    if cache:
        raise EvalError(
            f"{cache} does not hold the model {NAME} ({' and '.join(_FILES.values())}); "
            "leave out --model-cache to download it, or pass --modes=lexical,automatic"
        )
    tell(f"Downloading the encoder {NAME} (90 MB) from Hugging Face. None of your data is sent.")
    try:
        return {name: Path(hf_hub_download(NAME, file)) for name, file in _FILES.items()}
    # The client raises its HTTP library's errors as well as its own.
    except Exception as error:
        raise EvalError(
            f"the model {NAME} could not be downloaded ({type(error).__name__}); "
            "pass --model-cache, or --modes=lexical,automatic"
        ) from error


def _in_folder(folder: Path) -> dict[str, Path] | None:
    for files in ({name: folder / file for name, file in _FILES.items()}, {name: folder / name for name in _FILES}):
        if all(path.is_file() for path in files.values()):
            return files
    return None


def copy_model(files: dict[str, Path], folder: Path) -> None:
    partial = folder.with_name(f"{folder.name}.partial")
    partial.mkdir(exist_ok=True)
    for name, path in files.items():
        shutil.copyfile(path, partial / name)
    partial.rename(folder)


@dataclass(frozen=True)
class EncoderFiles:
    folder: Path
    # Names the embedding space, by the files' hashes.
    space: str

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(folder, "-".join(digest[:12] for digest in _native.hash_files([folder / name for name in _FILES])))
