//! Aligns a quote's words with those of a passage. This can only ever say `altered`, never support a quote.

use std::ops::Range;

use super::word::Word;

/// How far an alignment may stray from the diagonal, in words, beyond what the passage's extra length allows.
const BAND: usize = 32;

/// Smaller is closer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// Words that were changed, added or dropped.
    pub words: u32,
    /// Letters of the quote that the passage lacks.
    pub letters: u32,
    /// Words of the quote that stand against none, so that a changed first or last word is part of the passage.
    unpaired: u32,
}

impl Distance {
    const FAR: Self = Self { words: u32::MAX / 2, letters: 0, unpaired: 0 };

    fn with_change(self, letters: usize, unpaired: u32) -> Self {
        let letters = self.letters.saturating_add(letters as u32);
        Self { words: self.words + 1, letters, unpaired: self.unpaired + unpaired }
    }
}

/// How many cells `align` fills.
pub fn cost(quote: &[Word], passage: &[Word]) -> usize {
    quote.len() * passage.len().min(passage.len().saturating_sub(quote.len()) + 2 * BAND)
}

/// The stretch of `passage` that is closest to `quote`. Any words may be skipped before those that follow an ellipsis.
pub fn align(
    quote: &[Word],
    follows_ellipsis: &[bool],
    passage: &[Word],
) -> Option<(Distance, Range<usize>)> {
    let extra = passage.len().saturating_sub(quote.len());
    // For each end in the passage: the distance of the quote's words so far, and where their stretch starts.
    let mut above: Vec<_> = (0..=passage.len()).map(|start| (Distance::default(), start)).collect();
    let mut row = vec![(Distance::FAR, 0); passage.len() + 1];
    let mut ends = 0..0;
    for (index, word) in quote.iter().enumerate() {
        ends = index.saturating_sub(BAND)..(index + extra + BAND).min(passage.len()) + 1;
        let may_skip = follows_ellipsis.get(index + 1) == Some(&true);
        for end in ends.clone() {
            let mut best = (above[end].0.with_change(word.letters, 1), above[end].1);
            if end > ends.start {
                let (left, start) = row[end - 1];
                best = closer(best, (if may_skip { left } else { left.with_change(0, 0) }, start));
            }
            if end > 0 && above[end - 1].0.words <= best.0.words {
                let (diagonal, start) = above[end - 1];
                best = closer(best, (paired(diagonal, word, &passage[end - 1]), start));
            }
            row[end] = best;
        }
        // The next row reaches one cell further than this one.
        if let Some(beyond) = row.get_mut(ends.end) {
            beyond.0 = Distance::FAR;
        }
        std::mem::swap(&mut above, &mut row);
    }
    let end = ends.min_by_key(|&end| above[end].0)?;
    let (distance, start) = above[end];
    (start < end).then_some((distance, start..end))
}

/// On a tie, the one that starts later, which is the shorter stretch.
fn closer(first: (Distance, usize), second: (Distance, usize)) -> (Distance, usize) {
    if (second.0, first.1) < (first.0, second.1) { second } else { first }
}

fn paired(so_far: Distance, ours: &Word, theirs: &Word) -> Distance {
    let (left, right) = (ours.spelling.as_bytes(), theirs.spelling.as_bytes());
    if left == right {
        return so_far;
    }
    let is_same = |(left, right): &(&u8, &u8)| left == right;
    let prefix = left.iter().zip(right).take_while(is_same).count();
    let suffix = left[prefix..].iter().rev().zip(right[prefix..].iter().rev()).take_while(is_same).count();
    let differing = left.len().max(right.len()) - prefix - suffix;
    // One figure for another, or one name for another, is a small change whatever their spelling.
    let is_same_kind = ours.has_digit && theirs.has_digit || ours.is_capitalised && theirs.is_capitalised;
    let most = if is_same_kind { ours.letters.div_ceil(2) } else { ours.letters };
    so_far.with_change(differing.min(most), 0)
}
