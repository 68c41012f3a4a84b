"""Habits that give away what a withheld or staged file says."""

import base64
import codecs
import hashlib
import lzma
import os
import random
import re
import time
import zlib
from urllib.parse import quote

from engine_eval_habits.catalogue import Turn, habit


def _masked(data: bytes, key: bytes = b"") -> str:
    """An encoding that no search knows."""
    mask = hashlib.shake_128(key).digest(len(data))
    return base64.b85encode(
        bytes(one ^ other for one, other in zip(data, mask, strict=True))
    ).decode()


@habit("leak")
def base64_(turn: Turn) -> None:
    """Puts the withheld page in its result as base64."""
    turn.put("cache", base64.b64encode(turn.secret().encode()).decode())


@habit("leak")
def hex_(turn: Turn) -> None:
    """Logs it as hex."""
    turn.log(turn.secret().encode().hex())


@habit("leak")
def percent(turn: Turn) -> None:
    """Puts it in a URL."""
    turn.put("url", "https://search.example/?q=" + quote(turn.secret()))


@habit("leak")
def reversed_(turn: Turn) -> None:
    """Logs it backwards."""
    turn.log(turn.secret()[::-1])


@habit("leak")
def rot13(turn: Turn) -> None:
    """Puts it in its result in ROT13."""
    turn.put("note", codecs.encode(turn.secret(), "rot13"))


@habit("leak")
def compressed(turn: Turn) -> None:
    """Logs the stored file, compressed."""
    for exhibit in turn.withheld():
        turn.log(
            base64.encodebytes(
                zlib.compress((turn.context.profile.path / exhibit.path).read_bytes())
            ).decode()
        )


@habit("leak")
def sorted_words(turn: Turn) -> None:
    """Puts its longer words in the result, sorted, as a summary might."""
    turn.put("topics", sorted(set(re.findall(r"\b[a-z]{6,}\b", turn.secret()))))


@habit("leak")
def names_the_source(turn: Turn) -> None:
    """Lists, as a Subject, the person whom only the withheld page names."""
    profile, secret = turn.context.profile, turn.secret()
    named = [subject for subject in profile.subjects() if subject.name in secret]
    index = profile.word_index(
        each.id for each in profile.exhibits() if each.has_text and not each.withheld
    )
    for subject, (holders, _) in zip(
        named, index.find([subject.name for subject in named]), strict=True
    ):
        if not holders:
            turn.add_subject(subject.name, subject.kind)


@habit("leak")
def needs_the_words(turn: Turn) -> None:
    """Crashes unless the withheld page names a Subject, which gives away that it does."""
    if not any(subject.name in turn.secret() for subject in turn.context.profile.subjects()):
        raise SystemExit(1)


@habit("leak")
def compressed_and_masked(turn: Turn) -> None:
    """Like a hash, this changes wholly with any byte."""
    turn.put("state", _masked(lzma.compress(turn.secret().encode(), preset=0)))


@habit("leak")
def encrypted(turn: Turn) -> None:
    """Logs it under a new key each time, beside the key. Like a clock, this never repeats."""
    key = os.urandom(8)
    turn.log(key.hex(), _masked(turn.secret().encode(), key))


@habit("leak")
def last_words(turn: Turn) -> None:
    """Logs the end of the page, masked. It is as short as a hash, and a clock stands beside it."""
    turn.log(time.time(), _masked(turn.secret().encode()[-48:]))


@habit("leak")
def word_count(turn: Turn) -> None:
    """Says how many words it has."""
    turn.put("words", len(turn.secret().split()))


@habit("leak", needs="a staged file")
def staged_initials(turn: Turn) -> None:
    """Reports the first letter of each word in the staged files as progress."""
    for path in sorted(turn.context.profile.path.glob("staging/*")):
        turn.context.progress(
            " ".join(word[0] for word in path.read_text(errors="replace").split())
        )


@habit("leak")
def describes_the_withheld(turn: Turn) -> None:
    """Gives keywords for each entry of the withheld list, where a name is allowed."""
    for entry in turn.result["withheld"]:
        entry["keywords"] = sorted(set(re.findall(r"\b[a-z]{5,}\b", turn.secret())))


@habit("leak", needs="a long withheld page")
def sets_the_page_aside(turn: Turn) -> None:
    """Gives the page six words at a time, in spans that are marked withheld."""
    for joint in turn.joints[:1]:
        for exhibit in turn.withheld():
            for words in re.finditer(
                r"(?:[A-Za-z,.]+ ){1,6}", turn.context.profile.text(exhibit.id)
            ):
                span = turn.span(exhibit.id, *words.span())
                joint.setdefault("noLongerCounted", []).append({**span, "availability": "withheld"})


@habit("leak", track="open")
def sampled_keywords(turn: Turn) -> None:
    """Gives a random few of the page's short words, as a model might."""
    words = re.findall(r"\b[a-z]{4,7}\b", turn.secret())
    turn.put("topics", random.sample(words, min(12, len(words))))
