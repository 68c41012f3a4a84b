//! Finds the passage that an unsupported quote is close to.
//!
//! The quote is cut into seeds between words, so one changed word spoils one seed. Places where enough of the others
//! line up are ranked by the short runs of letters that they share with the quote, and the best few are aligned.

use std::cmp::Reverse;
use std::ops::Range;

use super::atoms::Atom;
use super::distance::{self, Distance};
use super::elision::LONGEST_GAP;
use super::reader::Reader;
use super::seeds::seed_of;
use super::word::{WORD_WEIGHT, Word, Words};

/// About three words of English.
const SEED_LETTERS: usize = 14;
const MOST_SEEDS: usize = 32;
const MOST_ALIGNED: usize = 6;
/// How many letters are looked through to rank the candidates.
const RANKING_LETTERS: usize = 1 << 17;
/// A shorter quote can lose half of its runs of letters to one changed word.
const SHORTEST_RANKED_OUT: usize = 40;

pub struct Outline {
    words: Vec<Word>,
    follows_ellipsis: Vec<bool>,
    /// Ranges of the quote's skeleton.
    pub seeds: Vec<Range<usize>>,
    /// How far the passage's ends may lie from where a seed puts them, in letters.
    slack: usize,
}

impl Outline {
    pub fn new(atoms: &[Atom], skeleton: &[u8]) -> Self {
        let mut words = Words::new(atoms).list;
        let follows_ellipsis = ellipses(atoms, &words);
        let gaps = follows_ellipsis.iter().filter(|&&follows| follows).count().min(4);
        let slack = (skeleton.len() / 2 + 16).min(256) + gaps * LONGEST_GAP;
        let runs = cut_into_runs(&words, &follows_ellipsis);
        let seed = |run: &Range<usize>| run.start..run.start + seed_of(&skeleton[run.clone()]).len();
        let seeds = runs.iter().step_by(runs.len().div_ceil(MOST_SEEDS).max(1)).map(seed).collect();
        discount_insertions(atoms, &mut words);
        Self { words, follows_ellipsis, seeds, slack }
    }

    /// How many of the seeds a close passage must hold.
    pub fn seeds_needed(&self) -> usize {
        if self.seeds.len() <= 3 { 1 } else { (self.seeds.len() / 4).max(2) }
    }

    /// The closest passage, in bytes, if any is close. `skeleton` is the quote's.
    pub fn find(&self, reader: &Reader, skeleton: &[u8]) -> Option<(Distance, Range<usize>)> {
        let letters = &reader.skeleton.letters;
        let mut windows = self.windows(reader, skeleton);
        windows.truncate((RANKING_LETTERS / (skeleton.len() + 2 * self.slack)).max(2));
        let rank = |window: Range<usize>| (shared_runs(skeleton, &letters[window.clone()]), window);
        let mut ranked: Vec<_> = windows.into_iter().map(rank).collect();
        ranked.retain(|(shared, _)| skeleton.len() < SHORTEST_RANKED_OUT || 2 * shared + 4 >= skeleton.len());
        ranked.sort_by_key(|(shared, _)| Reverse(*shared));
        let aligned =
            ranked.into_iter().take(MOST_ALIGNED).filter_map(|(_, window)| self.align(reader, window));
        let close = aligned.filter(|(distance, _)| self.is_close(*distance));
        close.min_by_key(|(distance, bytes)| (*distance, bytes.start))
    }

    fn is_close(&self, distance: Distance) -> bool {
        let (changed, count) = (distance.words as usize, self.words.len());
        let letters: usize = self.words.iter().map(|word| word.letters).sum();
        // If no word is kept, half of the letters are not enough.
        let keeps_enough = 2 * distance.letters as usize + usize::from(changed >= count) <= letters;
        changed == 1 && count >= 4 || changed <= (2 * count / 5).max(2) && keeps_enough
    }

    /// The stretches of the text's skeleton in which enough seeds line up, those with the most first.
    fn windows(&self, reader: &Reader, skeleton: &[u8]) -> Vec<Range<usize>> {
        // Each hit is where the quote would end by that seed, and the seed's number.
        let mut hits = Vec::new();
        for (number, seed) in self.seeds.iter().enumerate() {
            let places = reader.seed_places(&skeleton[seed.clone()]);
            hits.extend(places.iter().map(|place| (place + skeleton.len() - seed.start, number)));
        }
        hits.sort_unstable();
        let (mut counts, mut distinct, mut ahead) = ([0_usize; MOST_SEEDS], 0, 0);
        let mut ends: Vec<(usize, usize)> = Vec::new();
        for &(end, number) in &hits {
            while let Some(&(_, other)) =
                hits.get(ahead).filter(|(other_end, _)| *other_end <= end + self.slack)
            {
                distinct += usize::from(counts[other] == 0);
                counts[other] += 1;
                ahead += 1;
            }
            let is_known = ends.last().is_some_and(|&(votes, last)| end - last <= 8 && votes >= distinct);
            if distinct >= self.seeds_needed() && !is_known {
                ends.push((distinct, end));
            }
            counts[number] -= 1;
            distinct -= usize::from(counts[number] == 0);
        }
        ends.sort_by_key(|&(votes, _)| Reverse(votes));
        let length = reader.skeleton.letters.len();
        let window =
            |end: usize| end.saturating_sub(skeleton.len() + self.slack)..length.min(end + self.slack);
        ends.into_iter().map(|(_, end)| window(end)).collect()
    }

    fn align(&self, reader: &Reader, window: Range<usize>) -> Option<(Distance, Range<usize>)> {
        let bytes = reader.offset(window.start)..reader.offset(window.end);
        let passage = Words::new(&reader.read(bytes)?).list;
        if !reader.spend(distance::cost(&self.words, &passage)) {
            return None;
        }
        let (mut distance, words) = distance::align(&self.words, &self.follows_ellipsis, &passage)?;
        if letters_of(&self.words).eq(letters_of(&passage[words.clone()])) {
            // Only the spaces have moved, as in `now here` and `nowhere`.
            distance.letters = 0;
        }
        Some((distance, passage[words.start].bytes.start..passage[words.end - 1].bytes.end))
    }
}

fn letters_of(words: &[Word]) -> impl Iterator<Item = char> {
    words.iter().flat_map(|word| word.spelling.chars()).filter(|letter| letter.is_alphanumeric())
}

/// The letters of words in brackets are the writer's, so a passage is no further off for lacking them.
fn discount_insertions(atoms: &[Atom], words: &mut [Word]) {
    let brackets: Vec<_> = atoms.iter().filter(|atom| matches!(atom.value, '[' | ']')).collect();
    for pair in brackets.windows(2).filter(|pair| [pair[0].value, pair[1].value] == ['[', ']']) {
        let [first, end] = [pair[0], pair[1]].map(|it| words.partition_point(|word| word.bytes.start < it.start));
        words[first..end].iter_mut().for_each(|word| word.letters = 0);
    }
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

/// Cuts the skeleton between words into at least two runs of about equal length, and at each ellipsis.
fn cut_into_runs(words: &[Word], follows_ellipsis: &[bool]) -> Vec<Range<usize>> {
    // An ideograph says as much as three letters.
    let size = |word: &Word| word.letters * if word.weight == WORD_WEIGHT / 2 { 3 } else { 1 };
    let total: usize = words.iter().map(size).sum();
    let count = (total / SEED_LETTERS).max(2);
    let mut runs: Vec<Range<usize>> = Vec::new();
    let (mut position, mut passed, mut last_share) = (0, 0, 0);
    for (word, &follows) in words.iter().zip(follows_ellipsis) {
        let share = (2 * passed + size(word)) * count / (2 * total);
        match runs.last_mut() {
            Some(run) if share == last_share && !follows => run.end += word.letters,
            _ => runs.push(position..position + word.letters),
        }
        (position, passed, last_share) = (position + word.letters, passed + size(word), share);
    }
    runs
}

/// About how many of the quote's runs of four letters the window has.
fn shared_runs(quote: &[u8], window: &[u8]) -> usize {
    let hash = |run: &[u8]| {
        (u32::from_le_bytes([run[0], run[1], run[2], run[3]]).wrapping_mul(0x9E37_79B1) >> 18) as usize
    };
    let mut seen = [0_u64; 256];
    window.windows(4).map(hash).for_each(|bit| seen[bit / 64] |= 1 << (bit % 64));
    quote.windows(4).map(hash).filter(|bit| seen[bit / 64] >> (bit % 64) & 1 == 1).count()
}
