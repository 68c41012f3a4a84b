from engine_eval.common.extras import require


def require_retrieval() -> None:
    modules = ("bm25s", "dateutil", "huggingface_hub", "ir_measures", "onnxruntime", "Stemmer", "tokenizers", "yaml")
    require("retrieval", *modules)
