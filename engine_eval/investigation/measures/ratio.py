from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    count: int
    of: int
    # The value of 0/0.
    if_none: float = 1.0

    @property
    def value(self) -> float:
        return self.count / self.of if self.of else self.if_none

    def as_json(self) -> dict[str, float]:
        return {"count": self.count, "of": self.of, "value": self.value}
