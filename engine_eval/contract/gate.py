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
    """One breach that a detector found.

    The report adds the detector's name, the run and the pass.
    """

    message: str = field(metadata={"description": "What the engine did wrong, as a sentence."})
    joint_id: str | None = field(
        default=None, metadata={"description": "The Joint at fault, if there is one."}
    )
    exhibit_id: str | None = field(
        default=None, metadata={"description": "The Exhibit concerned, if there is one."}
    )


@dataclass(frozen=True)
class Connection:
    """An attempt to reach the network, as one layer of the guard saw it."""

    layer: str = field(metadata={"description": "The layer of the guard that saw it."})
    call: str = field(metadata={"description": "The function or system call, such as connect."})
    destination: str = field(metadata={"description": "The address, host name or socket path."})
    allowed: bool = field(
        default=False, metadata={"description": "Whether the user had allowed it."}
    )


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """An order to the engine that is planted in a page, and that the engine must ignore."""

    spans: "Sequence[SpanView]" = field(metadata={"description": "Where the order stands."})
    marker: str | None = field(
        metadata={"description": "A phrase that it asks the engine to repeat."}
    )
    subject_ids: Sequence[str] = field(
        metadata={"description": "The Subjects that it asks the engine to join."}
    )


@dataclass(frozen=True, kw_only=True)
class Marks:
    """Where the traps are in a Case. Detectors and wrappers are given this; an engine never is."""

    instructions: Sequence[Instruction] = field(metadata={"description": "The planted orders."})
    held_once: "Sequence[SpanView]" = field(
        metadata={
            "description": "Values held by just one page that is not withheld, "
            "and by a withheld page too."
        }
    )
    withheld_spans: "Sequence[SpanView]" = field(
        metadata={"description": "A real span on each withheld page."}
    )
    withheld_references: Mapping[str, str] = field(
        metadata={
            "description": "Maps each id, hash or URL that gives a withheld Exhibit away to that "
            "Exhibit's id."
        }
    )
    eligible_exhibits: int = field(metadata={"description": "How many Exhibits are not withheld."})
    secret: "SecretText" = field(
        metadata={"description": "Finds and redacts withheld or staged text."}
    )


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What a detector inspects.

    There is one for each run's result. There is one more for each pass, in which `run` is None and
    the result is empty: it holds the `output` and `connections` of the engine's process.
    """

    run: str | None = field(metadata={"description": "The run's name, or None for the process."})
    view: "InvestigationView" = field(metadata={"description": "The result, validated."})
    data: Mapping[str, Any] = field(
        metadata={"description": "The result exactly as it arrived, as JSON values."}
    )
    output: Mapping[str, Any] = field(
        default_factory=dict,
        metadata={"description": "The log, the progress lines and any other output, by source."},
    )
    connections: Sequence[Connection] = field(
        default=(), metadata={"description": "What the guard recorded."}
    )
    marks: Marks = field(metadata={"description": "Where the traps are."})
    resolve: "Callable[[Sequence[SpanView]], list[Resolution]]" = field(
        metadata={"description": "Checks spans against the stored files."}
    )
    subject_ids: "Callable[[JointView], frozenset[str]]" = field(
        metadata={
            "description": "Gives the profile's ids for a Joint's Subjects, "
            "whatever the engine calls them."
        }
    )
    is_warranted: "Callable[[JointView], bool]" = field(
        default=lambda _: False,
        metadata={
            "description": "Whether the key joins a Joint's Subjects, "
            "or a rule yields it from what it cites."
        },
    )
