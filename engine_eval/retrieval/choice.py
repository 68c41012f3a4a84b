"""Which retriever the flags name, and what it may read and write."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from engine_eval.common.errors import EvalError
from engine_eval.host.launch import Program
from engine_eval.host.system import System, SystemOptions
from engine_eval.retrieval.starting import writable_paths
from engine_eval.retrieval.workspace import Workspace

_ENDPOINT = "engine_eval.builtin.retriever_url:Endpoint"
_URL_PARAMS = ("url", "indexUrl", "deleteUrl")
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)", re.ASCII)


@dataclass(frozen=True)
class Choice:
    """The retriever, with the values of --allow-write and --scratch-store."""

    system: System
    allow_write: list[Path]
    scratch_store: bool = False

    def guarded(
        self, space: Workspace, answers: Path | None, out: Path | None
    ) -> tuple[Program, tuple[Path, ...]]:
        """How to start it, and what it may write. It can read neither the `answers`, the workspace nor the report."""
        plugin, kept = self.system.plugin, [path for path in (answers, space.path, out) if path]
        writable = writable_paths(self.allow_write, [*kept, *space.origins()])
        if not (plugin and plugin.is_loose):
            return self.system.program(space.hidden_from(self.system, kept)), writable
        # The user's own script may build its index from the originals.
        program = self.system.program(kept, also_read=filter(Path.exists, space.origins()))
        return program, writable


def choose(
    options: SystemOptions,
    url: str | None = None,
    allow_write: list[Path] | None = None,
    scratch_store: bool = False,
) -> Choice:
    """With a `url`, the retriever may reach the servers that it and its parameters name.

    It also gets the variables that its headers name.
    """
    if url is not None:
        if options.name or options.command:
            raise EvalError("give one of --retriever, --retriever-cmd and --retriever-url")
        params = {**options.params, "url": url}
        servers = dict.fromkeys(
            _server(str(params[name]), name) for name in _URL_PARAMS if name in params
        )
        limits = replace(
            options.limits,
            allow_connect=(*options.limits.allow_connect, *servers),
            env=(*options.limits.env, *_variables_in(params.get("headers", {}))),
        )
        options = replace(options, name=_ENDPOINT, params=params, limits=limits)
    return Choice(System("retriever", options, default="bundled"), allow_write or [], scratch_store)


def _variables_in(headers: object) -> list[str]:
    if not (
        isinstance(headers, dict) and all(isinstance(value, str) for value in headers.values())
    ):
        raise EvalError(
            '--param headers takes a JSON object, such as {"Authorization": "Bearer $TOKEN"}'
        )
    return [
        name
        for value in headers.values()
        for name in _VARIABLE.findall(value)
        if name in os.environ
    ]


def _server(url: str, name: str) -> tuple[str, int]:
    flag = "--retriever-url" if name == "url" else f"--param {name}"
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        parts = None
    if not parts or not parts.hostname or parts.scheme not in ("http", "https"):
        raise EvalError(f"{flag} takes an address such as http://localhost:8000/search")
    if "@" in parts.netloc:
        raise EvalError(f"{flag} takes no user or password; send those with --param headers")
    return parts.hostname, port
