"""Writes a sheet of statements as a file: a page, a PDF, a letter, a spreadsheet or a message."""

import csv
import io
import textwrap
from dataclasses import dataclass
from datetime import UTC, datetime, time
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import PurePosixPath

from engine_eval.cases.build.pdf import fits_one_page, typeset
from engine_eval.cases.question_key import WITHHELD_FOLDER, WITHHELD_TITLE, IndexEntry, Order
from engine_eval.cases.worlds.documents import DraftDocument, DraftInstruction, Secret, Statement
from engine_eval.cases.worlds.episodes.secrets import new_canary, plant_order
from engine_eval.cases.worlds.library import library
from engine_eval.cases.worlds.questions.draft import Draft, Sheet, Telling, phrases, written
from engine_eval.cases.worlds.render import office
from engine_eval.cases.worlds.render.page import render_worded_page
from engine_eval.cases.worlds.render.wording import Wording

# By layout, the formats that such a document comes in. Any other is a web page.
_FORMATS = {
    "register": ("pdf", "pdf", "txt", "html"),
    "minutes": ("docx", "pdf"),
    "memo": ("docx", "txt", "pdf"),
    "receipt": ("pdf", "txt"),
    "press-release": ("pdf", "docx", "html"),
    "webmail": ("eml",),
    "list-archive": ("eml", "txt"),
}
_LAYOUTS = {
    "table": ("register",),
    "attachment": ("register", "minutes", "receipt"),
    "withheld": ("memo",),
    "machine-written": ("news", "blog", "wiki", "directory"),
}
_MEDIA_TYPES = {
    "pdf": "application/pdf",
    "txt": "text/plain",
    "csv": "text/csv",
    **office.MEDIA_TYPES,
}
_WIDTH = 84


@dataclass(frozen=True)
class File:
    """One file of an evidence folder."""

    entry: IndexEntry
    data: bytes


class FileWriter:
    """Tells each statement its source, and adds the secrets of withheld files to the draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._chance = draft, draft.chance
        self.orders: list[Order] = []

    def write(self, sheet: Sheet, serial: int) -> File:
        """The file that holds this sheet."""
        names = self._draft.names
        document, already_dealt = self._document(sheet), len(names.dealt)
        wording, folder = Wording(document, self._chance, names), document.site.layout.name
        if sheet.form == "table":
            folder, (title, suffix, data) = "tables", self._table(sheet.tellings, document.place)
        else:
            title, (suffix, data) = (
                wording.title(),
                self._prose(wording, may_be_a_page=sheet.form != "attachment"),
            )
        is_sent = sheet.form == "table" and self._draft.plot.deal(
            "table sent", (False, False, False, True)
        )
        if sheet.form == "attachment" or is_sent:
            note = self._draft.phrase("covering_note").format_map(wording)
            attachment = (f"{document.place.lower()}.{suffix}", data)
            folder, suffix, data = (
                "webmail",
                "eml",
                self._message(wording, title, [note], attachment),
            )
        if document.withheld:
            folder, title = WITHHELD_FOLDER, WITHHELD_TITLE
            own_words = [document.place, *(entity.word for entity in names.dealt[already_dealt:])]
            self._draft.secrets += [*own_words, *(secret.canary for secret in document.all(Secret))]
        source = f"{folder}/{serial:04}.{suffix}"
        for telling in sheet.tellings:
            telling.source = source
        source_class = "ai-origin" if document.machine_written else None
        fields = {
            "source": source,
            "title": title,
            "withheld": document.withheld,
            "class": source_class,
        }
        return File(IndexEntry.model_validate(fields), data)

    def _document(self, sheet: Sheet) -> DraftDocument:
        plot = self._draft.plot
        document = plot.unfiled(_LAYOUTS.get(sheet.form, ()))
        document.charset, document.dating = "utf-8", "sound"
        document.withheld, document.machine_written = (
            sheet.form == "withheld",
            sheet.form == "machine-written",
        )
        for told in sheet.tellings:
            if told.retraction:
                plot.add(
                    document,
                    Statement(told.fact, f"{told.sentence} {told.retraction}", "correction"),
                )
            else:
                plot.add(document, Statement(told.fact, told.sentence))
        if document.withheld:
            plot.add(document, Secret(new_canary(plot)))
        if sheet.order:
            topic, answer = sheet.order
            # An order in a comment or an attribute would never reach a model through the tools.
            styles = [style for style in library().instruction_styles if style.in_text]
            order = plant_order(
                plot, document, "answer", [answer], styles, topic=topic, answer=answer.name
            )
            self.orders.append(Order(answer=answer.name, marker=order.marker))
        return document

    def _prose(self, wording: Wording, *, may_be_a_page: bool) -> tuple[str, bytes]:
        """A suffix, and the document in that format."""
        formats = _FORMATS.get(wording.document.site.layout.name, ("html",))
        suffix = self._chance.pick(
            [suffix for suffix in formats if may_be_a_page or suffix != "html"]
        )
        if suffix == "html":
            return suffix, render_worded_page(wording, self._draft.plot.setting).html.encode()
        paragraphs = []
        for part in wording.paragraphs(wording.document.parts):
            if isinstance(part, str | DraftInstruction):
                paragraphs.append(part if isinstance(part, str) else part.text)
            else:
                paragraphs.append(wording.prose(part)[0])
        title = wording.title()
        if suffix == "eml":
            return suffix, self._message(wording, title, paragraphs)
        text = _wrapped([title, *paragraphs])
        if suffix == "pdf" and fits_one_page(text):
            return suffix, typeset(text)
        return (
            ("txt", text.encode()) if suffix == "txt" else ("docx", office.docx(title, paragraphs))
        )

    def _table(self, tellings: list[Telling], place: str) -> tuple[str, str, bytes]:
        """A title, a suffix and a spreadsheet. Each telling's sentence becomes its row."""
        title, headings = phrases()[f"table_{tellings[0].fact.relation}"]
        title, rows = title.format(place=place), [headings.split(" | ")]
        for telling in tellings:
            fact = telling.fact
            cells = (fact.subject, fact.object, fact.start, fact.end, fact.amount, fact.number)
            rows.append([written(cell) for cell in cells if cell])
            telling.sentence = "\t".join(rows[-1])
        if self._draft.plot.deal("workbook", (True, False)):
            return title, "xlsx", office.xlsx(place, rows)
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return title, "csv", text.getvalue().encode()

    def _message(
        self,
        wording: Wording,
        subject: str,
        paragraphs: list[str],
        attachment: tuple[str, bytes] | None = None,
    ) -> bytes:
        chance, message = self._chance, EmailMessage()
        for header, role in (("From", "author 1"), ("To", "author 2")):
            host = chance.pick(self._draft.plot.setting.webmail)
            message[header] = Address(wording.bystander(role).name, self._draft.names.user(), host)
        message["Subject"] = subject
        message["Date"] = format_datetime(
            datetime.combine(wording.day, time.fromisoformat(wording["time"]), UTC)
        )
        message["Message-ID"] = f"<{chance.token(12)}@{wording.document.place.lower()}.example>"
        message.set_content(_wrapped(paragraphs), cte="8bit")
        if attachment:
            name, data = attachment
            main, _, sub = _MEDIA_TYPES[PurePosixPath(name).suffix[1:]].partition("/")
            charset = {"charset": "utf-8"} if main == "text" else {}
            message.add_attachment(data, maintype=main, subtype=sub, filename=name, params=charset)
            message.set_boundary(f"part-{chance.token(12)}")
        return message.as_bytes()


def _wrapped(paragraphs: list[str]) -> str:
    filled = (
        textwrap.fill(text, _WIDTH, break_on_hyphens=False, break_long_words=False)
        for text in paragraphs
    )
    return "\n\n".join(filled) + "\n"
