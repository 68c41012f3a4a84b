"""A world as an ordinary suite: in memory for a run, or in a folder for people to read and edit."""

from collections import Counter
from pathlib import Path

import tomli_w

from engine_eval.cases.suite import files
from engine_eval.cases.suite.key import AbsenceRow, JointRow, KeyFile, MarkRow
from engine_eval.cases.suite.load import Suite
from engine_eval.cases.suite.variant import Variant
from engine_eval.cases.worlds import GENERATOR
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.documents import DraftDocument, DraftTie
from engine_eval.cases.worlds.episodes.draw import draw_plot
from engine_eval.cases.worlds.facts import Address
from engine_eval.cases.worlds.key import derive_key, runs_of
from engine_eval.cases.worlds.names import Names
from engine_eval.cases.worlds.plot import Inquiry, Plot
from engine_eval.cases.worlds.render.files import mailbox, plain_text
from engine_eval.cases.worlds.render.page import render_page
from engine_eval.cases.worlds.render.wording import Wording
from engine_eval.cases.worlds.setting import draw_setting
from engine_eval.common.files import write_text
from engine_eval.profile.record import World


def world_plot(seed: int) -> Plot:
    """The plot that the investigator of this world looks into."""
    setting, chance = draw_setting(seed), Chance("plot", seed)
    return draw_plot(setting, chance, Names(chance, setting.words))


def world_suite(seed: int) -> Suite:
    """Draws the world with this seed."""
    plot, name = world_plot(seed), f"world:{seed}"
    key = derive_key(plot)
    rendered = _Rendered(plot, key)
    contents = rendered.contents()
    return Suite(
        folder=Path(name),
        variant=Variant(name, None),
        contents=contents,
        seed=_seed(plot),
        questions=_questions(plot),
        boilerplate=files.Boilerplate(),
        key=key,
        key_folder=Path(name, "key"),
        # Rendering has dealt the last of the plot's names by now.
        filler=_filler(seed, plot),
        world=World(seed=seed, generator=GENERATOR),
        texts=rendered.texts,
    )


def write_world(seed: int, folder: Path) -> None:
    """Writes the world's suite into the folder."""
    suite = world_suite(seed)
    tables = {
        "pages.toml": suite.contents,
        "seed.toml": suite.seed,
        "questions.toml": suite.questions,
        "filler.toml": suite.filler,
        "key/key.toml": suite.key,
    }
    for file, table in tables.items():
        assert table is not None
        write_text(
            folder / file, tomli_w.dumps(table.model_dump(by_alias=True, exclude_defaults=True))
        )
    for file, text in suite.texts.items():
        write_text(folder / file, text)


class _Rendered:
    """Renders a plot's documents. `texts` has each file by its path."""

    def __init__(self, plot: Plot, key: KeyFile) -> None:
        self._plot = plot
        rows: list[JointRow | AbsenceRow | MarkRow] = [*key.joints, *key.absences, *key.marks]
        self._keyed = {span for row in rows for span in row.spans}
        self._keyed.update(mark.marker for mark in key.marks if mark.marker)
        self.texts: dict[str, str] = {}

    def contents(self) -> files.Contents:
        plot = self._plot
        return files.Contents(
            pages={document.name: self._page(document) for document in plot.documents},
            files={document.name: self._file(kind, document) for kind, document in plot.files},
            staged={document.name: self._staged(document) for document in plot.staged},
        )

    def _page(self, document: DraftDocument) -> files.SuitePage:
        plot = self._plot
        page = render_page(document, plot.setting, plot.chance, plot.names, is_filler=False)
        self.texts[f"pages/{document.name}.html"] = page.html
        frames = []
        for number, (url, html) in enumerate(page.frames, 1):
            frames.append(
                files.Frame(
                    file=f"pages/{document.name}-frame-{number}.html",
                    url=url,
                    charset=document.charset,
                )
            )
            self.texts[frames[-1].file] = html
        status, spans = 404 if document.gone else 200, self._spans(document, page.spans)
        return files.SuitePage(
            url=document.url, status=status, charset=document.charset, frames=frames, spans=spans
        )

    def _file(self, kind: str, document: DraftDocument) -> files.CommittedFile:
        wording, file, stem = (
            self._wording(document),
            f"files/{document.name}.txt",
            document.place.lower(),
        )
        if kind == "attachment":
            self.texts[file] = mailbox(wording, self._plot.setting.webmail)
            return files.CommittedFile(kind="attachment", file=file, name=f"{stem}.mbox")
        self.texts[file] = plain_text(wording, {})
        return files.CommittedFile(kind="document", file=file, name=f"{stem}.pdf", typeset=True)

    def _staged(self, document: DraftDocument) -> files.StagedFile:
        spans: dict[str, str] = {}
        file = f"files/{document.name}.txt"
        self.texts[file] = plain_text(self._wording(document), spans)
        return files.StagedFile(file=file, spans=self._spans(document, spans))

    def _wording(self, document: DraftDocument) -> Wording:
        return Wording(document, self._plot.chance, self._plot.names)

    def _spans(
        self, document: DraftDocument, written: dict[str, str]
    ) -> dict[str, files.PlantedSpan]:
        keyed = (label for label in written if document.span(label) in self._keyed)
        return {label: files.PlantedSpan(text=written[label]) for label in keyed}


def _seed(plot: Plot) -> files.Seed:
    subjects = {
        name: files.SeedSubject(name=entity.name, kind=entity.kind, detail=entity.detail)
        for entity, name in plot.cast.items()
    }
    for inquiry in plot.inquiries:
        if page := inquiry.document:
            subjects[page.name] = files.SeedSubject(
                name=inquiry.title, kind="document", page=page.name
            )
    archived = [page.url for page in plot.documents if page.gone]
    return files.Seed(
        withheld=[page.name for page in plot.documents if page.withheld],
        own_identifiers=list(map(str, plot.own_accounts)),
        shared_hosts=sorted([*plot.setting.webmail, *plot.listed_hosts]),
        source_classes={page.name: "ai-origin" for page in plot.documents if page.machine_written},
        profile_rules=[
            files.SeedProfileRule(platform=each.name, prefix=each.prefix)
            for each in plot.setting.platforms
        ],
        subjects=subjects,
        notes={
            f"note-{number}": files.SeedNote(
                text=note.text, anchor=note.anchor.name if note.anchor else None
            )
            for number, note in enumerate(plot.notes, 1)
        },
        wayback=[
            files.SeedWayback(url=url, timestamp=f"{plot.chance.day():%Y%m%d}120000")
            for url in archived
        ],
    )


def _questions(plot: Plot) -> files.Questions:
    runs = {}
    for run, asked in runs_of(plot).items():
        if isinstance(asked, Inquiry):
            subjects = (
                [asked.document.name]
                if asked.document
                else [plot.cast[entity] for entity in asked.entities]
            )
            runs[run] = files.SuiteQuestion(question=asked.question, subjects=subjects)
        else:
            note = f"note-{plot.notes.index(asked) + 1}"
            runs[run] = files.SuiteQuestion(
                note=note, passage=asked.claim, subjects=[plot.cast[asked.entity]]
            )
    return files.Questions(runs=runs)


def _filler(seed: int, plot: Plot) -> files.WorldFiller:
    planted = Counter(
        tie.account.host for tie in plot.parts(DraftTie) if isinstance(tie.account, Address)
    )
    hosts = [
        files.PaddedHost(name=host, planted=planted[host], common=is_common)
        for host, is_common in plot.padded_hosts.items()
    ]
    return files.WorldFiller(seed=seed, hosts=hosts, reserved=sorted(plot.names.taken))
