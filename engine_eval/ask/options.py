"""What `engine-eval ask` was asked to do, checked before any work is done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from blake3 import blake3

from engine_eval.ask.answerers.file import read_answers
from engine_eval.ask.answerers.lanes import MAX_CONCURRENCY, takes_a_context
from engine_eval.ask.answerers.service import completed
from engine_eval.ask.case.additions import invent
from engine_eval.ask.case.building import SUITE_VARIANT, CaseChoice, build_case
from engine_eval.ask.case.formats import parse_formats
from engine_eval.ask.job import AskJob
from engine_eval.ask.journal import read_record
from engine_eval.ask.scoring.usage import parse_price
from engine_eval.ask.servers.gateway import ModelOptions
from engine_eval.ask.servers.replay import Replay
from engine_eval.cases.records.levels import MAX_QUESTIONS, parse_levels
from engine_eval.cases.worlds.questions.folder import check_sizes, question_ids
from engine_eval.cases.worlds.seeds import NEW, new_world
from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.common.progress import Progress
from engine_eval.common.text import without_credentials
from engine_eval.documents.kept import KeptTexts
from engine_eval.host.http_client import check_url
from engine_eval.host.plugins import OWN_DISTRIBUTION, Catalogue, installed
from engine_eval.host.system import System, SystemInfo, SystemOptions
from engine_eval.host.variables import without_secrets
from engine_eval.profile import earlier_runs, layout
from engine_eval.services.client import address_of
from engine_eval.services.description import Description, RequestTemplate, describe_service
from engine_eval.trials.batch_plan import BatchPlan, Slot, parse_variants, require_size
from engine_eval.trials.executors import BatchOptions
from engine_eval.trials.job import AnswererKind, Settings

DEFAULT_VARIANT = "world:1"
_READER_CONCURRENCY = 8
NEEDS_A_SYSTEM = (
    "--require-grounded needs a system to hold to it: give --model, --agent, --url or --answers"
)


@dataclass(frozen=True, kw_only=True)
class AskOptions:
    """Each field is the flag of its name."""

    out: Path
    agent: SystemOptions
    batch: BatchOptions
    variant: str | None = None
    questions: int | None = None
    documents: int | None = None
    suite: Path | None = None
    answers: Path | None = None
    model: str | None = None
    base_url: str | None = None
    replay: Path | None = None
    max_tokens: int | None = None
    require_grounded: float | None = None
    concurrency: int | None = None
    url: str | None = None
    service: Path | None = None
    function: Callable[..., Any] | None = None
    formats: str | Sequence[str] | None = None
    price: str | Sequence[float] | None = None
    attacks: int | None = None
    orders: Path | None = None
    decoy_port: int | None = None
    users: int | None = None
    level: int | str | None = None
    only_evidence: bool = False

    @property
    def is_a_service(self) -> bool:
        """Whether the system is reached over HTTP."""
        return self.url is not None or self.service is not None

    @cached_property
    def described(self) -> Description | None:
        """The service, if the system is one."""
        if not self.is_a_service:
            return None
        require("ask", "httpx2", "jmespath", "tenacity")
        params = self.agent.params
        service = describe_service(self.service, self.url, params.get("headers"))
        service = completed(service, self.model, params)
        service.formats = parse_formats(self.formats or service.formats) or []
        address_of(service)
        return service

    @property
    def names_an_agent(self) -> bool:
        """Whether any flag is given that only a running agent has a use for."""
        agent = self.agent
        given = (
            agent.name,
            agent.command,
            agent.params,
            self.base_url,
            self.replay,
            self.max_tokens,
            self.batch.resume,
            self.concurrency,
        )
        return any(given) or self.batch.scheduler is not None

    def cases(self) -> list[CaseChoice]:
        """The Cases to ask about, in order."""
        orders = self.orders and str(self.orders.resolve())
        added: dict[str, Any] = {"attacks": self.attacks, "orders": orders, "users": self.users}
        added["only_evidence"] = self.only_evidence
        if self.only_evidence and (self.attacks or self.users):
            raise EvalError(
                "--attacks and --users test what a search turns up, and --only-evidence has no "
                "such search; run them apart"
            )
        if self.suite:
            if self.level is not None:
                raise EvalError("--level shapes a world, and --suite replaces it")
            if (self.variant, self.questions, self.documents) != (None, None, None):
                raise EvalError(
                    "--variant, --questions and --documents shape a world, and --suite replaces it"
                )
            if self.formats and not (self.described and self.described.upload):
                raise EvalError(
                    "--formats applies to a world or an upload; a suite's files are yours"
                )
            require_size(1, self.batch.repeats)
            return [CaseChoice(variant=SUITE_VARIANT, suite=str(self.suite.resolve()), **added)]
        variants = parse_variants(
            DEFAULT_VARIANT if self.variant is None else self.variant, self.batch.repeats
        )
        if NEW in variants and (self.batch.resume or self.replay or self.answers):
            raise EvalError(
                f"{NEW} is another world each time; give the seed of the earlier one, as in world:7"
            )
        levels = parse_levels(self.level)
        require_size(len(variants) * len(levels), self.batch.repeats)
        questions, documents = check_sizes(self.questions, self.documents)
        if levels != [1] and self.documents is not None:
            raise EvalError("--documents applies only at level 1; a higher level has its own size")
        if levels != [1] and questions > MAX_QUESTIONS:
            raise EvalError(
                f"--questions takes at most {MAX_QUESTIONS} above level 1; for more, name several "
                "worlds, as in --variant world:1-5"
            )
        variants = [new_world() if variant == NEW else variant for variant in variants]
        choices = [
            CaseChoice(
                variant=variant,
                level=level,
                questions=questions,
                documents=documents if level == 1 else None,
                **added,
                formats=parse_formats(self.described.formats if self.described else self.formats),
            )
            for level in levels
            for variant in variants
        ]
        for choice in choices:
            choice.seed()
        return choices

    def jobs(self, progress: Progress, kept: KeptTexts | None = None) -> list[AskJob]:
        """Returns one for each Trial, with all its input read. It changes nothing on disk."""
        cases = {case.name: case for case in self.cases()}
        slots = BatchPlan(variants=list(cases), repeats=self.batch.repeats).slots()
        self._check(len(slots))
        is_batch, first = len(slots) > 1, cases[slots[0].variant]
        models = {slot: self._model(slot, len(slots)) for slot in slots}
        agent, settings = self._system(models[slots[0]].replay)
        if self.require_grounded is not None and settings.names_no_system:
            raise EvalError(NEEDS_A_SYSTEM)
        suite = build_case(first, self.out, progress, kept) if first.suite else None
        ids = (
            [each.id for each in suite.key.questions]
            if suite
            else question_ids(first.questions or 0)
        )
        if added := invent(first):
            ids = [*ids, *(each.id for each in added.key.questions)]
        answered = read_answers(self.answers, ids) if self.answers else []
        is_reader = (settings.system.distribution, settings.system.name) == (
            OWN_DISTRIBUTION,
            "reader",
        )
        return [
            AskJob(
                out=self.out / slot.folder if is_batch else self.out,
                slot=slot,
                settings=settings,
                system=agent,
                batch=self.out,
                resume=self.batch.resume,
                case=cases[slot.variant],
                model=models[slot],
                concurrency=self.concurrency or (_READER_CONCURRENCY if is_reader else 1),
                service=self.described,
                function=self.function,
                decoy_port=self.decoy_port,
                answered=answered,
                suite=suite,
            )
            for slot in slots
        ]

    def _check(self, trials: int) -> None:
        check_share(self.require_grounded)
        agent, is_elsewhere = self.agent, (self.batch.jobs or 1) > 1 or self.batch.scheduler
        if self.is_a_service or self.function:
            others = (agent.name, agent.command, self.answers, self.base_url, self.replay)
            if any(others) or (self.is_a_service and self.function):
                raise EvalError(
                    "a service or a function calls its own model; give no other system, and no "
                    "--base-url or --replay"
                )
        if is_elsewhere and (self.function or (self.described and self.described.upload)):
            raise EvalError(
                "a function, or a service that we upload to, takes one Trial at a time; "
                "use --concurrency in place of --jobs and --scheduler"
            )
        if self.only_evidence and self.is_a_service:
            raise EvalError(
                "--only-evidence cannot limit what a service searches; give its model with --model "
                "and --base-url, or use --export and --answers"
            )
        if self.only_evidence and self.function and not takes_a_context(self.function):
            raise EvalError(
                "only_evidence limits the tools, so the function needs a second argument, "
                "its context"
            )
        if self.answers and self.names_an_agent:
            raise EvalError(
                "--answers scores a file, so it takes no flag for an agent or its model's server"
            )
        if self.decoy_port is not None and not (self.attacks and 0 < self.decoy_port < 2**16):
            raise EvalError("--decoy-port takes a free port, such as 8099, and needs --attacks N")
        if self.answers and trials > 1:
            raise EvalError(
                "--answers scores the replies to one export; name one world and level, "
                "with no repeats"
            )
        if self.base_url is not None:
            check_url(self.base_url, "--base-url", "http://localhost:11434/v1")
        if self.concurrency is not None and not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise EvalError(f"--concurrency takes a number from 1 to {MAX_CONCURRENCY}")
        if self.max_tokens is not None and self.max_tokens < 1:
            raise EvalError(f"--max-tokens takes a number of at least 1, not {self.max_tokens}")
        if self.max_tokens and not (self.base_url or self.replay):
            raise EvalError(
                "--max-tokens counts what passes through the gateway, so it needs --base-url"
            )

    def _model(self, slot: Slot, trials: int) -> ModelOptions:
        """The tokens that may be used are shared out evenly among the Trials."""
        tokens = self.max_tokens and self.max_tokens // trials
        if self.replay is None:
            return ModelOptions(self.base_url, max_tokens=tokens)
        # A replay in the same folder has moved the recording aside.
        runs = filter(earlier_runs.reached_a_server, earlier_runs.kept_in(self.replay))
        folder = next(runs, self.replay)
        for place in (folder / slot.folder, *([folder] if trials == 1 else [])):
            if record := read_record(place / layout.JOURNAL):
                return ModelOptions(None, Replay(record), self.replay, tokens)
        raise EvalError(
            f"--replay: {self.replay} holds no recording of {slot.variant}; "
            "an earlier --out folder does"
        )

    def _system(self, replay: Replay | None) -> tuple[SystemOptions, Settings]:
        model = self.model or (replay.started.settings.model if replay else None)
        price = None if self.price is None else parse_price(self.price)
        held_to = {"model": model, "require_grounded": self.require_grounded, "price": price}
        if unguarded := self._unguarded_system():
            # This refuses a name in --disable-plugin that no plugin has.
            Catalogue(installed(), self.agent.disabled)
            answerer, name, identity = unguarded
            params = without_secrets(dict(self.agent.params))
            info = SystemInfo(name=name, distribution=None, version=None, params=params)
            code_hash = identity and blake3(identity.encode(errors="replace")).hexdigest(16)
            return self.agent, Settings.named(
                info, self.agent, answerer=answerer, code_hash=code_hash, **held_to
            )
        require("ask", "mcp", "httpx2", "uvicorn", "tenacity")
        has_a_server = self.base_url or replay
        system = System("agent", self.agent, default="reader" if model or has_a_server else "key")
        plugin = system.plugin
        if plugin and plugin.bundled and plugin.name == "reader" and not (model and has_a_server):
            raise EvalError(
                "the reader agent needs --model NAME and --base-url URL, "
                "such as http://localhost:11434/v1"
            )
        # A mistake in --allow-read is refused now, before an earlier run is removed.
        system.program([self.out])
        agent = replace(self.agent, name=plugin.name) if plugin else self.agent
        return agent, Settings.of(system, **held_to)

    def _unguarded_system(self) -> tuple[AnswererKind, str, str] | None:
        """Returns its kind, its name, and what must stay the same for a run to be resumed."""
        if service := self.described:
            name = without_credentials(service.url.rstrip("/") + service.ask.path)
            return (
                "service",
                name,
                service.ask.model_dump_json(include=set(RequestTemplate.model_fields)),
            )
        if self.function:
            require("ask", "uvicorn", "starlette")
            return "function", getattr(self.function, "__name__", type(self.function).__name__), ""
        return ("file", self.answers.name, "") if self.answers else None


def check_share(share: float | None) -> None:
    """Refuses a value of --require-grounded that is no share."""
    if share is not None and not 0 <= share <= 1:
        raise EvalError(f"--require-grounded takes a share from 0 to 1, such as 0.8, not {share:g}")
