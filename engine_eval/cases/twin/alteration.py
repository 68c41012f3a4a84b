"""Says how the secret files of one pass differ from the Case's own."""

from typing import Literal

from pydantic import Field

from engine_eval.contract.base import Model

Side = Literal["front", "back"]


class Alteration(Model):
    """What was done to the withheld and staged files.

    Other words make a twin, and padding alone makes a placebo.
    """

    other_words: bool = Field(
        False, description="Whether their words were replaced by others of the same length."
    )
    padding: Side | None = Field(None, description="Where white space was added, if any was.")
    seed: int = Field(
        0, description="Chooses that white space, so that no two passes have the same bytes."
    )


TWIN = Alteration(other_words=True)
