"""The bundled retriever: BM25 over ids, titles and bodies, sentence embeddings, and
their fusion.
"""

from typing import TYPE_CHECKING

from engine_eval import RetrieverContext, hookimpl

if TYPE_CHECKING:
    from engine_eval import Retriever


@hookimpl
def open_retriever(context: RetrieverContext) -> "Retriever":
    """Opens the retriever on the context's index folder."""
    # Late, because its libraries are an extra.
    from engine_eval.builtin.retriever.search import BundledRetriever

    return BundledRetriever(context)
