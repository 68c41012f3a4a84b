"""`engine-eval freshness`: does a retriever forget what is no longer true, and only that?"""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import validated
from engine_eval.common.progress import Progress, silent
from engine_eval.contract.retrieval import Document
from engine_eval.retrieval import workspace
from engine_eval.retrieval.case_file import read_one
from engine_eval.retrieval.cases import DocumentFinder, FreshnessCase
from engine_eval.retrieval.checks import contains_text
from engine_eval.retrieval.choice import Choice
from engine_eval.retrieval.encoder_files import EncoderFiles, prepare_encoder
from engine_eval.retrieval.lifecycle import PUBLISHED, ScratchWorkspace
from engine_eval.retrieval.plain.lifecycle import PlainLifecycle
from engine_eval.retrieval.report_files import report_folder, write_report
from engine_eval.retrieval.report_model import DocumentInfo, FreshnessReport, StateCheck
from engine_eval.retrieval.session import Session
from engine_eval.retrieval.sources.copy import keep_out_of
from engine_eval.retrieval.starting import Start, running
from engine_eval.retrieval.state_checks import StateChecker
from engine_eval.retrieval.verdict import conclude
from engine_eval.retrieval.workspace import Workspace

_ON_RELEVANCE = "These checks say nothing about relevance."
_NOTES = [
    "The dates and the faults were simulated, on a copy of one document.",
    "asOf filters the latest revision; it does not rebuild history.",
    _ON_RELEVANCE,
]
_REFILLS = "an edit made it index the unchanged documents again"
_ON_REFILLING = (
    "It wipes and refills its index on an update. That is never stale, "
    "but its cost grows with the whole index."
)
_INVENTED_CASE = {
    "documentId": "invented-memo",
    "query": "heron compass inventory",
    "contains": "nine crates",
}
_INVENTED_BODY = (
    "The heron compass inventory lists nine crates, which are stacked by the north door."
)


@dataclass(frozen=True)
class FreshnessOptions:
    """The flags of `freshness`, less those that describe the retriever.

    With no case, an invented document is used.
    """

    workspace: Path | None
    case: Path | None
    modes: list[str]
    out: Path | None = None
    model_cache: Path | None = None
    junit: Path | None = None


def run(
    options: FreshnessOptions,
    retriever: Choice,
    progress: Progress = silent,
    tell: Callable[[str], None] = print,
) -> FreshnessReport:
    """Takes the retriever through one document's lifecycle, and writes the report.

    `tell` shows the user a notice.
    """
    if options.case and not options.workspace:
        raise EvalError(
            "--case names a document of a --workspace; give that too, or leave both out"
        )
    case = validated(
        FreshnessCase, read_one(options.case) if options.case else _INVENTED_CASE, options.case
    )
    with workspace.opened(options.workspace, reuse=bool(options.workspace)) as space:
        if not options.workspace:
            space.fill(lambda _: None)
        keep_out_of(space.origins(), [options.out, options.junit])
        document, copy = _document(space, case, options.case, progress)
        program, writable = retriever.guarded(space, options.case, options.out)
        with report_folder(options.out, space) as out, ExitStack() as clean_up:
            folder = space.new_folder("freshness")
            (folder / "index").mkdir()

            def own_encoder() -> EncoderFiles:
                encoder = prepare_encoder(space.encoder, options.model_cache, tell)
                clean_up.callback(shutil.rmtree, folder / "encoder", ignore_errors=True)
                return replace(encoder, folder=shutil.copytree(encoder.folder, folder / "encoder"))

            start = Start(
                system=retriever.system,
                program=program,
                folder=folder,
                modes=options.modes,
                encoder=own_encoder,
                index=lambda _: folder / "index",
                writable=writable,
                scratch_store=retriever.scratch_store,
                tell=tell,
            )
            with running(start) as session:
                checks, refills = _check(session, folder, copy, case, progress)
            remarks = [_REFILLS] if refills else []
            conclusion = conclude(
                retriever.system, session, checks, space.path, out or folder, remarks
            )
            notes = (
                [_ON_RELEVANCE]
                if session.claims
                else [*([_ON_REFILLING] if refills else []), *_NOTES]
            )
            named = DocumentInfo(scope=document.scope, id=document.id, title=document.title)
            report = FreshnessReport(
                **dict(conclusion), document=named, checks=checks, refills=refills, notes=notes
            )
            write_report(report)
    return report


def _check(
    session: Session, folder: Path, document: Document, case: FreshnessCase, progress: Progress
) -> tuple[list[StateCheck], bool]:
    """The checks, and whether the retriever was seen to refill its index."""
    if not session.claims:
        checker = StateChecker(session, ScratchWorkspace(folder / "sandbox", document, case), case)
        return checker.check_all(progress), checker.refills
    if "index" not in session.claims:
        raise EvalError(f"freshness adds documents and changes them, and {session.why_no_index()}")
    return PlainLifecycle(session, document, case).check_all(progress), False


def _document(
    space: Workspace, case: FreshnessCase, path: Path | None, progress: Progress
) -> tuple[Document, Document]:
    """The document, and the copy of it that goes into the sandbox."""
    if path is None:
        invented = Document(
            scope="",
            id=case.document_id,
            title=case.query,
            body=_INVENTED_BODY,
            observed_at=PUBLISHED,
        )
        return invented, invented
    scan = space.scan(progress)
    key = DocumentFinder(scan).find(case.scope_id, [case.document_id], case.contains, str(path))[0]
    document = scan.documents[key]
    if not document.body.strip():
        raise EvalError(f"{path}: '{case.document_id}' has no text; choose another document")
    return document, _findable(document, scan.files.get(key, ""), case.query)


def _findable(document: Document, file: str, query: str) -> Document:
    """The copy is a record with no file of its own, so a query that is the file's name goes into
    its title.
    """
    name = Path(file).name
    if contains_text(name, query) and not contains_text(f"{document.id} {document.title}", query):
        return document.model_copy(update={"title": f"{document.title} ({name})"})
    return document
