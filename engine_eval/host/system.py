"""The system under test: an engine, an agent or a retriever, as a plugin or as a command."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from blake3 import blake3
from pydantic import Field

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.contract.base import Model
from engine_eval.host import launch, program_files, source_files
from engine_eval.host.limits import Limits
from engine_eval.host.plugins import OWN_DISTRIBUTION, Catalogue, Plugin, installed, loose_plugin
from engine_eval.host.variables import without_secrets


@dataclass(frozen=True)
class SystemOptions:
    """What the user asked for: a plugin's name or a command, and how to run it."""

    name: str | None = None
    command: str | Sequence[str] | None = None
    params: Mapping[str, object] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    disabled: tuple[str, ...] = ()
    # A command runs where the user stands, so that relative paths mean what they mean to the user.
    cwd: Path = field(default_factory=Path.cwd)


class SystemInfo(Model):
    """Which system was evaluated."""

    name: str = Field(description="The plugin's name, or the command.")
    distribution: str | None = Field(
        description="The package that holds the plugin; null for a command."
    )
    version: str | None = Field(description="That package's version; null for a command.")
    params: dict[str, object] = Field(description="The parameters that it was given.")

    @property
    def is_self_test(self) -> bool:
        """Whether it is the bundled `key`, which replays the right answers."""
        return (self.distribution, self.name) == (OWN_DISTRIBUTION, "key")

    def __str__(self) -> str:
        return (
            f"{self.name} ({self.distribution} {self.version})" if self.distribution else self.name
        )


class System:
    """One engine, agent or retriever.

    Make it before any slow work, so that a mistake costs no time.
    """

    def __init__(
        self, kind: Literal["engine", "agent", "retriever"], options: SystemOptions, *, default: str
    ) -> None:
        """`default` names the plugin to use when the options give neither a name nor a command."""
        if options.name is not None and options.command is not None:
            raise EvalError(f"give either --{kind} or --{kind}-cmd, not both")
        try:
            json.dumps(options.params, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise EvalError(f"the {kind}'s parameters must be JSON values: {error}") from error
        self.options = options
        self.catalogue = Catalogue(installed(), options.disabled)
        self.plugin: Plugin | None = None
        self._argv: list[str] = []
        if kind == "retriever" and options.name and ":" in options.name:
            self.plugin = loose_plugin("retrievers", options.name, options.cwd)
        elif options.command is None:
            self.plugin = self.catalogue.choose(
                f"{kind}s", default if options.name is None else options.name
            )
        else:
            self._argv = launch.split_command(options.command, options.cwd)

    def info(self) -> SystemInfo:
        """How a report names it."""
        plugin, params = self.plugin, without_secrets(dict(self.options.params))
        assert isinstance(params, dict)
        if plugin and not plugin.is_loose:
            return SystemInfo(
                name=plugin.name,
                distribution=plugin.distribution,
                version=plugin.version,
                params=params,
            )
        # An argument may be the value of the flag before it.
        argv = [
            str(without_secrets(word, flag if flag.startswith("-") else ""))
            for flag, word in pairwise(["", *self._argv])
        ]
        name = plugin.name if plugin else shlex.join(argv)
        return SystemInfo(name=name, distribution=None, version=None, params=params)

    def code_hash(self) -> str:
        """One hash of all its source files."""
        return blake3("".join(sorted(self.code_hashes())).encode()).hexdigest(16)

    def code_hashes(self) -> list[str]:
        """The hash of each of its source files.

        Work stored for one list is not reused for another.
        """
        if self.plugin:
            return _native.hash_files(source_files.of_plugin(self.plugin))
        return _native.hash_files(source_files.of_command(self._argv, self.options.cwd))

    def needed_paths(self) -> set[Path]:
        """Where its code, its interpreter and its libraries lie."""
        if self.plugin:
            return program_files.of_plugins([self.plugin])
        return program_files.of_command(self._argv, self.options.cwd)

    def program(
        self,
        secret: Iterable[Path],
        own_servers: Iterable[tuple[str, int]] = (),
        also_read: Iterable[Path] = (),
    ) -> launch.Program:
        """How to start it under the guard, which keeps it from the `secret` paths.

        It may also reach `own_servers`, which are the runner's.
        """
        asked = self.options.limits
        limits = replace(
            asked,
            allow_connect=(*asked.allow_connect, *own_servers),
            allow_read=(*asked.allow_read, *also_read),
        )
        if self.plugin:
            program = launch.plugin_program([self.plugin], limits, secret)
            return replace(program, cwd=self.options.cwd) if self.plugin.is_loose else program
        return replace(
            launch.guarded(self._argv, self.needed_paths(), limits, secret), cwd=self.options.cwd
        )
