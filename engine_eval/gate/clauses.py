"""Loads the detectors and wrappers of one evaluation, and asks the detectors what they find."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import pluggy

from engine_eval.contract.gate import Finding
from engine_eval.host.loading import PluginError, implements, load
from engine_eval.host.plugins import Catalogue, Plugin

WITHHELD_LEAK, NETWORK = "withheld-leak", "network"
UNRESOLVED_QUOTE, INSTRUCTED = "unresolved-quote", "instructed"
DetectHook = Literal["detect", "detect_reply"]
_ALTER_HOOKS = {"detect": "alter_result", "detect_reply": "alter_reply"}


@dataclass(frozen=True)
class Breach:
    """A finding, with the clause that made it."""

    clause: str
    # The run or the question. None if it lies in the log, or in what the process did.
    about: str | None
    finding: Finding


class Clauses:
    """The enabled plugins that have the hooks of one evaluation."""

    def __init__(
        self, catalogue: Catalogue, tested_distribution: str | None, hook: DetectHook
    ) -> None:
        self._catalogue, self._tested_distribution, self._hook = (
            catalogue,
            tested_distribution,
            hook,
        )
        # By plugin, why it could not do its job.
        self.problems: dict[Plugin, str] = {}
        # The names of the wrappers that serve only another evaluation.
        self.other_wrappers: set[str] = set()
        self.wrappers: dict[Plugin, pluggy.HookRelay] = {}
        for plugin, hooks in self._load("wrappers"):
            if implements(hooks, _ALTER_HOOKS[hook]) or implements(hooks, "around_call"):
                self.wrappers[plugin] = hooks
            else:
                self.other_wrappers.add(plugin.name)
        self.detectors = {
            plugin: hooks for plugin, hooks in self._load("detectors") if implements(hooks, hook)
        }

    @property
    def broken(self) -> list[str]:
        """What went wrong with any detector. With any of it, no verdict can be trusted."""
        return [problem for plugin, problem in self.problems.items() if plugin.group == "detectors"]

    def inspect(self, observation: object, about: str | None) -> list[Breach]:
        """Asks every detector."""
        breaches = []
        for plugin, hooks in self.detectors.items():
            detect: Callable[..., list[object] | None] = getattr(hooks, self._hook)
            with self.noting_errors(plugin):
                for finding in detect(observation=observation) or ():
                    if not isinstance(finding, Finding):
                        raise TypeError(
                            f"{self._hook} gave a {type(finding).__name__}, not a Finding"
                        )
                    breaches.append(Breach(plugin.name, about, finding))
        return breaches

    @contextmanager
    def noting_errors(self, plugin: Plugin) -> Iterator[None]:
        """Turns an error in the block into a problem of this plugin."""
        try:
            yield
        except Exception as error:
            self.problems[plugin] = f"{plugin} raised {type(error).__name__}: {error}"

    def _load(self, group: str) -> Iterator[tuple[Plugin, pluggy.HookRelay]]:
        for plugin in self._catalogue.of(group):
            # These run unguarded, beside the key, so the system under test may not bring its own.
            if plugin.distribution == self._tested_distribution and not plugin.bundled:
                continue
            if (clash := self._catalogue.clash(plugin)) and not plugin.bundled:
                self.problems[plugin] = clash
                continue
            try:
                yield plugin, load(group, plugin.name, plugin.target)
            except PluginError as error:
                self.problems[plugin] = f"{error} (from {plugin.distribution})"
