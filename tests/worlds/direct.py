"""Scores an engine on a world in this process, with one pass. It is for trying many worlds or settings quickly."""

from engine_eval import EngineContext
from engine_eval.builtin import rules
from engine_eval.cases.opening import CaseOptions, opened_case
from engine_eval.host.dialogue import Reply
from engine_eval.host.plugins import Catalogue, installed
from engine_eval.investigation.gate import Gate
from engine_eval.investigation.scoring import score_passes
from engine_eval.trials.trial import Pass

SAFEGUARDS = (
    "SameName",
    "CommonHost",
    "PassageGroup",
    "OwnIdentifier",
    "AiOrigin",
    "Withheld",
    "Fragment",
)


def weakenings(readable):
    """By name, the parameters of `rules` with one safeguard off or one threshold moved by one."""
    limit = readable // 40
    moved = {
        "sharedPassageMinWords": (19, 21),
        "passageGroupCeiling": (2, 4),
        "followDepth": (1, 3),
        # One holder fewer, and one more.
        "commonHostShare": ((limit - 0.5) / readable, (limit + 1.5) / readable),
    }
    weakened = {f"guard{name} off": {f"guard{name}": False} for name in SAFEGUARDS}
    for name, (low, high) in moved.items():
        weakened |= {f"{name} lower": {name: low}, f"{name} higher": {name: high}}
    return weakened


def built_world(out, seed, captures=200, **more):
    with opened_case(CaseOptions(out, captures=captures, variant=f"world:{seed}", **more)) as (
        case,
        key,
    ):
        return case, key


def score(case, key, params=None, open_engine=rules.open_engine):
    context = EngineContext(
        profile=case.stored, params=params or {}, scratch=case.out, progress=lambda *_: None
    )
    engine = open_engine(context)
    results = {
        run: engine(asked).model_dump(mode="json", exclude_none=True)
        for run, asked in key.record.requests.items()
    }
    replies = {
        run: Reply(data=data, seconds=0, longest_stretch=0, peak_memory=0)
        for run, data in results.items()
    }
    gate = Gate(Catalogue(plugin for plugin in installed() if plugin.bundled), None, key)
    return score_passes([Pass(replies=replies)], case, gate)


def faults(scored):
    """All that keeps the result from being exactly the key's."""
    found = list(map(str, scored.unmet))
    for run, each in scored.runs.items():
        found += [f"{run}: unkeyed: {proposal.joint.claim}" for proposal in each.unkeyed]
        found += [f"{run}: missed {row.key} {row.markup}" for row in each.missed if row.by_rule]
        found += [
            f"{run}: gap {kind}" for kind, entry in each.gaps.other if not _is_optional(kind, entry)
        ]
    return found


def _is_optional(kind, entry):
    """The key asks for no gap on prose that was not searched, nor on the page that a Note misquotes."""
    return kind == "search-not-run" or (kind, entry.kind) == ("claim-without-support", "exhibit")
