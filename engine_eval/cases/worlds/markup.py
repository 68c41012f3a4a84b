"""The ways in which real pages write a mailbox, a link or a quotation. `render/` writes each."""

import unicodedata

from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.facts import Account, Address, Entity

PLAIN = "plain"
_HEADER = (
    *(PLAIN, "quoted-name", "name-in-comment", "folded-header", "upper-case-host"),
    *("mailbox-list", "header-table", "header-lines"),
)
_ANY_LINK = (PLAIN, "upper-case-host", "nested-tags", "entities", "upper-case-tags", "frame")
_MAIL_LINK = (*_ANY_LINK, "mailto-query", "percent-escapes")
_PROFILE_LINK = (*_ANY_LINK, "profile-query", "trailing-slash")
CITATION = (PLAIN, "upper-case-host", "default-port", "image-link", "upper-case-tags", "frame")
QUOTATION = (PLAIN, "nested-tags", "line-breaks", "entities")
REPLY = (PLAIN, "references-only", "folded-header")
LEGACY_CHARSETS = ("windows-1252", "iso-8859-2", "koi8-r", "Shift_JIS")


def for_tie(chance: Chance, entity: Entity, account: Account, *, in_header: bool) -> str:
    """One of the ways that suit this name and this account."""
    if not isinstance(account, Address):
        return chance.pick(_PROFILE_LINK)
    if not account.host.isascii():
        return chance.pick(("unicode-host", "punycode-host"))
    if not in_header:
        return chance.pick(_MAIL_LINK)
    return (
        "encoded-header"
        if chance.happens(0.05 if entity.name.isascii() else 0.5)
        else chance.pick(_HEADER)
    )


def of_name(entity: Entity) -> list[str]:
    """What in a name may trip a reader."""
    name = entity.name
    foreign = [
        unicodedata.name(letter) for letter in name if letter.isalpha() and not letter.isascii()
    ]
    is_latin = all(letter.startswith("LATIN") for letter in foreign)
    traits = {
        "name-with-accents": foreign and is_latin,
        "name-in-another-script": not is_latin,
        "name-with-initials": entity.kind == "person" and "." in name,
        "name-with-particle": entity.kind == "person"
        and any(word.islower() for word in name.split()),
        "name-with-punctuation": "&" in name or "," in name,
    }
    return [trait for trait, applies in traits.items() if applies]
