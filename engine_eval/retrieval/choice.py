"""Which retriever the flags name, and what it may read and write."""

from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from engine_eval.common.errors import EvalError
from engine_eval.host.launch import Program
from engine_eval.host.system import System, SystemOptions
from engine_eval.retrieval.starting import writable_paths
from engine_eval.retrieval.workspace import Workspace
from engine_eval.services.client import address_of, variables_of
from engine_eval.services.description import describe_service

_ENDPOINT = "engine_eval.retrieval.endpoint:Endpoint"
_URL_PARAMS = ("url", "indexUrl", "deleteUrl")
_PARAMS = {"indexUrl", "deleteUrl", "headers", "abstains"}


@dataclass(frozen=True)
class Choice:
    """The retriever, with the values of --allow-write and --scratch-store."""

    system: System
    allow_write: list[Path]
    scratch_store: bool = False

    def guarded(
        self, space: Workspace, answers: Path | None, out: Path | None
    ) -> tuple[Program, tuple[Path, ...]]:
        """How to start it, and what it may write.

        It can read neither the `answers`, the workspace nor the report.
        """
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
    service: Path | None = None,
) -> Choice:
    """Returns the retriever that the flags name."""
    if url is not None or service:
        options = _endpoint_options(options, url, service)
    return Choice(System("retriever", options, default="bundled"), allow_write or [], scratch_store)


def _endpoint_options(options: SystemOptions, url: str | None, file: Path | None) -> SystemOptions:
    """An endpoint may reach the servers that it names, and gets the variables that its headers
    name.
    """
    if options.name or options.command:
        raise EvalError("give one of --retriever, --retriever-cmd and --retriever-url")
    if unknown := sorted(options.params.keys() - _PARAMS):
        raise EvalError(f"an endpoint takes no --param {unknown[0]}")
    service = describe_service(file, url, options.params.get("headers"))
    params = {**options.params, "url": service.url}
    if file:
        search = service.search.model_dump(exclude_defaults=True)
        params |= {"service": {"search": search}, "headers": service.headers}
    addresses = {**params, "url": address_of(service, "--retriever-url")}
    servers = [_server(str(addresses[name]), name) for name in _URL_PARAMS if name in addresses]
    limits = replace(
        options.limits,
        allow_connect=(*options.limits.allow_connect, *dict.fromkeys(servers)),
        env=(*options.limits.env, *variables_of(service)),
    )
    return replace(options, name=_ENDPOINT, params=params, limits=limits)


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
