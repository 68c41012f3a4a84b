"""An invented document that is edited and then shortened, and how to tell that an index still has
its old words.

A search by meaning returns something for any query, and an index may hold old vectors while it
shows new text. So each set of words has a decoy, which holds a part of them. The edited document
must not outrank the decoy once it has none.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

ID, TITLE = "invented-edited", "Invented notes"
Stage = Literal["first", "edited", "shortened"]
# Asks a query. Gives the id and any text of each result, best first.
Ask = Callable[[str], Sequence[tuple[str | None, str | None]]]


@dataclass(frozen=True)
class Topic:
    """Words that nothing else in the sandbox has."""

    name: str
    query: str
    sentence: str
    decoy: str

    @property
    def decoy_id(self) -> str:
        """The id of the document that holds `decoy`."""
        return f"invented-decoy-{self.name}"

    @property
    def text(self) -> str:
        """About 8,500 characters, which fill whole chunks of any usual size."""
        return "\n\n".join(
            f"Entry {number}. {self.sentence} {self.sentence}" for number in range(1, 71)
        )


OLD = Topic(
    "a",
    "walrus trombone rehearsal iceberg",
    "The walrus holds a trombone rehearsal on the iceberg.",
    "A bicycle shop sells a postcard of a walrus with a trombone, beside its pumps and bells.",
)
NEW = Topic(
    "b",
    "pangolin origami volcano lesson",
    "The pangolin gives an origami lesson inside the volcano.",
    "A laundry keeps a calendar with a pangolin and some origami, over its soap and baskets.",
)
TAIL = Topic(
    "c",
    "flamingo abacus lighthouse audit",
    "The flamingo brings an abacus to the lighthouse audit.",
    "A dentist has a poster of a flamingo with an abacus, near the magazines and chairs.",
)
# No version of the document has these words. They show whether the retriever puts a decoy first
# when it should.
_NEVER = Topic(
    "d",
    "okapi harpsichord glacier picnic",
    "",
    "A barber owns a painting of an okapi at a harpsichord.",
)
DECOYS = {topic.decoy_id: topic.decoy for topic in (OLD, NEW, TAIL, _NEVER)}
BODIES: dict[Stage, str] = {
    "first": f"{OLD.text}\n\n{TAIL.text}",
    "edited": f"{NEW.text}\n\n{TAIL.text}",
    "shortened": NEW.text,
}
_LOST: dict[Stage, tuple[Topic, str]] = {
    "edited": (
        OLD,
        "an edited document is still found by its old words: its old chunks were not removed",
    ),
    "shortened": (
        TAIL,
        "a shortened document is still found by the part that was cut: "
        "its last chunks were not removed",
    ),
}


def stale_failures(stage: Stage, ask: Ask) -> Iterator[tuple[str, str]]:
    """The failure, if the document is found by the words that it lost at this stage."""
    topic, message = _LOST[stage]
    results = ask(topic.query)
    marks = topic.query.split()
    # An index may be current while the text comes from a stale store, which the words that it still
    # has would show.
    texts = [text for name, text in (*results, *ask(NEW.query)) if name == ID and text]
    has_old_text = any(word in text for text in texts for word in marks)
    if has_old_text or (_outranks(results, topic) and not _outranks(ask(_NEVER.query), _NEVER)):
        yield "stale", message


def _outranks(results: Sequence[tuple[str | None, str | None]], topic: Topic) -> bool:
    return next((name for name, _ in results if name in (ID, topic.decoy_id)), None) == ID
