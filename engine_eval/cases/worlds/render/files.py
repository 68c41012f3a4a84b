"""A document as plain text or as a mailbox file, for the files of a Case that are no web pages."""

import textwrap

from engine_eval.cases.worlds.render.headers import headers_of
from engine_eval.cases.worlds.render.wording import Wording

_WIDTH = 88


def plain_text(wording: Wording, spans: dict[str, str]) -> str:
    """The title and the paragraphs. Adds the text of each part's span to `spans`."""
    paragraphs = [wording.title()]
    for paragraph in wording.paragraphs(wording.document.parts):
        if isinstance(paragraph, str):
            paragraphs.append(paragraph)
        else:
            text, spans[paragraph.label] = wording.prose(paragraph)
            paragraphs.append(text)
    return (
        "\n\n".join(
            textwrap.fill(paragraph, _WIDTH, break_on_hyphens=False) for paragraph in paragraphs
        )
        + "\n"
    )


def mailbox(wording: Wording, webmail: list[str]) -> str:
    """An mbox file with one message."""
    headers = [
        *headers_of(wording, webmail, [], [], {}),
        ("Content-Type", "text/plain; charset=utf-8"),
    ]
    lines = "".join(f"{name}: {value}\n" for name, value in headers)
    body = plain_text(wording, {}).replace("\nFrom ", "\n>From ")
    return f"From - Thu Jan  1 00:00:00 1970\n{lines}\n{body}"
