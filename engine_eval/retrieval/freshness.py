"""`engine-eval freshness`: does a retriever forget what is no longer true, and only that?"""

import shutil
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.common.errors import EvalError
from engine_eval.common.files import read_json, validated
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.contract.retrieval import Document
from engine_eval.host.system import System, SystemOptions
from engine_eval.retrieval import workspace
from engine_eval.retrieval.cases import DocumentFinder, FreshnessCase
from engine_eval.retrieval.checks import contains_text
from engine_eval.retrieval.encoder_files import prepare_encoder
from engine_eval.retrieval.lifecycle import Sandbox
from engine_eval.retrieval.report_files import write_report
from engine_eval.retrieval.report_model import DocumentInfo, FreshnessReport
from engine_eval.retrieval.session import started
from engine_eval.retrieval.sources.copy import keep_out_of
from engine_eval.retrieval.state_checks import StateChecker
from engine_eval.retrieval.verdict import conclude

_NOTES = [
    "The dates and the faults were simulated, on a copy of one document.",
    "asOf filters the latest revision; it does not rebuild history.",
    "These checks say nothing about relevance.",
]


@dataclass(frozen=True)
class Options:
    """The flags of `freshness`, less those that describe the retriever."""

    workspace: Path
    case: Path
    modes: list[str]
    out: Path | None = None
    model_cache: Path | None = None
    junit: Path | None = None


def run(
    options: Options, retriever: SystemOptions, progress: Progress = silent, tell: Callable[[str], None] = print
) -> FreshnessReport:
    """Takes the retriever through one document's lifecycle, and writes the report. `tell` shows the user a notice."""
    system = System("retriever", retriever, default="bundled")
    case = validated(FreshnessCase, read_json(options.case), options.case)
    with workspace.opened(options.workspace, reuse=True) as space:
        keep_out_of(space.origins(), [options.out, options.junit])
        scan = space.scan(progress)
        key = DocumentFinder(scan).find(case.scope_id, [case.document_id], case.contains, str(options.case))[0]
        document = scan.documents[key]
        if not document.body.strip():
            raise EvalError(f"{options.case}: '{case.document_id}' has no text; choose another document")
        encoder = prepare_encoder(space.encoder, options.modes, options.model_cache, tell)
        program = system.program(space.hidden_from(system, options.case, options.out))
        with claimed(options.out) if options.out else nullcontext(), ExitStack() as clean_up:
            folder = space.new_folder("freshness")
            sandbox = Sandbox(folder / "sandbox", _findable(document, scan.files.get(key, ""), case.query), case)
            (folder / "index").mkdir()
            if encoder:
                encoder = replace(encoder, folder=shutil.copytree(encoder.folder, folder / "encoder"))
                clean_up.callback(shutil.rmtree, encoder.folder)
            with started(program, retriever.params, folder, folder / "index", encoder) as session:
                session.agree_modes(options.modes)
                checks = StateChecker(session, sandbox, case).check_all(progress)
            conclusion = conclude(system, session, checks, space.path, options.out or folder)
            named = DocumentInfo(scope=document.scope, id=document.id, title=document.title)
            report = FreshnessReport(**dict(conclusion), document=named, checks=checks, notes=_NOTES)
            write_report(report)
    return report


def _findable(document: Document, file: str, query: str) -> Document:
    """The copy is a record with no file of its own, so a query that is the file's name goes into its title."""
    name = Path(file).name
    if contains_text(name, query) and not contains_text(f"{document.id} {document.title}", query):
        return document.model_copy(update={"title": f"{document.title} ({name})"})
    return document
