//! A quote's words and seeds, as the search for a close passage needs them.
//!
//! The quote is cut into seeds between words, so one changed word spoils one seed.

use std::ops::Range;

use super::atoms::Atom;
use super::elision::LONGEST_GAP;
use super::seeds::seed_of;
use super::word::{WORD_WEIGHT, Word, Words};

/// Two or three words of English.
const SEED_LETTERS: usize = 12;
pub const MOST_SEEDS: usize = 32;

pub struct Outline {
    pub words: Vec<Word>,
    pub follows_ellipsis: Vec<bool>,
    /// Ranges of the quote's skeleton.
    pub seeds: Vec<Range<usize>>,
    /// How far the passage's ends may lie from where a seed puts them, in letters.
    pub slack: usize,
    /// How many of the quote's runs of four letters a close passage must hold.
    pub runs_needed: usize,
}

impl Outline {
    pub fn new(atoms: &[Atom], skeleton: &[u8]) -> Self {
        let mut words = Words::new(atoms).list;
        let (follows_ellipsis, is_inserted) = (ellipses(atoms, &words), insertions(atoms, &words));
        let gaps = follows_ellipsis.iter().filter(|&&follows| follows).count();
        let slack = (skeleton.len() / 2 + 16).min(256) + gaps.min(4) * LONGEST_GAP;

        let is_cut = |at: usize| follows_ellipsis[at] || at > 0 && is_inserted[at] != is_inserted[at - 1];
        let stretches = cut_into_stretches(&words, is_cut);
        let seed = |it: &Range<usize>| it.start..it.start + seed_of(&skeleton[it.clone()]).len();
        let seeds = stretches.iter().step_by(stretches.len().div_ceil(MOST_SEEDS).max(1)).map(seed).collect();

        // Words in brackets are the writer's, so a passage is no further off for lacking their letters.
        for (word, _) in words.iter_mut().zip(is_inserted).filter(|(_, is_inserted)| *is_inserted) {
            word.letters = 0;
        }
        let runs = words.iter().map(|word| word.letters).sum::<usize>().saturating_sub(3 + 3 * gaps);
        let longest_word = words.iter().map(|word| word.letters).max().unwrap_or(0);
        let runs_needed = (runs * 3 / 5).min(runs.saturating_sub(longest_word + 6));
        Self { words, follows_ellipsis, seeds, slack, runs_needed }
    }

    /// How many of the seeds a close passage must hold.
    pub fn seeds_needed(&self) -> usize {
        if self.seeds.len() <= 3 { 1 } else { (self.seeds.len() / 4).max(2) }
    }
}

/// For each word, whether it is in brackets.
fn insertions(atoms: &[Atom], words: &[Word]) -> Vec<bool> {
    let mut marked = vec![false; words.len()];
    let brackets: Vec<_> = atoms.iter().filter(|atom| matches!(atom.value, '[' | ']')).collect();
    for pair in brackets.windows(2).filter(|pair| [pair[0].value, pair[1].value] == ['[', ']']) {
        let [first, end] =
            [pair[0], pair[1]].map(|it| words.partition_point(|word| word.bytes.start < it.start));
        marked[first..end].fill(true);
    }
    marked
}

/// For each word, whether an ellipsis stands before it. One between two single words does not count.
fn ellipses(atoms: &[Atom], words: &[Word]) -> Vec<bool> {
    let mut marked = vec![false; words.len()];
    for dots in atoms.windows(3).filter(|three| three.iter().all(|atom| atom.value == '.')) {
        let next = words.partition_point(|word| word.bytes.start < dots[0].start);
        if let Some(follows) = marked.get_mut(next).filter(|_| next > 0) {
            *follows = true;
        }
    }
    let is_cut = |at: usize| at == 0 || marked.get(at).is_none_or(|&follows| follows);
    (0..words.len()).map(|at| marked[at] && !(is_cut(at - 1) && is_cut(at + 1))).collect()
}

/// Cuts the skeleton between words, as soon as a stretch is long enough for a seed, and before each word that
/// `is_cut`. A quote that is too short for two such stretches is cut in half.
fn cut_into_stretches(words: &[Word], is_cut: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    // An ideograph says as much as three letters.
    let size = |word: &Word| word.letters * if word.weight == WORD_WEIGHT / 2 { 3 } else { 1 };
    let total: usize = words.iter().map(size).sum();
    let mut stretches: Vec<Range<usize>> = Vec::new();
    let (mut position, mut filled, mut left) = (0, 0, total);
    for (index, word) in words.iter().enumerate() {
        let is_full = filled >= SEED_LETTERS && left >= SEED_LETTERS;
        let is_past_middle = stretches.len() == 1 && 2 * filled + size(word) >= total;
        match stretches.last_mut() {
            Some(last) if !is_full && !is_past_middle && !is_cut(index) => last.end += word.letters,
            _ => {
                stretches.push(position..position + word.letters);
                filled = 0;
            }
        }
        (position, filled, left) = (position + word.letters, filled + size(word), left - size(word));
    }
    stretches
}
