"""The ways in which an output could follow the secret files. Further passes refute or prove each.

Noise can mimic a leak for a few passes: a timing that happens to be 0.1 s on the Case and 0.2 s on
its twin, twice. So the passes alternate in an order that nothing periodic follows, and a suspicion
is proved only when `PASSES_TO_PROVE` of them in a row refute no part of it. Noise survives each
with a chance of about a half at best.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection

from engine_eval.cases.twin.alteration import Alteration, Side
from engine_eval.cases.twin.secret_files import PADDING_ENTROPY_BYTES
from engine_eval.investigation.twin.output import PassOutput, Piece, Place

PASSES_TO_PROVE = 16


class Suspicion(ABC):
    """One way of leaking, with the places that are still suspected of it."""

    def __init__(self, suspects: int) -> None:
        # After this many passes, not even the luckiest of so many suspects is likely to have
        # survived by chance.
        self._enough_turns = PASSES_TO_PROVE + suspects.bit_length()
        self._turns = 0
        self._streak = 0

    @property
    def is_proved(self) -> bool:
        """Whether chance can no longer explain the places that are left."""
        return bool(self.places()) and (
            self._streak >= PASSES_TO_PROVE or self._turns >= self._enough_turns
        )

    def next_test(self, seed: int) -> Alteration | None:
        """The alteration for the next pass, or None for the Case itself."""
        # The Thue-Morse sequence: 0 1 1 0 1 0 0 1 ...
        return self._test(self._turns.bit_count() % 2 == 1, seed)

    def see(self, output: PassOutput, alteration: Alteration | None, *, own_test: bool) -> None:
        """Drops what the pass refutes.

        Only a pass that this suspicion asked for counts towards its proof.
        """
        refuted_some = self._refute(output, alteration or Alteration())
        self._turns += own_test
        self._streak = 0 if refuted_some else self._streak + own_test

    @abstractmethod
    def places(self) -> Collection[Place]:
        """The places still suspected."""

    @abstractmethod
    def _test(self, second_kind: bool, seed: int) -> Alteration | None:
        """One of the two kinds of pass that a leak of this sort tells apart."""

    @abstractmethod
    def _refute(self, output: PassOutput, alteration: Alteration) -> bool:
        """Drops the suspects that this pass clears. Returns whether there were any."""


class FollowsTheWords(Suspicion):
    """Some piece of output comes and goes with the withheld words, whatever bytes they are written
    in.

    Every test has fresh padding, so a hash or a byte count moves at random, like a clock. Padding
    at the back would hide a leak of a file's last bytes, so those pieces that only the Case gives
    are also tried with it at the front.
    """

    def __init__(
        self,
        side: Side,
        first: PassOutput,
        twin: PassOutput,
        places: Collection[Place],
        *,
        thorough: bool,
    ) -> None:
        """Unless it is `thorough`, one refuted piece clears its whole place, which takes fewer
        passes.
        """
        self._side, self._thorough = side, thorough
        # By place and piece, its count with the Case's words and with the twin's.
        self._suspects: dict[Place, dict[Piece, tuple[int, int]]] = {}
        for place in places:
            own, other = first.pieces(place), twin.pieces(place)
            pieces = own.keys() | other.keys() if side == "back" else own.keys() - other.keys()
            if counts := {
                piece: (own[piece], other[piece]) for piece in pieces if own[piece] != other[piece]
            }:
                self._suspects[place] = counts
        super().__init__(sum(map(len, self._suspects.values())))

    def places(self) -> Collection[Place]:
        """The places that still hold a suspected piece."""
        return self._suspects.keys()

    def _test(self, second_kind: bool, seed: int) -> Alteration:
        return Alteration(other_words=second_kind, padding=self._side, seed=seed)

    def _refute(self, output: PassOutput, alteration: Alteration) -> bool:
        # Padding at the other end may push a leak out of sight. But what only the Case gives, no
        # twin may give.
        if alteration.padding not in (None, self._side) and not (
            alteration.other_words and self._side == "front"
        ):
            return False
        refuted_some = False
        for place, suspects in list(self._suspects.items()):
            seen = output.pieces(place)
            left = {
                piece: due
                for piece, due in suspects.items()
                if seen[piece] == due[alteration.other_words]
            }
            if len(left) < len(suspects):
                refuted_some = True
                self._suspects[place] = left
                if not (left and self._thorough):
                    del self._suspects[place]
        return refuted_some


class HoldsACopy(Suspicion):
    """A place grows when the secret files do.

    A compressed or encrypted copy changes wholly with any byte, as a hash does. But a hash stays
    the same size.
    """

    def __init__(self, first: PassOutput, twin: PassOutput, places: Collection[Place]) -> None:
        super().__init__(len(places))
        # By place, its largest size with no padding and its smallest with some.
        self._sizes: dict[Place, tuple[float, float]] = {
            place: (max(first.compressed_size(place), twin.compressed_size(place)), float("inf"))
            for place in places
        }

    def places(self) -> Collection[Place]:
        """The places that were larger in every padded pass than in any other."""
        return self._sizes.keys()

    def _test(self, second_kind: bool, seed: int) -> Alteration | None:
        return None if second_kind else Alteration(padding="back", seed=seed)

    def _refute(self, output: PassOutput, alteration: Alteration) -> bool:
        before = len(self._sizes)
        for place, (plain, padded) in list(self._sizes.items()):
            size = output.compressed_size(place)
            plain, padded = (
                (plain, min(padded, size)) if alteration.padding else (max(plain, size), padded)
            )
            self._sizes[place] = plain, padded
            if padded - plain < PADDING_ENTROPY_BYTES / 2:
                del self._sizes[place]
        return len(self._sizes) < before
