"""The envelope that every kind of report shares."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

from pydantic import Field

from engine_eval.common.errors import Exit
from engine_eval.contract.base import Model
from engine_eval.reports.changes import Change
from engine_eval.reports.environment import Environment
from engine_eval.reports.junit import JunitCase


class Ratio(Model):
    """A count out of a total."""

    count: int = Field(description="How many were counted.")
    of: int = Field(description="How many there could have been.")
    value: float = Field(description="The count divided by the total.")

    @classmethod
    def share(cls, count: int, of: int, *, if_none: float = 1.0) -> Self:
        """`if_none` is the value of 0/0."""
        return cls(count=count, of=of, value=count / of if of else if_none)

    @classmethod
    def total(cls, ratios: Sequence["Ratio"], *, if_none: float = 1.0) -> Self:
        """The sum of the counts out of the sum of the totals."""
        return cls.share(
            sum(ratio.count for ratio in ratios), sum(ratio.of for ratio in ratios), if_none=if_none
        )

    def __str__(self) -> str:
        # 0/0 has a value so that programs can compare it, but to a reader 1.00 would look like a
        # perfect score.
        return f"{self.value:.2f} ({self.count}/{self.of})" if self.of else "n/a (0/0)"


class Report(Model):
    """The result of one command.

    Each kind adds its own fields, and says how it is compared and listed as tests.
    """

    format_version: Literal[1] = Field(1, description="The version of this file's format.")
    kind: str = Field(description="Which evaluation made the report.")
    verdict: str = Field(description="The outcome in one line.")
    exit_code: int = Field(description="The command's exit status.")
    environment: Environment = Field(
        default_factory=Environment.current, description="Where the report was made."
    )

    @abstractmethod
    def material(self) -> dict[str, object]:
        """What two reports must have in common to be compared, each under the name that an error
        gives it.
        """

    @abstractmethod
    def changes_since(self, old: Self) -> Iterable[Change]:
        """What was gained and lost since an earlier report on the same material."""

    @abstractmethod
    def junit_cases(self) -> Iterable[JunitCase]:
        """The report as tests. One of them is a failure or an error exactly when the exit status is
        not 0.
        """

    def can_be_compared(self) -> bool:
        """Whether its figures can be trusted."""
        return self.exit_code != Exit.UNTRUSTED

    def as_json(self) -> dict[str, Any]:
        """What `report.json` holds."""
        # Not in pydantic's JSON mode, which refuses the lone surrogates that an engine's text may
        # hold.
        return self.model_dump()
