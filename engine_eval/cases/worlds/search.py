"""What a search comes to, by the published rule for how far to search."""

from collections.abc import Sequence

from engine_eval.cases.worlds.documents import DraftDocument, Quotation
from engine_eval.cases.worlds.links import Subject, TrueLink
from engine_eval.cases.worlds.plot import Inquiry, Plot
from engine_eval.cases.worlds.thresholds import FOLLOW_DEPTH


class Search:
    """One question's search.

    `made` has the links that it proposes, and `too_far` those that are one step beyond.
    """

    def __init__(self, inquiry: Inquiry, plot: Plot, links: Sequence[TrueLink]) -> None:
        self.inquiry = inquiry
        self.starting: list[Subject] = [*inquiry.entities, *filter(None, [inquiry.document])]
        pages = [page for page in plot.documents if not page.withheld and _starts_at(page, inquiry)]
        self._distances: dict[Subject, int] = dict.fromkeys([*self.starting, *pages], 0)
        for distance in range(FOLLOW_DEPTH):
            for link in [link for link in links if self.distance(link.subjects) == distance]:
                for subject in link.subjects:
                    self._distances.setdefault(subject, distance + 1)
        self.made = [link for link in links if self.reaches(link.subjects)]
        self.too_far = [link for link in links if self.distance(link.subjects) == FOLLOW_DEPTH]

    def distance(self, subjects: Sequence[Subject]) -> int:
        """That of the nearest of them."""
        return min(self._distances.get(subject, FOLLOW_DEPTH + 1) for subject in subjects)

    def reaches(self, subjects: Sequence[Subject]) -> bool:
        """Whether the rules are applied to any of them."""
        return self.distance(subjects) < FOLLOW_DEPTH

    def connects_indirectly(self, one: Subject, other: Subject) -> bool:
        """Whether its links lead from one to the other, and no single link does."""
        pairs = [set(link.subjects) for link in self.made]
        connected = {one}
        while (
            more := {subject for pair in pairs if pair & connected for subject in pair} - connected
        ):
            connected |= more
        return other in connected and {one, other} not in pairs


def _starts_at(page: DraftDocument, inquiry: Inquiry) -> bool:
    if inquiry.quoted and any(
        inquiry.quoted in quotation.text for quotation in page.all(Quotation)
    ):
        return True
    return any(entity in inquiry.entities for part in page.parts for entity in part.named)
