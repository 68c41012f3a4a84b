"""Writes an equation on one line, from Office's notation or from MathML."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from engine_eval.documents.readers.package import local
from engine_eval.documents.typography import RAISED, as_set

_NOT_SHOWN = ("del", "annotation", "annotation-xml", "phant", "mphantom")
_ONE_TERM = re.compile(r"[\d.,]+|[^\W\d_]+[\d²³]*|\([^()]*\)")


def equation_text(element: Element) -> str:
    """Such as "(a+b)/2" or "√(x²+1)". A fraction has a space before it, as in "2 1/4"."""
    name = local(element)
    if name.endswith("Pr") or name in _NOT_SHOWN:
        return ""
    if name == "t":
        return element.text or ""
    if name in ("mi", "mn", "mo", "mtext", "ms"):
        return (element.text or "").strip()
    children = [child for child in element if not local(child).endswith("Pr")]
    texts = list(map(equation_text, children))
    named = dict(zip(map(local, children), texts, strict=True))
    first, second, third, *_ = *texts, "", "", ""
    match name:
        case "f" | "mfrac":
            is_stacked = _setting(element, "type", "bar") == "noBar"
            return f" {_grouped(first)}{' ' if is_stacked else '/'}{_grouped(second)}"
        case "sSup" | "sSub" | "sSubSup":
            return named.get("e", "") + _scripts(named.get("sub", ""), named.get("sup", ""))
        case "sPre":
            return _scripts(named.get("sub", ""), named.get("sup", "")) + named.get("e", "")
        case "nary":
            limits = _scripts(named.get("sub", ""), named.get("sup", ""))
            return f"{_setting(element, 'chr', '∫')}{limits} {named.get('e', '')}"
        case "msub" | "munder" | "limLow":
            return first + _scripts(second, "")
        case "msup" | "mover" | "limUpp":
            return first + _scripts("", second)
        case "msubsup" | "munderover":
            return first + _scripts(second, third)
        case "rad":
            return _root(named.get("deg", ""), named.get("e", ""))
        case "mroot":
            return _root(second, first)
        case "msqrt":
            return _root("", "".join(texts))
        case "d":
            inner = _setting(element, "sepChr", "|").join(map(str.strip, texts))
            return _setting(element, "begChr", "(") + inner + _setting(element, "endChr", ")")
        case "mfenced":
            return element.get("open", "(") + ",".join(texts) + element.get("close", ")")
        case "acc":
            return first + _setting(element, "chr", "\u0302")
        case "bar":
            return first + "\u0305"
        case "m" | "eqArr" | "mtable" | "oMathPara":
            return _joined("; ", texts)
        case "mr" | "mtr" | "func":
            return _joined(" ", texts)
    return "".join(texts)


def _setting(element: Element, name: str, usual: str) -> str:
    found = element.find(f"{{*}}{local(element)}Pr/{{*}}{name}")
    return usual if found is None else next(iter(found.attrib.values()), "")


def _joined(separator: str, texts: Iterable[str]) -> str:
    return separator.join(map(str.strip, texts))


def _grouped(text: str) -> str:
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _scripts(lower: str, upper: str) -> str:
    lowered = as_set(lower, shift=-1) if lower.isdigit() or not lower else f"_{_grouped(lower)}"
    raised = as_set(upper, shift=1)
    return lowered + (f"^{_grouped(upper)}" if raised.strip(RAISED + "′") else raised)


def _root(degree: str, body: str) -> str:
    return f"{as_set(degree, shift=1)}√{_grouped(body)}"
