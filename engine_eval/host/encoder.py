"""The encoder that a Python retriever is given, inside its guarded process."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from engine_eval.contract.retrieval import Document

TOKENIZER, MODEL = "tokenizer.json", "model.onnx"
# The length that the model was trained to take. Its tokenizer file would cut at 128.
_MAX_TOKENS = 256
_BATCH = 8
_PROBE_WORDS = 5
# A long run of letters counts as several words, since a retriever may cut its passages inside it.
_WORD = re.compile(r"\w{1,16}")


class OnnxEncoder:
    """Runs the sentence model in `path` on the CPU. The model is loaded on first use."""

    def __init__(self, path: Path, space: str) -> None:
        self.path, self.space = path, space

    def encode(self, texts: Sequence[str]) -> Any:
        """A NumPy array with one unit vector for each text: the mean of its tokens' vectors."""
        import numpy as np
        from tokenizers import Truncation

        if isinstance(texts, str):
            raise TypeError("encode takes a list of texts")
        tokenizer, session = self._model
        encodings = tokenizer.encode_batch(
            list(texts), padding=None, truncation=Truncation(_MAX_TOKENS)
        )
        tokens = [encoding.ids for encoding in encodings]
        vectors = np.zeros((len(tokens), session.get_outputs()[0].shape[-1]), np.float32)
        # Texts of like length go together, so that little of a batch is padding.
        order = sorted(range(len(tokens)), key=lambda number: len(tokens[number]))
        for first in range(0, len(order), _BATCH):
            batch = order[first : first + _BATCH]
            ids = np.zeros((len(batch), len(tokens[batch[-1]])), np.int64)
            mask = np.zeros_like(ids)
            for row, number in enumerate(batch):
                ids[row, : len(tokens[number])] = tokens[number]
                mask[row, : len(tokens[number])] = 1
            states = session.run(
                None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            )[0]
            summed = (states * mask[..., None]).sum(axis=1)
            vectors[batch] = summed / np.linalg.norm(summed, axis=1, keepdims=True)
        return vectors

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        session = onnxruntime.InferenceSession(
            self.path / MODEL, providers=["CPUExecutionProvider"]
        )
        return Tokenizer.from_file(self.path / TOKENIZER).compile(), session


class CountingEncoder(OnnxEncoder):
    """Notes what passes through it, so that a retriever's own account of a sync can be checked."""

    def __init__(self, path: Path, space: str) -> None:
        super().__init__(path, space)
        self.texts: list[str] = []

    def encode(self, texts: Sequence[str]) -> Any:
        """Encodes the texts, and adds them to `texts`."""
        vectors = super().encode(texts)
        self.texts += texts
        return vectors

    def unseen(self, documents: Sequence[Document]) -> list[int]:
        """The positions of the documents whose start, middle and end were all missing from the
        encoded texts.
        """
        probes = [_probes(document.body) for document in documents]
        missing = set().union(*probes)
        lengths = {len(probe) for probe in missing}
        for words in map(_words, self.texts):
            for length in lengths:
                missing.difference_update(
                    words[start : start + length] for start in range(len(words))
                )
        return [number for number, own in enumerate(probes) if own and own <= missing]


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


def _probes(body: str) -> set[tuple[str, ...]]:
    """A few words from the start, the middle and the end."""
    words = _words(body)
    last = max(len(words) - _PROBE_WORDS, 0)
    return {words[first : first + _PROBE_WORDS] for first in (0, last // 2, last) if words}
