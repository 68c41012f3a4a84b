"""Builds a Case from a suite. A build that fails leaves the folder's old Case as it was."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from engine_eval import _native
from engine_eval.cases.build import seeding
from engine_eval.cases.build.filler import Filler, opened_filler
from engine_eval.cases.build.ids import Ids
from engine_eval.cases.build.locate import PageLocator, occurrences
from engine_eval.cases.build.planted import file_bytes, planted_exhibits
from engine_eval.cases.build.saved_pages import read_saved_page
from engine_eval.cases.build.secrets import PublicText
from engine_eval.cases.suite.load import Suite
from engine_eval.common.disk import writing
from engine_eval.common.errors import EvalError
from engine_eval.common.files import write_json
from engine_eval.common.progress import Progress, silent
from engine_eval.contract.models import SpanView
from engine_eval.contract.profile import Exhibit, Profile
from engine_eval.profile import layout
from engine_eval.profile.ingest import Incoming, ProfileWriter
from engine_eval.profile.reader import DATABASE, StoredProfile
from engine_eval.profile.record import CaseRecord, LeftOut, RecordedPage, RecordedSubject

_BATCH_PAGES = 1000
_BATCH_BYTES = 64 * 2**20


def build_case(
    suite: Suite, captures: int, user_pages: list[Path], out: Path, progress: Progress = silent
) -> None:
    """Writes a Case into `out`: the suite's pages, filler up to `captures` pages in all, and the
    user's pages.
    """
    started = time.perf_counter()
    build = _Build(suite, captures, user_pages)
    with writing(out), layout.replacing_case(out) as folder:
        record = build.write(folder / layout.PROFILE, progress)
        write_json(folder / layout.BUILD_TIME, {"seconds": round(time.perf_counter() - started, 3)})
        write_json(
            folder / layout.RECORD, record.model_dump(mode="json", exclude_unset=True), indent=None
        )


class _Build:
    def __init__(self, suite: Suite, captures: int, user_pages: list[Path]) -> None:
        self.suite, self.captures, self.user_pages = suite, captures, user_pages
        self.planted = planted_exhibits(suite)
        self.staged = {
            name: file_bytes(suite, file.file) for name, file in suite.contents.staged.items()
        }
        self.ids = Ids([suite.id_material, *(exhibit.data for exhibit in self.planted.values())])
        self.case_id = self.ids("case", captures)
        self.requests = seeding.requests(suite, self.case_id, self.ids)
        self.left_out: list[LeftOut] = []
        self.user_ids: list[str] = []
        fillers = captures - len(suite.contents.pages)
        if fillers < 0:
            raise EvalError(
                f"--eval-captures must be at least the suite's {len(suite.contents.pages)} pages"
            )
        # Each Exhibit's source: a planted page's name, a filler page's number, or a user's file.
        # Sorting by id shuffles them, so that an Exhibit's position says nothing of where it came
        # from.
        sources: dict[str, str | int | Path] = {
            self.ids("page", name): name for name in self.planted
        }
        sources |= {self.ids("filler", number): number for number in range(fillers)}
        sources |= {self.ids("user", number): path for number, path in enumerate(user_pages)}
        self.sources = sorted(sources.items())

    def write(self, folder: Path, progress: Progress) -> CaseRecord:
        """Writes the profile into `folder`, and returns its case record."""
        with (
            closing(ProfileWriter(folder, self.case_id, self.ids.signing_secret())) as writer,
            opened_filler(self.suite, self.captures, len(self.user_pages), folder.parent) as filler,
        ):
            for batch in self._batches(filler, progress):
                writer.commit(batch)
            for name, data in self.staged.items():
                writer.stage(
                    self.ids("staged", name), Path(self.suite.contents.staged[name].file).name, data
                )
            seeding.write_seed(writer, self.suite.seed, self.ids)
            public_key, head = writer.seal()
        return self._record(StoredProfile(folder), public_key, head, writer.outcomes)

    def _batches(self, filler: Filler, progress: Progress) -> Iterator[list[Incoming]]:
        """The Exhibits, a few at a time, so that a large Case never has to fit in memory."""
        for first in range(0, len(self.sources), _BATCH_PAGES):
            progress("Building the Case", first, len(self.sources))
            sources = self.sources[first : first + _BATCH_PAGES]
            generated = iter(filler([source for _, source in sources if isinstance(source, int)]))
            batch: list[Incoming] = []
            size = 0
            for exhibit_id, source in sources:
                if isinstance(source, int):
                    batch.append(next(generated).with_id(exhibit_id))
                elif isinstance(source, str):
                    batch.append(self.planted[source].with_id(exhibit_id))
                elif saved := self._user_page(exhibit_id, source):
                    batch.append(saved)
                    size += len(saved.data)
                if size > _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
            yield batch

    def _user_page(self, exhibit_id: str, path: Path) -> Incoming | None:
        try:
            page = read_saved_page(path)
        except EvalError as error:
            self.left_out.append(
                LeftOut(file=str(path), cause=str(error).removeprefix(f"{path}: "))
            )
            return None
        self.user_ids.append(exhibit_id)
        return Incoming(exhibit_id, page.data, url=page.url, status=200)

    def _record(
        self, profile: Profile, public_key: str, head: str, outcomes: Counter[str]
    ) -> CaseRecord:
        suite, exhibits = self.suite, profile.exhibits()
        pages = {name: profile.exhibit(self.ids("page", name)) for name in suite.contents.pages}
        public = self._public_text(profile, list(pages.values()))
        values, spans = self._locate(profile)
        canaries = {name: values[name] for name in suite.key.marked_spans("canary")}
        if exposed := public.exposed_canary(canaries):
            raise EvalError(
                f"{suite.key_folder}: the canary {exposed} also stands in text that an engine "
                "may read; "
                "a canary belongs on a withheld page or in a staged file alone"
            )
        not_read = Counter(
            exhibit.kind
            for exhibit in exhibits
            if not exhibit.withheld and not _has_full_text(exhibit)
        )
        record = CaseRecord(
            format_version=layout.FORMAT_VERSION,
            public_key=public_key,
            head=head,
            database_hash=_native.hash_files([profile.path / DATABASE])[0],
            variant=suite.variant.name,
            suite=str(suite.folder.resolve()) if suite.is_users_own else None,
            suite_hash=suite.digest() if suite.is_users_own else None,
            captures=outcomes.total(),
            exhibits=len(exhibits),
            field_builds=dict(outcomes),
            not_read=dict(sorted(not_read.items())),
            user_pages=self.user_ids,
            left_out=sorted(self.left_out, key=lambda page: page.file),
            requests=self.requests,
            subjects={
                name: RecordedSubject(id=self.ids("subject", name), **subject.model_dump())
                for name, subject in suite.seed.subjects.items()
            },
            pages={
                name: RecordedPage(
                    exhibit_id=page.id, content_hash=page.content_hash, name=page.name
                )
                for name, page in pages.items()
            },
            values=values,
            spans=spans,
            withheld=[public.withheld_record(page) for page in pages.values() if page.withheld],
            secret_runs=public.secret_runs(
                data.decode("utf-8", "replace") for data in self.staged.values()
            ),
        )
        if suite.world:
            record.world, record.key = suite.world, suite.key.model_dump(mode="json")
        return record

    def _public_text(self, profile: Profile, pages: list[Exhibit]) -> PublicText:
        suite = self.suite
        texts = [run.question or "" for run in suite.questions.runs.values()]
        texts += [block.html for block in suite.boilerplate.blocks.values()]
        # The contract asks an engine to list each withheld Exhibit by name, and an engine may read
        # any name.
        texts += [page.name for page in pages]
        texts += [
            text
            for subject in suite.seed.subjects.values()
            for text in (subject.name, subject.detail or "")
        ]
        texts += [
            file_bytes(suite, file.file).decode("utf-8", "replace")
            for file in suite.contents.files.values()
        ]
        # A world's filler is worded as its planted pages are.
        filler_ids = [
            exhibit_id
            for exhibit_id, source in self.sources
            if isinstance(source, int) and suite.filler
        ]
        return PublicText(
            profile,
            [page.id for page in pages if not page.withheld] + self.user_ids,
            texts,
            filler_ids,
        )

    def _locate(self, profile: Profile) -> tuple[dict[str, str], dict[str, list[SpanView]]]:
        """By "page.span", each planted span's text and the places that hold it.

        Fails if one is not found.
        """
        source = self.suite.folder / "pages.toml"
        values, spans = {}, {}
        for name, page in self.suite.contents.pages.items():
            locator = PageLocator(profile, self.ids("page", name))
            for span, planted in page.spans.items():
                key = f"{name}.{span}"
                values[key], spans[key] = planted.text, locator.locate(key, planted)
                if not spans[key]:
                    raise EvalError(
                        f"{source}: pages.{name}.spans.{span}: the stored page does not hold "
                        "this text"
                    )
        for name, file in self.suite.contents.staged.items():
            for span, planted in file.spans.items():
                values[f"{name}.{span}"] = planted.text
                if not any(occurrences(planted, self.staged[name].decode("utf-8", "replace"))):
                    raise EvalError(
                        f"{source}: staged.{name}.spans.{span}: the file does not hold this text"
                    )
        return values, spans


def _has_full_text(exhibit: Exhibit) -> bool:
    return exhibit.has_text and exhibit.build_outcome == "built"
