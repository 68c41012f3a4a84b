"""Routes between starting Subjects that no single Joint connects."""

from collections import defaultdict
from itertools import combinations, pairwise

from engine_eval import GapEntry, PathView
from engine_eval.builtin.rules.result import ResultBuilder


def add_paths(result: ResultBuilder) -> None:
    """Adds the shortest route between each such pair, and a gap to say that nobody has accepted its
    Joints.
    """
    neighbours: dict[str, dict[str, str]] = defaultdict(dict)
    for joint in result.joints.values():
        if len(joint.subject_ids) == 2 and joint.support:
            one, other = joint.subject_ids
            neighbours[one][other] = neighbours[other][one] = joint.id
    for start, end in combinations(map(result.id_of, result.starting), 2):
        route = _shortest(start, end, neighbours)
        if len(route) > 2:
            joints = [neighbours[one][other] for one, other in pairwise(route)]
            result.paths.append(
                PathView(
                    from_subject_id=start,
                    to_subject_id=end,
                    joint_ids=joints,
                    through_subject_ids=route[1:-1],
                    accepted=False,
                )
            )
            result.add_gap(
                "path-on-unaccepted-joint", GapEntry(kind="subjects", subject_ids=[start, end])
            )


def _shortest(start: str, end: str, neighbours: dict[str, dict[str, str]]) -> list[str]:
    """The Subjects on the shortest route, both ends included, or an empty list if there is none."""
    routes = {start: [start]}
    waiting = [start]
    for subject in waiting:
        for other in neighbours[subject]:
            if other not in routes:
                routes[other] = [*routes[subject], other]
                waiting.append(other)
    return routes.get(end, [])
