"""The table of formats, and the one call that reads a file in any of them without raising."""

import io
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePosixPath
from typing import IO

from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.common.files import MAX_BYTES
from engine_eval.documents.limits import MIB, inside_file
from engine_eval.documents.model import Reading, Unread, Unreadable
from engine_eval.documents.readers.pictures import NEEDS_OCR, PICTURE_SUFFIXES, has_ocr

# How much of a file is looked at to tell its kind.
HEAD_BYTES = 1024
OUT_OF_MEMORY = "it needs more memory than the limit allows"
_PDF, _ZIP, _GZIP, _OLE = b"%PDF-", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_RTF, _PNG, _JPEG = b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff"
_SIGNATURES = {
    _PDF: "a PDF",
    _ZIP: "a ZIP archive, such as DOCX or XLSX",
    _GZIP: "a gzip file",
    _OLE: "an older Office file, such as DOC or XLS",
    _RTF: "an RTF file",
    _PNG: "a picture",
    _JPEG: "a picture",
}
# The line that opens a message in an mbox file: "From ", at most a sender or else a time, and then
# a header.
POSTMARK = re.compile(rb"From (?:\S*|[^\n]{0,200}\d:\d\d[^\n]{0,50}?)\r?\n(?=[!-9;-~]{1,100}:)")
_MAIL_HEADER = re.compile(
    rb"(?im)^(?:from|to|subject|date|message-id|received|return-path|delivered-to|mime-version):"
)
_SENT_HEADER = re.compile(rb"(?im)^(?:message-id|received|mime-version):")
# Control bytes, or a key such as id_rsa, which must not reach a model by lying among documents.
_NOT_PROSE = re.compile(rb"[\0-\x08\x0e-\x1a]|PRIVATE KEY-----")


@dataclass(frozen=True)
class Format:
    """A kind of file, and what its reader needs."""

    name: str
    # MODULE.FUNCTION in `readers/`. It takes a file's name and the open file, and returns a
    # Reading.
    reader: str
    suffixes: tuple[str, ...]
    # Which of the known signatures its files may start with.
    signatures: tuple[bytes, ...] = ()
    libraries: tuple[str, ...] = ()
    # Its reader is ours, and takes time and memory in proportion to the file, so a small file needs
    # no child process.
    is_plain: bool = False
    # It is read a piece at a time, so it may be of any size.
    is_streamed: bool = False


MARKDOWN = Format("Markdown", "text.read_markdown", (".md", ".markdown"), is_plain=True)
JSON_LINES = Format(
    "JSON lines", "json_lines.read_json_lines", (".jsonl", ".ndjson"), is_plain=True
)
HTML = Format("HTML", "pages.read_html", (".html", ".htm", ".xhtml"), is_plain=True)
PDF = Format("PDF", "pdf.read_pdf", (".pdf",), (_PDF,), ("pypdfium2",))
MESSAGE = Format("mail", "mail.read_message", (".eml",))
MBOX = Format("mbox", "mbox.read_mbox", (".mbox", ".mbx"), is_streamed=True)
OUTLOOK = Format(
    "Outlook mail", "outlook.read_msg", (".msg",), (_OLE,), ("olefile", "compressed_rtf")
)
_PICTURE = Format("a picture", "pictures.read_picture", PICTURE_SUFFIXES, (_PNG, _JPEG))
_TEXT = Format(
    "text", "text.read_plain", (".txt", ".log", ".yaml", ".yml", ".rst", ".xml"), is_plain=True
)
_FORMATS = (
    _TEXT,
    Format("JSON", "json_lines.read_json", (".json",), is_plain=True),
    Format("subtitles", "subtitles.read_subtitles", (".vtt", ".srt"), is_plain=True),
    MARKDOWN,
    JSON_LINES,
    HTML,
    Format("MHTML", "pages.read_mhtml", (".mhtml", ".mht"), is_plain=True),
    Format("CSV", "csv_table.read_csv", (".csv", ".tsv"), is_plain=True),
    PDF,
    # An encrypted Office file is wrapped in the older format.
    Format("DOCX", "docx.read_docx", (".docx", ".docm"), (_ZIP, _OLE)),
    Format("PPTX", "pptx.read_pptx", (".pptx", ".pptm", ".ppsx"), (_ZIP, _OLE)),
    Format("XLSX", "xlsx.read_xlsx", (".xlsx", ".xlsm"), (_ZIP, _OLE), ("python_calamine",)),
    # Word also saves RTF under this extension.
    Format("DOC", "doc.read_doc", (".doc",), (_OLE, _RTF), ("olefile",)),
    Format("PPT", "ppt.read_ppt", (".ppt", ".pps"), (_OLE,), ("office_oxide", "olefile")),
    Format("XLS", "xls.read_xls", (".xls",), (_OLE,), ("xlrd",)),
    Format("ODT", "opendocument.read_odt", (".odt",), (_ZIP,)),
    Format("ODP", "opendocument.read_odp", (".odp",), (_ZIP,)),
    Format("ODS", "ods.read_ods", (".ods",), (_ZIP,)),
    Format("RTF", "rtf.read_rtf", (".rtf",), (_RTF,)),
    Format("EPUB", "epub.read_epub", (".epub",), (_ZIP,)),
    Format("ZIP", "archive.read_zip", (".zip",), (_ZIP,)),
    OUTLOOK,
    MESSAGE,
    MBOX,
    Format(
        "WARC",
        "warc.read_warc",
        (".warc", ".warc.gz"),
        (_GZIP,),
        ("warcio", "brotli"),
        is_streamed=True,
    ),
    Format("WACZ", "warc.read_wacz", (".wacz",), (_ZIP,), ("warcio", "brotli"), is_streamed=True),
)


def libraries() -> set[str]:
    """The libraries that any reader needs."""
    return {library for kind in _FORMATS for library in kind.libraries}


def format_named(name: str) -> Format | None:
    """The format that a file's name gives."""
    lowered = name.lower()
    if lowered.endswith(PICTURE_SUFFIXES):
        return _PICTURE if has_ocr() else None
    return next((known for known in _FORMATS if lowered.endswith(known.suffixes)), None)


def format_of(name: str, head: bytes) -> Format | None:
    """The format of the file at the path `name`, which starts with `head`.

    Mail, and text such as LICENSE, often has no extension to go by.
    """
    if named := format_named(name):
        return named
    path = PurePosixPath(name)
    if path.parent.name in ("cur", "new") and (":2," in path.name or _MAIL_HEADER.search(head)):
        return MESSAGE
    if POSTMARK.match(head):
        return MBOX
    if path.suffix or not head or _NOT_PROSE.search(head):
        return None
    return MESSAGE if _MAIL_HEADER.match(head) and _SENT_HEADER.search(head) else _TEXT


def kind_of(name: str) -> str:
    """What a file with no reader is counted as."""
    return PurePosixPath(name).suffix.lower() or "no extension"


def no_reader(name: str) -> Reading:
    """What a file of an unknown kind gives."""
    kind = kind_of(name)
    cause = NEEDS_OCR if kind in PICTURE_SUFFIXES else "no reader takes this kind of file"
    return Reading(unread=[Unread(name, cause, unknown_kind=kind)])


def read_data(name: str, data: bytes) -> Reading:
    """Reads bytes as a file of this name, such as one that lay inside another."""
    kind = format_of(name, data[:HEAD_BYTES])
    return read_as(kind, name, io.BytesIO(data)) if kind else no_reader(name)


def read_as(kind: Format, name: str, file: IO[bytes]) -> Reading:
    """Reads an open file in this process.

    Whatever goes wrong, short of a crash, is returned as Unread.
    """
    try:
        size = _checked_size(kind, file)
        module, _, function = kind.reader.partition(".")
        reader = getattr(import_module(f"{__package__}.readers.{module}"), function)
        with inside_file(size):
            reading: Reading = reader(name, file)
    except BaseException as error:
        # Libraries raise all kinds of error on damaged files, and a panic in one written in Rust is
        # no Exception. Anything else is an order to stop, and no fault of the file's.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        return Reading(unread=[Unread(name, cause_of(error, kind.name))])
    return reading


def cause_of(error: BaseException, format_name: str) -> str:
    """Why a reader stopped. A library's own message is left out, because it may quote the file."""
    if isinstance(error, Unreadable | EvalError):
        return str(error)
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return f"it is damaged or cut short, or is not {format_name} ({type(error).__name__})"


def _checked_size(kind: Format, file: IO[bytes]) -> int:
    size = file.seek(0, io.SEEK_END)
    if size > MAX_BYTES and not kind.is_streamed:
        raise Unreadable(f"larger than the limit of {MAX_BYTES // MIB} MiB")
    if not size and kind.signatures:
        raise Unreadable("it is empty")
    file.seek(0)
    head = file.read(8)
    file.seek(0)
    for signature, found in _SIGNATURES.items():
        if head.startswith(signature) and signature not in kind.signatures:
            raise Unreadable(f"it has the wrong extension: it is not {kind.name} but {found}")
    require("documents", *kind.libraries)
    return size
