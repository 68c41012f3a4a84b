//! Splits a quote at its ellipses and bracketed insertions.

use std::ops::Range;

use super::atoms::{self, Atom, Bond};
use super::fold::{Form, Kind};
use super::joins::{spelling, word_before};
use super::phrase::Phrase;
use super::vocabulary::{ENDINGS, NEGATIONS, NOTES};
use super::word::{WORD_WEIGHT, Word, Words, weight};

/// The most atoms that brackets may hold.
const LONGEST_INSERTION: usize = 200;
/// The most words that may be put in at one place.
const MOST_INSERTED: usize = 20;

/// What the writer put between two pieces, or before the first or after the last.
#[derive(Default)]
pub struct Cut {
    pub has_ellipsis: bool,
    /// Whether that is written as dots, and not as a note such as `[sic]`.
    pub has_dots: bool,
    /// Whether the quote ends a sentence just before or after it.
    pub has_sentence_end: bool,
    pub inserted: Vec<Word>,
}

pub struct Piece {
    pub phrase: Phrase,
    pub words: Vec<Word>,
    /// Whether it is a single word, even with the pieces that only brackets part it from.
    pub is_single: bool,
}

/// There is a cut before each piece, and one more after the last.
pub struct Pieces {
    pub pieces: Vec<Piece>,
    pub cuts: Vec<Cut>,
    /// The longest piece, which is looked for first.
    pub anchor: usize,
}

impl Pieces {
    /// `None` if the quote has no ellipsis or brackets, or is more the writer's words than the source's.
    pub fn new(quote: &str, atoms: &[Atom]) -> Option<Self> {
        if !(0..atoms.len())
            .any(|index| ellipsis_end(atoms, index).or(closing_bracket(atoms, index)).is_some())
        {
            return None;
        }
        let atoms = atoms::read_all(&without_brackets_in_words(quote, atoms));
        let mut found = Self { pieces: Vec::new(), cuts: vec![Cut::default()], anchor: 0 };
        let (mut start, mut index) = (0, 0);
        while index < atoms.len() {
            if let Some(end) = ellipsis_end(&atoms, index) {
                found.add_piece(&atoms[start..index], false);
                let cut = found.cuts.last_mut()?;
                (cut.has_ellipsis, cut.has_dots) = (true, true);
                (start, index) = (end, end);
            } else if let Some(close) = closing_bracket(&atoms, index) {
                let is_ending = is_changed_ending(&atoms, index..close);
                found.add_piece(&atoms[start..index], is_ending);
                if !is_ending {
                    found.cuts.last_mut()?.add_brackets(&atoms[index + 1..close]);
                }
                (start, index) = (close + 1, close + 1);
            } else {
                index += 1;
            }
        }
        found.add_piece(&atoms[start..], false);
        found.mark_single_words();
        found.anchor =
            (0..found.pieces.len()).rev().max_by_key(|&at| found.pieces[at].phrase.skeleton.len())?;
        let quoted: usize = found.pieces.iter().map(|piece| weight(&piece.words)).sum();
        let inserted: usize = found.cuts.iter().map(|cut| weight(&cut.inserted)).sum();
        let is_brief = found.cuts.iter().all(|cut| cut.inserted.len() <= MOST_INSERTED);
        (is_brief && inserted <= quoted).then_some(found)
    }

    fn add_piece(&mut self, atoms: &[Atom], has_open_end: bool) {
        let Some(cut) = self.cuts.last_mut() else { return };
        let is_punctuation = |atom: &&Atom| !atom.is_base();
        cut.has_sentence_end |= atoms.iter().take_while(is_punctuation).any(Atom::ends_sentence);
        let Some(mut phrase) = Phrase::new(atoms) else { return cut.inserted.extend(lone_sign(atoms)) };
        phrase.has_open_end = has_open_end;
        self.pieces.push(Piece { phrase, words: Words::new(atoms).list, is_single: false });
        let has_sentence_end = atoms.iter().rev().take_while(is_punctuation).any(Atom::ends_sentence);
        self.cuts.push(Cut { has_sentence_end, ..Cut::default() });
    }

    fn mark_single_words(&mut self) {
        let mut start = 0;
        for end in 1..=self.pieces.len() {
            if end == self.pieces.len() || self.cuts[end].has_ellipsis {
                let stretch = &mut self.pieces[start..end];
                let total: usize = stretch.iter().map(|piece| weight(&piece.words)).sum();
                stretch.iter_mut().for_each(|piece| piece.is_single = total < 2 * WORD_WEIGHT);
                start = end;
            }
        }
    }
}

impl Cut {
    /// `[...]`, `[]` and notes such as `[citation omitted]` put in no word, and may stand for some.
    fn add_brackets(&mut self, inside: &[Atom]) {
        let mut words = Words::new(inside).list;
        let is_plain = words.len() <= 4 && !words.iter().any(|word| word.is_figure() || word.is_negation());
        let is_note = is_plain && words.last().is_some_and(|last| NOTES.has(&last.spelling));
        words.extend(lone_sign(inside));
        self.has_dots |= (0..inside.len()).any(|at| ellipsis_end(inside, at).is_some());
        self.has_ellipsis |= is_note || words.is_empty() || self.has_dots;
        if !is_note {
            self.inserted.extend(words);
        }
    }
}

/// A sign that stands outside any word, as in `[-]`. It counts as a figure, so the text must have it.
fn lone_sign(atoms: &[Atom]) -> Option<Word> {
    let is_punctuation = |atom: &Atom| {
        atom.is_stop()
            || atom.kind == Kind::Quotation
            || atom.form == Form::EmDash
            || "()!?".contains(atom.value)
    };
    let sign = atoms.iter().find(|atom| !is_punctuation(atom))?;
    (!atoms.iter().any(Atom::is_base)).then(|| Word::sign(sign))
}

/// The index after three or more dots that start at `index`. A decimal point is not one of them.
fn ellipsis_end(atoms: &[Atom], index: usize) -> Option<usize> {
    let is_dot =
        |&at: &usize| atoms[at].value == '.' && atoms.get(at + 1).is_none_or(|next| next.bond != Bond::Tight);
    let dots = (index..atoms.len()).take_while(is_dot).count();
    (dots >= 3).then_some(index + dots)
}

/// The index of the bracket that closes one at `index`. Round brackets count only around an ellipsis.
fn closing_bracket(atoms: &[Atom], index: usize) -> Option<usize> {
    match atoms[index].value {
        '(' => ellipsis_end(atoms, index + 1).filter(|&end| atoms.get(end).is_some_and(|it| it.value == ')')),
        '[' => {
            let mut inside = atoms.iter().enumerate().skip(index + 1).take(LONGEST_INSERTION);
            let (at, bracket) = inside.find(|(_, atom)| matches!(atom.value, '[' | ']'))?;
            (bracket.value == ']').then_some(at)
        }
        _ => None,
    }
}

/// Whether the brackets hold a new ending for an ordinary word, as in `walk[ed]`.
fn is_changed_ending(atoms: &[Atom], brackets: Range<usize>) -> bool {
    let (stem, ending) = (word_before(atoms, brackets.start), &atoms[brackets.start + 1..brackets.end]);
    let first_letter = (0..brackets.start).rfind(|&at| atoms[at].is_edge);
    atoms[brackets.start].touches()
        && stem.len() > 2
        && first_letter.is_some_and(|at| atoms[at].form != Form::Capital)
        && !NEGATIONS.has(&spelling(stem))
        && (ending.is_empty() || ENDINGS.has(&spelling(ending)))
        && !atoms.get(brackets.end + 1).is_some_and(|next| next.touches() && next.is_spaced())
}

/// Makes `The` of `[T]he`. Letters that are bracketed within a word must be in the text, or `[un]able` would pass.
fn without_brackets_in_words(quote: &str, atoms: &[Atom]) -> String {
    let (mut kept, mut position) = (String::with_capacity(quote.len()), 0);
    for open in (0..atoms.len()).filter(|&at| atoms[at].value == '[') {
        let Some(close) = closing_bracket(atoms, open) else { continue };
        let inside = &atoms[open + 1..close];
        let before = atoms[..open].last().filter(|_| atoms[open].touches());
        let after = atoms.get(close + 1).filter(|next| next.touches());
        let runs_on = |inner: Option<&Atom>, outer: Option<&Atom>| match (inner, outer) {
            (Some(inner), Some(outer)) if outer.kind == Kind::Letter => {
                matches!(inner.kind, Kind::Letter | Kind::Quotation | Kind::Dash)
            }
            (Some(inner), Some(outer)) => outer.kind == Kind::Digit && inside.len() == 1 && !inner.is_base(),
            _ => false,
        };
        let is_in_word = runs_on(inside.first(), before) || runs_on(inside.last(), after);
        if is_in_word && !NOTES.has(&spelling(inside)) && !is_changed_ending(atoms, open..close) {
            for bracket in [&atoms[open], &atoms[close]] {
                kept.push_str(quote.get(position..bracket.start).unwrap_or_default());
                position = bracket.end;
            }
        }
    }
    kept + &quote[position..]
}
