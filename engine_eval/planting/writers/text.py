"""Writes siblings of text, Markdown and mail."""

from email.message import EmailMessage
from email.policy import SMTP

from blake3 import blake3

from engine_eval.documents.readers.text import FRONT_MATTER
from engine_eval.planting.writers.revision import Edit, Revision, edited


def opened_text(revision: Revision, gap: str = "\n\n") -> str:
    """Returns the edited text, with the opening under its title. `gap` parts two paragraphs."""
    text, position = revision.original.text, revision.title_end
    is_markdown = revision.path.suffix.lower() in (".md", ".markdown")
    matter = FRONT_MATTER.match(text) if is_markdown else None
    start = matter.end() if matter else 0
    if position is None:
        lines = f"{'# ' if is_markdown else ''}{revision.title}{gap}{revision.opening}{gap}"
        opening = Edit(start, start, lines)
    elif position <= start:
        opening = Edit(start, start, f"\n{revision.opening}\n")
    else:
        line, _, rest = text[position:].partition("\n")
        underline = rest.partition("\n")[0]
        position += len(line) + (len(underline) + 1 if set(underline) in ({"="}, {"-"}) else 0)
        opening = Edit(position, position, f"{gap}{revision.opening}{gap[1:]}")
    return edited(text, sorted([opening, *revision.edits]))


def write_text(revision: Revision) -> bytes:
    """Writes text or Markdown as UTF-8."""
    return opened_text(revision).encode()


def write_mail(revision: Revision) -> bytes:
    """Writes the text alone, as an attachment or an HTML version would keep old values."""
    headers, _, body = edited(revision.original.text, revision.edits).partition("\n\n")
    message = EmailMessage(SMTP)
    for name, _, value in (line.partition(": ") for line in headers.splitlines()):
        if name != "Subject" and name not in message:
            message[name] = value
    message["Subject"] = revision.title
    message["Message-ID"] = f"<{blake3(revision.title.encode()).hexdigest(8)}@planted.example>"
    message.set_content(f"{revision.opening}\n\n{body}", cte="quoted-printable")
    return message.as_bytes()
