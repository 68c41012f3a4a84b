//! Reads a stretch of text as atoms: its folded characters, without spaces and Markdown emphasis.

use std::ops::Range;

use unicode_normalization::char::canonical_combining_class;

use super::fold::{Folded, Form, Kind, fold};
use super::joins;

const DOT_ABOVE: char = '\u{307}';

/// The white space before an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    None,
    /// One space.
    Single,
    /// A tab, or several spaces.
    Wide,
    LineEnd,
}

/// How an atom stands to the one before it, where that changes what is said.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bond {
    /// Spacing says nothing here, as beside a comma or between ideographs.
    Free,
    /// They are of one word or number.
    Tight,
    /// They are of two.
    Apart,
    /// It is raised or lowered, as in `10²`.
    Shifted,
}

#[derive(Clone, Copy, Debug)]
pub struct Atom {
    pub value: char,
    /// A mark on a letter or digit has the kind of that.
    pub kind: Kind,
    pub form: Form,
    pub is_mark: bool,
    pub space: Space,
    pub bond: Bond,
    /// Whether a match may begin at this atom, or end just before it.
    pub is_edge: bool,
    /// The bytes of the character that it came from.
    pub start: usize,
    pub end: usize,
}

impl Atom {
    /// Whether it is a letter or digit, and so has a place in the skeleton.
    pub fn is_base(&self) -> bool {
        self.kind.is_alphanumeric() && !self.is_mark
    }

    /// Whether it is part of a word or number in a script with spaces.
    pub fn is_spaced(&self) -> bool {
        matches!(self.kind, Kind::Letter | Kind::Digit)
    }

    /// Whether no space parts it from the atom before.
    pub fn touches(&self) -> bool {
        self.space == Space::None
    }

    pub fn ends_sentence(&self) -> bool {
        matches!(self.value, '.' | '!' | '?' | '。')
    }

    pub fn is_stop(&self) -> bool {
        matches!(self.value, '.' | ',' | ';' | ':' | '。' | '、')
    }
}

pub fn read_all(text: &str) -> Vec<Atom> {
    read(text, 0..text.len())
}

/// The atoms of `text[range]`. What lies outside the range is not looked at.
pub fn read(text: &str, range: Range<usize>) -> Vec<Atom> {
    let mut atoms = Vec::with_capacity(range.len().min(1 << 12));
    let mut space = Space::None;
    for (offset, character) in text[range.clone()].char_indices() {
        let start = range.start + offset;
        fold(character, |folded| match folded.kind {
            Kind::LineEnd => space = Space::LineEnd,
            Kind::Space if space == Space::None && character != '\t' => space = Space::Single,
            Kind::Space => space = space.max(Space::Wide),
            _ => {
                push(&mut atoms, folded, space, start..start + character.len_utf8());
                space = Space::None;
            }
        });
    }
    if atoms.iter().any(|atom| atom.kind == Kind::Emphasis || atom.form == Form::SoftHyphen) {
        atoms = without_soft_hyphens(&without_emphasis(&atoms));
    }
    joins::mark(&mut atoms);
    atoms
}

#[inline]
fn push(atoms: &mut Vec<Atom>, Folded { value, kind, form }: Folded, space: Space, bytes: Range<usize>) {
    let (start, end, is_mark) = (bytes.start, bytes.end, kind == Kind::Mark);
    let mut atom = Atom { value, kind, form, is_mark, space, bond: Bond::Free, is_edge: true, start, end };
    if is_mark {
        // A soft hyphen is invisible, so it cannot part a letter from its accent.
        while atom.touches() && atoms.pop_if(|last| last.form == Form::SoftHyphen && last.touches()).is_some()
        {
        }
    }
    match atoms.last_mut().filter(|_| atom.touches()) {
        // `İ` is `I` with a dot, which `i` has already.
        Some(last) if value == DOT_ABOVE && last.value == 'i' => last.end = end,
        Some(last) if is_mark => {
            atom.kind = if last.kind.is_alphanumeric() { last.kind } else { Kind::Mark };
            atoms.push(atom);
            order_last_mark(atoms);
        }
        Some(last) if is_visible_dash(last) && is_visible_dash(&atom) => {
            (last.form, last.end) = (Form::EmDash, end);
        }
        _ => atoms.push(atom),
    }
}

fn is_visible_dash(atom: &Atom) -> bool {
    atom.kind == Kind::Dash && !matches!(atom.form, Form::SoftHyphen | Form::Minus)
}

/// Puts the marks on one letter in Unicode's canonical order. No real letter has more than a few.
fn order_last_mark(atoms: &mut [Atom]) {
    for index in (1..atoms.len()).rev().take(8) {
        let (earlier, later) = (atoms[index - 1].value, atoms[index].value);
        let class = canonical_combining_class(later);
        if class == 0 || canonical_combining_class(earlier) <= class {
            break;
        }
        (atoms[index - 1].value, atoms[index].value) = (later, earlier);
    }
}

fn without_emphasis(atoms: &[Atom]) -> Vec<Atom> {
    let mut kept: Vec<Atom> = Vec::with_capacity(atoms.len());
    let (mut position, mut space) = (0, Space::None);
    for run in atoms.chunk_by(|left, right| [left.kind, right.kind] == [Kind::Emphasis; 2] && right.touches())
    {
        position += run.len();
        let mut first = Atom { space: run[0].space.max(space), ..run[0] };
        space = Space::None;
        let before = kept.last().filter(|_| first.touches());
        let after = atoms.get(position).filter(|next| next.touches());
        if first.kind == Kind::Emphasis {
            let is_in_word =
                [before, after].iter().all(|side| side.is_some_and(|it| it.kind == Kind::Letter));
            if is_in_word && run.len() == 1 && first.value == '`' {
                (first.value, first.kind) = ('\'', Kind::Quotation);
            } else if is_markdown(run, before, after, is_in_word) {
                space = first.space;
                continue;
            }
        }
        kept.push(first);
        kept.extend(&run[1..]);
    }
    kept
}

/// `before` and `after` are the atoms that touch the run. `snake_case`, `2*3` and `2 * 3` are not emphasis.
fn is_markdown(run: &[Atom], before: Option<&Atom>, after: Option<&Atom>, is_in_word: bool) -> bool {
    match (before, after) {
        (None, None) => false,
        _ if is_in_word => run.len() > 1 && run.iter().all(|atom| atom.value != '_'),
        (Some(before), Some(after)) => {
            let times_negative = run.len() == 1 && before.kind == Kind::Digit && after.kind == Kind::Dash;
            !(before.is_spaced() && after.is_spaced() || times_negative && run[0].value == '*')
        }
        _ => true,
    }
}

/// A soft hyphen stays only where it shows: where a line, or what was one, ends within a word.
fn without_soft_hyphens(atoms: &[Atom]) -> Vec<Atom> {
    let mut kept: Vec<Atom> = Vec::with_capacity(atoms.len());
    let mut space = Space::None;
    for (index, atom) in atoms.iter().enumerate() {
        let atom = Atom { space: atom.space.max(space), ..*atom };
        let shows = atom.touches()
            && kept.last().is_some_and(|last| last.kind == Kind::Letter)
            && atoms.get(index + 1).is_some_and(|next| next.kind == Kind::Letter && !next.touches());
        if atom.form == Form::SoftHyphen && !shows {
            space = atom.space;
        } else {
            space = Space::None;
            kept.push(atom);
        }
    }
    kept
}
