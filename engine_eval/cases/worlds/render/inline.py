"""Links and quotations, in each kind of markup.

A link comes with the text that its span must be found by.
"""

from html import escape
from html.entities import codepoint2name
from urllib.parse import quote

from engine_eval.cases.worlds.documents import DraftLink, DraftTie, Quotation
from engine_eval.cases.worlds.facts import Address
from engine_eval.cases.worlds.render.headers import written_address

_WORDS_IN_A_LINE = 8


def tie_link(tie: DraftTie) -> tuple[str, str]:
    """A name as a link to its address or profile, and the identifier as it is written there."""
    markup, account = tie.markup, tie.account
    if isinstance(account, Address):
        written = quote(
            written_address(account, markup), safe="" if markup == "percent-escapes" else "@"
        )
        if markup == "entities":
            written = f"&#{ord(written[0])};{written[1:].replace('@', '&#64;')}"
        target = f"mailto:{written}{'?subject=Enquiry&amp;body=Hello' if markup == 'mailto-query' else ''}"
    else:
        written = _spelt(str(account), markup)
        target = written + {"profile-query": "?tab=posts", "trailing-slash": "/"}.get(markup, "")
    return _anchor(target, _name(tie.entity.name, markup), markup), written


def citation_link(link: DraftLink, label: str) -> tuple[str, str]:
    """A link with this text, and its target as it is written."""
    written = _spelt(link.url, link.markup)
    if link.markup == "image-link":
        label = f'<img src="/img/thumbnail.png" width="96" height="32" alt="{label}">'
    return _anchor(escape(written), label, link.markup), written


def quoted_words(quotation: Quotation) -> str:
    """The quotation's words as HTML."""
    words = quotation.text.split()
    if quotation.markup == "nested-tags":
        words[3] = f"<em>{words[3]}</em>"
        words[0] = f"<b>{words[0][0]}</b>{words[0][1:]}"
    elif quotation.markup == "line-breaks":
        for number in range(_WORDS_IN_A_LINE - 1, len(words) - 1, _WORDS_IN_A_LINE):
            words[number] += "<br>\n"
    elif quotation.markup == "entities":
        return (
            "&ldquo;" + " ".join(words).replace(",", "&#44;").replace(" ", "&nbsp;", 3) + "&rdquo;"
        )
    return f"“{' '.join(words)}”"


def _anchor(target: str, text: str, markup: str) -> str:
    return (
        f"<A HREF='{target}'>{text}</A>"
        if markup == "upper-case-tags"
        else f'<a href="{target}">{text}</a>'
    )


def _spelt(url: str, markup: str) -> str:
    host, _, path = url.removeprefix("https://").partition("/")
    if markup == "relative-link":
        return f"/{path}"
    if markup == "upper-case-host":
        return f"https://{host.upper()}/{path}"
    return f"https://{host}:443/{path}" if markup == "default-port" else url


def _name(name: str, markup: str) -> str:
    if markup == "entities":
        return "".join(map(_reference, name)).replace(" ", "&nbsp;")
    if markup == "nested-tags":
        first, _, rest = name.partition(" ")
        return f"<span><b>{escape(first[0])}</b>{escape(first[1:])}</span>\n<span>{escape(rest)}</span>"
    return escape(name)


def _reference(letter: str) -> str:
    if ord(letter) in codepoint2name:
        return f"&{codepoint2name[ord(letter)]};"
    return letter if letter.isascii() else f"&#x{ord(letter):X};"
