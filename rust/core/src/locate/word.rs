//! Groups atoms into words, for the rules that are about words and not characters.

use std::ops::Range;

use super::atoms::{Atom, Space};
use super::fold::{Form, Kind};
use super::joins::is_numeral;
use super::vocabulary::{NEGATIONS, NUMBERS, STAND_INS};
use crate::words::stands_alone;

/// The weight of a word. In scripts without spaces a word is taken to be two ideographs or kana, or four letters.
pub const WORD_WEIGHT: usize = 4;

/// The strongest punctuation between two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pause {
    None,
    Clause,
    Semicolon,
    Sentence,
}

/// The atoms from one edge to the next: `can't`, `-1,000`, or one ideograph.
#[derive(Clone, Debug)]
pub struct Word {
    /// Without the hyphens that follow a letter.
    pub spelling: String,
    pub bytes: Range<usize>,
    /// How many letters it has in the skeleton.
    pub letters: usize,
    pub weight: usize,
    pub has_digit: bool,
    pub is_capitalised: bool,
    pub pause_after: Pause,
}

impl Word {
    /// A sign such as `-` or `%` that stands by itself.
    pub fn sign(atom: &Atom) -> Self {
        Self { has_digit: true, ..word(std::slice::from_ref(atom), atom) }
    }

    pub fn is_figure(&self) -> bool {
        self.has_digit || NUMBERS.has(&self.spelling)
    }

    pub fn is_negation(&self) -> bool {
        NEGATIONS.has(&self.spelling) || self.spelling.ends_with("n't") || self.spelling.starts_with("n'")
    }

    pub fn is_stand_in(&self) -> bool {
        STAND_INS.has(&self.spelling)
    }

    pub fn is_name(&self) -> bool {
        self.is_capitalised && !self.is_stand_in()
    }

    pub fn is_among(&self, words: &[Word]) -> bool {
        words.iter().any(|word| word.spelling == self.spelling)
    }

    /// `Mr` or an initial, whose full stop ends no sentence.
    fn is_abbreviation(&self) -> bool {
        self.weight == WORD_WEIGHT
            && !self.has_digit
            && self.letters <= if self.is_capitalised { 3 } else { 1 }
    }
}

pub struct Words {
    pub pause_before: Pause,
    pub list: Vec<Word>,
}

impl Words {
    pub fn new(atoms: &[Atom]) -> Self {
        let mut words = Self { pause_before: Pause::None, list: Vec::new() };
        for group in atoms.chunk_by(|_, next| !next.is_edge) {
            if let Some(first) = group.iter().find(|atom| atom.is_base()) {
                let word = word(group, first);
                // A heading or an item of a list ends with no stop.
                let opens_line =
                    group[0].space == Space::LineEnd && word.is_capitalised && word.is_stand_in();
                if let Some(last) =
                    words.list.last_mut().filter(|it| opens_line && it.pause_after == Pause::None)
                {
                    last.pause_after = if last.is_stand_in() { Pause::None } else { Pause::Sentence };
                }
                words.list.push(word);
                continue;
            }
            let pause = match group[0].value {
                '.' if words.list.last().is_some_and(Word::is_abbreviation) => Pause::None,
                _ if group[0].ends_sentence() => Pause::Sentence,
                ';' => Pause::Semicolon,
                ',' | ':' | '(' | ')' | '-' | '、' => Pause::Clause,
                _ => Pause::None,
            };
            let latest = words.list.last_mut().map_or(&mut words.pause_before, |last| &mut last.pause_after);
            *latest = pause.max(*latest);
        }
        words
    }

    pub fn has_sentence_end(&self) -> bool {
        self.pause_before == Pause::Sentence
            || self.list.iter().any(|word| word.pause_after == Pause::Sentence)
    }
}

fn word(atoms: &[Atom], first: &Atom) -> Word {
    let mut spelling = String::with_capacity(atoms.len());
    for (index, atom) in atoms.iter().enumerate() {
        if atom.kind != Kind::Dash || index == 0 || atoms[index - 1].kind != Kind::Letter {
            spelling.push(atom.value);
        }
    }
    let letters = atoms.iter().filter(|atom| atom.is_base()).count();
    let weight = match first.kind {
        Kind::Unspaced if stands_alone(first.value) => WORD_WEIGHT / 2,
        Kind::Unspaced => letters.min(WORD_WEIGHT),
        _ => WORD_WEIGHT,
    };
    Word {
        spelling,
        bytes: atoms[0].start..atoms[atoms.len() - 1].end,
        letters,
        weight,
        has_digit: atoms.iter().any(is_numeral),
        is_capitalised: first.form == Form::Capital,
        pause_after: Pause::None,
    }
}

pub fn weight(words: &[Word]) -> usize {
    words.iter().map(|word| word.weight).sum()
}

/// Whether any of the words is a negation, or some of them spell one in a script without spaces.
pub fn has_negation(words: &[Word]) -> bool {
    words.iter().any(Word::is_negation) || NEGATIONS.is_within(&unspaced_letters(words))
}

/// Those of the words that are in scripts without spaces, run together.
pub fn unspaced_letters(words: &[Word]) -> String {
    words.iter().filter(|word| word.weight < WORD_WEIGHT).map(|word| word.spelling.as_str()).collect()
}

pub fn are_same(left: &[Word], right: &[Word]) -> bool {
    left.iter().map(|word| &word.spelling).eq(right.iter().map(|word| &word.spelling))
}
