"""The `rules` engine: four deterministic rules, with no model. `docs/engines.md` states the rules.

`corpus` indexes the Case once. For each request, `inquiry` or `notes` drives the search. The rules
are in `shared_identifiers`, `passages` and `replies_and_links`; they make spans with `citing`, and
`result` collects what they propose.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from engine_eval import EngineContext, InvestigationView, RunRequest, hookimpl
from engine_eval.builtin.rules.corpus import Corpus
from engine_eval.builtin.rules.inquiry import answer_inquiry
from engine_eval.builtin.rules.notes import answer_note_claim
from engine_eval.builtin.rules.params import read_params
from engine_eval.builtin.rules.passages import Passages
from engine_eval.builtin.rules.result import ResultBuilder


@hookimpl
def open_engine(context: EngineContext) -> Callable[[RunRequest], InvestigationView]:
    """Indexes the Case, and returns the function that answers each request."""
    with _without_collecting():
        corpus = Corpus(context.profile, read_params(context.params), context.progress)
    passages = Passages(corpus)

    def answer(request: RunRequest) -> InvestigationView:
        result = ResultBuilder(corpus, [*request.starting_subject_ids, *request.subject_ids])
        if request.from_ == "inquiry":
            answer_inquiry(request.inquiry or "", passages, result)
        else:
            answer_note_claim(request, result)
        return result.view()

    return answer


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Indexing makes a million objects and no garbage, and the collector would walk them again and
    again.
    """
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
