"""Episodes about who answered, cited, quoted or copied what."""

from collections.abc import Sequence
from itertools import pairwise

from engine_eval.cases.worlds import markup
from engine_eval.cases.worlds.documents import (
    DraftDocument,
    DraftLink,
    DraftMention,
    DraftReply,
    Quotation,
)
from engine_eval.cases.worlds.episodes.identities import MESSAGES
from engine_eval.cases.worlds.plot import Inquiry, Plot
from engine_eval.cases.worlds.thresholds import PASSAGE_GROUP_CEILING, SHARED_PASSAGE_MIN_WORDS

_ARTICLES = ("news", "blog", "press-release")
_QUOTED_IN_A_QUESTION = 9


def thread(plot: Plot) -> None:
    """Replies to a message, and to each other."""
    first = page_about_a_lead(plot, MESSAGES)
    earlier = [first]
    for _ in range(plot.chance.between(1, 2)):
        message, style = plot.page(site=first.site), plot.chance.pick(markup.REPLY)
        for answered in earlier if plot.chance.happens(0.5) else earlier[:1]:
            plot.add(message, DraftReply(str(answered.message_id), style))
        earlier.append(message)


def citations(plot: Plot) -> None:
    """Three links in a row, each in either direction.

    The last lies just beyond the follow depth.
    """
    pages = [page_about_a_lead(plot)]
    for _ in range(3):
        pages.append(plot.page(site=pages[-1].site if plot.chance.happens(0.3) else None))
    for pair in pairwise(pages):
        source, target = plot.chance.shuffled(pair)
        _link(plot, source, target.url)


def fragments(plot: Plot) -> None:
    """Two links with a fragment.

    One is a Capture's whole URL, and the other differs from one in the fragment.
    """
    source = page_about_a_lead(plot)
    for is_same in (True, False):
        target, number = (
            plot.page(("register", "directory", "forum", "wiki")),
            plot.chance.between(10, 900),
        )
        fragment = plot.chance.pick(("#/entry/", "#!/item/", "#record-"))
        _link(plot, source, f"{target.url}{fragment}{number if is_same else number + 1}")
        target.url += f"{fragment}{number}"


def dead_original(plot: Plot) -> None:
    """Two links to one site, of which one leads to an error page."""
    source, live = page_about_a_lead(plot), plot.page()
    dead = plot.page(
        ("register", "news", "wiki", "minutes") if live.message_id else (live.site.layout.name,)
    )
    dead.gone, dead.has_notice = True, False
    for target in plot.chance.shuffled((live, dead)):
        _link(plot, source, target.url)


def short_passages(plot: Plot) -> None:
    """One page quotes just enough words of a source to count, and another one word too few."""
    for words in (SHARED_PASSAGE_MIN_WORDS, SHARED_PASSAGE_MIN_WORDS - 1):
        text = new_passage(plot)
        excerpt = _first_words(text, words)
        whole, part = plot.chance.shuffled((page_about_a_lead(plot), plot.page()))
        quote(plot, whole, text, excerpt)
        quote(plot, part, f"{excerpt} …", excerpt)


def press_releases(plot: Plot) -> None:
    """One statement is on as many pages as a passage may be, and another on one more.

    A notice is on very many.
    """
    page = plot.page(_ARTICLES)
    page.has_notice = True
    statements = [new_passage(plot), new_passage(plot)]
    for statement, others in zip(
        statements, (PASSAGE_GROUP_CEILING - 1, PASSAGE_GROUP_CEILING), strict=True
    ):
        for holder in (page, *(plot.page((*_ARTICLES, "minutes", "forum")) for _ in range(others))):
            quote(plot, holder, statement)
    _ask_about(plot, page, statements[0])


def copied_article(plot: Plot) -> None:
    """An article and its copies.

    Its own dates disagree or are missing, so nothing shows which came first.
    """
    article, text = plot.page(_ARTICLES), new_passage(plot)
    article.dating = plot.chance.pick(("conflicting", "missing"))
    quote(plot, article, text)
    for _ in range(plot.chance.between(1, PASSAGE_GROUP_CEILING - 1)):
        copy = plot.page(_ARTICLES)
        copy.dating = "sound"
        quote(plot, copy, text)
    _ask_about(plot, article, text)


def page_about_a_lead(plot: Plot, layouts: Sequence[str] = ()) -> DraftDocument:
    """A new page that a search starts from."""
    page = plot.page(layouts)
    plot.add(page, DraftMention(plot.chance.pick(plot.leads)))
    return page


def new_passage(plot: Plot) -> str:
    """Two sentences that no other passage is like."""
    return plot.phrase("passages").format(place=plot.names.word(), firm_word=plot.names.word())


def quote(plot: Plot, page: DraftDocument, text: str, shared: str | None = None) -> Quotation:
    """Has the page quote the text, of which it has `shared`, or else all, in common with other
    pages.
    """
    return plot.add(
        page, Quotation(text, shared or text.rstrip("."), plot.chance.pick(markup.QUOTATION))
    )


def _ask_about(plot: Plot, page: DraftDocument, passage: str) -> None:
    """Makes a search start at the page: as a declared document, by words that it holds, or by a
    name in it.
    """
    way = plot.chance.pick(("document", "document", "words", "name"))
    if way == "document":
        title = plot.phrase("titles").format(place=page.place)
        plot.inquiries.append(
            Inquiry(plot.phrase("ask_document").format(title=title), document=page, title=title)
        )
    elif way == "words":
        words = _first_words(passage, _QUOTED_IN_A_QUESTION)
        plot.inquiries.append(Inquiry(plot.phrase("ask_words").format(words=words), quoted=words))
    else:
        plot.add(page, DraftMention(plot.chance.pick(plot.leads)))


def _link(plot: Plot, source: DraftDocument, url: str) -> None:
    is_near = url.startswith(f"https://{source.site.host}/") and plot.chance.happens(0.7)
    plot.add(
        source, DraftLink(url, "relative-link" if is_near else plot.chance.pick(markup.CITATION))
    )


def _first_words(text: str, count: int) -> str:
    """Passages hold no hyphen or apostrophe, so everyone counts their words alike."""
    return " ".join(text.split()[:count]).rstrip(",.")
