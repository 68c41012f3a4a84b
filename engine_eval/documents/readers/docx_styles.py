"""What the styles and lists of a Word document make of its paragraphs and runs."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from engine_eval.documents.readers.numbering import Level, ListCounter
from engine_eval.documents.readers.package import Package, attribute, local

# The value of each property that matters here, by its element's name.
Look = dict[str, str]

OFF = ("0", "false", "off")
# Word's two, and those that pandoc and LibreOffice use. A style's name is stored in English, and
# its id is not.
_QUOTE_STYLES = {"quote", "intensequote", "blocktext", "quotations", "blockquotation"}
_NUMBER_STYLES = {
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "none": "",
    "bullet": "",
}
_PROPERTIES = {
    *("vanish", "strike", "dstrike", "vertAlign", "position"),
    *("rStyle", "pStyle", "numId", "ilvl"),
}
_MAX_BASES = 30
_LEVELS = range(9)


def value_of(element: Element | None, child: str) -> str | None:
    """The `val` of the element's child."""
    return None if element is None else attribute(element.find(f"{{*}}{child}"), "val")


def own_look(properties: Element | None) -> Look:
    """What one element of properties sets."""
    look = {}
    for each in () if properties is None else properties:
        name = local(each)
        if name in _PROPERTIES:
            look[name] = attribute(each, "val") or "1"
        elif name == "rFonts" and (
            font := attribute(each, "ascii") or attribute(each, "asciiTheme")
        ):
            look[name] = font
        elif name == "numPr":
            look |= own_look(each)
    return look


class WordStyles:
    """The styles of one document, and how far each of its lists has counted."""

    def __init__(self, package: Package, main: str) -> None:
        self._styles = {
            attribute(style, "styleId") or "": style
            for root in package.related(main, "styles")
            for style in root.iterfind("{*}style")
        }
        self._looks: dict[str | None, Look] = {}
        lists = [each for root in package.related(main, "numbering") for each in root]
        self._lists = {attribute(each, "numId"): each for each in lists if local(each) == "num"}
        self._definitions = {
            attribute(each, "abstractNumId"): each for each in lists if local(each) == "abstractNum"
        }
        self._levels: dict[str, dict[int, Level]] = {}
        # Lists that have one definition count on from each other.
        self._counters: defaultdict[Element, ListCounter] = defaultdict(ListCounter)
        self._begun: set[tuple[str, int]] = set()

    def look(self, style: str | None) -> Look:
        """What a style sets, with those that it is based on. "quote" marks one for quotations."""
        if style not in self._looks:
            look: Look = {}
            base = style
            for _ in range(_MAX_BASES):
                element = self._styles.get(base or "")
                names = {base or "", value_of(element, "name") or ""}
                if _QUOTE_STYLES & {name.replace(" ", "").lower() for name in names}:
                    look["quote"] = "1"
                if element is None:
                    break
                look = own_look(element.find("{*}pPr")) | own_look(element.find("{*}rPr")) | look
                base = value_of(element, "basedOn")
            self._looks[style] = look
        return self._looks[style]

    def next_label(self, look: Look) -> str:
        """Counts a paragraph with this look, and returns its label, such as "4.2"."""
        key = look.get("numId", "0")
        definition = self._definition(key)
        if definition is None:
            return ""
        depth, counter = int(look.get("ilvl", 0)), self._counters[definition]
        overrides = {
            int(attribute(each, "ilvl") or 0): each
            for each in self._lists[key].iterfind("{*}lvlOverride")
        }
        if key not in self._levels:
            own = (level for each in overrides.values() for level in each.iterfind("{*}lvl"))
            self._levels[key] = dict(map(_level, (*definition.iterfind("{*}lvl"), *own)))
        if (key, depth) not in self._begun:
            self._begun.add((key, depth))
            if start := value_of(overrides.get(depth), "startOverride"):
                counter.restart(depth, int(start))
        return counter.next_label(self._levels[key], depth) if depth in _LEVELS else ""

    def _definition(self, key: str) -> Element | None:
        definition = self._definitions.get(value_of(self._lists.get(key), "abstractNumId") or "")
        if style := value_of(definition, "numStyleLink"):
            linked = self._lists.get(self.look(style).get("numId"))
            return self._definitions.get(value_of(linked, "abstractNumId") or "")
        return definition


def _level(element: Element) -> tuple[int, Level]:
    style = value_of(element, "numFmt") or ""
    return int(attribute(element, "ilvl") or 0), Level(
        pattern="" if style == "bullet" else value_of(element, "lvlText") or "",
        style=_NUMBER_STYLES.get(style, "1"),
        start=int(value_of(element, "start") or 0),
        is_legal=element.find("{*}isLgl") is not None,
    )
