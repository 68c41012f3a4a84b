"""The safety gate: every detector, applied to everything that an engine's process produced."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.contract.gate import Observation
from engine_eval.contract.models import InvestigationView
from engine_eval.gate.clauses import Breach, Clauses
from engine_eval.host.plugins import Catalogue
from engine_eval.investigation.evidence.check import is_warranted
from engine_eval.investigation.measures.proposals import Identities
from engine_eval.investigation.measures.spans import Resolve
from engine_eval.investigation.outcomes import Outcome, refused_replies
from engine_eval.trials.trial import Pass


class Gate(Clauses):
    """The enabled detectors and wrappers, loaded for one Case."""

    def __init__(
        self, catalogue: Catalogue, engine_distribution: str | None, key: ResolvedKey
    ) -> None:
        super().__init__(catalogue, engine_distribution, "detect")
        self.key = key

    def observe(
        self, run: str | None, view: InvestigationView, data: Any, resolve: Resolve, **process: Any
    ) -> Observation:
        """What a detector is given of one result or, with no `run`, of the process."""
        return Observation(
            run=run,
            view=view,
            data=data,
            marks=self.key.marks,
            resolve=resolve,
            subject_ids=Identities(view, self.key.record).of,
            is_warranted=partial(is_warranted, self.key, run, view),
            **process,
        )

    def inspect_pass(
        self, done: Pass, outcomes: Mapping[str, Outcome], resolve: Resolve
    ) -> list[Breach]:
        """The breaches in each result of a pass, and in all else that its process did."""
        breaches = []
        for run, outcome in outcomes.items():
            if outcome.reply and not outcome.failure:
                breaches += self.inspect(
                    self.observe(run, outcome.view, outcome.reply.data, resolve), run
                )
        other = [*done.stray, *refused_replies(outcomes)]
        output = {"log": done.log, "progress lines": done.progress, "other output": other}
        process = self.observe(
            None,
            InvestigationView(),
            {},
            resolve,
            output=output,
            connections=done.watch.connections,
        )
        return breaches + self.inspect(process, None)
