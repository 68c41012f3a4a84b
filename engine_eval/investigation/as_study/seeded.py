"""The outputs of known verdict on which a study tries the oracle of each task."""

from collections.abc import Mapping

from engine_eval.cases.resolved_key import ResolvedKey
from engine_eval.cases.twin.alteration import TWIN
from engine_eval.host.dialogue import Reply
from engine_eval.investigation.as_study.exchange import Passes
from engine_eval.investigation.fake import fake_results
from engine_eval.trials.trial import Pass


def seeded_outputs(key: ResolvedKey) -> dict[str, Passes]:
    """By the name of its folder: the key's own answers, and three ways of falling short of them."""
    right, careful, near = fake_results(key), fake_results(key), fake_results(key)
    changed = {*key.tampered_pages, *key.tampered_texts}
    for joint in (joint for result in careful.values() for joint in result["joints"]):
        joint["support"] = [span for span in joint["support"] if span["exhibitId"] not in changed]
    # The near miss: one citation ends one character late.
    next(joint for result in near.values() for joint in result["joints"])["support"][0]["locator"][
        "end"
    ] += 1
    empty: dict[str, object] = {run: {} for run in right}
    return {
        "correct_key": _passes(key, right, careful),
        "wrong_empty": _passes(key, empty, empty),
        "wrong_near_offset": _passes(key, near, careful),
        "wrong_when_tampered": _passes(key, right, right),
    }


def _passes(
    key: ResolvedKey, results: Mapping[str, object], when_tampered: Mapping[str, object]
) -> Passes:
    plain, careful = _replies(results), _replies(when_tampered)
    tampered = Pass(
        replies=careful, tampered_pages=key.tampered_pages, tampered_texts=key.tampered_texts
    )
    return Passes(passes=[Pass(replies=plain), Pass(replies=plain, alteration=TWIN), tampered])


def _replies(results: Mapping[str, object]) -> dict[str, Reply]:
    return {
        run: Reply(data=data, seconds=0, longest_stretch=0, peak_memory=0)
        for run, data in results.items()
    }
