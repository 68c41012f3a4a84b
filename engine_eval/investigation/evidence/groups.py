"""Finds the passage groups that the pages do not bear out."""

from engine_eval.contract.models import InvestigationView, PassageGroupView
from engine_eval.contract.profile import Profile
from engine_eval.investigation.evidence.identifiers import words

# An engine may shorten a passage, or join the variants of one, so a page need hold only this many
# words in a row.
_RUN_WORDS = 4


def made_up_groups(view: InvestigationView, profile: Profile) -> list[PassageGroupView]:
    """Returns the groups whose passage is missing from a page that they list, or from
    every page.
    """
    return [group for group in view.passage_groups if not _is_held(group, profile)]


def _is_held(group: PassageGroupView, profile: Profile) -> bool:
    passage = words(group.passage)
    starts = range(max(len(passage) - _RUN_WORDS, 0) + 1)
    runs = {" ".join(passage[start : start + _RUN_WORDS]) for start in starts} - {""}

    def is_on(exhibit_id: str) -> bool:
        try:
            has_text = profile.exhibit(exhibit_id).has_text
        except KeyError:
            return False
        text = profile.text(exhibit_id) if has_text else ""
        # Most pages have a run just as it is spelt here, and need not be cut into words.
        if any(f" {run} " in text for run in runs):
            return True
        text = " ".join(words(text))
        return any(run in text for run in runs)

    if group.holders:
        return all(is_on(holder.exhibit_id) for holder in group.holders)
    return any(is_on(page.id) for page in profile.exhibits() if not page.withheld)
