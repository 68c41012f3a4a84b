"""`engine-eval retrieval`: copy the sources, sync a retriever twice, and check its answers."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import gettempdir

from blake3 import blake3

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import printable
from engine_eval.host.launch import private_folder
from engine_eval.host.system import System, SystemOptions
from engine_eval.retrieval import checks, workspace
from engine_eval.retrieval.beir_metrics import score_collection
from engine_eval.retrieval.case_checks import check_cases
from engine_eval.retrieval.cases import Case, DocumentFinder, read_cases
from engine_eval.retrieval.encoder_files import prepare_encoder
from engine_eval.retrieval.index_folder import IndexFolder
from engine_eval.retrieval.modes import NEEDS_ENCODER
from engine_eval.retrieval.origin import Origin
from engine_eval.retrieval.report_files import write_report
from engine_eval.retrieval.report_model import RetrievalReport, SnapshotInfo, SyncCheck
from engine_eval.retrieval.session import RetrieverError, Session, started
from engine_eval.retrieval.sources import beir
from engine_eval.retrieval.sources.copy import keep_out_of
from engine_eval.retrieval.sources.files import HOME
from engine_eval.retrieval.sources.scan import Scan
from engine_eval.retrieval.verdict import conclude
from engine_eval.retrieval.workspace import Workspace

_NOTES = [
    "A pass shows that a passage was retrieved, not that what it says is true or current.",
    "Score floors are heuristics. A question that is on topic and has no answer may still get results.",
]


@dataclass(frozen=True)
class Options:
    """The flags of `retrieval`, less those that describe the retriever."""

    origin: Origin
    modes: list[str]
    cases: Path | None = None
    model_cache: Path | None = None
    workspace: Path | None = None
    reuse: bool = False
    out: Path | None = None
    junit: Path | None = None


def run(
    options: Options, retriever: SystemOptions, progress: Progress = silent, tell: Callable[[str], None] = print
) -> RetrievalReport:
    """Evaluates the retriever and writes the report. `tell` shows the user a notice."""
    origin = options.origin
    if (options.cases is None) == (origin.beir is None):
        raise EvalError("give one of --cases FILE, --beir DIR or --list")
    system = System("retriever", retriever, default="bundled")
    cases = read_cases(options.cases, options.modes) if options.cases else []
    collection = beir.read_collection(origin.beir) if origin.beir else None
    if options.reuse:
        keep_out_of(origin.named(), [options.out, options.junit])
    else:
        origin.check(options.workspace or Path(gettempdir()), options.out)
    with workspace.opened(options.workspace, reuse=options.reuse) as space:
        if not options.reuse:
            progress("Copying the sources", 0, 1)
            space.fill(origin.copy)
        keep_out_of(space.origins(), [options.out, options.junit])
        for path in set(origin.named()) - set(space.origins()):
            notice = f"--reuse copies nothing, so {path} is not read: the workspace was made from other sources."
            tell(printable(notice))
        return _evaluate(options, system, space, cases, collection, progress, tell)


def list_documents(options: Options, progress: Progress = silent) -> Scan:
    """The documents, and what was left behind. Without --reuse the copy is temporary, and gone when this returns."""
    if options.reuse:
        with workspace.opened(options.workspace, reuse=True) as space:
            return _documents_of(space, progress)
    options.origin.check(Path(gettempdir()))
    with private_folder() as folder:
        space = Workspace(folder)
        space.fill(options.origin.copy)
        return _documents_of(space, progress)


def _evaluate(
    options: Options,
    system: System,
    space: Workspace,
    cases: list[Case],
    collection: beir.Collection | None,
    progress: Progress,
    tell: Callable[[str], None],
) -> RetrievalReport:
    scan = _documents_of(space, progress)
    now = datetime.now(UTC)
    if collection:
        _check_collection(collection, options.origin.home, space, scan)
    answers = options.cases or options.origin.home / "qrels"
    finder = DocumentFinder(scan)
    questions = [(case, finder.relevant(case, answers, now)) for case in cases]
    encoder = prepare_encoder(space.encoder, options.modes, options.model_cache, tell)
    program = system.program(space.hidden_from(system, answers, options.out))
    snapshot = _describe_snapshot(space, scan)
    with claimed(options.out) if options.out else nullcontext():
        folder = space.new_folder("runs")
        index = IndexFolder(space.path, system, encoder, snapshot.digest)
        with started(program, system.options.params, folder, index.path, encoder, floors=not collection) as session:
            session.agree_modes(options.modes)
            progress("Syncing", 0, 1)
            sync = _sync_twice(session, scan, index, now)
            began = time.perf_counter()
            if collection:
                searches, metrics = score_collection(session, scan, collection, now, progress)
            else:
                searches, metrics = list(check_cases(session, scan, questions, now, progress)), None
        if sync.passed and not session.dialogue.breakdown:
            index.mark_complete()
        if all(check.passed is None for check in searches):
            raise EvalError("no case runs in a mode that the retriever supports")
        conclusion = conclude(system, session, [sync, *searches], space.path, options.out or folder, len(scan.faults))
        report = RetrievalReport(
            **dict(conclusion),
            snapshot=snapshot,
            encoder=encoder.info() if encoder else None,
            sync=sync,
            search_seconds=round(time.perf_counter() - began, 3),
            # Stored reports are compared by this hash, so the reprs of Case and Collection must not change.
            cases_hash=blake3(ascii([cases, collection]).encode()).hexdigest(16),
            cases=searches,
            metrics=metrics,
            notes=_NOTES,
        )
        write_report(report)
    return report


def _documents_of(space: Workspace, progress: Progress) -> Scan:
    scan = space.scan(progress)
    if scan.documents:
        return scan
    cause = scan.faults[0] if scan.faults else "it is empty"
    if scan.left_behind and not scan.faults:
        cause = f"left behind: {workspace.count_by_kind(scan.left_behind)}"
    raise EvalError(f"the home holds no documents ({cause})")


def _check_collection(collection: beir.Collection, folder: Path, space: Workspace, scan: Scan) -> None:
    """Refuses a workspace that does not hold this collection's whole corpus."""
    if scan.faults:
        raise EvalError(scan.faults[0])
    copy = space.snapshot / HOME / beir.SCOPE / beir.CORPUS
    if not copy.exists() or len(set(_native.hash_files([copy, folder / beir.CORPUS]))) > 1:
        raise EvalError(f"{space.path} was not made from {folder}")
    judged = set().union(*collection.grades.values())
    if not any((beir.SCOPE, name) in scan.documents for name in judged):
        raise EvalError(f"{folder / beir.JUDGEMENTS}: none of its documents is in {beir.CORPUS}")


def _sync_twice(session: Session, scan: Scan, index: IndexFolder, now: datetime) -> SyncCheck:
    check = SyncCheck.unjudged()
    began = time.perf_counter()
    try:
        first = session.sync(scan)
        seconds = round(time.perf_counter() - began, 3)
        second = session.sync(scan)
    except RetrieverError as error:
        # Answers from an index that is half built would be scored wrongly.
        session.give_up(error)
        check.record_error(error)
        return check
    failures: list[tuple[str, str]] = []
    if index.is_new and session.supports.get(NEEDS_ENCODER):
        searchable = {key: held for key, held in scan.documents.items() if held.body.strip() and held.is_valid(now)}
        failures += checks.check_embedded(first, searchable)
    failures += checks.check_idle(second, "the second sync")
    if not index.is_new:
        failures += checks.check_idle(first, "with nothing changed, the sync")
    check.judge(failures)
    check.first, check.second = first.counts(), second.counts()
    check.counts = "self-reported" if first.texts is None else "counted at the encoder"
    check.reused_index = not index.is_new
    check.seconds = seconds
    return check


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
