"""Works out what would give withheld or staged material away."""

import re
from collections.abc import Iterable

from engine_eval.common.text import utf16_length
from engine_eval.contract.models import Locator, SpanView
from engine_eval.contract.profile import Exhibit, Profile
from engine_eval.contract.secret import word_runs
from engine_eval.profile.record import WithheldRecord


def secret_runs(profile: Profile, staged: Iterable[str], open_ids: Iterable[str], told: Iterable[str]) -> list[str]:
    """Runs of words in withheld or staged text that an engine has no other way to know.

    `open_ids` are the eligible Captures that could share wording with them, and `told` is any other open text.
    Generated filler has a vocabulary of its own, so only its boilerplate needs comparing.
    """
    withheld = {exhibit.id for exhibit in profile.exhibits() if exhibit.withheld}
    runs = set().union(*map(word_runs, [*map(profile.text, withheld), *staged]))
    # A Note on a withheld Exhibit is skipped along with it, so it makes nothing public.
    notes = [note.text for note in profile.notes() if note.anchor_exhibit_id not in withheld]
    for text in (*notes, *told):
        runs -= word_runs(text)
    for exhibit_id in open_ids:
        if runs:
            runs -= word_runs(profile.text(exhibit_id))
    return sorted(runs)


def withheld_record(profile: Profile, exhibit: Exhibit, open_ids: Iterable[str]) -> WithheldRecord:
    references = [exhibit.id, exhibit.content_hash, exhibit.text_hash]
    # Its URL gives it away only where no eligible page has the same one or links to it.
    if exhibit.url and not any(_mentions(profile, other, exhibit.url) for other in open_ids):
        references.append(exhibit.url)
    text = profile.text(exhibit.id)
    sample = None
    if word := re.search(r"\w+", text):
        start = utf16_length(text[: word.start()])
        sample = SpanView(
            id="withheld",
            exhibit_id=exhibit.id,
            content_hash=exhibit.content_hash,
            locator=Locator(representation="text", start=start, end=start + utf16_length(word[0])),
            value=word[0],
        )
    return WithheldRecord(
        exhibit_id=exhibit.id, name=exhibit.name, references=[ref for ref in references if ref], sample=sample
    )


def _mentions(profile: Profile, exhibit_id: str, url: str) -> bool:
    own = profile.exhibit(exhibit_id).url or ""
    return url in own or any(url in field.reading for field in profile.fields(exhibit_id))
