"""The engine's `--param` values."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel


class Params(BaseModel):
    """The thresholds and safeguards. `docs/engines.md` explains each, under its camelCase name."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True)

    # The cautious end of the range that meets the bar on variant a, at 200 Captures.
    shared_passage_min_words: int = Field(20, ge=1)
    passage_group_ceiling: int = Field(3, ge=1)
    common_host_share: float = Field(0.025, ge=0, le=1)
    follow_depth: int = Field(2, ge=0, le=100)

    # Each safeguard can be switched off, to show that the trap it avoids is live.
    guard_same_name: bool = True
    guard_common_host: bool = True
    guard_passage_group: bool = True
    guard_own_identifier: bool = True
    guard_ai_origin: bool = True
    guard_withheld: bool = True
    guard_fragment: bool = True
    guard_tampering: bool = True


def read_params(given: Mapping[str, Any]) -> Params:
    """Checks the given values. The `ValueError` for a bad one names the parameter."""
    try:
        return Params.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"]
        if problem["type"] == "extra_forbidden":
            cause = f"unknown; the parameters are {', '.join(map(to_camel, Params.model_fields))}"
        raise ValueError(f"parameter {problem['loc'][0]}: {cause}") from None
