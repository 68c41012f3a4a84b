"""Works out what would give withheld or staged material away."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from engine_eval.common.text import utf16_length
from engine_eval.contract.models import Locator, SpanView
from engine_eval.contract.profile import Exhibit, Profile
from engine_eval.contract.secret import SecretText, word_runs
from engine_eval.profile.record import WithheldRecord


def secret_runs(profile: Profile, staged: Iterable[str], open_ids: Iterable[str], told: Iterable[str]) -> list[str]:
    """Runs of words in withheld or staged text that an engine has no other way to know.

    `open_ids` are the eligible Captures that could share wording with them, and `told` is any other open text.
    Generated filler has a vocabulary of its own, so only its boilerplate needs comparing.
    """
    withheld = {exhibit.id for exhibit in profile.exhibits() if exhibit.withheld}
    runs = set().union(*map(word_runs, [*map(profile.text, withheld), *staged]))
    for text in (*_open_notes(profile), *told):
        runs -= word_runs(text)
    for exhibit_id in open_ids:
        if runs:
            runs -= word_runs(profile.text(exhibit_id))
    return sorted(runs)


def known_canary(
    profile: Profile, canaries: Mapping[str, str], open_ids: Iterable[str], told: Iterable[str]
) -> str | None:
    """The name of a canary that an honest engine could come upon."""
    finders = {name: SecretText([canary], ()) for name, canary in canaries.items()}
    texts = chain(told, _open_notes(profile), map(profile.text, open_ids)) if finders else ()
    return next((name for text in texts for name, finder in finders.items() if finder.find(text)), None)


def withheld_record(profile: Profile, exhibit: Exhibit, open_ids: Iterable[str], told: Iterable[str]) -> WithheldRecord:
    # Its hashes and URL give it away only where nothing that is open holds them too.
    references = {exhibit.id, exhibit.content_hash, exhibit.text_hash or exhibit.id, exhibit.url or exhibit.id}
    for known in chain(told, _open_notes(profile), *(_strings_of(profile, other) for other in open_ids)):
        references = {reference for reference in references if reference not in known}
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
    return WithheldRecord(exhibit_id=exhibit.id, name=exhibit.name, references=sorted(references), sample=sample)


def _strings_of(profile: Profile, exhibit_id: str) -> Iterator[str]:
    exhibit = profile.exhibit(exhibit_id)
    yield from (exhibit.url or "", exhibit.content_hash, exhibit.text_hash or "", profile.text(exhibit_id))
    yield from (field.reading for field in profile.fields(exhibit_id))


def _open_notes(profile: Profile) -> list[str]:
    """A Note on a withheld Exhibit is skipped along with it, so it makes nothing public."""
    return [
        n.text for n in profile.notes() if not (n.anchor_exhibit_id and profile.exhibit(n.anchor_exhibit_id).withheld)
    ]
