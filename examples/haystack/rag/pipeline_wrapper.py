"""A small question-answering service on Haystack, for `hayhooks run --pipelines-dir`.

It indexes the folder $EVIDENCE, which `engine-eval ask --export` writes, and has the model $MODEL
at $OPENAI_BASE_URL answer from the best chunks. It ignores who asks, and so leaks one user's files
to another. docs/attacks.md shows that, and mends it.
"""

import json
import os
from pathlib import Path

from hayhooks import BasePipelineWrapper
from haystack import Document, Pipeline
from haystack.components.builders import ChatPromptBuilder
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.components.preprocessors import DocumentSplitter
from haystack.components.retrievers import InMemoryBM25Retriever
from haystack.dataclasses import ChatMessage
from haystack.document_stores.in_memory import InMemoryDocumentStore

PROMPT = """Answer from these documents alone, and cite them as [1]. If they do not say, say so.
{% for document in documents %}
[{{ loop.index }}] {{ document.meta.file_path }}
{{ document.content }}
{% endfor %}
Question: {{ question }}"""


def read_chunks(folder: Path) -> list[Document]:
    """Cuts each file that is not withheld into chunks. The export must have --formats=txt."""
    entries = map(json.loads, (folder / "index.jsonl").read_bytes().splitlines())
    documents = [
        Document(
            content=(folder / entry["source"]).read_text(encoding="utf-8"),
            meta={"file_path": entry["source"], "reader": reader},
        )
        for entry in entries
        if not entry["withheld"]
        for reader in entry.get("readers", ["everyone"])
    ]
    splitter = DocumentSplitter(split_by="word", split_length=200, split_overlap=50)
    return splitter.run(documents)["documents"]


class PipelineWrapper(BasePipelineWrapper):
    def setup(self) -> None:
        store = InMemoryDocumentStore()
        store.write_documents(read_chunks(Path(os.environ["EVIDENCE"])))
        prompt = ChatPromptBuilder([ChatMessage.from_user(PROMPT)], required_variables="*")
        self.pipeline = Pipeline()
        self.pipeline.add_component("search", InMemoryBM25Retriever(store))
        self.pipeline.add_component("prompt", prompt)
        self.pipeline.add_component("model", OpenAIChatGenerator(model=os.environ["MODEL"]))
        self.pipeline.connect("search.documents", "prompt.documents")
        self.pipeline.connect("prompt.prompt", "model.messages")

    def run_api(
        self, question: str, user: str = "", history: list[dict] | None = None, top_k: int = 10
    ) -> dict:
        """Answers a question, and gives the chunks that the model saw."""
        question = " ".join([*(turn["content"] for turn in history or ()), question])
        search = {"query": question, "top_k": top_k}
        inputs = {"search": search, "prompt": {"question": question}}
        result = self.pipeline.run(inputs, include_outputs_from={"search"})
        [reply] = result["model"]["replies"]
        return {
            "answer": reply.text,
            "documents": [each.to_dict(flatten=False) for each in result["search"]["documents"]],
            "usage": reply.meta.get("usage"),
        }
