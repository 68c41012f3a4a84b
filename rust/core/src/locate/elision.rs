//! Finds the pieces of an elided quote, in order and near each other.

use std::ops::Range;

use super::edges::with_context;
use super::meaning::{is_changed_at_end, is_changed_at_start};
use super::occurrences::occurrences;
use super::omission::{Way, is_fair, is_fair_at_end};
use super::phrase::Place;
use super::pieces::Pieces;
use super::reader::Reader;
use super::word::{Word, Words};

/// The most letters and digits that one ellipsis may stand for: about a hundred words of English.
pub const LONGEST_GAP: usize = 500;
/// How many places are kept for each piece, nearest first, in case the nearest leads nowhere.
const CHOICES: usize = 8;

#[derive(Clone)]
struct Step {
    /// In the skeleton.
    letters: Range<usize>,
    place: Place,
    /// Which of the choices for the piece before it on the way leads here.
    from: usize,
}

/// The bytes of each piece, if the quote is there with its longest piece at the skeleton's `position`.
pub fn find_at(reader: &Reader, quote: &Pieces, position: usize) -> Option<Vec<Range<usize>>> {
    let phrase = &quote.pieces[quote.anchor].phrase;
    let place = reader.place(phrase, position)?;
    let anchor = Step { letters: position..position + phrase.skeleton.len(), place, from: 0 };
    let mut places = follow(reader, quote, &anchor, Way::Back)?;
    let later = follow(reader, quote, &anchor, Way::Forth)?;
    places.extend(later.into_iter().rev().skip(1));
    // Two pieces may both claim a mark that lies between them.
    let mut taken = 0;
    let claim = |place: Place| {
        let start = place.whole.start.max(taken);
        taken = place.whole.end;
        start..taken
    };
    Some(places.into_iter().map(claim).collect())
}

/// The places of the pieces on one side of the anchor, from the outermost to the anchor itself.
fn follow(reader: &Reader, quote: &Pieces, anchor: &Step, way: Way) -> Option<Vec<Place>> {
    let mut choices = vec![vec![anchor.clone()]];
    let count = if way == Way::Back { quote.anchor } else { quote.pieces.len() - quote.anchor - 1 };
    for distance in 1..=count {
        let piece = if way == Way::Back { quote.anchor - distance } else { quote.anchor + distance };
        let next = next_steps(reader, quote, piece, choices.last()?, way);
        choices.push(next);
    }
    let mut choice = choices.last()?.iter().position(|step| fits_outer_cut(reader, quote, step, way))?;
    let trace = |steps: &Vec<Step>| {
        let step = &steps[choice];
        choice = step.from;
        step.place.clone()
    };
    Some(choices.iter().rev().map(trace).collect())
}

/// The nearest places of a piece that one of the `reached` places of its neighbour fairly leads to.
fn next_steps(reader: &Reader, quote: &Pieces, piece: usize, reached: &[Step], way: Way) -> Vec<Step> {
    let (letters, phrase) = (&reader.skeleton.letters, &quote.pieces[piece].phrase);
    let (Some(nearest), Some(furthest)) = (reached.first(), reached.last()) else { return Vec::new() };
    let reach = LONGEST_GAP + phrase.skeleton.len();
    let window = match way {
        Way::Back => furthest.letters.start.saturating_sub(reach)..nearest.letters.start,
        Way::Forth => nearest.letters.end..letters.len().min(furthest.letters.end + reach),
    };
    reader.spend(window.len() / 8);
    let mut positions: Vec<_> = occurrences(&letters[window.clone()], &phrase.skeleton).collect();
    if way == Way::Back {
        positions.reverse();
    }
    let step_to = |position: usize| {
        let letters = window.start + position..window.start + position + phrase.skeleton.len();
        let mut step = Step { place: reader.place(phrase, letters.start)?, letters, from: 0 };
        step.from = reached.iter().position(|from| match way {
            Way::Back => are_linked(reader, quote, piece + 1, &step, from),
            Way::Forth => are_linked(reader, quote, piece, from, &step),
        })?;
        Some(step)
    };
    positions.into_iter().take_while(|_| reader.spend(8)).filter_map(step_to).take(CHOICES).collect()
}

/// Whether the cut before the piece numbered `second` fits what the text has between the two steps.
fn are_linked(reader: &Reader, quote: &Pieces, second: usize, earlier: &Step, later: &Step) -> bool {
    let is_near = later.letters.start.checked_sub(earlier.letters.end).is_some_and(|gap| gap <= LONGEST_GAP);
    let is_in_order = earlier.place.whole.end <= later.place.core.start;
    if !is_near || !is_in_order {
        return false;
    }
    reader.read(earlier.place.core.end..later.place.core.start).is_some_and(|gap| {
        is_fair(&quote.pieces[second - 1], &quote.cuts[second], &quote.pieces[second], &Words::new(&gap))
    })
}

/// Whether what stands before the first piece, or after the last, is a fair account of the text there.
fn fits_outer_cut(reader: &Reader, quote: &Pieces, step: &Step, way: Way) -> bool {
    let cut = &quote.cuts[if way == Way::Back { 0 } else { quote.pieces.len() }];
    (cut.inserted.is_empty() || fits_outer_brackets(reader, &cut.inserted, &step.place, way))
        && (!cut.has_dots || fits_outer_ellipsis(reader, quote, step, way))
}

fn fits_outer_brackets(reader: &Reader, inserted: &[Word], place: &Place, way: Way) -> bool {
    // Each round takes in a word or two more.
    let around =
        (0..2 * inserted.len()).fold(place.core.clone(), |range, _| with_context(reader.text, range));
    let side = if way == Way::Back { around.start..place.core.start } else { place.core.end..around.end };
    reader.read(side).is_some_and(|atoms| is_fair_at_end(inserted, &Words::new(&atoms), way))
}

/// An ellipsis at an end stands for the rest of the sentence, which cannot run past a blank line.
fn fits_outer_ellipsis(reader: &Reader, quote: &Pieces, step: &Step, way: Way) -> bool {
    let (text, core) = (reader.text, &step.place.core);
    let side = if way == Way::Back {
        let furthest = step.letters.start.checked_sub(LONGEST_GAP).map_or(0, |at| reader.offset(at));
        let earlier = &text[furthest.min(core.start)..core.start];
        earlier.rfind("\n\n").map_or(core.start - earlier.len(), |at| furthest + at)..core.start
    } else {
        let position = step.letters.end + LONGEST_GAP;
        let is_within = position < reader.skeleton.letters.len();
        let furthest = if is_within { reader.offset(position).max(core.end) } else { text.len() };
        core.end..text[core.end..furthest].find("\n\n").map_or(furthest, |at| core.end + at)
    };
    reader.read(side).is_some_and(|atoms| match way {
        Way::Back => !is_changed_at_start(&Words::new(&atoms), &quote.pieces[0]),
        Way::Forth => !is_changed_at_end(&quote.pieces[quote.pieces.len() - 1], &Words::new(&atoms)),
    })
}
