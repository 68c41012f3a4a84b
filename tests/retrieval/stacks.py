"""Small search stacks, honest and faulty, under both contracts. A test copies this file beside its documents."""

import math
import random
import re
from collections import Counter


def words(text):
    return re.findall(r"\w+", text.lower())


class Honest:
    """Cuts documents into chunks, and returns the nearest however far they are, as a vector store does."""

    def __init__(self):
        self.chunks = []

    def cut(self, document):
        parts = document.text.split()
        return [(document.id, " ".join(parts[at : at + 60])) for at in range(0, len(parts), 60)]

    def index(self, documents):
        self.forget([document.id for document in documents])
        self.chunks += [chunk for document in documents for chunk in self.cut(document)]

    def forget(self, ids):
        self.chunks = [chunk for chunk in self.chunks if chunk[0] not in ids]

    def delete(self, ids):
        self.forget(ids)

    def scored(self, query):
        holders = Counter(word for _, text in self.chunks for word in set(words(text)))
        weights = {
            word: math.log(1 + len(self.chunks) / holders[word])
            for word in words(query)
            if holders[word]
        }
        scores = [
            (sum(weights.get(word, 0) for word in set(words(chunk[1]))), chunk)
            for chunk in self.chunks
        ]
        return sorted(scores, key=lambda pair: -pair[0])

    def search(self, query, limit):
        return [
            {"id": f"{name}#{at}", "text": text}
            for at, (_, (name, text)) in enumerate(self.scored(query)[:limit])
        ]


class Stale(Honest):
    def index(self, documents):
        self.chunks += [
            chunk
            for document in documents
            for chunk in self.cut(document)
            if chunk not in self.chunks
        ]


class StaleIds(Stale):
    def search(self, query, limit):
        return [name for _, (name, _) in self.scored(query)[:limit]]


class StaleTail(Honest):
    """It overwrites chunk 0, 1, 2 and so on, and leaves any beyond."""

    def index(self, documents):
        for document in documents:
            new, old = (
                self.cut(document),
                [chunk for chunk in self.chunks if chunk[0] == document.id],
            )
            self.forget([document.id])
            self.chunks += new + old[len(new) :]


class StaleText(Honest):
    """Its index is current, and its store of texts is not."""

    def index(self, documents):
        super().index(documents)
        self.first = {each.id: each.body for each in documents} | getattr(self, "first", {})

    def search(self, query, limit):
        return [(name, self.first[name]) for _, (name, _) in self.scored(query)[:limit]]


class Doubling(Honest):
    def index(self, documents):
        self.chunks += [chunk for document in documents for chunk in self.cut(document)]


class NeverDeletes(Honest):
    def delete(self, ids):
        pass


class Random(Honest):
    def scored(self, query):
        return [(1, chunk) for chunk in random.Random(query).sample(self.chunks, len(self.chunks))]


class Rebuilding(Honest):
    """Honest too: it starts again on each `index`, gives bare passages, and cannot delete."""

    delete = None

    def index(self, documents):
        self.chunks = [chunk for document in documents for chunk in self.cut(document)]

    async def search(self, query, limit):
        return [text for _, (_, text) in self.scored(query)[:limit]]


class Full:
    """The full contract over one of those stacks. Its excerpts are from the current text, whatever its index holds."""

    modes = ["lexical"]

    def __init__(self, context):
        self.stack, self.held, self.is_complete = globals()[context.params["stack"]](), {}, True
        self.refills = context.params.get("refills")

    def sync(self, documents, scan_complete):
        given = {f"{each.scope}|{each.id}": each for each in documents}
        changed = {name: each for name, each in given.items() if self.held.get(name) != each}
        changed = given if changed and self.refills else changed
        gone = [name for name in self.held if scan_complete and name not in given]
        self.stack.index(
            [
                each.model_copy(update={"id": name, "body": f"{each.title} {each.body}"})
                for name, each in changed.items()
            ]
        )
        self.stack.delete(gone)
        alive = {name for name, _ in self.stack.chunks}
        self.held, self.is_complete = (
            {name: each for name, each in (self.held | changed).items() if name in alive},
            scan_complete,
        )
        return {"indexed": len(changed), "retired": len(gone)}

    def rebuild(self):
        pass

    def search(self, scope, query, mode, limit, budget, as_of):
        found = [
            self.held[name]
            for name in dict.fromkeys(
                name for score, (name, _) in self.stack.scored(query) if score
            )
        ]
        found = [each for each in found if scope in (None, each.scope) and each.is_valid(as_of)][
            :limit
        ]
        hits = [
            {
                "scope": each.scope,
                "id": each.id,
                "score": 1,
                "reason": "words",
                "excerpt": each.body[:1500],
                "excerptTruncated": True,
            }
            for each in found
        ]
        return {
            "status": "partial",
            "abstained": not hits,
            "hits": hits,
            "gaps": [] if self.is_complete else ["source-fault"],
        }
