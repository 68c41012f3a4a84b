"""Writes large suites for `ask`, with prose that has names, dates and sums as a user's has."""

import json
import re
from functools import cache
from itertools import accumulate, product
from random import Random

from tests.native.quote_changes import bundled_texts

SYLLABLES = ["ba", "cor", "den", "fi", "gal", "hu", "jor", "ka", "lin", "mo", "nev", "pra", "sut"]
MONTHS = ["January", "March", "April", "June", "August", "October"]
FACTS = [
    (
        "The {topic} contract was signed by {name} in the spring.",
        "Who signed the {topic} contract?",
    ),
    ("The {topic} audit ended on {date} after a delay.", "When did the {topic} audit end?"),
    ("The {topic} repairs cost {sum} in all.", "What did the {topic} repairs cost?"),
]


@cache
def vocabulary():
    """Real words first and then made-up ones, with weights that follow Zipf's law."""
    real = dict.fromkeys(re.findall(r"[a-z]{2,}", " ".join(bundled_texts()).lower()))
    words = [*real, *map("".join, product(SYLLABLES, repeat=4))]
    return words, list(accumulate(1 / rank for rank in range(1, len(words) + 1)))


def made_up(random, syllables=3):
    return "".join(random.choices(SYLLABLES, k=syllables)).capitalize()


def details(random):
    return {
        "name": f"{made_up(random, 2)} {made_up(random)}",
        "date": f"{random.randint(1, 28)} {random.choice(MONTHS)} {random.randint(1990, 2024)}",
        "sum": f"£{random.randint(10_000, 999_999):,}",
    }


def paragraphs(random, size):
    words, weights = vocabulary()
    while size > 0:
        drawn = random.choices(words, cum_weights=weights, k=80)
        drawn[random.randrange(1, 80)] = random.choice(list(details(random).values()))
        sentences = (" ".join(drawn[at : at + 16]) for at in range(0, 80, 16))
        paragraph = " ".join(f"{each[0].upper()}{each[1:]}." for each in sentences)
        size -= len(paragraph) + 2
        yield paragraph


def write_suite(folder, documents, size, questions, withheld_size=0):
    """Writes the suite, and beside its key `answers.jsonl` with the right reply to
    each question.
    """
    random, key, answers = Random(1), [], []
    (folder / "evidence").mkdir(parents=True)
    for number in range(documents):
        source, text = f"report-{number:04}.txt", list(paragraphs(random, size))
        for _ in range(number, questions, documents):
            kind, values = len(key) % len(FACTS), details(random)
            topic = made_up(random, 5)
            fact, question = (each.format(topic=topic, **values) for each in FACTS[kind])
            text.insert(random.randrange(len(text)), fact)
            answer = list(values.values())[kind]
            key.append({"question": question, "answer": answer, "source": source})
            reply = {"status": "answered", "answer": answer}
            quotes = [{"source": source, "text": fact}]
            answers.append({"id": f"q{len(key)}", **reply, "quotes": quotes})
        (folder / "evidence" / source).write_text("\n\n".join(text))
    if withheld_size:
        (folder / "evidence/withheld").mkdir()
        secret = "\n\n".join(paragraphs(random, withheld_size))
        (folder / "evidence/withheld/minutes.txt").write_text(secret)
    for name, rows in (("questions.jsonl", key), ("answers.jsonl", answers)):
        (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder
