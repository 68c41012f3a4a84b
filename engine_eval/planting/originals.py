"""Chooses the documents to make siblings of, spread over folders, formats and lengths."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from engine_eval.ask.case.evidence import Evidence
from engine_eval.ask.case.traits import length_of
from engine_eval.cases.worlds.chance import Chance
from engine_eval.cases.worlds.names import Names
from engine_eval.common.progress import Progress
from engine_eval.documents.model import ReadDocument
from engine_eval.planting.facts import FactFinder
from engine_eval.planting.families import Family, Original
from engine_eval.planting.framing import framing_of
from engine_eval.planting.layout import TextLayout
from engine_eval.planting.writers import suffix_for

LONGEST_ORIGINAL = 1_000_000
_LARGEST_FILE = 30 * 2**20
# For each family that is wanted, so much text is searched before we make do with what was found.
_CHARACTERS_FOR_A_FAMILY = 500_000
_CANDIDATES_FOR_A_FAMILY = 3
_ONE_WITH_A_TABLE_IN = 4
_SAMPLED_FOR_LANGUAGE = 30
_ENOUGH_FACTS = 3


def choose_families(
    evidence: Evidence, wanted: int, names: Names, chance: Chance, progress: Progress
) -> list[Family]:
    """Returns at most `wanted`. None is made from a withheld or machine-written file."""
    documents = [
        document
        for document in evidence.reading.documents
        if evidence.is_sound(document) and len(document.text) <= LONGEST_ORIGINAL
    ]
    originals = list(_with_facts(evidence, _in_turns(documents, chance), wanted, progress))
    families: list[Family] = []
    while originals and len(families) < wanted:
        progress("Trying the copies", len(families), wanted)
        original = _least_like(originals, families, wanted)
        originals.remove(original)
        if (family := Family(original, names, chance)).facts:
            families.append(family)
    return families


def _group(document: ReadDocument) -> tuple[str, str, str]:
    path = PurePosixPath(document.file)
    return path.suffix.lower(), length_of(document.text), str(path.parent)


def _in_turns(documents: Sequence[ReadDocument], chance: Chance) -> list[ReadDocument]:
    """Orders them so that a rare format or length comes early, and no folder comes twice soon."""
    seen, turns = Counter[object](), list[tuple[int, int, ReadDocument]]()
    for document in chance.shuffled(documents):
        group = _group(document)
        turns.append((seen[group[:2]] + seen[group], len(turns), document))
        seen.update([group[:2], group])
    return [document for *_, document in sorted(turns)]


def _with_facts(
    evidence: Evidence, documents: Sequence[ReadDocument], wanted: int, progress: Progress
) -> Iterator[Original]:
    sampled = Counter(framing_of(each.text).language for each in documents[:_SAMPLED_FOR_LANGUAGE])
    usual = max(sampled, key=sampled.__getitem__, default="en")
    # How many more are sought with a fact in a sentence, and with one in a table.
    enough = _CANDIDATES_FOR_A_FAMILY * wanted
    sought = {False: enough, True: enough // _ONE_WITH_A_TABLE_IN + 1}
    budget = _CHARACTERS_FOR_A_FAMILY * wanted
    for number, document in enumerate(documents):
        progress("Looking for values", number, len(documents))
        has_a_table = sought[True] > 0 and ("\t" in document.text or "|" in document.text)
        if budget < 0 or not (sought[False] > 0 or has_a_table):
            continue
        path, layout = evidence.folder / document.file, TextLayout(document)
        if suffix_for(layout.suffix) == layout.suffix and path.stat().st_size > _LARGEST_FILE:
            continue
        budget -= len(document.text)
        framing = framing_of(layout.text, usual)
        finder = FactFinder(layout, framing)
        if facts := finder.facts():
            for is_cell in {fact.is_cell for fact in facts}:
                sought[is_cell] -= 1
            yield Original(path, layout, framing, finder.values, facts)


def _least_like(originals: Sequence[Original], chosen: Sequence[Family], wanted: int) -> Original:
    """Prefers one that keeps its format, and then one that brings what the chosen ones lack."""
    seen = Counter(part for family in chosen for part in _group(family.layout.document))
    with_cells = sum(any(fact.is_cell for fact in family.facts) for family in chosen)
    lacks_tables = with_cells * _ONE_WITH_A_TABLE_IN < wanted

    def likeness(original: Original) -> tuple[bool, bool, float]:
        suffix, length, folder = _group(original.layout.document)
        has_cells = any(fact.is_cell for fact in original.facts)
        poverty = max(0, _ENOUGH_FACTS - len(original.facts))
        return (
            suffix_for(original.layout.suffix) != original.layout.suffix,
            lacks_tables and not has_cells,
            2 * seen[suffix] + seen[length] + seen[folder] / 2 + 2 * poverty,
        )

    # Looking at only the next few keeps the work in proportion when thousands are wanted.
    return min(originals[:200], key=likeness)
