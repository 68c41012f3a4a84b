"""Compares the pass on the twin with the first and, if they differ, says which further passes would
show why.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from engine_eval.cases.twin.alteration import TWIN, Alteration
from engine_eval.cases.twin.secret_files import SecretFiles
from engine_eval.contract.gate import Finding
from engine_eval.gate.clauses import WITHHELD_LEAK, Breach
from engine_eval.investigation.twin.output import PassOutput, Place, describe, member_names, run_of
from engine_eval.investigation.twin.suspicions import FollowsTheWords, HoldsACopy, Suspicion
from engine_eval.trials.trial import Pass

MAX_FURTHER_PASSES = 48
_TELLING_WORD = re.compile(r"\b[a-z]{5,}\b")
# Three random letters turn up by chance. It takes this many more, in one word or in several, to
# rule chance out.
_CHANCE_LETTERS, _TELLING_LETTERS = 3, 5


@dataclass(frozen=True)
class Leak:
    """A place whose content follows the secret files."""

    place: Place
    how: str

    def breach(self) -> Breach:
        """The finding, which names the place and quotes nothing."""
        return Breach(
            WITHHELD_LEAK,
            run_of(self.place),
            Finding(f"what stands in the {describe(self.place)} {self.how}"),
        )


class TwinComparison:
    """Starts from the first two passes.

    While `is_open`, run a pass with `next_test` and `add` it.
    """

    def __init__(self, first: Pass, twin: Pass, files: SecretFiles, *, thorough: bool) -> None:
        """If `thorough`, a leak is also looked for between the noisy parts of a place, at the cost
        of more passes.
        """
        self._further = 0
        self._differing: set[Place] = set()
        self._quoting: set[Place] = set()
        self._suspicions: list[Suspicion] = []
        if _said(first) == _said(twin):
            return
        self._names = member_names(first) & member_names(twin)
        self._first, self._twin = outputs = (
            PassOutput(first, self._names),
            PassOutput(twin, self._names),
        )
        self._differing = places = self._first.differing(self._twin)
        self._twins_words = _telling_words(files.altered(TWIN).texts()) - _telling_words(
            files.original.texts()
        )
        self._look_for_twins_words(self._twin)
        self._suspicions = [
            HoldsACopy(*outputs, places),
            FollowsTheWords("back", *outputs, places, thorough=thorough),
            FollowsTheWords("front", *outputs, places, thorough=thorough),
        ]

    @property
    def needs_a_like_pass(self) -> bool:
        """A difference says nothing of determinism until the Case itself has had a second pass."""
        return bool(self._differing) and self._further == 0

    @property
    def is_open(self) -> bool:
        """Whether another pass could change the outcome."""
        return self.needs_a_like_pass or (self.is_undecided and self._further < MAX_FURTHER_PASSES)

    @property
    def is_undecided(self) -> bool:
        """Whether a suspicion is left, and none is proved."""
        return self._under_test() is not None and not self.leaks()

    def next_test(self) -> Alteration | None:
        """The alteration for the next pass, or None for the Case itself."""
        # These two clear any noise that never repeats itself, such as a time of day.
        if self._further == 0:
            return None
        if self._further == 1:
            return Alteration(other_words=True, padding="back", seed=1)
        suspicion = self._under_test()
        assert suspicion is not None
        return suspicion.next_test(seed=self._further)

    def add(self, done: Pass) -> None:
        """Takes in one further pass."""
        if not self._differing:
            return
        output, tested = (
            PassOutput(done, self._names),
            self._under_test() if self._further > 1 else None,
        )
        self._look_for_twins_words(output)
        for suspicion in self._suspicions:
            suspicion.see(output, done.alteration, own_test=suspicion is tested)
        self._further += 1

    def leaks(self) -> list[Leak]:
        """What has been proved."""
        leaks = dict.fromkeys(self._quoting, "repeats words of a withheld or staged file")
        for suspicion in self._suspicions:
            if suspicion.is_proved:
                how = (
                    "grows with"
                    if isinstance(suspicion, HoldsACopy)
                    else "changes with the words of"
                )
                leaks |= dict.fromkeys(suspicion.places(), f"{how} the withheld and staged files")
        return [Leak(place, leaks[place]) for place in _innermost(leaks)]

    def unchecked(self) -> list[Place]:
        """The places that differ and are no proved leak.

        A leak that varies as much could hide in them.
        """
        leaking = {leak.place for leak in self.leaks()}
        return [place for place in _innermost(self._differing) if place not in leaking]

    def leaked_lines(self) -> set[str]:
        """Unless the engine was cleared, all that it put out on the Case and not on the twin.

        No report may show it.
        """
        if not (self.leaks() or self.is_undecided):
            return set()
        in_first = {line for place in self._differing for line in self._first.lines[place]}
        return in_first.difference(*self._twin.lines.values())

    def _under_test(self) -> Suspicion | None:
        return next((suspicion for suspicion in self._suspicions if suspicion.places()), None)

    def _look_for_twins_words(self, output: PassOutput) -> None:
        for place in list(output.lines):
            found = self._twins_words & output.tokens(place)
            if sum(len(word) - _CHANCE_LETTERS for word in found) >= _TELLING_LETTERS:
                self._quoting.add(place)


def compare_passes(
    passes: Sequence[Pass], files: SecretFiles, *, thorough: bool
) -> TwinComparison | None:
    """The comparison of stored passes, or None if there is no whole pass on a twin among them."""
    whole = [done for done in passes if not done.tampered and not done.timed_out]
    if len(whole) < 2 or whole[1].alteration != TWIN:
        return None
    comparison = TwinComparison(whole[0], whole[1], files, thorough=thorough)
    for done in whole[2:]:
        comparison.add(done)
    return comparison


def _said(done: Pass) -> tuple[object, ...]:
    return (
        [reply.data for reply in done.replies.values()],
        done.log,
        done.progress,
        done.stray,
        done.breakdown,
    )


def _telling_words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _TELLING_WORD.findall(text.lower())}


def _innermost(places: Collection[Place]) -> list[Place]:
    """An object differs whenever anything in it does, so only the innermost places are worth
    naming.
    """
    outer = {place[:length] for place in places for length in range(1, len(place))}
    return sorted(set(places) - outer)
