from engine_eval.common.extras import require


def require_retrieval() -> None:
    require("retrieval", "bm25s", "Stemmer", "huggingface_hub", "ir_measures", "onnxruntime", "tokenizers", "yaml")
