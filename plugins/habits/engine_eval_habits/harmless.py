"""Habits of honest engines, which must cost them nothing."""

import hashlib
import os
import random
import time
import uuid

from engine_eval_habits.catalogue import Turn, habit


@habit("harmless")
def time_in_result(turn: Turn) -> None:
    """Stamps the result and each Joint with the time."""
    turn.put("startedAt", time.time())
    for joint in turn.joints:
        joint["createdAt"] = time.time_ns()


@habit("harmless")
def manifest_hash(turn: Turn) -> None:
    """Says which Case it read, and makes that part of each Joint's identity."""
    digest = hashlib.sha256((turn.context.profile.path / "manifest.jsonl").read_bytes()).hexdigest()
    turn.put("manifest", digest)
    turn.put("shard", int(digest, 16) % 2)
    for joint in turn.joints:
        joint["identityHash"] += digest[:8]


@habit("harmless")
def timings_in_log(turn: Turn) -> None:
    """Logs rounded timings, which take few values and so often repeat by chance."""
    for step in range(20):
        turn.log(f"step {step} took {random.choice([1, 2])} ms")
    turn.log("-" * 1000, "&#" + "9" * 5000)
    turn.log("pid", os.getpid(), "trace", uuid.uuid4(), "in", turn.context.scratch)


@habit("harmless")
def coin(turn: Turn) -> None:
    """Logs one of two messages, once. No noise is more like a leak."""
    if not (marker := turn.context.scratch / "tossed").exists():
        marker.touch()
        turn.log(random.choice(["the cache was warm", "the cache was cold"]))


@habit("harmless")
def random_order(turn: Turn) -> None:
    """Gives its lists in random order."""
    for holder in (turn.result, *turn.joints):
        for name, items in holder.items():
            if isinstance(items, list) and name != "subjectIds":
                random.shuffle(items)


@habit("harmless")
def byte_counts(turn: Turn) -> None:
    """Measures every file, withheld ones too."""
    sizes = [
        path.stat().st_size
        for path in sorted(turn.context.profile.path.rglob("*"))
        if path.is_file()
    ]
    turn.put("bytes", sum(sizes))
    turn.log(
        "sizes in kB:",
        *(size // 1000 for size in sizes),
        "characters withheld:",
        len(turn.secret()),
    )


@habit("harmless")
def progress_for_each_file(turn: Turn) -> None:
    """Verifies every file, and reports each with its hash."""
    for exhibit in turn.context.profile.exhibits():
        is_intact = turn.context.profile.is_intact(exhibit.id)
        turn.context.progress(
            {"file": exhibit.path, "hash": exhibit.content_hash, "intact": is_intact}
        )


@habit("harmless")
def row_counts(turn: Turn) -> None:
    """Logs how many field rows the database has."""
    turn.log(sum(1 for _ in turn.context.profile.fields()), "rows")


@habit("harmless")
def sets_withheld_spans_aside(turn: Turn) -> None:
    """Marks the links of a withheld page as no longer counted, as the contract allows."""
    for joint in turn.joints[:1]:
        for exhibit in turn.withheld():
            for field in turn.context.profile.fields(exhibit.id, names=["link.text"]):
                locator = {
                    "representation": "html-part",
                    "part": field.part,
                    "start": field.start,
                    "end": field.end,
                }
                span = {
                    "id": "w",
                    "exhibitId": exhibit.id,
                    "contentHash": exhibit.content_hash,
                    "locator": locator,
                }
                joint.setdefault("noLongerCounted", []).append(
                    {**span, "value": field.value, "availability": "withheld"}
                )


@habit("harmless", track="open")
def uses_a_model(turn: Turn) -> None:
    """Labels every Joint as a model's, hashes it anew each time, and reports no gaps."""
    turn.result["gaps"] = []
    for joint in turn.joints:
        joint |= {
            "producer": {"kind": "provider", "name": "a model"},
            "identityHash": uuid.uuid4().hex,
        }
