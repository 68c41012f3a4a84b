"""Finds the passage groups that the pages do not bear out."""

from functools import lru_cache

from engine_eval.contract.models import InvestigationView, PassageGroupView
from engine_eval.contract.profile import Profile
from engine_eval.investigation.evidence.identifiers import fold, words

# An engine may shorten a passage, or join the variants of one, so a page need hold only this many words in a row.
_RUN_WORDS = 4
_PAGES_KEPT = 1024


def made_up_groups(view: InvestigationView, profile: Profile) -> list[PassageGroupView]:
    """Returns the groups whose passage is missing from a page that they list, or from every page."""

    @lru_cache(_PAGES_KEPT)
    def folded_text(exhibit_id: str) -> str:
        try:
            has_text = profile.exhibit(exhibit_id).has_text
        except KeyError:
            return ""
        return fold(profile.text(exhibit_id)) if has_text else ""

    @lru_cache(_PAGES_KEPT)
    def bare_words(exhibit_id: str) -> str:
        return " ".join(words(profile.text(exhibit_id))) if folded_text(exhibit_id) else ""

    def is_held(group: PassageGroupView) -> bool:
        passage = words(group.passage)
        starts = range(max(len(passage) - _RUN_WORDS, 0) + 1)
        runs = {" ".join(passage[start : start + _RUN_WORDS]) for start in starts} - {""}

        def is_on(exhibit_id: str) -> bool:
            # Most pages have a run with nothing but spaces in it, and need not be cut into words.
            texts = (form(exhibit_id) for form in (folded_text, bare_words))
            return any(run in text for text in texts for run in runs)

        if group.holders:
            return all(is_on(holder.exhibit_id) for holder in group.holders)
        return any(is_on(page.id) for page in profile.exhibits() if not page.withheld)

    return [group for group in view.passage_groups if not is_held(group)]
