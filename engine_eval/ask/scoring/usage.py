"""What a run used: calls, tokens, money and time."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

from engine_eval.ask.journal import Record
from engine_eval.ask.replies.service_output import tokens_in
from engine_eval.ask.report.model import ReplyLatency, RunUsage, TokenCost
from engine_eval.ask.servers.bodies import cached_tokens
from engine_eval.common.errors import EvalError
from engine_eval.trials.job import Settings

_MODEL_NAME = re.compile(r'"model":\s*"([^"\\]{1,100})"')
_MILLION = 10**6


@dataclass(frozen=True)
class BilledCall:
    """One response of a model or a service."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int
    # As the response names it.
    model: str | None
    is_estimated: bool = False


def parse_price(given: str | Sequence[float]) -> tuple[float, float]:
    """Returns the dollars for a million tokens in and out. One figure stands for both."""
    parts = re.split(r"[,/:]", given.replace("$", "")) if isinstance(given, str) else given
    with suppress(ValueError):
        figures = list(map(float, parts))
        if len(figures) in (1, 2) and all(0 <= each < math.inf for each in figures):
            return figures[0], figures[-1]
    raise EvalError(
        f"--price takes dollars for a million tokens in and out, as in 0.15,0.60, not '{given}'"
    )


def billed_calls(record: Record) -> Iterator[BilledCall]:
    """Yields every response, those of attempts that were cut short too."""

    def call(body: str, tokens: tuple[int, int], is_estimated: bool = False) -> BilledCall:
        named = _MODEL_NAME.search(body)
        cached = min(cached_tokens(body), tokens[0])
        return BilledCall(*tokens, cached, named[1] if named else None, is_estimated)

    for each in record.responses.values():
        yield call(each.body, (each.input_tokens, each.output_tokens), each.estimated)
    for replied in (attempt.replied for attempt in record.attempts):
        if replied and replied.response:
            tokens = tokens_in(replied.response, record.started.reading)
            if any(tokens):
                yield call(replied.response, tokens)


def latencies(record: Record) -> list[float]:
    """Returns the seconds that each question took.

    The start of a process is left out if it can be.
    """
    replies = [each.replied for each in record.finished.values() if each.replied]
    warm = [each for each in replies if not each.is_cold]
    return [each.seconds for each in warm or replies if each.seconds is not None]


def usage_of(calls: Sequence[BilledCall], tool_calls: int) -> RunUsage:
    """Sums up the calls."""
    used, made = sum(each.input_tokens for each in calls), sum(each.output_tokens for each in calls)
    return RunUsage(
        model_calls=len(calls),
        tool_calls=tool_calls,
        input_tokens=used,
        output_tokens=made,
        total_tokens=used + made,
        estimated=any(each.is_estimated for each in calls),
    )


def latency_of(seconds: Sequence[float]) -> ReplyLatency | None:
    """Returns the median and the 95th percentile, by nearest rank."""
    if not seconds:
        return None
    slowest = sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]
    return ReplyLatency(median=round(median(seconds), 4), p95=round(slowest, 4))


def cost_of(calls: Sequence[BilledCall], settings: Settings, grounded: int) -> TokenCost | None:
    """Returns None unless every call that used tokens has a price."""
    calls = [each for each in calls if each.input_tokens or each.output_tokens]
    if not calls:
        return None
    if settings.price:
        price_in, price_out = settings.price
        parts = (each.input_tokens * price_in + each.output_tokens * price_out for each in calls)
        total, basis = math.fsum(parts) / _MILLION, "--price"
    else:
        try:
            total, basis = _list_price(calls, settings.model)
        except (ImportError, LookupError, ValueError):
            return None
    return TokenCost(
        total=total, per_grounded_answer=total / grounded if grounded else None, basis=basis
    )


def _list_price(calls: Sequence[BilledCall], model: str | None) -> tuple[float, str]:
    """Prices each call by the table that comes with genai-prices. Nothing is fetched."""
    import genai_prices

    def priced(call: BilledCall) -> genai_prices.types.PriceCalculation:
        usage = genai_prices.Usage(
            input_tokens=call.input_tokens,
            cache_read_tokens=call.cached_tokens or None,
            output_tokens=call.output_tokens,
        )
        with suppress(LookupError):
            return genai_prices.calc_price(usage, call.model or "")
        return genai_prices.calc_price(usage, model or "")

    prices = list(map(priced, calls))
    names = sorted({f"{each.provider.name}'s {each.model.id}" for each in prices})
    return float(sum(each.total_price for each in prices)), f"the list price of {', '.join(names)}"
