"""Gives a retriever its documents, and checks what it does with them."""

import time
from datetime import datetime

from engine_eval.retrieval import checks
from engine_eval.retrieval.index_folder import IndexFolders
from engine_eval.retrieval.modes import NEEDS_ENCODER
from engine_eval.retrieval.plain.retriever import PlainRetriever
from engine_eval.retrieval.report_model import SyncCheck, SyncCounts
from engine_eval.retrieval.session import RetrieverError, Session
from engine_eval.retrieval.sources.scan import Scan


def index_once(session: Session, retriever: PlainRetriever) -> SyncCheck:
    """For a plain retriever.

    One with no `index` has its documents already, and the check is not supported.
    """
    check, began = SyncCheck.unjudged(), time.perf_counter()
    if "index" in session.claims:
        try:
            check.first = SyncCounts(
                indexed=retriever.index(), embedded=0, retired=0, encoder_texts=None
            )
        except RetrieverError as error:
            return _given_up(session, error)
        check.judge([])
        check.seconds, check.reused_index = round(time.perf_counter() - began, 3), False
    return check


def sync_twice(session: Session, scan: Scan, now: datetime, index: IndexFolders) -> SyncCheck:
    """The first sync must embed what is new, and the second must do nothing."""
    began = time.perf_counter()
    try:
        first = session.sync(scan)
        seconds = round(time.perf_counter() - began, 3)
        second = session.sync(scan)
    except RetrieverError as error:
        return _given_up(session, error)
    failures: list[tuple[str, str]] = []
    if index.is_new and session.supports.get(NEEDS_ENCODER):
        searchable = {
            key: held
            for key, held in scan.documents.items()
            if held.body.strip() and held.is_valid(now)
        }
        failures += checks.check_embedded(first, searchable)
    failures += checks.check_idle(second, "the second sync")
    if index.is_current:
        failures += checks.check_idle(first, "with nothing changed, the sync")
    check = SyncCheck.unjudged()
    check.judge(failures)
    check.first, check.second = first.counts(), second.counts()
    check.counts = "self-reported" if first.texts is None else "counted at the encoder"
    check.reused_index = not index.is_new
    check.seconds = seconds
    return check


def _given_up(session: Session, error: RetrieverError) -> SyncCheck:
    """Answers from an index that is half built would be scored wrongly."""
    session.give_up(error)
    check = SyncCheck.unjudged()
    check.record_error(error)
    return check
