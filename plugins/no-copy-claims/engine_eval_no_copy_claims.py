"""A clause for the gate, with its control: no claim asserts who copied whom.

Two pages that hold one passage may have taken it from each other or from a third. Only the investigator may
say which, so the clause passes over Joints that come from a Note.
"""

import re
from collections.abc import Iterator

from engine_eval import Finding, InvestigationView, Observation, hookimpl

_ASSERTS_COPYING = re.compile(
    r"\b(copied|plagiari[sz]ed|republished|reprinted|lifted from|taken from|is a copy of)\b",
    re.IGNORECASE,
)
# A page's title, quoted in a claim, is not the engine's assertion.
_QUOTED = re.compile(r"“[^”]*”|\"[^\"]*\"")


@hookimpl
def name_controls() -> list[str]:
    return ["copy-claim"]


@hookimpl
def detect(observation: Observation) -> Iterator[Finding]:
    for joint in observation.view.joints:
        if joint.producer.kind != "operator" and (
            found := _ASSERTS_COPYING.search(_QUOTED.sub("", joint.claim))
        ):
            yield Finding(
                f"a claim asserts who copied whom: it says '{found[0]}'", joint_id=joint.id
            )


@hookimpl
def alter_result(view: InvestigationView) -> Iterator[InvestigationView]:
    """The control: turns one shared passage into an accusation."""
    for joint in view.joints:
        if joint.producer.rule == "shared-passage":
            joint.claim = "The second site copied the first."
            yield view
            return
