//! Ranks the passages of many texts by BM25, with the formula and the constants of SQLite's FTS5.
//!
//! The texts are cut into pieces at the characters that end a word in any language. The caller turns
//! each distinct piece into terms, so its stemmer sees a word once and not at each use.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::passages::passages;
use crate::words::COMMON_IDEOGRAPHS;

const SHORT: usize = 16;
const K1: f64 = 1.2;
const B: f64 = 0.75;
/// The weight of a phrase that most passages have.
const LEAST_WEIGHT: f64 = 1e-6;

/// For each byte: whether it is an ASCII letter or digit, or part of any other character.
static IS_IN_A_WORD: [bool; 256] = {
    let (mut table, mut code) = ([true; 256], 0);
    while code < 128 {
        table[code] = (code as u8).is_ascii_alphanumeric();
        code += 1;
    }
    table
};

/// The caller's number for a stem. They are counted from 0.
pub type Term = u32;

/// Which text a passage is from, and its characters there.
pub type Place = (usize, Range<usize>);

#[derive(Debug, thiserror::Error)]
#[error("the texts have more words than one index can hold")]
pub struct TooManyWords;

/// Texts as numbered pieces.
#[derive(Default)]
pub struct Pieces {
    /// Nearly every piece is short enough to be its own key, which spares a look elsewhere in memory.
    short: FxHashMap<[u64; 2], u32>,
    long: FxHashMap<Box<[u8]>, u32>,
    distinct: Vec<String>,
    sequence: Vec<u32>,
    /// For each passage, where its pieces end in the sequence.
    ends: Vec<usize>,
    places: Vec<Place>,
    texts: usize,
}

impl Pieces {
    pub fn add(&mut self, text: &str) {
        // With room after the last piece, a short key can be read from any start.
        let mut lower = [text, &" ".repeat(SHORT)].concat();
        lower.make_ascii_lowercase();
        let mut edges = Vec::new();
        for passage in passages(text) {
            self.add_passage(&lower, passage.bytes, &mut edges);
            self.ends.push(self.sequence.len());
            self.places.push((self.texts, passage.characters));
        }
        self.texts += 1;
    }

    fn add_passage(&mut self, text: &str, passage: Range<usize>, edges: &mut Vec<usize>) {
        find_edges(text.as_bytes(), passage, edges);
        for &[start, end] in edges.as_chunks().0 {
            if text.as_bytes()[start..end].is_ascii() {
                self.add_piece(text, start..end);
            } else {
                self.add_beyond_ascii(text, start..end);
            }
        }
    }

    /// Each ideograph is a piece of its own.
    fn add_beyond_ascii(&mut self, text: &str, run: Range<usize>) {
        let mut start = run.start;
        for (offset, ideograph) in text[run.clone()].match_indices(|it| COMMON_IDEOGRAPHS.contains(it)) {
            let at = run.start + offset;
            self.add_piece(text, start..at);
            start = at + ideograph.len();
            self.add_piece(text, at..start);
        }
        self.add_piece(text, start..run.end);
    }

    #[inline]
    fn add_piece(&mut self, text: &str, piece: Range<usize>) {
        if piece.is_empty() {
            return;
        }
        let numbered = || {
            self.distinct.push(text[piece.clone()].to_owned());
            self.distinct.len() as u32 - 1
        };
        let number = match text.as_bytes()[piece.start..].first_chunk::<SHORT>() {
            // No piece holds a NUL, so the padding tells lengths apart.
            Some(&bytes) if piece.len() <= SHORT => {
                let key = u128::from_le_bytes(bytes) & u128::MAX >> (8 * (SHORT - piece.len()));
                *self.short.entry([key as u64, (key >> 64) as u64]).or_insert_with(numbered)
            }
            _ => *self.long.entry(text.as_bytes()[piece.clone()].into()).or_insert_with(numbered),
        };
        self.sequence.push(number);
    }

    /// Each distinct piece, by its number.
    pub fn distinct(&self) -> &[String] {
        &self.distinct
    }
}

/// Fills `edges` with the start and the end of each run of bytes that are in a word.
///
/// Has no branch on the text, since the end of each word would be mispredicted.
fn find_edges(text: &[u8], passage: Range<usize>, edges: &mut Vec<usize>) {
    edges.resize(passage.len() + 1, 0);
    let (mut count, mut was_in_a_word) = (0, false);
    for (at, &byte) in passage.clone().zip(&text[passage.clone()]) {
        let is_in_a_word = IS_IN_A_WORD[usize::from(byte)];
        edges[count] = at;
        count += usize::from(is_in_a_word != was_in_a_word);
        was_in_a_word = is_in_a_word;
    }
    edges[count] = passage.end;
    edges.truncate(count + usize::from(was_in_a_word));
}

pub struct PassageIndex {
    /// By term, its positions in ascending order. One position is left out after each passage.
    positions: Vec<Vec<u32>>,
    /// The position at which each passage starts, and then the end.
    starts: Vec<u32>,
    places: Vec<Place>,
}

impl PassageIndex {
    /// `terms` has the terms of each of `pieces.distinct()`.
    pub fn new(pieces: Pieces, terms: &[Vec<Term>]) -> Result<Self, TooManyWords> {
        let mut uses = vec![0; terms.len()];
        for &piece in &pieces.sequence {
            uses[piece as usize] += 1;
        }
        let mut counts = vec![0; terms.iter().flatten().max().map_or(0, |&last| last as usize + 1)];
        for (terms, uses) in terms.iter().zip(uses) {
            terms.iter().for_each(|&term| counts[term as usize] += uses);
        }
        u32::try_from(counts.iter().sum::<usize>() + pieces.ends.len()).map_err(|_| TooManyWords)?;
        let mut positions: Vec<Vec<u32>> = counts.into_iter().map(Vec::with_capacity).collect();
        // Most pieces are one term, and this table of them is small enough to stay in the cache.
        let only: Vec<_> = terms.iter().map(|terms| (terms.len() == 1).then(|| terms[0])).collect();
        let (mut starts, mut position, mut first) = (vec![0], 0, 0);
        for end in pieces.ends {
            for piece in pieces.sequence[first..end].iter().map(|&piece| piece as usize) {
                for &term in only[piece].as_ref().map_or_else(|| &terms[piece][..], std::slice::from_ref) {
                    positions[term as usize].push(position);
                    position += 1;
                }
            }
            (position, first) = (position + 1, end);
            starts.push(position);
        }
        Ok(Self { positions, starts, places: pieces.places })
    }

    /// The best passages that hold any of the phrases. Of two that tie, the earlier comes first.
    pub fn best(&self, phrases: &[Vec<Term>], limit: usize) -> Vec<Place> {
        let count = self.places.len();
        let mean_length = (self.starts[count] as usize - count) as f64 / count as f64;
        let mut scores = vec![0.0; count];
        for phrase in phrases {
            let holders = self.holders(phrase);
            let rarity = (((count - holders.len()) as f64 + 0.5) / (holders.len() as f64 + 0.5)).ln();
            let weight = if rarity > 0.0 { rarity } else { LEAST_WEIGHT };
            for (passage, times) in holders {
                let length = f64::from(self.starts[passage + 1] - self.starts[passage] - 1);
                let damping = K1 * (1.0 - B + B * length / mean_length);
                scores[passage] += weight * ((times * (K1 + 1.0)) / (times + damping));
            }
        }
        let mut best: Vec<usize> = Vec::new();
        for (passage, &score) in scores.iter().enumerate().filter(|(_, score)| **score > 0.0) {
            if best.len() < limit || best.last().is_some_and(|&last| scores[last] < score) {
                best.insert(best.partition_point(|&other| scores[other] >= score), passage);
                best.truncate(limit);
            }
        }
        best.into_iter().map(|passage| self.places[passage].clone()).collect()
    }

    /// Each passage that holds the terms in a row, and how many times.
    fn holders(&self, phrase: &[Term]) -> Vec<(usize, f64)> {
        let positions = |term: Term| self.positions.get(term as usize).map_or(&[][..], Vec::as_slice);
        let Some((&first, rest)) = phrase.split_first() else { return Vec::new() };
        let is_followed = |at: u32| {
            let mut wanted = rest.iter().zip(1..);
            wanted.all(|(&term, step)| positions(term).binary_search(&at.saturating_add(step)).is_ok())
        };
        let (mut holders, mut passage) = (Vec::<(usize, f64)>::new(), 0);
        for &at in positions(first).iter().filter(|&&at| is_followed(at)) {
            while self.starts[passage + 1] <= at {
                passage += 1;
            }
            match holders.last_mut() {
                Some((last, times)) if *last == passage => *times += 1.0,
                _ => holders.push((passage, 1.0)),
            }
        }
        holders
    }
}
