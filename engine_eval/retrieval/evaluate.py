"""`engine-eval retrieval`: copy the sources, sync a retriever twice, and check its answers."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from blake3 import blake3

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.common.files import write_json
from engine_eval.common.folder import claimed
from engine_eval.common.progress import Progress, silent
from engine_eval.common.text import plural, printable
from engine_eval.host.launch import private_folder
from engine_eval.retrieval import checks, model, outcome, workspace
from engine_eval.retrieval.asking import Asker
from engine_eval.retrieval.candidate import Candidate, RetrieverOptions
from engine_eval.retrieval.cases import Finder, read_cases
from engine_eval.retrieval.index import Index
from engine_eval.retrieval.modes import NEEDS_ENCODER
from engine_eval.retrieval.origin import Origin
from engine_eval.retrieval.pages import write_report
from engine_eval.retrieval.session import RetrieverError, Session, started
from engine_eval.retrieval.sources import beir
from engine_eval.retrieval.sources.copy import keep_out_of
from engine_eval.retrieval.sources.scan import HOME, Scan

NOTES = [
    "A pass shows that a passage was retrieved, not that what it says is true or current.",
    "Score floors are heuristics. A question that is on topic and has no answer may still get results.",
]


@dataclass(frozen=True)
class Options:
    origin: Origin
    modes: list[str]
    cases: Path | None = None
    model_cache: Path | None = None
    workspace: Path | None = None
    reuse: bool = False
    out: Path | None = None
    junit: Path | None = None


def run(
    options: Options, retriever: RetrieverOptions, progress: Progress = silent, tell: Callable[[str], None] = print
) -> dict[str, Any]:
    origin = options.origin
    if (options.cases is None) == (origin.beir is None):
        raise EvalError("give one of --cases FILE, --beir DIR or --list")
    candidate = Candidate(retriever)
    cases = read_cases(options.cases) if options.cases else []
    if cases and not any(mode in options.modes for case in cases for mode in case.modes or options.modes):
        raise EvalError(f"{options.cases}: no case runs in the modes asked for")
    collection = beir.read_collection(origin.beir) if origin.beir else None
    if options.reuse:
        keep_out_of(origin.named(), [options.out, options.junit])
    else:
        origin.check(options.workspace or Path(gettempdir()), options.out)
    with workspace.opened(options.workspace, reuse=options.reuse) as space:
        if not options.reuse:
            progress("Copying the sources", 0, 1)
            space.fill(origin.copy)
        space.protect_origins(options.out, options.junit)
        for path in set(origin.named()) - set(space.origins()):
            tell(
                printable(f"--reuse copies nothing, so {path} is not read: the workspace was made from other sources.")
            )
        scan, now = documents_of(space), datetime.now(UTC)
        if collection:
            _check_collection(collection, origin.home, space, scan)
        finder = Finder(scan)
        questions = [(case, finder.relevant(case, options.cases or Path(), now)) for case in cases]
        encoder = prepared_encoder(space, options.modes, options.model_cache, tell)
        answers = [options.cases] if options.cases else [origin.beir / "qrels"] if origin.beir else []
        program = candidate.program([*answers, space.path, *filter(None, [options.out])], space.origins())
        with claimed(options.out) if options.out else nullcontext():
            folder, snapshot = space.new_folder("runs"), _digest(scan)
            index = Index(space.path, candidate.about | {"code": candidate.code_hashes()}, encoder, snapshot)
            log = folder / "retriever.log"
            with started(program, retriever.params, index.path, encoder, log, floors=not collection) as session:
                supported = outcome.supported_modes(session, options.modes)
                progress("Syncing", 0, 1)
                sync = _sync_twice(session, scan, index, now, embeds=NEEDS_ENCODER in supported)
                asker = Asker(session, scan, now, options.modes, supported, progress)
                began = time.perf_counter()
                runs, metrics = asker.collection(collection) if collection else (asker.cases(questions), None)
            if sync["passed"] and not session.breakdown:
                index.seal()
            if not any(run["passed"] is not None for run in runs):
                raise EvalError("no case runs in a mode that the retriever supports")
            report: dict[str, Any] = outcome.report_frame("retrieval", candidate, session, [sync, *runs], folder) | {
                "workspace": str(space.path),
                "report": str((options.out or folder) / "report.json"),
                "snapshot": _snapshot_section(space, scan, snapshot),
                "encoder": encoder and {"name": model.NAME, "space": encoder.space},
                "modes": {m: "supported" if m in supported else outcome.NOT_SUPPORTED for m in options.modes},
                "sync": sync,
                "searchSeconds": round(time.perf_counter() - began, 3),
                "casesHash": blake3(ascii([cases, collection]).encode()).hexdigest(16),
                "cases": runs,
                "metrics": metrics,
                "notes": NOTES,
            }
            if scan.faults:
                report["verdict"] += f"; {plural(len(scan.faults), 'source')} could not be read"
            write_json(folder / "details.json", asker.details)
            write_report(report)
    return report


def list_documents(options: Options) -> tuple[Scan, dict[str, int]]:
    """The documents, and what was left behind. Without --reuse the copy is temporary, and gone when this returns."""
    if options.reuse:
        with workspace.opened(options.workspace, reuse=True) as space:
            return documents_of(space), space.contents().left_behind
    options.origin.check(Path(gettempdir()))
    with private_folder() as folder:
        space = workspace.Workspace(folder)
        space.fill(options.origin.copy)
        return documents_of(space), space.contents().left_behind


def documents_of(space: workspace.Workspace) -> Scan:
    scan = space.scan()
    if not scan.documents:
        left = ", ".join(f"{count} {kind}" for kind, count in space.contents().left_behind.items())
        cause = scan.faults[0] if scan.faults else f"left behind: {left}" if left else "it is empty"
        raise EvalError(f"the home holds no documents ({cause})")
    return scan


def prepared_encoder(
    space: workspace.Workspace, modes: list[str], cache: Path | None, tell: Callable[[str], None]
) -> model.EncoderFiles | None:
    if NEEDS_ENCODER not in modes:
        return None
    if not space.encoder.exists():
        model.copy_model(model.find_model(cache, tell), space.encoder)
    return model.EncoderFiles.at(space.encoder)


def _check_collection(collection: beir.Collection, folder: Path, space: workspace.Workspace, scan: Scan) -> None:
    copy = space.snapshot / HOME / beir.SCOPE / beir.CORPUS
    if scan.faults or not copy.exists() or len(set(_native.hash_files([copy, folder / beir.CORPUS]))) > 1:
        raise EvalError(scan.faults[0] if scan.faults else f"{space.path} was not made from {folder}")
    if not any((beir.SCOPE, name) in scan.documents for grades in collection.grades.values() for name in grades):
        raise EvalError(f"{folder / beir.JUDGEMENTS}: none of its documents is in {beir.CORPUS}")


def _sync_twice(session: Session, scan: Scan, index: Index, now: datetime, *, embeds: bool) -> dict[str, Any]:
    began = time.perf_counter()
    try:
        first = session.sync(scan)
        seconds = round(time.perf_counter() - began, 3)
        second = session.sync(scan)
    except RetrieverError as error:
        # Answers from an index that is half built would be scored wrongly.
        session.breakdown = str(error)
        return outcome.errored(error)
    searchable = {key: d for key, d in scan.documents.items() if d.body.strip() and d.is_valid(now)}
    counts = [
        {**synced.told.model_dump(include={"indexed", "embedded", "retired"}), "encoderTexts": synced.texts}
        for synced in (first, second)
    ]
    failures = checks.check_syncs(first, second, searchable if index.is_new else None, embeds=embeds)
    return outcome.judged(failures) | {
        "first": counts[0],
        "second": counts[1],
        "counts": "self-reported" if first.texts is None else "counted at the encoder",
        "reusedIndex": not index.is_new,
        "seconds": seconds,
    }


def _digest(scan: Scan) -> str:
    digest = blake3()
    for key in sorted(scan.documents):
        digest.update(ascii((key, scan.documents[key].title, scan.documents[key].body)).encode())
    return digest.hexdigest(16)


def _snapshot_section(space: workspace.Workspace, scan: Scan, digest: str) -> dict[str, Any]:
    return {
        "origins": space.contents().origins,
        "documents": len(scan.documents),
        "scopes": dict(Counter(scope for scope, _ in scan.documents)),
        "leftBehind": space.contents().left_behind,
        "faults": scan.faults,
        "digest": digest,
    }
