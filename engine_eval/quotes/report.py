"""The report of `engine-eval quotes`."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field

from engine_eval.common.text import shorten
from engine_eval.contract.base import Model
from engine_eval.documents.finder import QuoteVerdict
from engine_eval.reports.changes import Change, flips
from engine_eval.reports.junit import JunitCase
from engine_eval.reports.report import Report


class CheckedQuote(Model):
    """One quote and its verdict."""

    text: str = Field(description="The quote as it was given.")
    source: str | None = Field(description="The source that it names, if any.")
    verdict: QuoteVerdict = Field(description="How it compares with the documents.")
    passed: bool = Field(
        description="Whether it is supported. Under --strict, an elided quote is not."
    )
    found_in: str | None = Field(
        description="The document that has the passage: its path, or PATH#PART."
    )
    place: str | None = Field(
        description="Where the passage starts, such as a page, if the format has places."
    )
    why: str | None = Field(
        description="What differs, what was left out, or what is wrong with the source."
    )

    @property
    def location(self) -> str:
        """The document and the place, for a reader."""
        return ", ".join(filter(None, (self.found_in, self.place)))

    @property
    def label(self) -> str:
        """The start of the quote, on one line."""
        return shorten(" ".join(self.text.split()), 100)


class CheckedClaim(Model):
    """A sentence that cites, or a source or a quote that a reply gives with no mark."""

    where: str = Field(description="The report, or the line that has the reply.")
    text: str = Field(description="The sentence, the chunk or the quote.")
    files: list[str] = Field(description="The files that it cites.")
    passed: bool = Field(
        description="Whether its sources are real, and hold its figures, dates and names."
    )
    why: str | None = Field(description="What is not real, or what they lack.")

    @property
    def label(self) -> str:
        """The start of the text, on one line."""
        return shorten(" ".join(self.text.split()), 100)


class UnreadSource(Model):
    """A file, or a part of one, in which no quote could be looked for."""

    source: str = Field(description="The file's path in the folder.")
    part: str | None = Field(
        description="The page, attachment or other part. Null for the whole file."
    )
    cause: str = Field(description="Why it gave no text.")

    def __str__(self) -> str:
        return f"{', '.join(filter(None, (self.source, self.part)))}: {self.cause}"


class QuotesReport(Report):
    """The quotations of one file, checked against a folder of documents."""

    kind: Literal["quotes"] = Field("quotes", description="Which evaluation made the report.")
    file: str = Field(description="The file that held the quotes.")
    folder: str = Field(description="The folder of documents.")
    strict: bool = Field(description="Whether an elided quote fails.")
    documents: int = Field(description="How many documents were read.")
    unread: list[UnreadSource] = Field(description="What could not be read.")
    notes: list[str] = Field(description="What in the file of quotes was not checked.")
    quotes: list[CheckedQuote] = Field(description="Every quote, in the file's order.")
    citations: list[CheckedClaim] = Field([], description="Every citation, in the file's order.")

    def material(self) -> dict[str, object]:
        """Two drafts of a report may be compared, so the quotes need not be the same."""
        return {"--strict": self.strict}

    def changes_since(self, old: Self) -> Iterable[Change]:
        """An unsupported quote that is new is a loss, and one that is gone is a gain."""
        before, after = (
            {quote.text: quote.label for quote in each.quotes if not quote.passed}
            | {claim.text: claim.label for claim in each.citations if not claim.passed}
            for each in (old, self)
        )
        names = {text: f"support for “{label}”" for text, label in (before | after).items()}
        for text, name in names.items():
            yield from flips({name: text not in before}, {name: text not in after})

    def junit_cases(self) -> Iterable[JunitCase]:
        """A test for each quote, and a skipped one for each file that was not read."""
        for number, quote in enumerate(self.quotes, 1):
            message = ": ".join(filter(None, (quote.verdict, quote.why)))
            yield JunitCase(
                "quotes",
                f"{number}. {quote.label}",
                "passed" if quote.passed else "failure",
                message,
            )
        for number, claim in enumerate(self.citations, 1):
            name, why = f"{number}. {claim.label}", claim.why or ""
            yield JunitCase("citations", name, "passed" if claim.passed else "failure", why)
        for unread in self.unread:
            yield JunitCase("unread", unread.source, "skipped", str(unread))
