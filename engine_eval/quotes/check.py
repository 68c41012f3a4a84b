"""Checks a file of quotes against a folder, and writes the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from engine_eval.common.errors import EvalError, Exit
from engine_eval.common.files import write_json, write_text
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress
from engine_eval.common.text import plural
from engine_eval.documents.finder import Finder, Found
from engine_eval.documents.model import Reading, Unread
from engine_eval.documents.reading import read_folder
from engine_eval.profile import earlier_runs
from engine_eval.quotes.cited import ClaimChecker
from engine_eval.quotes.given import GivenQuote, read_quotes
from engine_eval.quotes.report import CheckedClaim, CheckedQuote, QuotesReport, UnreadSource
from engine_eval.reports.marking import Marked, mark
from engine_eval.reports.render import render
from engine_eval.reports.verdict import Problem, Verdict, decide

_PAGE = Path(__file__).with_name("templates") / "report.html"
_LINES_SHOWN = 20


@dataclass(frozen=True)
class QuotesOptions:
    """What the command was asked."""

    file: Path
    folder: Path
    out: Path
    strict: bool = False


def check_quotes(options: QuotesOptions, progress: Progress) -> QuotesReport:
    """Writes report.json and report.html to the output folder."""
    if not options.folder.is_dir():
        raise EvalError(f"{options.folder}: --in takes a folder of documents, and this is none")
    given = read_quotes(options.file)
    with claimed(options.out):
        earlier_runs.keep_if_costly(options.out)
        for name in ("report.json", "report.html"):
            (options.out / name).unlink(missing_ok=True)
        reading = _evidence(options, progress)
        finder = Finder(reading.documents)
        sources = [_source_in(options.folder, quote, finder) for quote in given.quotes]
        findings = finder.find(
            [(quote.text, source) for quote, source in zip(given.quotes, sources, strict=True)]
        )
        checked, marks = [], []
        for quote, source, found in zip(given.quotes, sources, findings, strict=True):
            marks.append(mark(quote.text, found))
            fault = (
                _fault_of_source(source, finder, reading)
                if source and not found.supported
                else None
            )
            checked.append(_checked(quote, found, marks[-1], fault, options.strict))
        claims = ClaimChecker(reading.documents, options.folder).check(given.replies)
        if not checked and not claims:
            raise EvalError(f"{options.file}: nothing to check: no reply has a source or a quote")
        if uncited := len({each.where for each in given.replies} - {each.where for each in claims}):
            given.notes.append(f"{plural(uncited, 'reply', 'replies')} cited nothing")
        verdict = _verdict(checked, claims, reading, given.notes)
        report = QuotesReport(
            verdict=verdict.line,
            exit_code=verdict.exit_code,
            file=str(options.file),
            folder=str(options.folder),
            strict=options.strict,
            documents=len(reading.documents),
            unread=[
                UnreadSource(source=each.file, part=each.part, cause=each.cause)
                for each in reading.unread
            ],
            notes=given.notes,
            quotes=checked,
            citations=claims,
        )
        write_text(
            options.out / "report.html",
            render(_PAGE, report=report, marks=marks, environment=report.environment),
        )
        write_json(options.out / "report.json", report.as_json())
    return report


def summary_lines(report: QuotesReport) -> Iterator[str]:
    """What the terminal shows before the verdict."""
    failed = [(number, quote) for number, quote in enumerate(report.quotes, 1) if not quote.passed]
    for number, quote in failed[:_LINES_SHOWN]:
        yield f"{number}. {quote.verdict}: “{quote.label}”"
        if details := ": ".join(filter(None, (quote.location, quote.why))):
            yield f"   {details}"
    unsupported = [claim for claim in report.citations if not claim.passed]
    for claim in unsupported[:_LINES_SHOWN]:
        yield from (f"{claim.where}: “{claim.label}”", f"   {claim.why}")
    yield from (f"Not read: {unread}" for unread in report.unread[:_LINES_SHOWN])
    yield from report.notes[:_LINES_SHOWN]
    if max(len(failed), len(unsupported), len(report.unread), len(report.notes)) > _LINES_SHOWN:
        yield "The report lists the rest."
    counts = [
        f"{count:,} {name}"
        for name, count in Counter(quote.verdict for quote in report.quotes).most_common()
    ]
    yield f"{plural(report.documents, 'document')} read." + (
        f" Quotes: {', '.join(counts)}." if counts else ""
    )


def _evidence(options: QuotesOptions, progress: Progress) -> Reading:
    """The folder's documents, without the file of quotes, in which every quote would be found."""
    folder = options.folder

    @cache
    def is_evidence(file: str) -> bool:
        return not (folder / file).exists() or not (folder / file).samefile(options.file)

    reading = read_folder(folder, progress)
    documents = [document for document in reading.documents if is_evidence(document.file)]
    unread = [each for each in reading.unread if is_evidence(each.file)]
    if links := reading.skipped["symlink"]:
        unread.append(
            Unread(".", f"it holds {plural(links, 'symbolic link')}, and links are not followed")
        )
    if not documents and not unread:
        raise EvalError(f"{folder} holds no documents")
    return Reading(documents, unread)


def _source_in(folder: Path, quote: GivenQuote, finder: Finder) -> str | None:
    """The quote's source as the finder knows it. A name that fits several files is refused."""
    source = quote.source
    if source and not finder.named(source):
        # It may be written from the working folder or the root.
        with suppress(ValueError, OSError):
            source = Path(source).resolve().relative_to(folder.resolve()).as_posix()
    files = sorted({document.file for document in finder.named(source)}) if source else []
    if len(files) > 1:
        raise EvalError(
            f"{quote.where}: the source '{source}' fits both {files[0]} and {files[1]}; "
            "give its path"
        )
    return source


def _fault_of_source(source: str, finder: Finder, reading: Reading) -> str | None:
    files = {document.file for document in finder.named(source)}
    for unread in reading.unread:
        if unread.file in files or (
            not files and f"/{unread.file}".casefold().endswith(f"/{source}".casefold())
        ):
            return f"{unread.part or 'its source'} could not be read: {unread.cause}"
    return None if files else f"the folder has no document '{source}'"


def _checked(
    quote: GivenQuote, found: Found, marked: Marked, fault: str | None, strict: bool
) -> CheckedQuote:
    elsewhere = (
        f"it is not in {quote.source}" if found.verdict == "misattributed" and not fault else None
    )
    doubt = (
        "OCR may have misread the passage, so look at it" if found.verdict == "uncertain" else None
    )
    return CheckedQuote(
        text=quote.text,
        source=quote.source,
        verdict=found.verdict,
        passed=found.supported and not (strict and found.verdict == "elided"),
        found_in=found.document.source if found.document else None,
        place=found.document.place_at(found.pieces[0][0]) if found.document else None,
        why="; ".join(filter(None, (fault, elsewhere, doubt, marked.remark))) or None,
    )


def _verdict(
    quotes: Sequence[CheckedQuote],
    claims: Sequence[CheckedClaim],
    reading: Reading,
    notes: Sequence[str],
) -> Verdict:
    outcomes = {
        "quote": [each.passed for each in quotes],
        "citation": [each.passed for each in claims],
    }
    counts = [
        f"{sum(each):,} of {plural(len(each), name)}" for name, each in outcomes.items() if each
    ]
    remarks = []
    if reading.unread:
        remarks.append(
            f"{plural(len({unread.file for unread in reading.unread}), 'file')} not read in full"
        )
    if notes:
        remarks.append(f"{plural(len(notes), 'stretch', 'stretches')} of the report not checked")
    problems = [Problem(Exit.FAILED)] if not all(map(all, outcomes.values())) else []
    return decide(f"{' and '.join(counts)} supported", problems, remarks)
