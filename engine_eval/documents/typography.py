"""Turns the way that text is set into characters: raised, lowered, or in a font of symbols."""

import re

# Stands for an object that has no text of its own, so that the words around it do not run together.
OBJECT = "\ufffc"
# In half points. Word's text is moved by less than this to line it up with its neighbours.
LEAST_SHIFT = 5
_RAISED_FIGURES, _RAISED_LETTERS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
RAISED = _RAISED_FIGURES + _RAISED_LETTERS
_RAISE_FIGURES = str.maketrans("0123456789+−-", _RAISED_FIGURES + "⁻")
_RAISE_LETTERS = str.maketrans("abcdefghijklmnoprstuvwxyz", _RAISED_LETTERS)
_LOWER = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
# Raised text that everyone types flat: the endings of ordinals and titles, words, and [7].
_TYPED_FLAT = re.compile(
    r"st|nd|rd|th|e|es|er|re|nde|me|lle|o|os|as|\[.*|.{40,}|.*[^\W\d_]{4}.*", re.DOTALL
)

# Adobe's Symbol encoding, from 0x20 to 0x7E and from 0xA0 to 0xF2.
_SYMBOL_LOW = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫"
_SYMBOL = dict(enumerate(_SYMBOL_LOW, 0x20)) | dict(enumerate(_SYMBOL_HIGH, 0xA0))
# The ticks, boxes, arrows and bullets of Wingdings.
_WINGDINGS = dict(
    zip(b" lnopqx\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfeJL", " ●■☐☐☐☒▪☐➢←→→✗✓☒☑☺☹", strict=True)
)
# Office stores a symbol's code as it is, or moved into the private use area.
_PRIVATE = 0xF000
_FONTS = {
    name: table | {_PRIVATE + code: symbol for code, symbol in table.items()}
    for names, table in (
        (("symbol", "symbolmt", "symbol mt", "standard symbols ps"), _SYMBOL),
        (("wingdings", "wingdings-regular"), _WINGDINGS),
    )
    for name in names
}
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{1,4})\b(?:.*\\f\s*"?([^"\\]+))?')


def as_set(text: str, shift: int = 0, font: str | None = None) -> str:
    """A run of text as it looks. `shift` is above 0 if it is raised, and below 0 if lowered."""
    if font and (symbols := _FONTS.get(font.strip(" '\"").lower())):
        text = text.translate(symbols)
    if shift < 0:
        return text.translate(_LOWER)
    if shift > 0 and not _TYPED_FLAT.fullmatch(text.strip()):
        return text.translate(_RAISE_FIGURES | _RAISE_LETTERS)
    return text


def is_symbol_font(font: str) -> bool:
    """Whether its codes stand for symbols, whatever the code page."""
    return font.strip(" '\"").lower() in _FONTS


def field_symbol(code: str) -> str:
    """What one of Word's SYMBOL fields shows. Any other field gives ""."""
    found = _SYMBOL_FIELD.match(code)
    return as_set(chr(int(found[1])), font=found[2]) if found else ""
