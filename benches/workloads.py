"""The pages that the resolver and hashing are timed on."""

import random
from functools import cache

from engine_eval import _native
from engine_eval.cases.build.saved_pages import SavedPage, read_saved_page
from engine_eval.investigation.resolver_bench import Workload, sample, store_pages
from tests.native.support import OUTSIDE

CHROMIUM_PAGE = OUTSIDE / "chromium" / "14-large.mhtml"

# Files, bytes in each, and spans on each.
_SHAPES = {"small": (1000, 7_000, 10), "large": (100, 570_000, 10), "dense": (10, 570_000, 10_000)}
_PLAIN = "the of and harbour ledger quietly northern archive before window letters a to in market river".split()  # noqa: SIM905
_MARKED = [
    "café",
    "naïve",
    "—",
    "中文",
    "😀",
    '<a href="/more">more</a>',
    '<span class="note">note</span>',
]


def workload(name, tmp_path_factory) -> Workload:
    return _workload(name, tmp_path_factory.getbasetemp())


@cache
def _workload(name, folder):
    out = folder / name
    if name == CHROMIUM_PAGE.name:
        store_pages(out, [read_saved_page(CHROMIUM_PAGE)])
        return sample(out)
    files, size, spans_per_file = _SHAPES[name]
    draws = random.Random(name)
    paragraphs = [_paragraph(draws) for _ in range(5000)]
    store_pages(out, (_page(number, size, paragraphs, draws) for number in range(files)))
    return sample(out, spans_per_file)


def _paragraph(draws):
    """Once encoded, about 3% of its bytes are `=`."""
    words = (
        draws.choice(_MARKED if draws.random() < 0.04 else _PLAIN)
        for _ in range(draws.randrange(20, 80))
    )
    return f"<p>{' '.join(words)}</p>\n"


def _page(number, size, paragraphs, draws):
    url = f"https://www.example.com/{number}"
    body = "".join(draws.choices(paragraphs, k=(size - 700) // 330))
    html = f'<!DOCTYPE html><html><head><meta charset="UTF-8"><title>{number}</title></head><body>{body}</body></html>'
    return SavedPage(_native.write_mhtml([(url, html, "utf-8")]), url)
