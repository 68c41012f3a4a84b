"""The libraries that the `retrieval` extra installs."""

from engine_eval.common.extras import require


def require_retrieval() -> None:
    """Refuses to go on without them. Call it before importing a module that uses one."""
    modules = (
        "bm25s",
        "dateutil",
        "huggingface_hub",
        "ir_measures",
        "onnxruntime",
        "Stemmer",
        "tokenizers",
        "yaml",
    )
    require("retrieval", *modules)
