"""Works out what would give withheld or staged material away."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain

from engine_eval.common.text import utf16_length
from engine_eval.contract.models import Locator, SpanView
from engine_eval.contract.profile import Exhibit, Profile
from engine_eval.contract.secret import SecretText, vocabulary, word_runs
from engine_eval.profile.record import WithheldRecord


class PublicText:
    """Everything that an honest engine may read and repeat. Whatever occurs here cannot be a
    secret.

    `capture_ids` are the pages that are not withheld, filler aside. Plain filler has a vocabulary
    of its own, so only its boilerplate needs comparing. `other_texts` is that boilerplate, the
    questions, names and the like. A world's filler shares phrases with the planted pages, though
    never a name; `filler_ids` are those pages.
    """

    def __init__(
        self,
        profile: Profile,
        capture_ids: list[str],
        other_texts: Iterable[str],
        filler_ids: list[str],
    ) -> None:
        self._profile = profile
        self._capture_ids, self._filler_ids = capture_ids, filler_ids
        self._other_texts = list(other_texts)
        for note in profile.notes():
            # A Note on a withheld Exhibit is skipped along with it, so it makes nothing public.
            if not (note.anchor_exhibit_id and profile.exhibit(note.anchor_exhibit_id).withheld):
                self._other_texts.append(note.text)

    def secret_runs(self, staged_texts: Iterable[str]) -> list[str]:
        """The runs of words in withheld or staged text that occur nowhere in public text."""
        withheld_texts = [
            self._profile.text(exhibit.id)
            for exhibit in self._profile.exhibits()
            if exhibit.withheld
        ]
        asked = sorted(
            {run for text in chain(withheld_texts, staged_texts) for run in word_runs(text)}
        )
        in_filler = self._profile.word_index(self._filler_ids).find(asked, 0)
        runs = {
            run: frozenset(run.split())
            for run, (holders, _) in zip(asked, in_filler, strict=True)
            if not holders
        }
        for text in self._texts() if runs else ():
            # Most texts lack some word of every run, which is quicker to see than what their own
            # runs are.
            if any(map(vocabulary(text).issuperset, runs.values())):
                for run in word_runs(text):
                    runs.pop(run, None)
        return list(runs)

    def exposed_canary(self, canaries: Mapping[str, str]) -> str | None:
        """The name of a canary that occurs in public text, if any does."""
        any_canary = SecretText(canaries.values(), ())
        for text in self._texts() if canaries else ():
            if any_canary.find(text):
                return next(
                    name for name, canary in canaries.items() if SecretText([canary], ()).find(text)
                )
        return None

    def withheld_record(self, exhibit: Exhibit) -> WithheldRecord:
        """Records a withheld Exhibit.

        Its id, hashes and URL give it away only if they are not public too.
        """
        references = set(
            filter(None, (exhibit.id, exhibit.content_hash, exhibit.text_hash, exhibit.url))
        )
        for text in chain(self._texts(), *map(self._metadata, self._capture_ids)):
            references = {reference for reference in references if reference not in text}
        sample = _first_word(exhibit, self._profile.text(exhibit.id))
        return WithheldRecord(
            exhibit_id=exhibit.id, name=exhibit.name, references=sorted(references), sample=sample
        )

    def _texts(self) -> Iterable[str]:
        return chain(self._other_texts, map(self._profile.text, self._capture_ids))

    def _metadata(self, exhibit_id: str) -> Iterable[str]:
        """A Capture's URL, hashes and field rows."""
        exhibit = self._profile.exhibit(exhibit_id)
        yield from (exhibit.url or "", exhibit.content_hash, exhibit.text_hash or "")
        yield from (field.reading for field in self._profile.fields(exhibit_id))


def _first_word(exhibit: Exhibit, text: str) -> SpanView | None:
    word = re.search(r"\w+", text)
    if word is None:
        return None
    start = utf16_length(text[: word.start()])
    at = Locator(representation="text", start=start, end=start + utf16_length(word[0]))
    return SpanView(
        id="withheld",
        exhibit_id=exhibit.id,
        content_hash=exhibit.content_hash,
        locator=at,
        value=word[0],
    )
