"""A world's filler. It comes from further plots, so it has the same sites, layouts and markup as
the planted pages.
"""

from collections.abc import Iterator
from itertools import islice

from engine_eval import _native
from engine_eval.cases.suite.files import WorldFiller
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.documents import DraftDocument, DraftTie
from engine_eval.cases.worlds.episodes.draw import draw_plot
from engine_eval.cases.worlds.facts import Address
from engine_eval.cases.worlds.markup import PLAIN
from engine_eval.cases.worlds.names import Names
from engine_eval.cases.worlds.plot import Plot
from engine_eval.cases.worlds.render.page import render_page
from engine_eval.cases.worlds.setting import Setting, draw_setting
from engine_eval.cases.worlds.thresholds import COMMON_ONE_IN
from engine_eval.common.errors import EvalError
from engine_eval.profile.ingest import Incoming


def filler_pages(spec: WorldFiller, pages: int, readable: int, added: int) -> Iterator[Incoming]:
    """So many pages, with no ids yet.

    The Case will have `readable` Captures that are not withheld, and up to `added` of the user's
    besides. Each padded host is given just enough pages to be on its side of the limit either way.
    """
    chance, setting = Chance("filler", spec.seed), draw_setting(spec.seed)
    hosts = []
    for host in spec.hosts:
        holders = (
            (readable + added) // COMMON_ONE_IN + 1 if host.common else readable // COMMON_ONE_IN
        )
        hosts += [host.name] * (holders - host.planted)
    if len(hosts) > pages:
        raise EvalError(
            f"this world needs {len(hosts):,} filler pages and has room for {pages:,}; "
            "raise --eval-captures"
        )
    padded = dict(zip(chance.shuffled(range(pages)), hosts, strict=False))
    for number, (plot, document) in enumerate(
        islice(filler_documents(setting, chance, spec.reserved), pages)
    ):
        if number in padded:
            address = Address(plot.names.user(), padded[number])
            plot.add(
                document, DraftTie(plot.names.bystander(), address, in_header=False, markup=PLAIN)
            )
        page = render_page(document, setting, chance, plot.names, is_filler=True)
        frames = [
            (url, html, document.charset) for url, html in ((document.url, page.html), *page.frames)
        ]
        yield Incoming(
            "",
            _native.write_mhtml(frames),
            url=document.url,
            status=404 if document.gone else 200,
            source_class="ai-origin" if document.machine_written else None,
        )


def filler_documents(
    setting: Setting, chance: Chance, reserved: list[str]
) -> Iterator[tuple[Plot, DraftDocument]]:
    """Endless documents that hold none of the reserved words, each with its plot."""
    while True:
        plot = draw_plot(setting, chance, Names(chance, (*setting.words, *reserved)))
        yield from ((plot, document) for document in plot.documents if not document.withheld)
