//! Finds the passage that an unsupported quote is close to.
//!
//! Places where enough of its seeds line up are ranked by the short runs of letters that they share with the quote,
//! and the best few are aligned with it word by word.

use std::cmp::Reverse;
use std::ops::Range;

use super::distance::{self, Distance};
use super::outline::{MOST_SEEDS, Outline};
use super::reader::Reader;
use super::word::{Word, Words};

const MOST_ALIGNED: usize = 6;
/// How many letters are looked through to rank the candidates.
const RANKING_LETTERS: usize = 1 << 17;

impl Outline {
    /// The closest passage, in bytes, if any is close. `skeleton` is the quote's.
    pub fn closest(&self, reader: &Reader, skeleton: &[u8]) -> Option<(Distance, Range<usize>)> {
        let letters = &reader.skeleton.letters;
        let mut windows = self.windows(reader, skeleton);
        windows.truncate((RANKING_LETTERS / (skeleton.len() + 2 * self.slack)).max(2));
        let rank = |window: Range<usize>| (shared_runs(skeleton, &letters[window.clone()]), window);
        let mut ranked: Vec<_> = windows.into_iter().map(rank).collect();
        ranked.retain(|(shared, _)| *shared >= self.runs_needed);
        ranked.sort_by_key(|(shared, _)| Reverse(*shared));
        // Several seeds of one passage may each have given a window.
        ranked.dedup_by(|(_, later), (_, earlier)| later.start.abs_diff(earlier.start) < self.slack / 2);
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

/// About how many of the quote's runs of four letters the window has.
fn shared_runs(quote: &[u8], window: &[u8]) -> usize {
    let hash = |run: &[u8]| {
        (u32::from_le_bytes([run[0], run[1], run[2], run[3]]).wrapping_mul(0x9E37_79B1) >> 18) as usize
    };
    let mut seen = [0_u64; 256];
    window.windows(4).map(hash).for_each(|bit| seen[bit / 64] |= 1 << (bit % 64));
    quote.windows(4).map(hash).filter(|bit| seen[bit / 64] >> (bit % 64) & 1 == 1).count()
}
