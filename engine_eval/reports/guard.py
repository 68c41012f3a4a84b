"""A report's account of the guard."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

from pydantic import Field

from engine_eval.contract.base import Model
from engine_eval.contract.gate import Connection
from engine_eval.host.watch import NETWORK_LAYERS, Watch


class GuardReport(Model):
    """The guard's account of all the system's processes."""

    layers: list[str] = Field(description="The layers that were active for every process.")
    unavailable: dict[str, str] = Field(description="By kernel layer, why it was not active.")
    network: Literal["passed", "failed", "not checked"] = Field(
        description="Failed if a connection was refused."
    )
    offline: bool | None = Field(
        description="False if an allowed connection was made; null if no layer watched."
    )
    connections: list[Connection] = Field(description="Each distinct attempt to reach the network.")
    not_seen: list[str] = Field(description="What the active layers cannot show.")
    allow_read: list[str] = Field([], description="The paths that the user let the system read.")
    env_withheld: list[str] = Field(
        [], description="The environment variables that were kept from it as secrets."
    )
    notes: list[str] = Field(
        [], description="What the guard refuses on this system that an honest program may need."
    )

    @classmethod
    def of(cls, watches: Sequence[Watch], allow_read: Sequence[object] = ()) -> Self:
        """Sums up the watches of all the system's processes."""
        weakest = min(watches, key=lambda watch: len(watch.layers))
        seen = list(
            dict.fromkeys(connection for watch in watches for connection in watch.connections)
        )
        watched = not NETWORK_LAYERS.isdisjoint(weakest.layers)
        report = cls(
            layers=weakest.layers,
            unavailable=weakest.unavailable,
            network="passed" if watched else "not checked",
            offline=True if watched else None,
            connections=seen,
            not_seen=list(weakest.not_seen()),
            allow_read=list(map(str, allow_read)),
            env_withheld=weakest.env_withheld,
            notes=list(weakest.notes()),
        )
        for connection in seen:
            if connection.allowed:
                report.offline = False
            else:
                report.network = "failed"
        return report

    def unseen_clauses(self) -> list[str]:
        """Returns the clauses that could not see all that the system did.

        We do not see what it sent to a server.
        """
        return {None: ["network"], False: ["withheld-leak"], True: []}[self.offline]

    def lines(self) -> Iterator[str]:
        """For a terminal."""
        yield (
            f"Guard: {', '.join(self.layers) or 'no layer active'}. Not seen: "
            f"{'; '.join(self.not_seen)}."
        )
        yield from (f"  {note}" for note in self.notes)
        if self.env_withheld:
            yield (
                f"  Withheld as secrets: {', '.join(self.env_withheld)}. --env NAME passes one on."
            )
        for destination in dict.fromkeys(
            seen.destination for seen in self.connections if seen.allowed
        ):
            yield f"  Allowed a connection to {destination}"
