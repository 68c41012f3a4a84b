"""Gives each document one id for all scopes, and works out which document a result is from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from unicodedata import normalize
from urllib.parse import unquote

from engine_eval import _native
from engine_eval.retrieval.checks import without_highlights
from engine_eval.retrieval.plain.results import Result
from engine_eval.retrieval.sources.scan import Key, Scan
from engine_eval.retrieval.sources.withheld import is_in_withheld_folder
from engine_eval.retrieval.withheld_text import WithheldText

# As in notes.md#3, notes.md_chunk_3 and notes.md:page=2.
_CHUNK_NUMBER = re.compile(
    r"[#:_/|. -]+(?:(?:chunk|part|page|passage|p|c)[#:_= -]*)?\d{1,9}$", re.IGNORECASE
)
_LONGEST_NAME = 4096
# Stands for the scope in the key of a withheld file. No folder can have this name.
_WITHHELD = "/withheld"


@dataclass(frozen=True)
class ReturnedPassage:
    """A result with its document, if it has one of ours.

    It has no text if the retriever gave only an id.
    """

    key: Key | None
    text: str | None
    score: float | None
    # The withheld file that it is from, if it is from one. It then has no key and no text.
    withheld: str | None = None


class DocumentCatalogue:
    """`earlier` are texts that a document once had, by which a stale passage is still traced
    to it.
    """

    def __init__(self, scan: Scan, earlier: Iterable[tuple[Key, str]] = ()) -> None:
        self.ids = unique_ids(scan)
        self._texts = [
            *((key, each.body or each.title) for key, each in scan.documents.items()),
            *earlier,
        ]
        self._bodies = {key: each.body for key, each in scan.documents.items()}
        self._by_id = {name: key for key, name in self.ids.items()}
        self._by_other_name: defaultdict[str, list[Key]] = defaultdict(list)
        for key in scan.documents:
            file = scan.files.get(key, "")
            for name in {key[1], file, file.rpartition("/")[2]} - {""}:
                self._by_other_name[name].append(key)
        self._by_withheld_path: dict[str, list[Key]] = {}
        # These come last, so that a name or a text that an open document shares is that document's.
        for path, withheld in scan.withheld.items():
            for name in {path, path.rpartition("/")[2], *withheld.ids}:
                self._by_other_name[name].append((_WITHHELD, path))
            for ending in filter(is_in_withheld_folder, _forms(path.casefold())):
                self._by_withheld_path[ending] = [(_WITHHELD, path)]
            self._bodies[_WITHHELD, path] = "\n".join(withheld.texts)
            self._texts.append(((_WITHHELD, path), self._bodies[_WITHHELD, path]))
        self._withheld_ids = {path: file.ids for path, file in scan.withheld.items()}
        self._withheld_text = WithheldText(scan)
        self._holder_of: dict[str, Key | None] = {}

    def passages(self, results: Sequence[Result]) -> list[ReturnedPassage]:
        """An id decides if it fits one document. Otherwise the text does."""
        read = [self._read(result) for result in results]
        self._look_for({text for keys, text in read if text and len(keys) != 1})
        passages = []
        for (keys, text), result in zip(read, results, strict=True):
            holder = self._holder_of.get(text) if text and len(keys) != 1 else None
            key = holder if holder in keys or not keys else next(iter(keys))
            if withheld := self._withheld_file(key, text, result):
                passages.append(ReturnedPassage(None, None, result.score, withheld))
            else:
                passages.append(ReturnedPassage(key, text, result.score))
        return passages

    def _withheld_file(self, key: Key | None, text: str | None, result: Result) -> str | None:
        if key and key[0] == _WITHHELD:
            return key[1]
        # It may be of a kind that we do not read. The name is the retriever's text, so it is not
        # repeated.
        paths = [name.replace("\\", "/") for name in result.names if not (result.is_bare and text)]
        is_unread = key is None and any(map(is_in_withheld_folder, paths))
        return self._withheld_text.file_in(text) or ("that we did not read" if is_unread else None)

    def _read(self, result: Result) -> tuple[Sequence[Key], str | None]:
        """The documents that it may be from, and its text."""
        if result.is_bare:
            [name] = result.names
            keys, text = self._named(name), without_highlights(name)
            if not re.search(r"[^\x21-\x7e]", name) or name in self._by_id:
                return keys, None
            # A passage too may end in a path or a number.
            return (
                (keys, None)
                if keys and not any(text in body for _, body in self._texts)
                else ([], text)
            )
        result.text = result.text and without_highlights(result.text)
        named = [keys for name in result.names if (keys := self._named(name))]
        if result.text:
            # A chunk's own number may happen to be another document's id.
            holders = [key for keys in named for key in keys if result.text in self._bodies[key]]
            named = (
                [holders[:1]]
                if holders
                else [keys for keys in named if not self._is_a_number(keys[0])]
            )
        return named[0] if named else [], result.text

    def _is_a_number(self, key: Key) -> bool:
        return (
            self.ids[key].isdigit()
            if key in self.ids
            else any(map(str.isdigit, self._withheld_ids[key[1]]))
        )

    def _named(self, name: str) -> Sequence[Key]:
        name = normalize("NFC", name.strip())
        for form in [name] if len(name) > _LONGEST_NAME else _forms(name):
            if (
                keys := [self._by_id[form]]
                if form in self._by_id
                else self._by_other_name.get(form)
            ):
                return keys
            if keys := self._by_withheld_path.get(form.casefold()):
                return keys
        return []

    def _look_for(self, texts: set[str]) -> None:
        """A close passage is enough, as the retriever may have read the file with
        another library.
        """
        if new := sorted(texts - self._holder_of.keys()):
            places = _native.locate_in_many([text for _, text in self._texts], new)
            for text, (number, _) in zip(new, places, strict=True):
                self._holder_of[text] = None if number is None else self._texts[number][0]


def unique_ids(scan: Scan) -> dict[Key, str]:
    """The id that a case on the whole home uses, with the scope before it if two scopes have it."""
    ids = {key: scan.id_in(None, key) for key in scan.documents}
    counts = Counter(ids.values())
    return {
        key: name if counts[name] == 1 or not key[0] else "/".join(key) for key, name in ids.items()
    }


def _forms(name: str) -> Iterator[str]:
    """The name, then less of the folders above it, and then each of those without a
    chunk's number.
    """
    path = name.replace("\\", "/")
    steps = (unquote(path) if "://" in path else path).split("/")
    endings = [name, *("/".join(steps[first:]) for first in range(len(steps)))]
    yield from endings
    yield from (_CHUNK_NUMBER.sub("", ending) for ending in endings)
    yield from (ending.partition("#")[0] for ending in endings)
