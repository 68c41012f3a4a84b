//! Decides which atoms are of one word or number, so that no match begins or ends between them.

use super::atoms::{Atom, Bond, Space};
use super::fold::{Form, Kind};
use super::vocabulary::{NEGATIONS, SUSPENDERS};

const NUMERALS: &str = "〇零一二三四五六七八九十百千万萬億亿兆两兩";
const CURRENCIES: &str = "$£€¥₹₩₽¢";
/// No rule looks further along a word than this.
pub const CONTEXT_LETTERS: usize = 8;

/// Sets each atom's `bond` and `is_edge`.
pub fn mark(atoms: &mut [Atom]) {
    for index in 0..atoms.len() {
        if index > 0 {
            mark_pair(atoms, index);
        }
        if !atoms[index].kind.is_alphanumeric() {
            mark_sign(atoms, index);
            if index > 0 && index + 1 < atoms.len() && connects(atoms, index) {
                atoms[index].is_edge = false;
                atoms[index + 1].is_edge = false;
            }
        }
    }
}

#[inline]
fn mark_pair(atoms: &mut [Atom], index: usize) {
    let (left, right) = (&atoms[index - 1], &atoms[index]);
    let (bond, is_joined) = match (left.kind, right.kind) {
        _ if right.is_mark => (Bond::Tight, true),
        (Kind::Letter, Kind::Letter) if right.touches() => (Bond::Tight, true),
        (Kind::Letter, Kind::Letter) => (Bond::Apart, false),
        (Kind::Digit, Kind::Digit) if !right.touches() => (Bond::Apart, is_thousands(atoms, index)),
        (Kind::Digit, Kind::Digit) if left.form != right.form => (Bond::Shifted, true),
        (Kind::Digit, Kind::Digit) => (Bond::Tight, true),
        (Kind::Letter, Kind::Digit) => (Bond::Free, right.touches() && !is_footnote(atoms, index)),
        (Kind::Digit, Kind::Letter) => (Bond::Free, right.touches()),
        (Kind::Unspaced | Kind::Digit, Kind::Unspaced | Kind::Digit) => {
            (Bond::Free, is_numeral(left) && is_numeral(right) || is_one_syllable(left, right))
        }
        _ => (right.bond, false),
    };
    let is_one_character = left.end > right.start;
    atoms[index].is_edge &= !is_joined && !is_one_character;
    if atoms[index].bond == Bond::Free {
        atoms[index].bond = bond;
    }
}

pub fn is_numeral(atom: &Atom) -> bool {
    is_digit(atom) || atom.kind == Kind::Unspaced && NUMERALS.contains(atom.value)
}

fn is_digit(atom: &Atom) -> bool {
    atom.kind == Kind::Digit && atom.form == Form::Plain
}

/// Thai and Lao write some vowels before their consonant, and some after it, as letters of their own.
fn is_one_syllable(left: &Atom, right: &Atom) -> bool {
    matches!(left.value, 'เ'..='ไ' | 'ເ'..='ໄ') || matches!(right.value, 'ะ' | 'า' | 'ๅ' | 'ະ' | 'າ')
}

/// Whether the space before `index` is that of `10 500`.
fn is_thousands(atoms: &[Atom], index: usize) -> bool {
    let before = atoms[..index].iter().rev().take(4).take_while(|atom| is_digit(atom));
    let group_before =
        before.clone().position(|atom| !atom.touches()).map_or(before.count(), |last| last + 1);
    let after = atoms[index + 1..].iter().take(3).take_while(|atom| is_digit(atom) && atom.touches());
    atoms[index].space == Space::Single
        && is_digit(&atoms[index])
        && (1..=3).contains(&group_before)
        && after.count() == 2
}

/// A raised digit after a word is a footnote. After a symbol such as `km` it is a power.
fn is_footnote(atoms: &[Atom], index: usize) -> bool {
    atoms[index].form == Form::Superscript && word_before(atoms, index).len() > 2
}

/// The last letters of the word that ends just before `index`.
pub fn word_before(atoms: &[Atom], index: usize) -> &[Atom] {
    let mut start = index;
    while start > 0 && index - start < CONTEXT_LETTERS && atoms[start - 1].kind == Kind::Letter {
        start -= 1;
        if !atoms[start].touches() {
            break;
        }
    }
    &atoms[start..index]
}

/// The first letters of the word that begins at `index`.
pub fn word_from(atoms: &[Atom], index: usize) -> &[Atom] {
    let letters = atoms[index..].iter().take(CONTEXT_LETTERS).enumerate();
    let length = letters.take_while(|(at, atom)| atom.kind == Kind::Letter && (*at == 0 || atom.touches()));
    &atoms[index..index + length.count()]
}

pub fn spelling(atoms: &[Atom]) -> String {
    atoms.iter().map(|atom| atom.value).collect()
}

/// Binds a sign or a decimal point to its number: `-3`, `-$3`, `.5`, `1.5` and `1,000`.
fn mark_sign(atoms: &mut [Atom], index: usize) {
    let atom = atoms[index];
    let before = atoms[..index].last().filter(|_| atom.touches());
    let Some(length) = distance_to_digit(&atoms[index + 1..]) else { return };
    let touches_next = atoms[index + 1].touches();
    let is_bound = match atom.value {
        '.' | ',' | '·' | '٫' | '٬' if length == 1 && touches_next && before.is_some_and(is_digit) => {
            (atoms[index].bond, atoms[index].is_edge) = (Bond::Tight, false);
            true
        }
        '.' => {
            length == 1 && !before.is_some_and(|it| it.kind.is_alphanumeric() || ".)]'".contains(it.value))
        }
        '-' if matches!(atom.form, Form::EmDash | Form::LineEndHyphen) => false,
        '-' | '+' | '±' => !before.is_some_and(|it| it.is_spaced() || ")]%".contains(it.value)),
        _ => false,
    };
    if is_bound && touches_next {
        atoms[index + 1].bond = Bond::Tight;
    }
    if is_bound && touches_next || atom.form == Form::Minus {
        atoms[index + 1..=index + length].iter_mut().for_each(|part| part.is_edge = false);
    }
}

/// How many atoms lead up to and include the first digit, if `rest` opens with a number such as `$.5`.
fn distance_to_digit(rest: &[Atom]) -> Option<usize> {
    let first = rest.first()?;
    let mut at = usize::from(first.kind == Kind::Other && CURRENCIES.contains(first.value));
    at += usize::from(rest.get(at)?.value == '.');
    let digit = rest.get(at)?;
    (is_digit(digit) && (at == 0 || digit.touches())).then_some(at + 1)
}

/// Whether the punctuation at `index` makes one word or number of its two neighbours.
fn connects(atoms: &[Atom], index: usize) -> bool {
    let (left, atom, right) = (&atoms[index - 1], &atoms[index], &atoms[index + 1]);
    // What is left of `_` and `*` within a word may be a run of them.
    let is_part =
        |side: &Atom| side.is_spaced() || atom.kind == Kind::Emphasis && side.kind == Kind::Emphasis;
    if !atom.touches() || !is_part(left) || !is_part(right) {
        return false;
    }
    let in_number = is_digit(left) && is_digit(right);
    match (atom.kind, atom.form) {
        (Kind::Dash, Form::EmDash) => false,
        (Kind::Dash, Form::EnDash) if in_number => right.touches() || right.space == Space::LineEnd,
        (Kind::Dash, Form::EnDash) if right.kind == Kind::Digit => right.touches(),
        (Kind::Dash, Form::EnDash) => right.touches() && NEGATIONS.has(&spelling(word_before(atoms, index))),
        (Kind::Dash, _) if right.touches() || right.space == Space::LineEnd => true,
        // `exam- ple` is one word whose line end has become a space; `pre- and post-war` is not.
        (Kind::Dash, _) => !SUSPENDERS.has(&spelling(word_from(atoms, index + 1))),
        (Kind::Quotation, Form::Plain) | (Kind::Emphasis, _) => right.touches(),
        _ => in_number && right.touches() && matches!(atom.value, ':' | '/' | '⁄' | '^'),
    }
}
