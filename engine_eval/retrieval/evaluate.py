"""`engine-eval retrieval`: copy the sources, give them to a retriever, and check its answers."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import gettempdir

from blake3 import blake3

from engine_eval.ask.case.suite import questions_file
from engine_eval.common.errors import EvalError
from engine_eval.common.progress import Progress, silent
from engine_eval.common.temporary import private_folder
from engine_eval.common.text import printable
from engine_eval.retrieval import refresh, sync_checks, workspace
from engine_eval.retrieval.case_checks import check_cases
from engine_eval.retrieval.case_file import CaseFile, read_cases, write_cases
from engine_eval.retrieval.cases import DocumentFinder, SearchCase
from engine_eval.retrieval.cases_hash import cases_hash
from engine_eval.retrieval.caveats import (
    AskedCases,
    Questions,
    cases_asked,
    controls_of,
    notes_on,
    remarks_on,
)
from engine_eval.retrieval.choice import Choice
from engine_eval.retrieval.collection_checks import rank_collection
from engine_eval.retrieval.controls import IGNORES_THE_QUERY
from engine_eval.retrieval.drafts import draft_cases
from engine_eval.retrieval.encoder_files import prepare_encoder
from engine_eval.retrieval.index_folder import IndexFolders
from engine_eval.retrieval.origin import Origin
from engine_eval.retrieval.plain.retriever import PlainRetriever
from engine_eval.retrieval.ranking.model import Ranking
from engine_eval.retrieval.report_files import report_folder, write_report
from engine_eval.retrieval.report_model import Metrics, RetrievalReport, SnapshotInfo
from engine_eval.retrieval.session import Session
from engine_eval.retrieval.sources import beir
from engine_eval.retrieval.sources.copy import keep_out_of
from engine_eval.retrieval.sources.scan import Scan
from engine_eval.retrieval.starting import Start, running
from engine_eval.retrieval.suite_checks import SuiteSearches
from engine_eval.retrieval.verdict import conclude
from engine_eval.retrieval.workspace import Workspace


@dataclass(frozen=True)
class RetrievalOptions:
    """The flags of `retrieval`, less those that describe the retriever."""

    origin: Origin
    modes: list[str]
    cases: Path | None = None
    model_cache: Path | None = None
    workspace: Path | None = None
    reuse: bool = False
    out: Path | None = None
    junit: Path | None = None
    refresh: bool = False
    qrels: Path | None = None


def run(
    options: RetrievalOptions,
    retriever: Choice,
    progress: Progress = silent,
    tell: Callable[[str], None] = print,
) -> RetrievalReport:
    """Evaluates the retriever and writes the report. `tell` shows the user a notice."""
    origin = options.origin
    if [options.cases, origin.beir, origin.keyed].count(None) != 2:
        raise EvalError(
            "give one of --cases FILE, --suite DIR, --beir DIR, --variant WORLD, "
            "--draft-cases N, --run FILE or --list"
        )
    if options.qrels and not origin.beir:
        raise EvalError("--qrels gives the judgements for --beir or --run")
    cases = read_cases(options.cases, options.modes) if options.cases else None
    collection = origin.keyed.collection if origin.keyed else None
    if origin.beir:
        collection = beir.read_collection(origin.beir, options.qrels)
    if options.reuse:
        keep_out_of(origin.named(), [options.out, options.junit])
    else:
        origin.check(options.workspace or Path(gettempdir()), options.out)
    with workspace.opened(options.workspace, reuse=options.reuse) as space:
        outdated = _fill(space, options, progress, tell)
        keep_out_of(space.origins(), [options.out, options.junit])
        scan, now = _documents_of(space, progress), datetime.now(UTC)
        if collection:
            origin.check_corpus(collection, space.snapshot, scan)
        if origin.suite:
            origin.suite.complete(scan)
        asked = AskedCases(
            scan, now, _questions(cases, scan, now) if cases else [], collection, outdated
        )
        return _evaluate(options, retriever, space, asked, progress, tell)


def list_documents(
    options: RetrievalOptions, progress: Progress = silent, tell: Callable[[str], None] = print
) -> Scan:
    """The documents, and what was left behind.

    Without --reuse the copy is temporary, and gone when this returns.
    """
    if options.reuse:
        with workspace.opened(options.workspace, reuse=True) as space:
            if outdated := _fill(space, options, progress, tell):
                tell(printable(outdated))
            return _documents_of(space, progress)
    options.origin.check(Path(gettempdir()))
    with private_folder() as folder:
        space = Workspace(folder, is_temporary=True)
        space.fill(options.origin.copy)
        return _documents_of(space, progress)


def write_drafts(
    options: RetrievalOptions, count: int, path: Path, progress: Progress = silent
) -> list[SearchCase]:
    """Writes a first file of cases. It never replaces one."""
    if path.exists():
        raise EvalError(
            f"{path} exists already, and --draft-cases would replace it; "
            "name a new file with --cases"
        )
    if not options.reuse:
        options.origin.check(path)
    cases = draft_cases(list_documents(options, progress), count, datetime.now(UTC))
    write_cases(path, cases)
    return cases


def _fill(
    space: Workspace, options: RetrievalOptions, progress: Progress, tell: Callable[[str], None]
) -> str | None:
    """Makes or refreshes the copy.

    If an older one is used as it is, returns how its originals have changed.
    """
    progress("Copying the sources", 0, 1)
    origin = options.origin
    if not options.reuse:
        space.fill(origin.copy)
    elif options.refresh:
        source = origin if origin.named() or origin.keyed else refresh.stored_origin(space)
        if source and (source is origin or refresh.changes_in_originals(space)):
            source.check(space.path)
            refresh.refresh(space, source)
    else:
        for path in set(origin.named()) - set(space.origins()):
            tell(
                printable(
                    f"--reuse copies nothing, so {path} is not read: "
                    "the workspace was made from other sources."
                )
            )
        return refresh.changes_in_originals(space)
    return None


def _questions(file: CaseFile, scan: Scan, now: datetime) -> Questions:
    finder, questions = DocumentFinder(scan), []
    for case in file.cases:
        try:
            questions.append((case, finder.relevant(case, file.path, now)))
        except EvalError as error:
            file.problems.append(str(error))
    file.refuse_problems()
    return questions


def _evaluate(
    options: RetrievalOptions,
    retriever: Choice,
    space: Workspace,
    asked: AskedCases,
    progress: Progress,
    tell: Callable[[str], None],
) -> RetrievalReport:
    scan, now, collection, system = asked.scan, asked.now, asked.collection, retriever.system
    judgements = options.qrels or (options.origin.beir and options.origin.beir / "qrels")
    suite = options.origin.suite
    key = questions_file(suite.folder) if suite and suite.folder else options.cases or judgements
    program, writable = retriever.guarded(space, key, options.out)
    snapshot = _describe_snapshot(space, scan)
    indexes = IndexFolders(space, system, snapshot.digest, scan)
    with report_folder(options.out, space) as out:
        folder = space.new_folder("runs")
        start = Start(
            system=system,
            program=program,
            folder=folder,
            modes=options.modes,
            encoder=lambda: prepare_encoder(space.encoder, options.model_cache, tell),
            index=indexes.open,
            writable=writable,
            floors=not collection,
            scratch_store=retriever.scratch_store,
            tell=tell,
        )
        with running(start) as session:
            progress("Indexing", 0, 1)
            plain = PlainRetriever(session, scan, now) if session.claims else None
            if plain and options.origin.world and "index" not in session.claims:
                raise EvalError(f"a world's documents are new, and {session.why_no_index()}")
            if not collection and not cases_asked(session, asked):
                raise EvalError("no case runs in a mode that the retriever supports")
            space.is_paid_for = bool(system.options.limits.allow_connect)
            if plain:
                sync = sync_checks.index_once(session, plain)
            else:
                sync = sync_checks.sync_twice(session, scan, now, indexes)
            began = time.perf_counter()
            if suite:
                answers = SuiteSearches(suite, session, plain, scan, now).run(progress)
            elif collection:
                answers = rank_collection(session, plain, scan, collection, now, progress)
            else:
                answers = check_cases(session, plain, scan, asked.questions, now, progress)
            seconds = round(time.perf_counter() - began, 3)
        if sync.passed and not session.dialogue.breakdown:
            indexes.mark_complete()
        if (
            plain
            and session.store == "uncounted"
            and "index" not in session.claims
            and plain.found_nothing
        ):
            raise EvalError(f"no search found anything, and {session.why_no_index()}")
        controls = [] if collection else controls_of(session, asked)
        conclusion = conclude(
            system,
            session,
            [sync, *answers.checks],
            space.path,
            out or folder,
            list(remarks_on(asked, controls, plain)),
            is_too_weak=any(each.passes and each.name == IGNORES_THE_QUERY for each in controls),
        )
        ranking = answers.scored(out or folder)
        report = RetrievalReport(
            **dict(conclusion),
            snapshot=snapshot,
            encoder=session.encoder.info() if session.encoder else None,
            sync=sync,
            search_seconds=seconds,
            cases_hash=cases_hash((case for case, _ in asked.questions), collection),
            cases=answers.checks,
            metrics=_means(session, ranking) if collection else None,
            ranking=ranking,
            controls=controls,
            variant=options.origin.world.name if options.origin.world else None,
            suite=suite.name if suite and suite.folder else None,
            misses=answers.misses,
            notes=list(notes_on(asked, controls, session, plain)),
        )
        write_report(report)
    return report


def _means(session: Session, ranking: dict[str, Ranking]) -> Metrics:
    means: Metrics = dict.fromkeys(session.supports, "not supported")
    return means | {
        mode: {name: mean.value for name, mean in each.metrics.items()}
        for mode, each in ranking.items()
    }


def _documents_of(space: Workspace, progress: Progress) -> Scan:
    scan = space.scan(progress)
    if scan.documents:
        return scan
    cause = scan.faults[0] if scan.faults else "it is empty"
    if scan.left_behind and not scan.faults:
        cause = f"left behind: {workspace.count_by_kind(scan.left_behind)}"
    raise EvalError(f"the home holds no documents ({cause})")


def _describe_snapshot(space: Workspace, scan: Scan) -> SnapshotInfo:
    digest = blake3()
    for key, document in sorted(scan.documents.items()):
        digest.update(ascii((key, document.title, document.body)).encode())
    contents = space.contents()
    return SnapshotInfo(
        origins=contents.origins,
        documents=len(scan.documents),
        scopes=Counter(scope for scope, _ in scan.documents),
        left_behind=scan.left_behind,
        faults=scan.faults,
        digest=digest.hexdigest(16),
    )
