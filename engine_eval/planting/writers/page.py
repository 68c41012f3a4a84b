"""Writes a sibling of an HTML page."""

import re
from typing import Any

import lxml.html
from lxml import etree
from lxml.html import builder

from engine_eval import _native
from engine_eval.documents.readers.pages import page_of
from engine_eval.planting.writers.revision import Revision, edited_runs, squeezed

_TEXT = "//body//text()[not(ancestor::script or ancestor::style or ancestor::template)]"
_REPLACED = (
    "//head/title | //meta[@charset or contains(@content, 'charset')] | //link[@rel='canonical']"
)


def write_page(revision: Revision) -> bytes:
    """Edits the page's text in place, and saves it as UTF-8."""
    html = _native.read_html_parts(page_of(revision.path.read_bytes()))[0].text
    page: Any = lxml.html.document_fromstring(
        re.sub(r"^\W*<\?xml[^>]*>", "", html), ensure_head_body=True
    )
    runs = page.xpath(_TEXT)
    for index, text in edited_runs(runs, revision).items():
        setattr(runs[index].getparent(), "tail" if runs[index].is_tail else "text", text)
    for element in page.xpath(_REPLACED):
        element.drop_tree()
    page.head[:0] = [builder.META(charset="utf-8"), builder.TITLE(revision.title)]
    _add_opening(page, revision)
    data: bytes = etree.tostring(page.getroottree(), method="html", encoding="utf-8")
    return data


def _add_opening(page: Any, revision: Revision) -> None:
    heading, opening = page.find(".//h1"), builder.P(revision.opening)
    if heading is None:
        opening.tail, page.body.text = page.body.text, None
        page.body[:0] = [builder.H1(revision.title), opening]
        return
    if squeezed(revision.title) not in squeezed(heading.text_content()):
        heading.addprevious(builder.H1(revision.title))
    heading.addnext(opening)
