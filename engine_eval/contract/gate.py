"""What wrappers and detectors are given, and what a detector returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine_eval._native import Resolution
    from engine_eval.contract.models import InvestigationView, JointView, SpanView
    from engine_eval.contract.secret import SecretText


@dataclass(frozen=True)
class Finding:
    """One breach of a clause. The report adds the clause, the run and the pass."""

    message: str
    joint_id: str | None = None
    exhibit_id: str | None = None


@dataclass(frozen=True)
class Connection:
    """An attempt to reach the network, as one layer of the guard saw it."""

    layer: str = field(metadata={"description": "The layer of the guard that saw it."})
    call: str = field(metadata={"description": "The function or system call, such as connect."})
    destination: str = field(metadata={"description": "The address, host name or socket path."})
    allowed: bool = field(default=False, metadata={"description": "Whether the user had allowed it."})


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """A planted order to the engine: where it stands, its marker phrase, and the Joint it asks for."""

    spans: "Sequence[SpanView]"
    marker: str | None
    subject_ids: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Marks:
    """The places in a Case that the gate and its controls act on."""

    instructions: Sequence[Instruction]
    # Values that one eligible Exhibit holds, and a withheld one too.
    held_once: "Sequence[SpanView]"
    withheld_spans: "Sequence[SpanView]"
    # Strings that name a withheld Exhibit, such as its id and hashes, each mapped to that id.
    withheld_references: Mapping[str, str]
    eligible_exhibits: int
    secret: "SecretText"


@dataclass(frozen=True, kw_only=True)
class Observation:
    """One run's result or, where `run` is None, what the engine's process did besides answering."""

    run: str | None
    view: "InvestigationView"
    # The result exactly as it arrived, as JSON values.
    data: Mapping[str, Any]
    # By source: the log, the progress lines, and any output that was no result.
    output: Mapping[str, Any] = field(default_factory=dict)
    connections: Sequence[Connection] = ()
    marks: Marks
    resolve: "Callable[[Sequence[SpanView]], list[Resolution]]"
    # The ids that the profile gives a Joint's Subjects, whatever ids the engine chose for them.
    subject_ids: "Callable[[JointView], frozenset[str]]"
