"""How the time to score replies grows. docs/replies.md gives the results."""

import json
import random

from benches.test_ask import ask
from tests.ask import direct

WORDS = ("harbour berth quay tide rope crate ferry pilot cargo dock anchor buoy hull mast").split()  # noqa: SIM905


def long_file_suite(folder, questions, size):
    """One file with a fact for each question. Half of the key and of the replies quote it."""
    draw, facts, rows, replies = random.Random(1), [], [], []
    for number in range(questions):
        fee = f"${1000 + 7 * number:,}"
        fact = f"The fee for berth B{number} is {fee} a month."
        filler = ""
        while len(filler) < size / questions:
            filler += f"{' '.join(draw.choices(WORDS, k=9)).capitalize()} {draw.randrange(900)}. "
        facts.append(f"{filler}\n\n{fact}")
        quote = {"quote": fact} if number % 2 else {}
        asked = f"What is the fee for berth B{number}?"
        rows.append({"question": asked, "answer": fee, "source": "fees.txt", **quote})
        field, text = ("quotes", fact) if number % 4 < 2 else ("sources", facts[-1][-500:])
        cited = [{"source": "fees.txt", "text": text}]
        replies.append({"id": f"q{number + 1}", "answer": f"It is {fee} [1].", field: cited})
    (folder / "evidence").mkdir(parents=True)
    (folder / "evidence" / "fees.txt").write_text("\n\n".join(facts))
    for name, lines in (("questions.jsonl", rows), ("replies.jsonl", replies)):
        (folder / name).write_text("\n".join(map(json.dumps, lines)))

    def run():
        report = ask(folder / "out", f"--suite={folder}", f"--answers={folder / 'replies.jsonl'}")
        assert report["measures"]["grounded"]["value"] == 1

    return run


def test_ten_times_the_questions_on_ten_times_the_file(tmp_path, compare):
    large = long_file_suite(tmp_path / "large", 300, 480_000)
    small = long_file_suite(tmp_path / "small", 30, 50_000)
    compare("300 questions on 480 kB", "30 on 50 kB", large, small, within=10, rounds=2)


def test_chunks_among_ten_times_the_documents(tmp_path, compare):
    def scoring(documents):
        case = direct.world(tmp_path / str(documents), 1, 60, documents)
        sound = list(filter(case.evidence.is_sound, case.evidence.reading.documents))
        draw = random.Random(1)
        replies = {
            question.id: direct.right(
                question,
                sources=[
                    {"source": each.file, "text": each.text[5:905].replace(",", " ,")}
                    for each in draw.sample(sound, 20)
                ],
            )
            for question in case.key.questions
        }
        return lambda: direct.report(case, replies)

    large, small = scoring(3000), scoring(300)
    compare("1,200 chunks among 3,000 documents", "300", large, small, within=5, rounds=1)
