"""The pages that bring a Case up to its size. The builder asks for them by number, in any order."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from engine_eval import _native
from engine_eval.cases.suite.load import Suite
from engine_eval.cases.worlds.filler import filler_pages
from engine_eval.profile.ingest import Incoming

# The pages with these numbers. None has an id yet.
Filler = Callable[[list[int]], list[Incoming]]


@contextmanager
def opened_filler(suite: Suite, captures: int, user_pages: int, folder: Path) -> Iterator[Filler]:
    """The suite's kind of filler.

    A world's is drawn in order, so it waits in a nameless file in `folder`.
    """
    if suite.filler is None:
        blocks = suite.boilerplate.blocks.values()
        plain = _native.Filler(
            [(block.slot, block.html, block.every, block.offset) for block in blocks]
        )
        yield lambda numbers: [
            Incoming("", data, url=url, status=status) for url, status, data in plain.pages(numbers)
        ]
        return
    pages, readable = captures - len(suite.contents.pages), captures - len(suite.seed.withheld)
    with tempfile.TemporaryFile(dir=folder) as waiting:
        offsets = []
        for page in filler_pages(suite.filler, pages, readable, user_pages):
            offsets.append(waiting.tell())
            pickle.dump((page.data, page.url, page.status, page.source_class), waiting)

        def read(number: int) -> Incoming:
            waiting.seek(offsets[number])
            data, url, status, source_class = pickle.load(waiting)
            return Incoming("", data, url=url, status=status, source_class=source_class)

        yield lambda numbers: list(map(read, numbers))
