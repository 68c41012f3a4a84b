"""What kind of place a question's answer stands in, so that misses can be ranked by it."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from engine_eval.ask.case.evidence import Evidence
from engine_eval.ask.case.passages import find_quotes
from engine_eval.cases.question_key import KeyedQuestion

# The causes of a miss that both `ask` and `retrieval` can see.
FROM_A_SIBLING = "answered from another sibling"
FOR_ANOTHER_DATE = "answered with the value that held on another date"
NOT_THE_PASSAGE = "it found the right file, but no passage with the whole fact"
# In characters: about two pages, and about eight.
_SHORT, _LONG = 5_000, 20_000
_THIRDS = ("start", "middle", "end")


def length_of(text: str) -> str:
    """Returns short, medium or long."""
    return "short" if len(text) < _SHORT else "medium" if len(text) < _LONG else "long"


def traits_of(evidence: Evidence, questions: Sequence[KeyedQuestion]) -> dict[str, dict[str, str]]:
    """Returns each question's kind, and the format, length and depth of its last fact, by its id.

    A question with no answer has only a kind, and a fact in a short file has no depth.
    """
    traits = {question.id: {"kind": question.kind} for question in questions}
    answered = [question for question in questions if question.needs]
    places = find_quotes(evidence, [question.needs[-1].passages[0] for question in answered])
    for question, found in zip(answered, places, strict=True):
        if found.document and found.pieces:
            text, own = found.document.text, traits[question.id]
            own["format"] = PurePosixPath(found.document.file).suffix.lower()[1:] or "none"
            own["length"] = length_of(text)
            if len(text) >= _SHORT:
                own["depth"] = _THIRDS[3 * found.pieces[0][0] // len(text)]
    return traits
