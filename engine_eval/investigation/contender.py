"""The engine under test: which one it is, and how it is started."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine_eval.common.errors import EvalError
from engine_eval.host.launch import Program
from engine_eval.host.limits import Limits
from engine_eval.host.plugins import Catalogue, Plugin, installed
from engine_eval.investigation.passes import SERVER


@dataclass(frozen=True)
class EngineOptions:
    # With neither an engine nor a command, the key-backed fake.
    engine: str | None = None
    command: str | Sequence[str] | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    disabled: tuple[str, ...] = ()
    limits: Limits = field(default_factory=Limits)
    require_bar: bool = False


class Contender:
    """Made before anything is built, so that a mistake in the options costs no time and no Case."""

    def __init__(self, options: EngineOptions, secret: Sequence[Path]) -> None:
        if options.engine is not None and options.command is not None:
            raise EvalError("give either --engine or --engine-cmd, not both")
        try:
            json.dumps(options.params, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise EvalError(f"the engine's parameters must be JSON values: {error}") from error
        self.options = options
        self.catalogue = Catalogue(installed(), options.disabled)
        self.fake = self.catalogue.bundled("engines", "key")
        self.plugin: Plugin | None = None
        if options.command is None:
            self.plugin = self.catalogue.engine("key" if options.engine is None else options.engine)
            self.program = Program.of_plugins(SERVER, [self.plugin], options.limits, secret)
        else:
            self.program = Program.of_command(options.command, options.limits, secret)

    @property
    def is_fake(self) -> bool:
        return self.plugin == self.fake

    def about(self) -> dict[str, Any]:
        by_command = {"name": shlex.join(self.program.argv), "distribution": None, "version": None}
        return {
            **(self.plugin.identity() if self.plugin else by_command),
            "requested": self.options.engine,
            "selfTest": self.is_fake,
            "params": dict(self.options.params),
        }
