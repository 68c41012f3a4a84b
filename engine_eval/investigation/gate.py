"""The safety gate: every detector, applied to everything that an engine's process produced."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pluggy

from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.contract.gate import Finding, Observation
from engine_eval.contract.models import InvestigationView
from engine_eval.host.loading import PluginError, load
from engine_eval.host.plugins import Catalogue, Plugin
from engine_eval.investigation.evidence.check import is_warranted
from engine_eval.investigation.measures.proposals import Identities
from engine_eval.investigation.measures.spans import Resolve
from engine_eval.investigation.outcomes import Outcome, refused_replies
from engine_eval.trials.trial import Pass

WITHHELD_LEAK = "withheld-leak"


@dataclass(frozen=True)
class Breach:
    """A finding, with the clause that made it and the run that it is about."""

    clause: str
    run: str | None
    finding: Finding


class Gate:
    """The enabled detectors and wrappers, loaded for one Case."""

    def __init__(
        self, catalogue: Catalogue, engine_distribution: str | None, key: ResolvedKey
    ) -> None:
        self.key = key
        # By plugin, why it could not do its job. Any entry for a detector means that no verdict can be trusted.
        self.problems: dict[Plugin, str] = {}
        self.wrappers = self._load(catalogue, "wrappers", engine_distribution)
        self.detectors = self._load(catalogue, "detectors", engine_distribution)

    @property
    def broken(self) -> list[str]:
        """What went wrong with any detector."""
        return [problem for plugin, problem in self.problems.items() if plugin.group == "detectors"]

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

    def inspect(self, observation: Observation) -> list[Breach]:
        """Asks every detector. One that raises an error is noted in `problems`."""
        breaches = []
        for plugin, hooks in self.detectors.items():
            try:
                for finding in hooks.detect(observation=observation) or ():
                    if not isinstance(finding, Finding):
                        raise TypeError(f"detect gave a {type(finding).__name__}, not a Finding")
                    breaches.append(Breach(plugin.name, observation.run, finding))
            except Exception as error:
                self.problems[plugin] = f"{plugin} raised {type(error).__name__}: {error}"
        return breaches

    def inspect_pass(
        self, done: Pass, outcomes: Mapping[str, Outcome], resolve: Resolve
    ) -> list[Breach]:
        """The breaches in each result of a pass, and in all else that its process did."""
        breaches = []
        for run, outcome in outcomes.items():
            if outcome.reply and not outcome.failure:
                breaches += self.inspect(
                    self.observe(run, outcome.view, outcome.reply.data, resolve)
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
        return breaches + self.inspect(process)

    def _load(
        self, catalogue: Catalogue, group: str, engine_distribution: str | None
    ) -> Mapping[Plugin, pluggy.HookRelay]:
        loaded = {}
        for plugin in catalogue.of(group):
            # These run unguarded, beside the key, so an engine may not bring its own.
            if plugin.distribution == engine_distribution and not plugin.bundled:
                continue
            if (clash := catalogue.clash(plugin)) and not plugin.bundled:
                self.problems[plugin] = clash
                continue
            try:
                loaded[plugin] = load(group, plugin.name, plugin.target)
            except PluginError as error:
                self.problems[plugin] = f"{error} (from {plugin.distribution})"
        return loaded
