"""The `rules` engine: four deterministic rules, with no model."""

from collections.abc import Callable

from engine_eval import EngineContext, InvestigationView, RunRequest, hookimpl
from engine_eval.builtin.rules.corpus import Corpus
from engine_eval.builtin.rules.inquiry import answer_inquiry
from engine_eval.builtin.rules.notes import answer_note_claim
from engine_eval.builtin.rules.params import read_params
from engine_eval.builtin.rules.passages import Passages
from engine_eval.builtin.rules.result import Result


@hookimpl
def open_engine(context: EngineContext) -> Callable[[RunRequest], InvestigationView]:
    corpus = Corpus(context.profile, read_params(context.params), context.progress)
    passages = Passages(corpus)

    def answer(request: RunRequest) -> InvestigationView:
        result = Result(corpus, [*request.starting_subject_ids, *request.subject_ids])
        if request.from_ == "inquiry":
            answer_inquiry(request.inquiry or "", passages, result)
        else:
            answer_note_claim(request, result)
        return result.view()

    return answer
