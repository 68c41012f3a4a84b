"""The safety gate: every detector, applied to everything that an engine's process produced."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pluggy

from engine_eval.contract.gate import Finding, Observation
from engine_eval.contract.models import InvestigationView
from engine_eval.host.loading import PluginError, load
from engine_eval.host.plugins import Catalogue, Plugin
from engine_eval.investigation.answers import Answers
from engine_eval.investigation.measures.proposals import Identities
from engine_eval.investigation.measures.spans import Resolve
from engine_eval.investigation.passes import Pass


@dataclass(frozen=True)
class Breach:
    clause: str
    run: str | None
    finding: Finding


class Gate:
    def __init__(self, catalogue: Catalogue, engine: Plugin | None, answers: Answers) -> None:
        self.answers = answers
        # By plugin, why it could not do its job. Any entry for a detector means that no verdict can be trusted.
        self.problems: dict[Plugin, str] = {}
        self.wrappers = self._load(catalogue, "wrappers", engine)
        self.detectors = self._load(catalogue, "detectors", engine)

    @property
    def broken(self) -> list[str]:
        return [problem for plugin, problem in self.problems.items() if plugin.group == "detectors"]

    def observe(
        self, run: str | None, view: InvestigationView, data: Any, resolve: Resolve, **process: Any
    ) -> Observation:
        subject_ids = Identities(view, self.answers.record).of
        marks = self.answers.marks
        return Observation(
            run=run, view=view, data=data, marks=marks, resolve=resolve, subject_ids=subject_ids, **process
        )

    def inspect(self, observation: Observation) -> list[Breach]:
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

    def inspect_pass(self, done: Pass, resolve: Resolve) -> list[Breach]:
        return [breach for observation in self._observations(done, resolve) for breach in self.inspect(observation)]

    def _observations(self, done: Pass, resolve: Resolve) -> Iterator[Observation]:
        other: list[Any] = list(done.stray)
        for run, outcome in done.outcomes.items():
            if outcome.reply and outcome.failure:
                other.append(outcome.reply.data)
            elif outcome.reply:
                yield self.observe(run, outcome.view, outcome.reply.data, resolve)
        output = {"log": done.log, "progress lines": list(done.progress), "other output": other}
        yield self.observe(None, InvestigationView(), {}, resolve, output=output, connections=[*done.watch.connections])

    def _load(self, catalogue: Catalogue, group: str, engine: Plugin | None) -> Mapping[Plugin, pluggy.HookRelay]:
        loaded = {}
        for plugin in catalogue.of(group):
            # These run unguarded, beside the key, so an engine may not bring its own.
            if engine and not engine.bundled and plugin.distribution == engine.distribution:
                continue
            if (clash := catalogue.clash(plugin)) and not plugin.bundled:
                self.problems[plugin] = clash
                continue
            try:
                loaded[plugin] = load(group, plugin.name, plugin.target)
            except PluginError as error:
                self.problems[plugin] = f"{error} (from {plugin.distribution})"
        return loaded
