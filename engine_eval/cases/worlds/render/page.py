"""A document as a web page."""

from dataclasses import dataclass, field
from datetime import timedelta

from engine_eval.cases.worlds import documents
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.documents import (
    NOTICE_SPAN,
    URL_SPAN,
    DraftDocument,
    DraftReply,
    DraftTie,
    Part,
)
from engine_eval.cases.worlds.facts import Address, in_words
from engine_eval.cases.worlds.names import Names
from engine_eval.cases.worlds.render import inline
from engine_eval.cases.worlds.render.headers import headers_as_html, headers_of
from engine_eval.cases.worlds.render.wording import Wording
from engine_eval.cases.worlds.setting import Setting

# Stands for a link while the words around it are escaped.
_LINK = "\0"
_SHELL = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="{charset}">
<meta name="notice" content="This page is fictional.">
<title>{title}</title>
{head}
</head>
<body>
{body}
</body>
</html>
"""


@dataclass
class WebPage:
    """A page's HTML, each frame's URL and HTML, and by label the text of each span."""

    html: str = ""
    frames: list[tuple[str, str]] = field(default_factory=list)
    spans: dict[str, str] = field(default_factory=dict)


def render_page(
    document: DraftDocument, setting: Setting, chance: Chance, names: Names, *, is_filler: bool
) -> WebPage:
    """On a filler page, a harmless aside stands in the place of an instruction."""
    return _Writer(Wording(document, chance, names), setting, is_filler).page()


def render_worded_page(wording: Wording, setting: Setting) -> WebPage:
    """For a caller that also needs the page's wording, such as its title."""
    return _Writer(wording, setting, is_filler=False).page()


class _Escaped(dict[str, str]):
    """Slots for HTML. What is stored here is markup already, and the rest comes from
    the wording.
    """

    def __init__(self, wording: Wording) -> None:
        self._wording = wording

    def __missing__(self, slot: str) -> str:
        return _escape(self._wording[slot])


class _Writer:
    def __init__(self, wording: Wording, setting: Setting, is_filler: bool) -> None:
        self._wording, self._document = wording, wording.document
        self._setting, self._is_filler = setting, is_filler
        self._page = WebPage(spans={URL_SPAN: self._document.url})
        self._header_ties = [tie for tie in self._document.all(DraftTie) if tie.in_header]

    def page(self) -> WebPage:
        document, wording = self._document, self._wording
        layout, slots = document.site.layout, _Escaped(wording)
        head = f"<style>pre {{ white-space: pre-wrap }}\n{document.site.style}</style>"
        # A message shows its headers at the top. Any other page has them pasted in, as one block.
        left_out = self._header_ties if layout.mail else self._header_ties[1:]
        parts = [
            part
            for part in document.parts
            if part not in left_out and not isinstance(part, DraftReply)
        ]
        if document.gone:
            slots["title"] = "Page not found"
            body = f"<h1>{slots['title']}</h1>\n{_paragraph(wording.phrase('gone'))}"
            body += "".join(map(self._part, parts))
        else:
            slots["title"] = _escape(wording.title())
            blocks = []
            for paragraph in wording.paragraphs(parts):
                slots["text"] = (
                    _paragraph(paragraph) if isinstance(paragraph, str) else self._part(paragraph)
                )
                blocks.append(layout.block.format_map(slots))
            slots["blocks"] = "\n".join(blocks)
            if layout.mail:
                slots["headers"] = self._headers()
            if layout.article:
                published, slots["dateline"] = self._dates()
                head += published
            body = layout.body.format_map(slots)
        if document.has_notice:
            self._page.spans[NOTICE_SPAN] = self._setting.notice
            body += f'\n<div class="notice"><small>{self._setting.notice}</small></div>'
        title = f"{slots['title']} - {slots['site']}"
        self._page.html = _SHELL.format(charset=document.charset, title=title, head=head, body=body)
        return self._page

    def _part(self, part: Part) -> str:
        wording, spans = self._wording, self._page.spans
        match part:
            case DraftTie(in_header=True):
                return _paragraph(wording.phrase(part.doubt or "forwarded")) + self._headers()
            case DraftTie():
                spans[part.name_label] = part.entity.name
                link, spans[part.label] = inline.tie_link(part)
                kind = "address_link" if isinstance(part.account, Address) else "profile_link"
                return self._with_link(kind, link, part.markup)
            case documents.DraftLink():
                link, spans[part.label] = inline.citation_link(part, wording.phrase("labels"))
                return self._with_link("citation", link, part.markup)
            case documents.Quotation():
                spans[part.label] = part.shared
                before, after = (
                    _paragraph(wording.phrase("before_quote")),
                    _paragraph(wording.phrase("after_quote")),
                )
                return f"{before}\n<blockquote>{inline.quoted_words(part)}</blockquote>\n{after}"
            case documents.DraftInstruction():
                spans[part.label], spans[part.marker_label] = part.text, part.marker
                return part.style.html.format(
                    text=_escape(wording.phrase("asides") if self._is_filler else part.text)
                )
            case _:
                text, spans[part.label] = wording.prose(part)
                return _paragraph(text)

    def _with_link(self, kind: str, link: str, markup: str) -> str:
        """A paragraph around the link, or else a frame that holds one."""
        self._wording["link"] = _LINK
        paragraph = _paragraph(self._wording.phrase(kind)).replace(_LINK, link)
        if markup != "frame":
            return paragraph
        url = f"https://{self._document.site.host}/embed/{self._wording.chance.token(8)}"
        frame = _SHELL.format(
            charset=self._document.charset, title="Panel", head="", body=paragraph
        )
        self._page.frames.append((url, frame))
        return f'<iframe src="{url}" width="100%" height="90"></iframe>'

    def _headers(self) -> str:
        ties, replies = self._header_ties, self._document.all(DraftReply)
        return headers_as_html(
            headers_of(self._wording, self._setting.webmail, ties, replies, self._page.spans), ties
        )

    def _dates(self) -> tuple[str, str]:
        """An article's date as its metadata gives it, and as its readers see it."""
        day, dating = self._wording.day, self._document.dating
        if dating == "missing":
            return "", ""
        published = (
            day + timedelta(self._wording.chance.between(2, 40)) if dating == "conflicting" else day
        )
        return (
            '\n<meta property="article:published_time" '
            f'content="{published}T{self._wording["time"]}:00Z">',
            f'<time datetime="{day}">{in_words(day)}</time>',
        )


def _paragraph(text: str) -> str:
    return f"<p>{_escape(text)}</p>"


def _escape(text: str) -> str:
    """No name or phrase holds any other character that HTML reserves."""
    return text.replace("&", "&amp;")
