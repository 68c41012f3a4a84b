//! A quote, or one piece of it, and whether the text says the same at some place.

use std::ops::Range;

use super::atoms::{Atom, Bond, Space};
use super::fold::{Form, Kind};
use super::joins::{spelling, word_before, word_from};
use super::skeleton;
use super::vocabulary::ENDINGS;

pub struct Phrase {
    atoms: Vec<Atom>,
    /// The atoms that must be in the text. The rest are quotation marks and stops that a writer may add.
    core: Range<usize>,
    first_letter: usize,
    pub skeleton: Vec<u8>,
    /// Whether the last word may have another ending in the text, as in `walk[ed]`.
    pub has_open_end: bool,
}

/// Where a phrase was found, in bytes.
#[derive(Clone)]
pub struct Place {
    pub core: Range<usize>,
    /// The core, with those of the phrase's outer marks that the text has too.
    pub whole: Range<usize>,
}

impl Phrase {
    /// `None` if there is no letter or digit.
    pub fn new(atoms: &[Atom]) -> Option<Self> {
        let first_letter = atoms.iter().position(Atom::is_base)?;
        let start = (0..atoms.len()).find(|&index| !is_outer_mark(atoms, index))?;
        let last = (0..atoms.len()).rfind(|&index| !is_outer_mark(atoms, index))?;
        // An outer mark that is bound to its neighbour, as by a combining accent, cannot be left off.
        let start = (0..=start).rfind(|&index| atoms[index].is_edge).unwrap_or(0);
        let end = (last + 1..atoms.len()).find(|&index| atoms[index].is_edge).unwrap_or(atoms.len());
        let skeleton = atoms.iter().filter(|atom| atom.is_base()).map(|atom| skeleton::byte(atom.value));
        let skeleton = skeleton.collect();
        Some(Self { atoms: atoms.to_vec(), core: start..end, first_letter, skeleton, has_open_end: false })
    }

    /// Compares the phrase with `text`, laying its first letter on the character at the byte `at`.
    pub fn place(&self, text: &[Atom], at: usize) -> Option<Place> {
        // One character may be several atoms, of which the letter is not the first: `⑴` is `(1)`.
        let character = text.partition_point(|atom| atom.start < at);
        let first_letter = character + text[character..].iter().position(Atom::is_base)?;
        let mut start = first_letter.checked_sub(self.first_letter - self.core.start)?;
        let mut end = start + matched_length(&self.atoms[self.core.clone()], &text[start..])?;
        let is_edge = |index: usize| text.get(index).is_none_or(|atom| atom.is_edge);
        if self.has_open_end && !is_edge(end) {
            let ending = word_from(text, end);
            end += if ENDINGS.has(&spelling(ending)) { ending.len() } else { 0 };
        }
        if !is_edge(start) || !is_edge(end) {
            return None;
        }
        let core = text[start].start..text[end - 1].end;
        for mark in self.atoms[..self.core.start].iter().rev() {
            if start == 0 || text[start - 1].value != mark.value || !is_edge(start - 1) {
                break;
            }
            start -= 1;
        }
        for mark in &self.atoms[self.core.end..] {
            if text.get(end).is_some_and(|atom| atom.value == mark.value) && is_edge(end + 1) {
                end += 1;
            }
        }
        Some(Place { core, whole: text[start].start..text[end - 1].end })
    }
}

/// Whether the atom, at either end of a phrase, could be the writer's own punctuation.
fn is_outer_mark(atoms: &[Atom], index: usize) -> bool {
    let (before, atom, after) = (atoms[..index].last(), &atoms[index], atoms.get(index + 1));
    if atom.kind == Kind::Quotation {
        // In `a gap of 5"` it is a unit. A closing mark has an opening one.
        let is_unit = is_after_digit(atoms, index);
        return !is_unit || atoms[..index].iter().any(|earlier| earlier.kind == Kind::Quotation);
    }
    let is_ellipsis = atom.value == '.' && [before, after].iter().flatten().any(|side| side.value == '.');
    atom.is_stop() && !is_ellipsis && after.is_none_or(|next| next.bond != Bond::Tight)
}

fn is_after_digit(atoms: &[Atom], index: usize) -> bool {
    atoms[index].touches() && atoms[..index].last().is_some_and(|before| before.kind == Kind::Digit)
}

/// How many atoms at the start of `text` say the same as `quote`, if any do.
fn matched_length(quote: &[Atom], text: &[Atom]) -> Option<usize> {
    let (mut in_quote, mut in_text) = (0, 0);
    let mut is_in_quotation = false;
    while let Some(ours) = quote.get(in_quote) {
        let theirs = text.get(in_text)?;
        if ours.value == theirs.value {
            let is_spaced_alike =
                in_quote == 0 || ours.bond == theirs.bond || is_wrapped_hangul(ours, theirs);
            if !is_spaced_alike || !have_like_forms(ours, theirs) {
                return None;
            }
            if ours.kind == Kind::Quotation && !is_in_quotation {
                // Feet are not inches.
                if is_after_digit(quote, in_quote) && ours.form != theirs.form {
                    return None;
                }
                is_in_quotation = true;
            }
        } else if is_line_end_hyphen(text, in_text, ours) {
            in_text += 1;
        } else if is_line_end_hyphen(quote, in_quote, theirs) || is_lost_hyphen(quote, in_quote, theirs) {
            in_quote += 1;
        } else {
            return None;
        }
        if quote[in_quote].value != text[in_text].value {
            return None;
        }
        (in_quote, in_text) = (in_quote + 1, in_text + 1);
    }
    Some(in_text)
}

fn have_like_forms(ours: &Atom, theirs: &Atom) -> bool {
    !matches!(
        (ours.form, theirs.form),
        (Form::Superscript, Form::Subscript)
            | (Form::Subscript, Form::Superscript)
            | (Form::Dotless, Form::Plain)
            | (Form::Plain, Form::Dotless)
    )
}

/// Korean has spaces, but its lines may end after any syllable.
fn is_wrapped_hangul(ours: &Atom, theirs: &Atom) -> bool {
    matches!(ours.value, '\u{1100}'..='\u{1112}') && [ours.space, theirs.space].contains(&Space::LineEnd)
}

/// The letter after the hyphen at `index`, if that hyphen follows a letter.
fn letter_after_hyphen(atoms: &[Atom], index: usize) -> Option<&Atom> {
    let (before, atom, after) = (atoms[..index].last()?, &atoms[index], atoms.get(index + 1)?);
    let is_hyphen = atom.kind == Kind::Dash
        && matches!(atom.form, Form::Plain | Form::SoftHyphen | Form::LineEndHyphen)
        && atom.touches();
    (is_hyphen && before.kind == Kind::Letter && after.kind == Kind::Letter).then_some(after)
}

/// Whether a line ends at the hyphen at `index`, within a word that the other side goes on with at `other`.
fn is_line_end_hyphen(atoms: &[Atom], index: usize, other: &Atom) -> bool {
    letter_after_hyphen(atoms, index).is_some_and(|after| match atoms[index].form {
        Form::SoftHyphen => true,
        Form::LineEndHyphen => other.touches(),
        _ => other.touches() && !after.touches(),
    })
}

/// Whether the quote has a compound whose hyphen a PDF reader took for a line-end one, and dropped.
///
/// The hyphens that tell two words apart follow a short prefix (`re-sign`) or `not` (`not-able`).
fn is_lost_hyphen(quote: &[Atom], index: usize, theirs: &Atom) -> bool {
    if letter_after_hyphen(quote, index).is_none() {
        return false;
    }
    let first_part = word_before(quote, index);
    let is_compound = first_part.len() > 2 && word_from(quote, index + 1).len() > 1;
    theirs.space == Space::LineEnd || theirs.touches() && is_compound && spelling(first_part) != "not"
}
