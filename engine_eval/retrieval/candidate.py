"""The retriever under test: which one it is, and how it is started."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine_eval import _native
from engine_eval.common.errors import EvalError
from engine_eval.host import launch, program_files
from engine_eval.host.launch import Program
from engine_eval.host.limits import Limits
from engine_eval.host.plugins import Catalogue, installed

BUNDLED = "bundled"
_SERVER = "engine_eval.host.serve_retriever"
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".sh")


@dataclass(frozen=True)
class RetrieverOptions:
    name: str | None = None
    command: str | Sequence[str] | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)


class Candidate:
    """Chosen before anything is copied."""

    def __init__(self, options: RetrieverOptions) -> None:
        if options.name is not None and options.command is not None:
            raise EvalError("give either --retriever or --retriever-cmd, not both")
        self.options = options
        self._plugin = None
        self.about: dict[str, Any] = {"distribution": None, "version": None, "params": dict(options.params)}
        if options.command is None:
            self._plugin = Catalogue(installed()).named("retrievers", BUNDLED if options.name is None else options.name)
            self.about |= self._plugin.identity()
        else:
            self.about["name"] = shlex.join(launch.split_command(options.command))

    def code_hashes(self) -> list[str]:
        """An edited retriever gets a new index."""
        if self._plugin:
            return _native.hash_files(program_files.module_files(self._plugin.target.partition(":")[0]))
        return _native.hash_files(_command_files(launch.split_command(self.options.command or ())))

    def program(self, secret: Sequence[Path], origins: Sequence[Path]) -> Program:
        """The original sources are kept from it too, unless it needs something that lies among them."""
        limits, argv = self.options.limits, self.options.command or ()
        if self._plugin:
            needed = program_files.of_plugins([self._plugin])
        else:
            needed = program_files.of_command(launch.split_command(argv), Path.cwd())
        inside = [path.resolve() for path in (*needed, *limits.allow_read)]
        hidden = [*secret, *(origin for origin in origins if not any(path.is_relative_to(origin) for path in inside))]
        if self._plugin:
            return Program.of_plugins(_SERVER, [self._plugin], limits, hidden)
        return Program.of_command(argv, limits, hidden)


def _command_files(argv: Sequence[str]) -> list[Path]:
    """The files that it names, the scripts beside a script, and a package that `-m` names."""
    files = {Path(word) for word in argv if os.path.isfile(word)}
    files |= {other for file in files if file.suffix in _SCRIPTS for other in file.parent.glob(f"*{file.suffix}")}
    for top in program_files.named_modules(argv):
        files |= {*Path(top).rglob("*.py"), Path(f"{top}.py")}
    return sorted(filter(os.path.isfile, files))
