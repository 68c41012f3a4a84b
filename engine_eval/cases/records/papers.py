"""Documents before they have a format, and the phrases that fill them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from engine_eval.cases.records.cast import Cast, Company, Employee, wording, written_day
from engine_eval.cases.records.facts import Mentioned, RecordFact

# In a phrase, a star marks a value that a quote must hold, as in {site*}.
_SLOT = re.compile(r"\{(\w+)(\*?)\}")
# By folder, its quick formats and its office formats.
_FORMATS = {
    "mail": (("eml",), ("eml",)),
    "contracts": (("html", "txt"), ("pdf", "pdf", "docx")),
    "invoices": (("html", "txt"), ("pdf",)),
    "incidents": (("html", "txt"), ("pdf",)),
    "ledgers": (("csv",), ("xlsx",)),
    "minutes": (("html", "txt"), ("pdf", "docx")),
    "policies": (("html",), ("pdf", "docx")),
    "registers": (("csv",), ("xlsx",)),
    "reports": (("html",), ("pdf",)),
    "stock": (("html", "txt", "txt"), ("txt", "pdf")),
    "digests": (("html",), ("html",)),
    "withheld": (("txt",), ("docx",)),
}


@dataclass(frozen=True)
class SectionTitle:
    """A heading within a paper."""

    text: str


@dataclass(frozen=True)
class PaperTable:
    """Rows of cells, the first of which has the headings."""

    rows: list[Sequence[str]]


@dataclass
class Paper:
    """One document. Only mail has a sender and a recipient."""

    source: str
    title: str
    day: date
    blocks: list[str | SectionTitle | PaperTable] = field(default_factory=list)
    sender: Employee | None = None
    recipient: Employee | None = None

    def add_table(self, *headings: str) -> list[Sequence[str]]:
        """Starts a table, and returns its rows."""
        self.blocks.append(table := PaperTable([headings]))
        return table.rows

    def tell_in_row(self, fact: RecordFact, cells: Sequence[str], *values: str) -> Sequence[str]:
        """Notes that a row tells a fact, and returns the row."""
        fact.mentions.append(Mentioned(self.source, "\t".join(cells), list(values)))
        return cells


class Cabinet:
    """Collects papers, and writes their paragraphs."""

    def __init__(self, cast: Cast) -> None:
        self.cast, self.chance = cast, cast.chance
        self.papers: list[Paper] = []

    def open(self, folder: str, title: str, day: date) -> Paper:
        """Starts a paper. Its file's name says nothing of what it holds."""
        suffixes = _FORMATS[folder][self.chance.happens(self.cast.level.office_files)]
        source = f"{folder}/{day.year}/{self.cast.number(6)}.{self.chance.pick(suffixes)}"
        self.papers.append(Paper(source, title, day))
        return self.papers[-1]

    def phrase(self, topic: str, words: Mapping[str, object]) -> str:
        """Returns one of a topic's phrases, filled in."""
        return fill(self.chance.pick(wording()["phrases"][topic]), words.__getitem__)

    def tell(self, paper: Paper, fact: RecordFact, words: Mapping[str, object]) -> None:
        """Adds a paragraph that tells the fact. That of a lost fact leaves the value out."""
        topic = f"{fact.topic}_lost" if fact.is_lost else fact.topic
        phrase = self.chance.pick(wording()["phrases"][topic])
        words = {**self._words_for(fact), **words}
        values = [str(words[name]) for name, star in _SLOT.findall(phrase) if star]
        paper.blocks.append(text := fill(phrase, words.__getitem__))
        fact.mentions.append(Mentioned(paper.source, text, values))

    def routine(self, topic: str, count: int, company: Company, day: date) -> list[str]:
        """Returns paragraphs that use the group's names, and say nothing that a question asks."""
        phrases = self.chance.shuffled(wording()["routine"][topic])[:count]
        return [self.filled(phrase, company, day) for phrase in phrases]

    def filled(self, phrase: str, company: Company, day: date) -> str:
        """Fills a routine phrase with some of the company's names."""
        return fill(phrase, lambda slot: self._routine_word(slot, company, day))

    def _routine_word(self, slot: str, company: Company, day: date) -> object:
        pick, between = self.chance.pick, self.chance.between
        words: dict[str, Callable[[], object]] = {
            "company": lambda: company.name,
            "site": lambda: pick(company.sites).name,
            "centre": lambda: pick(company.sites).alias,
            "contract": lambda: pick(pick(company.contracts).names_on(day)),
            "supplier": lambda: pick(company.contracts).supplier.name_on(day),
            "person": lambda: pick(company.office).name,
            "colleague": lambda: pick(company.office + company.managers).name,
            "employee": lambda: pick(company.office + company.managers).alias,
            "past": lambda: written_day(day - timedelta(between(2, 40))),
            "soon": lambda: written_day(day + timedelta(between(2, 40))),
            "amount": lambda: pounds(between(8, 400) * 5),
            "count": lambda: between(3, 28),
        }
        return words[slot]() if slot in words else pick(wording()["lists"][slot])

    def _words_for(self, fact: RecordFact) -> dict[str, object]:
        words: dict[str, object] = {"subject": fact.subject, "company": fact.company.name}
        fields = {"value": fact.value, "day": fact.day, "end": fact.end}
        if isinstance(fact.subject, RecordFact):
            words |= fact.subject.details or {}
            fields |= fact.value or {}
        if isinstance(value := fields["value"], int):
            words["pounds"] = pounds(value)
        if fields["end"]:
            words["end"] = written_day(fields["end"])
        if fields["day"] != date.min:
            span = self.chance.between(2, 12)
            words["day"] = written_day(fields["day"])
            words["earlier"] = written_day(fields["day"] - timedelta(span))
            words["span"] = f"{wording()['lists']['number'][span]} days"
        return words | {"value": value} | (fact.details or {})


def fill(phrase: str, word_for: Callable[[str], object]) -> str:
    """Returns the phrase with a word in each slot."""
    return _SLOT.sub(lambda slot: str(word_for(slot[1])), phrase)


def pounds(amount: int) -> str:
    """Returns a sum as prose writes it."""
    return f"£{amount:,}"
