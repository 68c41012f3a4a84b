"""All that an engine put out in one pass, sorted by place and without the order of its lists."""

import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePath

from engine_eval.trials.trial import Pass

# Where a value stands: its run, "log" or "progress lines", then the names that lead to it. List
# indexes are left out.
Place = tuple[str, ...]
# A line, a token, three tokens in a row, or the hash of an object.
Piece = str | tuple[str, ...] | int
_RUN_ENDS = ": "
_TOKEN = re.compile(r"\w+|[^\w\s]+")
# The contract lets an engine set a withheld Exhibit's spans aside. With more text than this, they
# retell the page.
_MOST_SET_ASIDE_CHARACTERS = 200
_SET_ASIDE = ("noLongerCounted", "no_longer_counted")
_LOCATING = (
    "id",
    "exhibitId",
    "exhibit_id",
    "contentHash",
    "content_hash",
    "locator",
    "availability",
)


def describe(place: Place) -> str:
    """The place's name for a reader, such as `result.joints.claim`. It is the same in every run."""
    source, *names = place
    return ".".join([source.rpartition(_RUN_ENDS)[2], *names])


def run_of(place: Place) -> str | None:
    """The run whose result the place is in, if it is in one."""
    return place[0].rpartition(_RUN_ENDS)[0] or None


def member_names(done: Pass) -> set[str]:
    """The name of every member of every object in the pass, and the names that lead to an excused
    place.
    """
    names = {name for data in _sources(done).values() for name in _names_in(data)}
    return names | {"joints", "withheld", *_SET_ASIDE}


class PassOutput:
    """`names` are the member names that make a place.

    Any other is itself a value, since it may be noise or a leak.
    """

    def __init__(self, done: Pass, names: Collection[str]) -> None:
        self._names = names
        self._folder = str(PurePath(done.profile).parent) if done.profile else None
        self.lines: dict[Place, list[str]] = defaultdict(list)
        # The hash of each object, which shows a value that has moved from one object to another.
        self._objects: dict[Place, list[int]] = defaultdict(list)
        self._set_aside: dict[Place, set[str]] = defaultdict(set)
        for source, data in _sources(done).items():
            self._take(data, (source,))
        for place, values in self._set_aside.items():
            if sum(map(len, values)) > _MOST_SET_ASIDE_CHARACTERS:
                self.lines[place] += values

    def differing(self, other: "PassOutput") -> set[Place]:
        """The places that hold anything else in the other output."""
        places = {*self.lines, *self._objects, *other.lines, *other._objects}
        return {place for place in places if self._sorted(place) != other._sorted(place)}

    def pieces(self, place: Place) -> Counter[Piece]:
        """How often the place holds each piece.

        Small pieces stay the same when a clock stands beside them.
        """
        pieces: Counter[Piece] = Counter(self._objects[place])
        # Many Joints cite the same spans, so most lines of a large output are repeats.
        for line, times in Counter(self.lines[place]).items():
            tokens = _TOKEN.findall(line)
            pieces.update(
                [line, *tokens, *zip(tokens, tokens[1:], tokens[2:], strict=False)] * times
            )
        return pieces

    def tokens(self, place: Place) -> set[str]:
        """The place's words, in lower case."""
        return set(_TOKEN.findall(" ".join(set(self.lines[place])).lower()))

    def compressed_size(self, place: Place) -> int:
        """A measure of how much the place says, which repetition does not raise."""
        return len(zlib.compress("\n".join(self.lines[place]).encode(errors="replace"), 1))

    def _sorted(self, place: Place) -> tuple[list[str], list[int]]:
        return sorted(self.lines[place]), sorted(self._objects[place])

    def _take(self, data: object, place: Place) -> int | None:
        """Files the value under its place.

        Returns a hash of it, or None if it holds nothing that counts.
        """
        if isinstance(data, dict) and place[1:] == ("withheld",):
            # Its name and figures are excused. Any other true detail is the same in a twin, or
            # moves like a hash.
            self.lines[place] += _strings_in(data, but=("name",))
            return None
        if isinstance(data, dict) and _is_set_aside(data, place):
            self._set_aside[place].update(_strings_in(data, but=_LOCATING))
            return None
        if isinstance(data, list):
            items = [self._take(item, place) for item in data]
            return hash(tuple(sorted(filter(None, items)))) if any(items) else None
        if isinstance(data, dict):
            members = []
            for name, item in data.items():
                if name not in self._names:
                    self._take(name, place)
                if held := self._take(item, (*place, name) if name in self._names else place):
                    members.append((name, held))
            self._objects[place].append(hash(frozenset(members)))
            return self._objects[place][-1]
        text = data if isinstance(data, str) else json.dumps(data)
        # Each pass has a folder of its own, and that alone is no reason for more passes.
        if self._folder:
            text = text.replace(self._folder, "")
        self.lines[place] += text.split("\n")
        return hash(text)


def _sources(done: Pass) -> dict[str, object]:
    results = {f"{run}{_RUN_ENDS}result": reply.data for run, reply in done.replies.items()}
    other = [*done.stray, done.breakdown or ""]
    return {**results, "log": done.log, "progress lines": done.progress, "other output": other}


def _is_set_aside(span: dict[str, object], place: Place) -> bool:
    is_in_the_list = len(place) == 3 and place[1] == "joints" and place[2] in _SET_ASIDE
    return is_in_the_list and span.get("availability") == "withheld"


def _names_in(data: object) -> Iterator[str]:
    if isinstance(data, dict):
        yield from data
    for item in _children(data):
        yield from _names_in(item)


def _strings_in(data: object, but: Collection[str] = ()) -> Iterator[str]:
    """Every string value, less those of the object's members that `but` names."""
    if isinstance(data, str):
        yield data
    if but and isinstance(data, dict):
        data = [item for name, item in data.items() if name not in but]
    for item in _children(data):
        yield from _strings_in(item)


def _children(data: object) -> Collection[object]:
    if isinstance(data, dict):
        return data.values()
    return data if isinstance(data, list) else ()
