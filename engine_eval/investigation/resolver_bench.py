"""Times the resolver beside its floor, which is reading and hashing the same files."""

import json
import random
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blake3 import blake3

from engine_eval import _native
from engine_eval.cases.build.case import build_case
from engine_eval.cases.build.saved_pages import SavedPage, find_saved_pages, read_saved_page
from engine_eval.cases.opening import DEFAULT_CAPTURES
from engine_eval.cases.suite.load import load_suite
from engine_eval.common.errors import EvalError, UntrustedError
from engine_eval.common.files import read_bytes
from engine_eval.common.progress import Progress
from engine_eval.common.temporary import private_folder
from engine_eval.common.text import plural, table, utf16_length
from engine_eval.profile import layout
from engine_eval.profile.resolver import Resolver

SPANS_PER_FILE = 10
_ROUNDS = 7
_SPAN_CHARACTERS = 40


@dataclass(frozen=True)
class Workload:
    """Spans that resolve on the Case in `out`, and the stored files that they cite."""

    out: Path
    files: list[str]
    spans: list[dict[str, Any]]

    def resolve(self) -> list[_native.Resolution]:
        """Opens the Case and resolves every span."""
        return Resolver(self.out).resolve(self.spans)

    def floor(self) -> list[str]:
        """Only reads and hashes the files."""
        return _native.hash_files(self.files)


def run(source: Path | None, out: Path, progress: Progress) -> list[str]:
    """The lines to show. `source` holds a Case or saved pages; without it, `out` may hold
    a Case.
    """
    folder = source or out
    if layout.record_path(folder).exists():
        return _measure(sample(folder), f"the Case in {folder}", progress)
    if out.exists() and not out.is_dir():
        raise EvalError(f"{out} is not a folder")
    with private_folder() as case:
        if source is None:
            build_case(load_suite("a"), DEFAULT_CAPTURES, [], case, progress)
            return _measure(sample(case), "a temporary Case", progress)
        passed_over: list[str] = []
        store_pages(case, _readable_pages(source, passed_over))
        lines = _measure(sample(case), f"the pages in {source}", progress)
        return [*(f"Passed over {cause}" for cause in passed_over), *lines]


def _readable_pages(folder: Path, passed_over: list[str]) -> Iterator[SavedPage]:
    paths = find_saved_pages(folder)
    for path in paths:
        try:
            yield read_saved_page(path)
        except EvalError as error:
            passed_over.append(str(error))
    if len(passed_over) == len(paths):
        raise EvalError(f"no page in {folder} can be read; the first is {passed_over[0]}")


def store_pages(out: Path, pages: Iterable[SavedPage]) -> None:
    """Writes only what the resolver needs of a Case: the stored files, the Manifest and
    the record.
    """
    profile = out / layout.PROFILE
    (profile / "exhibits").mkdir(parents=True)
    entries = []
    for number, page in enumerate(pages):
        name = f"{number:016x}"
        path = f"exhibits/{name}.mhtml"
        (profile / path).write_bytes(page.data)
        entries.append(
            (name, "capture", path, blake3(page.data).hexdigest(), None, None, page.url, 200)
        )
    public_key, head = _native.write_manifest(profile, entries, b"bench")
    record = {"formatVersion": layout.FORMAT_VERSION, "publicKey": public_key, "head": head}
    (out / layout.RECORD).write_text(json.dumps(record), encoding="utf-8")


def sample(out: Path, spans_per_file: int = SPANS_PER_FILE) -> Workload:
    """Cites the longest HTML part of each Capture.

    Every other span lies in the part's last tenth.
    """
    _, case = layout.open_case(out)
    if damaged := case.damaged_files():
        raise UntrustedError(f"{damaged[0]} in {out} does not match its hash in the Manifest")
    profile = layout.profile_path(out)
    draws = random.Random(0)
    files, spans = [], []
    for entry in map(json.loads, (profile / "manifest.jsonl").read_bytes().splitlines()):
        path = profile / entry["path"]
        part, text = _longest_part(path) if entry["kind"] == "capture" else (0, "")
        if not text:
            continue
        files.append(str(path))
        spans += [
            {
                "exhibitId": entry["exhibitId"],
                "contentHash": entry["contentHash"],
                "locator": {
                    "representation": "html-part",
                    "part": part,
                    "start": start,
                    "end": end,
                },
                "value": value,
            }
            for start, end, value in _stretches(text, spans_per_file, draws)
        ]
    if not spans:
        raise EvalError("no page has any HTML to cite")
    draws.shuffle(spans)
    # Through JSON, so that the objects lie in memory as those of an engine's result do.
    return Workload(out, files, json.loads(json.dumps(spans)))


def _longest_part(path: Path) -> tuple[int, str]:
    try:
        parts = _native.read_html_parts(read_bytes(path, _native.MAX_FILE_BYTES), partial=True)
    except _native.MhtmlError:
        parts = []
    return max(
        enumerate(part.text for part in parts), key=lambda found: len(found[1]), default=(0, "")
    )


def _stretches(text: str, how_many: int, draws: random.Random) -> Iterator[tuple[int, int, str]]:
    places = sorted(
        draws.randrange(len(text) * 9 // 10 * (n % 2), len(text)) for n in range(how_many)
    )
    start = previous = 0
    for place in places:
        start += utf16_length(text[previous:place])
        previous, value = place, text[place : place + _SPAN_CHARACTERS]
        yield start, start + utf16_length(value), value


def _measure(work: Workload, name: str, progress: Progress) -> list[str]:
    for answer in work.resolve():
        if not answer:
            raise UntrustedError(f"a span taken from {name} does not resolve: {answer.reason}")
    rounds = []
    for done in range(_ROUNDS):
        progress("Timing the resolver", done, _ROUNDS)
        rounds.append((_seconds(work.resolve), _seconds(work.floor)))
    resolver, floor = map(min, zip(*rounds, strict=True))
    megabytes = sum(Path(file).stat().st_size for file in work.files) / 1e6
    rows = [
        ["Work", "Time", "Spans/s", "MB/s"],
        [
            "Resolver",
            f"{resolver * 1000:,.2f} ms",
            f"{len(work.spans) / resolver:,.0f}",
            f"{megabytes / resolver:,.0f}",
        ],
        ["Floor (read and hash)", f"{floor * 1000:,.2f} ms", "", f"{megabytes / floor:,.0f}"],
    ]
    return [
        f"{plural(len(work.spans), 'span')} on {plural(len(work.files), 'file')} ({megabytes:,.2f} "
        f"MB) of {name}",
        *table(rows),
        f"The resolver takes {resolver / floor:.2f} times the floor, "
        f"opening the Case included (best of {_ROUNDS}).",
    ]


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started
