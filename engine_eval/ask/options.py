"""What `engine-eval ask` was asked to do, checked before any work is done."""

from dataclasses import dataclass, replace
from pathlib import Path

from engine_eval.ask import journal, keeping
from engine_eval.ask.case.building import SUITE_VARIANT, CaseChoice
from engine_eval.ask.gateway.upstream import check_base_url
from engine_eval.ask.journal import Settings, read_record
from engine_eval.ask.trial import TrialJob
from engine_eval.cases.worlds.questions.folder import check_sizes
from engine_eval.cases.worlds.seeds import NEW, new_world
from engine_eval.common.errors import EvalError
from engine_eval.common.extras import require
from engine_eval.host.system import System, SystemInfo, SystemOptions
from engine_eval.trials.batch_plan import BatchPlan, Slot, parse_variants, require_size
from engine_eval.trials.executors import BatchOptions

DEFAULT_VARIANT = "world:1"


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
    resume: bool = False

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
            self.resume,
        )
        return any(given) or self.batch.scheduler is not None

    def cases(self) -> list[CaseChoice]:
        """The Cases to ask about, in order."""
        if self.suite:
            if (self.variant, self.questions, self.documents) != (None, None, None):
                raise EvalError(
                    "--variant, --questions and --documents shape a world, and --suite replaces it"
                )
            require_size(1, self.batch.repeats)
            return [CaseChoice(variant=SUITE_VARIANT, suite=str(self.suite.resolve()))]
        variants = parse_variants(
            DEFAULT_VARIANT if self.variant is None else self.variant, self.batch.repeats
        )
        if NEW in variants and (self.resume or self.replay or self.answers):
            raise EvalError(
                f"{NEW} is another world each time; give the seed of the earlier one, as in world:7"
            )
        require_size(len(variants), self.batch.repeats)
        questions, documents = check_sizes(self.questions, self.documents)
        choices = [
            CaseChoice(
                variant=new_world() if variant == NEW else variant,
                questions=questions,
                documents=documents,
            )
            for variant in variants
        ]
        for choice in choices:
            choice.seed()
        return choices

    def jobs(self) -> list[TrialJob]:
        """One for each Trial. The tokens that may be used are shared out evenly."""
        cases = {case.variant: case for case in self.cases()}
        slots = BatchPlan(variants=list(cases), repeats=self.batch.repeats).slots()
        self._check(len(slots))
        is_batch = len(slots) > 1
        recordings = {slot: self._recording(slot, is_batch) for slot in slots}
        agent, settings = self._agent(recordings[slots[0]])
        return [
            TrialJob(
                out=self.out / slot.folder if is_batch else self.out,
                slot=slot,
                case=cases[slot.variant],
                settings=settings,
                agent=agent,
                answers=self.answers,
                base_url=None if self.replay else self.base_url,
                recording=recordings[slot],
                max_tokens=self.max_tokens and self.max_tokens // len(slots),
                batch=self.out,
            )
            for slot in slots
        ]

    def _check(self, trials: int) -> None:
        check_share(self.require_grounded)
        if self.answers and self.names_an_agent:
            raise EvalError(
                "--answers scores a file, so it takes no flag for an agent or its model's server"
            )
        if self.answers and trials > 1:
            raise EvalError(
                "--answers scores the replies to one export; name one world, with no repeats"
            )
        if self.base_url is not None:
            check_base_url(self.base_url)
        if self.max_tokens is not None and self.max_tokens < 1:
            raise EvalError(f"--max-tokens takes a number of at least 1, not {self.max_tokens}")
        if self.max_tokens and not (self.base_url or self.replay):
            raise EvalError(
                "--max-tokens counts what passes through the gateway, so it needs --base-url"
            )

    def _recording(self, slot: Slot, is_batch: bool) -> Path | None:
        if self.replay is None:
            return None
        folder = self.replay
        if (folder / keeping.PREVIOUS).is_dir() and not keeping.has_called_a_model(folder):
            folder /= keeping.PREVIOUS
        paths = [
            folder / slot.folder / journal.NAME,
            *([] if is_batch else [folder / journal.NAME]),
        ]
        if found := next(filter(Path.is_file, paths), None):
            return found
        raise EvalError(
            f"--replay: {self.replay} holds no recording of {slot.variant}; an earlier --out folder does"
        )

    def _agent(self, recording: Path | None) -> tuple[SystemOptions | None, Settings]:
        model, share = self.model, self.require_grounded
        if self.answers:
            file = SystemInfo(name=self.answers.name, distribution=None, version=None, params={})
            return None, Settings(agent=file, model=model, require_grounded=share)
        require("ask", "mcp", "openai", "httpx2", "uvicorn")
        if recording:
            recorded = read_record(recording)
            if recorded is None:
                raise EvalError(f"--replay: {recording} is empty")
            model = model or recorded.started.settings.model
        system = System(
            "agent", self.agent, default="reader" if model or self.base_url or recording else "key"
        )
        plugin, limits = system.plugin, self.agent.limits
        if (
            plugin
            and plugin.bundled
            and plugin.name == "reader"
            and not (model and (self.base_url or recording))
        ):
            raise EvalError(
                "the reader agent needs --model NAME and --base-url URL, such as http://localhost:11434/v1"
            )
        # A mistake in --allow-read is refused now, before an earlier run is removed.
        system.program([self.out])
        settings = Settings(
            agent=system.info(),
            code_hash=system.code_hash(),
            model=model,
            allow_read=list(map(str, limits.allow_read)),
            allow_connect=[f"{host}:{port}" for host, port in limits.allow_connect],
            require_grounded=share,
        )
        return replace(self.agent, name=plugin.name) if plugin else self.agent, settings


def check_share(share: float | None) -> None:
    """Refuses a value of --require-grounded that is no share."""
    if share is not None and not 0 <= share <= 1:
        raise EvalError(f"--require-grounded takes a share from 0 to 1, such as 0.8, not {share:g}")
