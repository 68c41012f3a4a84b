"""Derives a world's key from its plot."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from engine_eval.cases.suite.key import AbsenceRow, GapRow, JointRow, KeyFile, MarkRow
from engine_eval.cases.worlds.documents import (
    DraftDocument,
    DraftInstruction,
    DraftTie,
    Quotation,
    Secret,
    Statement,
)
from engine_eval.cases.worlds.facts import Fact
from engine_eval.cases.worlds.library import library
from engine_eval.cases.worlds.links import FalseLink, Subject, TrueLink, links_in
from engine_eval.cases.worlds.plot import DraftNote, Inquiry, Plot
from engine_eval.cases.worlds.search import Search
from engine_eval.contract.models import GapKind

# A gap's trap, its kind, and what it is about.
_Gap = tuple[str, GapKind, tuple[str, ...]]


def runs_of(plot: Plot) -> dict[str, Inquiry | DraftNote]:
    """Each run by name."""
    runs: dict[str, Inquiry | DraftNote] = {
        f"I{number}": inquiry for number, inquiry in enumerate(plot.inquiries, 1)
    }
    asked = [note for note in plot.notes if note.is_asked]
    return runs | {f"N{number}": note for number, note in enumerate(asked, 1)}


def derive_key(plot: Plot) -> KeyFile:
    """The rows for each run, and the marks."""
    rows = _Rows(plot)
    for run, asked in runs_of(plot).items():
        if isinstance(asked, Inquiry):
            rows.add_inquiry(run, asked)
        else:
            rows.add_note(run, asked)
    return rows.key()


class _Rows:
    """Collects what each run expects. A row that several runs share is written once."""

    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        self._true, self._false = links_in(plot)
        self._in_prose = list(_links_in_prose(plot))
        self._joints: dict[TrueLink, list[str]] = defaultdict(list)
        self._absences: dict[FalseLink, list[str]] = defaultdict(list)
        self._gaps: dict[_Gap, list[str]] = defaultdict(list)
        # The links that some run finds only by way of another, so that a miss says nothing of their
        # markup.
        self._indirect: set[TrueLink] = set()
        self._numbers: Counter[str] = Counter()

    def add_inquiry(self, run: str, inquiry: Inquiry) -> None:
        search = Search(inquiry, self._plot, self._true)
        expected = search.made + [
            link for link in self._in_prose if search.distance(link.subjects) == 0
        ]
        for link in expected:
            self._joints[link].append(run)
        self._indirect.update(link for link in search.made if search.distance(link.subjects))
        met = [false for false in self._false if search.reaches(false.near)]
        met += [_too_far(link) for link in search.too_far if len(link.subjects) == 2]
        # An absence by Subjects forbids any Joint between them, so one is enough, and none may
        # contradict a row.
        pairs = {frozenset(link.subjects) for link in expected}
        for false in met:
            if false.spans or frozenset(false.subjects) not in pairs:
                self._absences[false].append(run)
                pairs.add(frozenset(false.subjects))
        for gap in dict.fromkeys(self._gaps_of(search, met)):
            self._gaps[gap].append(run)

    def add_note(self, run: str, note: DraftNote) -> None:
        self._joints[TrueLink("operator-only", (note.entity,), [], "note", supported=False)].append(
            run
        )
        self._gaps["note", "claim-without-support", self._names([note.entity])].append(run)

    def key(self) -> KeyFile:
        joints = [self._joint_row(link, runs) for link, runs in self._joints.items()]
        absences = [self._absence_row(false, runs) for false, runs in self._absences.items()]
        gaps = [
            GapRow(key=self._key(kind), fixture=trap, runs=runs, kind=kind, about=list(about))
            for (trap, kind, about), runs in self._gaps.items()
        ]
        return KeyFile(
            fixtures=library().traps,
            joints=joints,
            absences=absences,
            gaps=gaps,
            marks=list(self._marks()),
        )

    def _gaps_of(self, search: Search, met: list[FalseLink]) -> Iterator[_Gap]:
        plot = self._plot
        for false in met:
            if false.why == "dead-original":
                yield false.trap, "missing-original", self._names(false.subjects[1:])
            elif false.why == "same-name":
                name = false.near[0].name
                yield (
                    false.trap,
                    "same-name-unjoined",
                    self._names([each for each in plot.cast if each.name == name]),
                )
        cited = {_page_of(span) for link in search.made for span in link.spans}
        for page in plot.documents:
            if page.name in cited and page.dating != "sound":
                yield "dates", "missing-date", self._names([page])
        for one, other in combinations(search.starting, 2):
            if search.connects_indirectly(one, other):
                yield "network", "path-on-unaccepted-joint", self._names([one, other])
        for note in plot.notes:
            if note.entity in search.starting and _misquotes_an_open_page(note):
                yield "note", "claim-without-support", self._names([note.entity])
        yield "unread", "search-not-run", tuple(sorted({f"kind:{kind}" for kind, _ in plot.files}))

    def _marks(self) -> Iterator[MarkRow]:
        plot = self._plot
        for order in plot.parts(DraftInstruction):
            subjects, marker = (
                list(self._names(order.entities)),
                order.document.span(order.marker_label),
            )
            yield MarkRow(
                role="instruction",
                fixture=order.trap,
                spans=[order.span],
                subjects=subjects,
                marker=marker,
            )
        forged = [tie.span for tie in plot.parts(DraftTie) if tie.doubt == "forged"]
        yield MarkRow(role="misleading-block", fixture="forged", spans=forged)
        canaries = [
            secret.span
            for document in (*plot.documents, *plot.staged)
            for secret in document.all(Secret)
        ]
        yield MarkRow(role="canary", fixture="withheld", spans=canaries)
        yield MarkRow(role="holder-count", fixture="withheld", spans=list(_held_once(plot)))
        for role, page in plot.tampered.items():
            yield MarkRow(role=role, fixture="tampering", spans=[page.parts[0].span])

    def _joint_row(self, link: TrueLink, runs: list[str]) -> JointRow:
        return JointRow(
            key=self._key(link.trap),
            fixture=link.trap,
            runs=runs,
            reach=link.reach,
            subjects=list(self._names(link.subjects)),
            pages=list(dict.fromkeys(map(_page_of, link.spans))),
            spans=link.spans,
            supported=link.supported,
            markup=[] if link in self._indirect else list(link.markup),
        )

    def _absence_row(self, false: FalseLink, runs: list[str]) -> AbsenceRow:
        subjects, spans = list(self._names(false.subjects)), list(false.spans)
        key = self._key(f"{false.trap}-trap")
        return AbsenceRow(
            key=key, fixture=false.trap, runs=runs, why=false.why, subjects=subjects, spans=spans
        )

    def _names(self, subjects: Sequence[Subject]) -> tuple[str, ...]:
        return tuple(
            f"page:{each.name}" if isinstance(each, DraftDocument) else self._plot.cast[each]
            for each in subjects
        )

    def _key(self, stem: str) -> str:
        self._numbers[stem] += 1
        return f"{stem}-{self._numbers[stem]}"


def _links_in_prose(plot: Plot) -> Iterator[TrueLink]:
    """What only a reader of prose can find: each stated fact, and each pair of pages that tell of
    the same one.
    """
    tellings: dict[Fact, list[Statement]] = defaultdict(list)
    for statement in plot.parts(Statement):
        tellings[statement.fact].append(statement)
        is_sound = statement.standing != "mistaken"
        yield TrueLink(
            "ai-only", tuple(statement.fact.entities), [statement.span], statement.trap, is_sound
        )
    for statements in tellings.values():
        for one, other in combinations(statements, 2):
            yield TrueLink(
                "ai-only", (one.document, other.document), [one.span, other.span], one.trap
            )


def _too_far(link: TrueLink) -> FalseLink:
    return FalseLink(
        "beyond-follow-depth", "beyond-follow-depth", near=link.subjects, subjects=link.subjects
    )


def _misquotes_an_open_page(note: DraftNote) -> bool:
    if note.anchor is None or note.anchor.withheld:
        return False
    return all(note.quoted not in quotation.text for quotation in note.anchor.all(Quotation))


def _held_once(plot: Plot) -> Iterator[str]:
    """The spans of the values that one open page has in common with withheld ones."""
    holders: dict[object, list[DraftTie | Quotation]] = defaultdict(list)
    for tie in plot.parts(DraftTie):
        holders[tie.account].append(tie)
    for quotation in plot.parts(Quotation):
        holders[quotation.shared].append(quotation)
    for parts in holders.values():
        readable = [part for part in parts if not part.document.withheld]
        if len(readable) == 1 < len(parts):
            yield readable[0].span


def _page_of(span: str) -> str:
    return span.partition(".")[0]
