"""The texts are Cranfield abstracts in a seeded order.

Quotes with no source come from abstracts that were held out.
"""

import json
import subprocess
import sys
from collections import Counter
from functools import cache
from random import Random

import pytest
from rapidfuzz.fuzz import partial_ratio_alignment

from engine_eval import locate
from tests.harness import ROOT, needs_outside_data
from tests.native.quote_changes import (
    HARMFUL,
    abstracts,
    elided,
    harmlessly_changed,
    passage,
    passages,
    public_pages,
)

pytestmark = needs_outside_data
VERDICTS = ["exact", "normalised", "elided", "altered", "absent"]
TEXT_BYTES = 100_000
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")
GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπάρστθωέχυζ")
# Kana, some of them voiced, and ideographs, with no spaces.
JAPANESE = str.maketrans(
    "abcdefghijklmnopqrstuvwxyz.,", "あぶ社でのふが本い時か人まんお部区るしたう分わ円や図。、", " "
)
SCRIPTS = {
    "ASCII": lambda text: text,
    "with curly quotation marks": lambda text: (
        text.replace("'", "’").replace("(", "“").replace(")", "”")
    ),
    "Cyrillic": lambda text: text.translate(CYRILLIC),
    "Greek": lambda text: text.translate(GREEK),
    "Japanese": lambda text: text.translate(JAPANESE),
}
# In a process of its own, so that its peak memory is its own. The texts are part of that memory.
SEARCH = """
import json, sys, time
from engine_eval._native import locate_in_many

def memory(name):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(name))

before = memory("VmRSS")
quotes, *texts = map(json.loads, sys.stdin)
seconds = []
for _ in range(7):
    started = time.perf_counter()
    found = locate_in_many(texts, quotes)
    seconds.append(time.perf_counter() - started)
assert not any(location.supported for _, location in found)
print(min(seconds), memory("VmHWM") - before)
"""


@cache
def halves():
    texts = abstracts()
    return texts[::2], texts[1::2]


def document(random):
    return "\n\n".join(random.sample(halves()[0], 160))[:TEXT_BYTES]


@cache
def sourceless_quotes():
    """Abstracts share stock phrases, so those that the other half has too are left out."""
    whole = "\n\n".join(halves()[0])
    quotes = (quote for _, quote in passages(Random(1), halves()[1], 1500))
    return [quote for quote in quotes if not locate(whole, quote).supported][:1000]


def quote_meant_as(verdict, random, text):
    """None if this draw gives none."""
    if verdict == "absent":
        return random.choice(sourceless_quotes())
    quote = passage(random, text)
    if quote is None or verdict == "exact":
        return quote
    if verdict == "elided":
        return elided(random, quote)
    if verdict == "altered":
        return random.choice(list(HARMFUL.values()))(random, quote)
    changed = harmlessly_changed(random, quote)
    return None if changed in text else changed


@cache
def cases(*verdicts):
    """A thousand of (intended verdict, text, quote)."""
    random, made = Random(2), []
    for verdict in verdicts * (1000 // len(verdicts)):
        text, quote = document(random), None
        while quote is None:
            quote = quote_meant_as(verdict, random, text)
        made.append((verdict, text, quote))
    return made


def in_script(script, made):
    return [(SCRIPTS[script](text), SCRIPTS[script](quote)) for _, text, quote in made]


@pytest.mark.parametrize("script", SCRIPTS)
def test_quick_beside_rapidfuzz(compare, script):
    pairs = in_script(script, cases(*VERDICTS))
    compare(
        f"locate, 1,000 quotes of every verdict, {script}",
        "rapidfuzz",
        lambda: [locate(text, quote) for text, quote in pairs],
        lambda: [partial_ratio_alignment(quote, text) for text, quote in pairs],
        faster=20,
        rounds=3,
    )


@pytest.mark.parametrize("script", SCRIPTS)
def test_beside_find(compare, script):
    pairs = in_script(script, cases("exact"))
    assert {locate(text, quote).verdict for text, quote in pairs} == {"exact"}
    compare(
        f"locate, 1,000 exact quotes, {script}",
        "str.find",
        lambda: [locate(text, quote) for text, quote in pairs],
        lambda: [text.find(quote) for text, quote in pairs],
        within=3,
    )


def test_what_each_supports(row):
    ours, theirs, agreed = Counter(), Counter(), Counter()
    for verdict, text, quote in cases(*VERDICTS):
        found = locate(text, quote)
        ours[verdict] += found.supported
        agreed[verdict] += found.verdict == verdict
        theirs[verdict] += partial_ratio_alignment(quote, text, score_cutoff=90) is not None
    for verdict in VERDICTS:
        wanted = 200 if verdict in VERDICTS[:3] else 0
        measured = (
            f"locate passes {ours[verdict]} ({agreed[verdict]} as {verdict}); "
            f"rapidfuzz {theirs[verdict]}"
        )
        row(
            f"200 quotes made as {verdict}",
            "rapidfuzz at 90",
            measured,
            str(wanted),
            ours[verdict] == wanted,
        )


@pytest.mark.parametrize("subject", ["other subjects", "the same subject"])
def test_quick_many_quotes_in_many_texts(row, subject):
    """Quotes on the texts' own subject nearly match at many places, and ten times of each is a
    hundred times those.
    """
    random = Random(3)
    unrelated = [quote for _, quote in passages(random, public_pages(), 1000)]
    quotes = unrelated if subject == "other subjects" else sourceless_quotes()
    texts = [document(random) for _ in range(1000)]
    measured = []
    for count in (100, 1000):
        lines = "\n".join(map(json.dumps, [quotes[:count], *texts[:count]]))
        done = subprocess.run(
            [sys.executable, "-c", SEARCH], input=lines, text=True, stdout=subprocess.PIPE, cwd=ROOT
        )
        measured.append(tuple(map(float, done.stdout.split())))
    (before, less), (seconds, memory) = measured
    ratios = f"{seconds / before:.1f}x the time, {memory / less:.1f}x the memory"
    row(
        f"locate_in_many, 1,000 quotes on {subject} in 100 MB",
        "100 in 10 MB",
        f"{ratios} ({seconds:.2f} s, {memory / 1024:.0f} MiB)",
        "within 12x",
        max(seconds / before, memory / less) <= 12,
    )
