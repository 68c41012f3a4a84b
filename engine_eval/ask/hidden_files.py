"""The files that give the answers to a user's questions away.

The guard hides them wherever it finds them.
"""

from engine_eval.host.hiding import HiddenFiles

QUESTION_FILES = ("questions.jsonl", "questions.csv")
RULINGS, REVIEW = "rulings.csv", "review.csv"
RULES = tuple(
    HiddenFiles(marks=("evidence", name), names=(name, RULINGS, REVIEW)) for name in QUESTION_FILES
)
