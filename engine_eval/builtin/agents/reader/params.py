"""The values that `--param` sets."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel


class Params(BaseModel):
    """`docs/ask.md` describes each."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid")

    # None tries tool calls, and does without if the model makes none.
    tools: bool | None = None
    steps: int = Field(12, ge=1)
    max_reply_tokens: int | None = Field(None, ge=1)
    # Further members of each request, such as temperature.
    request: dict[str, Any] = {}
