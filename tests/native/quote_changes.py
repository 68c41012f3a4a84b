"""Makes quotes from a text, and changes them in harmless and in harmful ways. The benchmark uses it too."""

import json
import re
import unicodedata

from engine_eval._native import extract_text
from tests.harness import OUTSIDE, ROOT

NEGATION = re.compile(r"\b(not|no|never|without|nor) ")
_PLAIN_WORD = re.compile(r"[A-Za-z]{2,}")
_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def bundled_texts():
    notes = sorted((ROOT / "fixtures/retrieval/home").rglob("*.md"))
    return [path.read_text() for path in [ROOT / "LICENSE", *notes]]


def abstracts():
    lines = (OUTSIDE / "cranfield/corpus.jsonl").read_text().splitlines()
    return [json.loads(line)["text"] for line in lines]


def public_pages():
    names = ["nodemhtml-webkit.mhtml", "inception-1252-meta-only.mhtml"]
    return [extract_text((OUTSIDE / "mhtml/public" / name).read_bytes())[1] for name in names]


def passage(random, text, words=(8, 30)):
    """Some words in a row, with a plain word at each end and beyond it. None if the draw finds none."""
    start = random.randrange(len(text) + 1)
    tokens = list(re.finditer(r"\S+", text[start : start + 600]))[1:-1]
    count = random.randint(*words)
    if len(tokens) < count + 2 or not all(
        _PLAIN_WORD.fullmatch(tokens[at][0]) for at in (0, 1, count, count + 1)
    ):
        return None
    return text[start + tokens[1].start() : start + tokens[count].end()]


def passages(random, texts, count):
    """Pairs of a text and a passage of it."""
    while count:
        for text in random.choices(texts, map(len, texts), k=count):
            if quote := passage(random, text):
                count -= 1
                yield text, quote


def _at_one(random, pattern, replace, text):
    """Changes one match of the pattern. None if there is none."""
    matches = list(re.finditer(pattern, text))
    if not matches:
        return None
    match = random.choice(matches)
    return text[: match.start()] + replace(match[0]) + text[match.end() :]


def _insert(pattern, *choices):
    return lambda random, text: _at_one(random, pattern, lambda _: random.choice(choices), text)


def _emphasise(random, text):
    mark = random.choice(["*", "**", "_", "`"])
    return _at_one(random, r"(?<= )[A-Za-z]+(?= )", lambda word: mark + word + mark, text)


_IN_WORD = r"(?<=[a-z]{2})(?=[a-z]{2})"
# In the order in which they can be combined.
HARMLESS = {
    "emphasis": _emphasise,
    "dashes": lambda random, text: re.sub(
        r"(?<= )[-–—](?= [A-Za-z])", random.choice(["--", "—", "–"]), text
    ),
    "quotation marks": lambda _, text: text.translate(str.maketrans("'\"’“”", '’”\'""')),
    "spaces at commas": lambda _, text: re.sub(r"(?<=[a-z]), (?=[a-z])", " ,", text),
    "line-end hyphen": _insert(_IN_WORD, "-\n", "-\r\n  ", "- ", "\u00ad\n"),
    "invisible": _insert(_IN_WORD, "\u200b", "\u00ad", "\u200e", "\u2060"),
    "spacing": lambda random, text: re.sub(
        r"\s+", lambda _: random.choice([" ", "\n", "  ", "\u00a0"]), text
    ),
    "ligatures": lambda _, text: text.replace("fi", "ﬁ").replace("fl", "ﬂ"),
    "case": lambda random, text: random.choice([str.upper, str.lower, str.swapcase])(text),
    "form": lambda random, text: unicodedata.normalize(random.choice(["NFC", "NFD"]), text),
    "width": lambda _, text: text.translate(_WIDE),
}


def harmlessly_changed(random, text):
    for change in HARMLESS.values():
        if random.random() < 0.3:
            text = change(random, text) or text
    return text


def _change_digit(random, text):
    return _at_one(
        random, r"[0-9]", lambda digit: str((int(digit) + random.randint(1, 9)) % 10), text
    )


# Each gives None if the quote has nothing of its kind to change.
HARMFUL = {
    "changed digit": _change_digit,
    "added digit": _insert(r"(?<=[0-9])", *"0123456789"),
    "added sign": _insert(r"(?<=[a-z] )(?=[0-9])", "-", "−", "."),
    "moved point": _insert(r"(?<=[0-9])[.,](?=[0-9])", "", " "),
    "bracketed figure": _insert(r"(?<= )[0-9]+(?= )", "[987]", "... [987]"),
    "changed name": _insert(r"(?<= )[A-Z][a-z]{3,}\b", "Okonkwo", "Lindqvist"),
    "changed word": _insert(r"(?<= )[a-z]{4,}(?= )", "walrus", "quince"),
    "added negation": _insert(r"(?<= is )|(?<= was )|(?<= are )", "never ", "[never] "),
    "dropped negation": _insert(rf"(?<=[a-z] ){NEGATION.pattern}", ""),
    "elided negation": _insert(rf"(?<=[a-z] ){NEGATION.pattern}", "... ", "[...] "),
}


def _listed(*names):
    folder = ROOT / "rust/core/src/locate/vocabulary"
    return {
        word for name in names for word in re.split(r"[\s_]+", (folder / f"{name}.txt").read_text())
    }


# The words by which a cut may change the meaning. A pair such as "in case" counts by its rarer word.
_RISKY = _listed("hedges", "conditions", "bounds", "coordinators", "subordinators") - {
    *(
        "the",
        "a",
        "an",
        "it",
        "in",
        "on",
        "at",
        "for",
        "with",
        "to",
        "all",
        "there",
        "we",
        "you",
        "they",
    )
}


def elided(random, quote):
    """The quote without a few plain words in its middle. None if it has none that can fairly go."""
    run = r"(?<=[a-z] )(?:[a-z]+ ){2,5}(?=[a-z])"
    risky = r"\b(no|ne|ni|kein|ohne|un|cannot|without|fa|de[nc]|refus|hardly|scarcely|barely|rarely|seldom)"
    start, end = len(" ".join(quote.split(" ")[:3])), len(quote.rsplit(" ", 3)[0])
    match = re.compile(run).search(quote, start, end)
    if (
        not match
        or re.search(risky, match[0])
        # Such words govern what follows them.
        or re.match(r"(?:\w+ )*(?:to|than|few|little) $", match[0])
        or re.match(r"\w+ing\b", quote[match.end() :])
        or match[0].split()[0] in _listed("reports")
        or _RISKY
        & {
            *quote[: match.end()].lower().split()[-len(match[0].split()) - 1 :],
            quote[match.end() :].split()[0],
        }
        or re.search(r"\b(half|twice|percent|hundred|thousand|million)", quote)
    ):
        return None
    return (
        quote[: match.start()]
        + random.choice(["... ", "… ", "[...] ", ". . . "])
        + quote[match.end() :]
    )
