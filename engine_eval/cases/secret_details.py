"""The names, addresses and numbers that only withheld or staged files hold. They are too short for a run of words."""

import html
import re
from collections.abc import Iterator
from functools import cached_property

from engine_eval.cases.twin.secret_files import read_secret_files
from engine_eval.contract.profile import Profile, WordIndex
from engine_eval.profile.record import CaseRecord

_ADDRESS = re.compile(r"\w[\w.+'-]{0,63}@[\w-]+(?:\.[\w-]+)+")
_TOKEN = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|\S|\n")
_NUMBER = re.compile(r"(?<![\w.,:/-])\d+(?:[ ,./-]\d+)*(?![\w:])")
_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}")
_CODE = re.compile(r"\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{10,}\b", re.IGNORECASE)
# A log of byte counts and timings may hold any shorter number by chance, and any round one.
_MIN_DIGITS, _MIN_GROUPED_DIGITS, _MIN_DISTINCT_DIGITS = 10, 8, 4
# A capital after one of these may only mark the start of a sentence.
_OPENERS = frozenset('.!?"“‘(\n')


class SecretDetails:
    """The details that the secret files hold, and whether an engine could know one from elsewhere."""

    def __init__(self, profile: Profile, record: CaseRecord) -> None:
        self._profile, self._record = profile, record

    def candidates(self) -> set[str]:
        """Every detail in the secret files, public or not."""
        contents = read_secret_files(self._profile)
        links = [
            field.reading for page in contents.pages for field in self._profile.fields(page.id, names=["link.href"])
        ]
        texts = [text for text in contents.texts() if "\ufffd" not in text]
        addresses = {address for text in (*texts, *links) for address in _ADDRESS.findall(text)}
        return addresses.union(*map(_names, texts), *map(_numbers, texts), *map(_CODE.findall, texts))

    def is_public(self, detail: str) -> bool:
        """This reads every eligible Exhibit, so it is asked only of a detail that an engine has put out."""
        [(holders, _)] = self._index.find([detail], 0)
        return holders > 0 or _letters_and_digits(detail) in self._other_public_text

    @cached_property
    def _index(self) -> WordIndex:
        exhibits = self._profile.exhibits()
        return self._profile.word_index(each.id for each in exhibits if each.text_path and not each.withheld)

    @cached_property
    def _other_public_text(self) -> str:
        """What the index lacks. Generated filler has a vocabulary of its own, so its markup is left out."""
        profile, record = self._profile, self._record
        withheld = {exhibit.exhibit_id for exhibit in record.withheld}
        texts = [*profile.own_identifiers(), *(request.inquiry or "" for request in record.requests.values())]
        texts += [f"{subject.name} {subject.detail}" for subject in profile.subjects()]
        texts += [note.text for note in profile.notes() if note.anchor_exhibit_id not in withheld]
        texts += [field.reading for field in profile.fields(names=["link.href"]) if field.exhibit_id not in withheld]
        for exhibit in profile.exhibits():
            texts += [exhibit.id, exhibit.name, exhibit.url or ""]
            if exhibit.kind != "capture":
                texts.append((profile.path / exhibit.path).read_bytes().decode(errors="replace"))
        for exhibit_id in {*record.user_pages, *(page.exhibit_id for page in record.pages.values())} - withheld:
            texts += map(html.unescape, profile.html(exhibit_id))
        return "\n".join(map(_letters_and_digits, texts))


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _names(text: str) -> Iterator[str]:
    """Pairs of capitalised words, unless the first may be an ordinary word that starts a sentence."""
    tokens = _TOKEN.findall(text)
    plain = {token for token in tokens if token.islower()}
    for before, first, second in zip(["\n", *tokens], tokens, tokens[1:], strict=False):
        if all(len(word) > 2 and word[0].isupper() and not word.isupper() for word in (first, second)):
            is_ordinary = before in _OPENERS and (len(first) == 3 or first.lower() in plain)
            if not is_ordinary:
                yield f"{first} {second}"


def _numbers(text: str) -> Iterator[str]:
    for number in _NUMBER.findall(text):
        digits = re.sub(r"\D", "", number)
        is_long = len(digits) >= (
            _MIN_DIGITS if number.count(".") + len(digits) == len(number) else _MIN_GROUPED_DIGITS
        )
        if is_long and len(set(digits)) >= _MIN_DISTINCT_DIGITS and not _DATE.search(number):
            yield number
