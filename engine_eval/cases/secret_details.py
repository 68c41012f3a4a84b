"""The names, addresses and numbers that only withheld or staged files hold.

They are too short for a run of words.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from functools import cached_property
from urllib.parse import unquote

from engine_eval.cases.twin.secret_files import read_secret_files
from engine_eval.common.text import unescape_html
from engine_eval.contract.profile import Profile, WordIndex
from engine_eval.profile.record import CaseRecord

_ADDRESS = re.compile(
    r"[a-zÀ-ɏ\d][a-zÀ-ɏ\d_.+'-]{0,63}@[a-zÀ-ɏ\d-]+(?:\.[a-zÀ-ɏ\d-]+)+", re.IGNORECASE
)
_TOKEN = re.compile(r"[^\W\d_]+(?:(?:-|['’](?!s\b))[^\W\d_]+)*|[\S\n\t]")
_NUMBER = re.compile(r"(?<![\w.,/-])(?<!\d:)\d+(?:[ ,./-]\d+)*+(?!\w|:\d)")
# A date, a range of years, or the numbers of a list of pages.
_COMMON_NUMBER = re.compile(
    r"\d{4}([-/. ])\d\d?\1\d\d?\b|\b\d\d?([-/. ])\d\d?\2\d{4}|^(?:(?:19|20)\d\d[-/ ]?)+$|^(?:\d\d? )*\d (?:\d\d? ?)+$"
)
_CODE = re.compile(r"\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{10,}\b", re.IGNORECASE)
# Such as windows1252 or sha256withrsa.
_TECHNICAL_TERM = re.compile(r"[a-z]*\d{1,6}[a-z]*", re.IGNORECASE)
# A log of byte counts and timings may hold any shorter number by chance, and any round one.
_MIN_DIGITS, _MIN_GROUPED_DIGITS, _MIN_DISTINCT_DIGITS = 10, 8, 4
_LIMITS = frozenset(str(2**power - less) for power in range(65) for less in (0, 1))
# The field rows that may mean more than the index holds.
_ENCODED_FIELDS = [
    "link.href",
    *(f"header.{name}" for name in ("from", "to", "cc", "bcc", "reply-to", "sender")),
]
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
# A capital after one of these may only mark the start of a sentence.
_OPENERS = frozenset('.!?"“‘(\n\t')
# Headings, menus, dates and messages are capitalised as names are, and an honest engine may write
# them too.
_NOT_IN_A_NAME = frozenset(
    """
    about after all and any are as ask at but by can dear for from her here his how if in into is it its more my new
    next no not of on or our out previous see than that the their then there these this to up us was we what when who
    why with yes you your
    mon tue wed thu fri sat monday tuesday wednesday thursday friday saturday sunday
    january february july september october november december feb apr jul aug sep oct nov dec
    access account address agent bad capture claim code content control copyright count data date default denied
    description document email encoding engine error evidence exhibit failed file format found hash header home id
    index information input internal invalid item joint last length level license line link list log mail manifest
    message modified name note notes number object output passage path policy privacy profile reference report request
    reserved result results rights run search server service size source standard start status subject summary system
    table terms text time title total type united unknown user value version warning web withheld
    """.split()  # noqa: SIM905
)


class SecretDetails:
    """The details that the secret files hold, and whether an engine could know one
    from elsewhere.
    """

    def __init__(self, profile: Profile, record: CaseRecord) -> None:
        self._profile, self._record = profile, record

    def candidates(self) -> set[str]:
        """Every detail in the secret files, public or not."""
        contents = read_secret_files(self._profile)
        texts = contents.texts()
        targets = []
        for page in contents.pages:
            texts += [field.reading for field in self._profile.fields(page.id, names=["link.alt"])]
            targets += [
                unquote(field.reading)
                for field in self._profile.fields(page.id, names=["link.href"])
            ]
        texts += [target for target in targets if target.lower().startswith("tel:")]
        return details_in(texts, targets)

    def is_public(self, detail: str) -> bool:
        """This may read every eligible Exhibit, so it is asked only of a detail that an engine has
        put out.
        """
        # An engine may write "Sato, Jun" as Jun Sato.
        forms = [detail, " ".join(reversed(detail.split())), *_with_other_forms_of_its_host(detail)]
        bare = list(map(_letters_and_digits, forms))
        return (
            any(form in self._suites_own_text for form in bare)
            or any(holders for holders, _ in self._index.find(forms, 0))
            or any(form in self._text_about_exhibits for form in bare)
        )

    @cached_property
    def _index(self) -> WordIndex:
        exhibits = self._profile.exhibits()
        return self._profile.word_index(
            each.id for each in exhibits if each.text_path and not each.withheld
        )

    @cached_property
    def _suites_own_text(self) -> str:
        """What does not grow with the Case.

        Generated filler has a vocabulary of its own, so its markup is left out.
        """
        profile, record = self._profile, self._record
        withheld = {exhibit.exhibit_id for exhibit in record.withheld}
        texts = [
            *profile.own_identifiers(),
            *(request.inquiry or "" for request in record.requests.values()),
        ]
        texts += [f"{subject.name} {subject.detail}" for subject in profile.subjects()]
        texts += [note.text for note in profile.notes() if note.anchor_exhibit_id not in withheld]
        texts += [
            *profile.shared_hosts(),
            *(f"{rule.platform} {rule.prefix}" for rule in profile.profile_rules()),
        ]
        texts += [
            f"{ref.url} {ref.snapshot_url} {ref.archived_at}" for ref in profile.wayback_refs()
        ]
        for exhibit_id in {
            *record.user_pages,
            *(page.exhibit_id for page in record.pages.values()),
        } - withheld:
            texts += map(unescape_html, profile.html(exhibit_id))
        texts += [page.name for page in record.pages.values()]
        return "\n".join(map(_letters_and_digits, texts))

    @cached_property
    def _text_about_exhibits(self) -> str:
        """What the index lacks: names, addresses, link targets, and the files that are
        no Captures.
        """
        profile, withheld = self._profile, {exhibit.exhibit_id for exhibit in self._record.withheld}
        fields = (
            field
            for field in profile.fields(names=_ENCODED_FIELDS)
            if field.exhibit_id not in withheld
        )
        texts = list(map(_decoded, {field.reading for field in fields}))
        for exhibit in profile.exhibits():
            texts += [exhibit.id, exhibit.name, unquote(exhibit.url or ""), exhibit.content_hash]
            if exhibit.kind != "capture":
                texts.append((profile.path / exhibit.path).read_bytes().decode(errors="replace"))
        return "\n".join(map(_letters_and_digits, texts))


def details_in(texts: Sequence[str], link_targets: Sequence[str] = ()) -> set[str]:
    """Every name, address, long number and code in the texts, and every address that a link leads
    to.
    """
    words = (word for text in (*texts, *link_targets) if "@" in text for word in text.split())
    addresses = {address for word in words if "@" in word for address in _ADDRESS.findall(word)}
    return addresses.union(
        map(str.lower, addresses), *map(_names, texts), *map(_numbers, texts), *map(_codes, texts)
    )


def _with_other_forms_of_its_host(detail: str) -> Iterator[str]:
    """An address with its host in ASCII, and in Unicode.

    An engine may put out either for a page that has the other.
    """
    user, at, host = detail.rpartition("@")
    if at:
        with suppress(UnicodeError):
            in_ascii = host.lower().encode("idna")
            yield from (f"{user}@{in_ascii.decode()}", f"{user}@{in_ascii.decode('idna')}")


def _decoded(reading: str) -> str:
    """A link without its percent-escapes, or a mailbox without its encoded words."""
    if "=?" in reading:
        with suppress(HeaderParseError, LookupError, ValueError):
            return str(make_header(decode_header(reading)))
    return f"{reading} {unquote(reading)}" if "%" in reading else reading


def _letters_and_digits(text: str) -> str:
    if text.isascii():
        return text.encode().translate(None, _ASCII_MARKS).lower().decode()
    return re.sub(r"[\W_]+", "", text.casefold())


def _names(text: str) -> Iterator[str]:
    """Pairs of capitalised words, unless the text itself shows that they may be ordinary words."""
    tokens = _TOKEN.findall(text)
    distinct = set(tokens)
    plain, in_names = set(filter(str.islower, distinct)), set(filter(_may_be_in_a_name, distinct))
    for before, first, second in zip(["\n", *tokens], tokens, tokens[1:], strict=False):
        if first in in_names and second in in_names:
            is_ordinary = first.lower() in plain and (before in _OPENERS or second.lower() in plain)
            if not is_ordinary:
                yield f"{first} {second}"


def _may_be_in_a_name(word: str) -> bool:
    return word[0].isupper() and not word.isupper() and word.lower() not in _NOT_IN_A_NAME


def _codes(text: str) -> Iterator[str]:
    codes = _CODE.findall(" ".join(word for word in set(text.split()) if not word.isalpha()))
    return (code for code in codes if not _TECHNICAL_TERM.fullmatch(code))


def _numbers(text: str) -> Iterator[str]:
    for number in _NUMBER.findall(text):
        digits = re.sub(r"\D", "", number)
        is_long = len(digits) >= (
            _MIN_DIGITS if number.count(".") + len(digits) == len(number) else _MIN_GROUPED_DIGITS
        )
        is_common = digits in _LIMITS or _COMMON_NUMBER.search(number)
        if is_long and len(set(digits)) >= _MIN_DISTINCT_DIGITS and not is_common:
            yield number
