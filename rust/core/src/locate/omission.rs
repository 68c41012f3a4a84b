//! What an ellipsis may leave out, and what brackets may put in, without changing a figure, a name or a negation.

use super::meaning::is_changed_between;
use super::pieces::{Cut, Piece};
use super::vocabulary::DETERMINERS;
use super::word::{Pause, WORD_WEIGHT, Word, Words, are_same, has_negation, weight};

/// The most words that an insertion may stand for, unless it repeats them.
const MOST_REPLACED: usize = 4;

/// Which way from a piece.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Back,
    Forth,
}

/// Whether the cut between two pieces is a fair account of `gap`, which is what the text has there.
pub fn is_fair(before: &Piece, cut: &Cut, after: &Piece, gap: &Words) -> bool {
    let (inserted, left_out) = (cut.inserted.as_slice(), gap.list.as_slice());
    let joins_sentences = !cut.has_ellipsis && !cut.has_sentence_end && gap.has_sentence_end();
    if are_same(inserted, left_out) {
        return !inserted.is_empty() || !joins_sentences;
    }
    if !cut.has_ellipsis {
        return !joins_sentences && may_replace(inserted, left_out);
    }
    let is_scattered = match (before.is_single, after.is_single) {
        (true, true) => true,
        (false, false) => false,
        _ => gap.has_sentence_end(),
    };
    let beside = inserted.len().min(left_out.len());
    let (first, last) = (&left_out[..beside], &left_out[left_out.len() - beside..]);
    let insertion_fits = are_same(inserted, first)
        || are_same(inserted, last)
        || may_stand_for(inserted, first, Way::Forth) && may_stand_for(inserted, last, Way::Back);
    insertion_fits
        && !is_scattered
        && !splices(before, gap, after)
        && !is_changed_between(before, cut, gap, after)
}

/// Whether brackets at one end of a quote agree with `beyond`, which is what the text has on that side of it.
pub fn is_fair_at_end(inserted: &[Word], beyond: &Words, way: Way) -> bool {
    let (words, count) = (&beyond.list, inserted.len().min(beyond.list.len()));
    let goes_on = |word: &&Word| word.pause_after == Pause::None;
    let (nearest, in_clause) = match way {
        Way::Back => {
            let nearest = &words[words.len() - count..];
            (nearest, &nearest[count - nearest.iter().rev().take_while(goes_on).count()..])
        }
        Way::Forth if beyond.pause_before != Pause::None => (&words[..count], &words[..0]),
        Way::Forth => (&words[..count], &words[..count.min(words.iter().take_while(goes_on).count() + 1)]),
    };
    are_same(inserted, nearest) || may_stand_for(inserted, in_clause, way)
}

/// Whether the insertion could be in place of `neighbours`, the words that lie that way from a piece.
fn may_stand_for(inserted: &[Word], neighbours: &[Word], way: Way) -> bool {
    if inserted.is_empty() {
        return true;
    }
    // Where there is a pronoun, it is that which the insertion replaces, and not a name beyond it.
    let mut stretches = neighbours.split(Word::is_stand_in);
    let nearest = if way == Way::Back { stretches.next_back() } else { stretches.next() };
    let has_other_name = nearest.into_iter().flatten().any(|word| word.is_name() && !word.is_among(inserted));
    !holds_fact(inserted) && !holds_fact(neighbours) && (!has_other_name || is_description(inserted))
}

fn holds_fact(words: &[Word]) -> bool {
    words.iter().any(Word::is_figure) || has_negation(words)
}

/// `he` or `the minister`, and not another name.
fn is_description(words: &[Word]) -> bool {
    words.first().is_some_and(Word::is_stand_in) && !words.iter().any(Word::is_name)
}

fn may_replace(inserted: &[Word], replaced: &[Word]) -> bool {
    if inserted.is_empty() || weight(replaced) > MOST_REPLACED * WORD_WEIGHT {
        return false;
    }
    if holds_fact(inserted) || holds_fact(replaced) {
        return false;
    }
    let lost = || replaced.iter().filter(|word| !word.is_among(inserted) && !word.is_stand_in());
    if lost().any(Word::is_name) {
        let is_shortened = inserted.iter().all(|word| word.is_among(replaced));
        return lost().all(Word::is_name) && (is_description(inserted) || is_shortened);
    }
    lost().next().is_none() || replaced.first().is_some_and(|first| DETERMINERS.has(&first.spelling))
}

/// Whether the cut runs through a figure (`2 ... pounds` for `2 million pounds`), or makes one figure or name out
/// of two (`John ... Smith` for `John Brown met Mary Smith`).
fn splices(before: &Piece, gap: &Words, after: &Piece) -> bool {
    let ends = (before.words.last(), gap.list.first(), gap.list.last(), after.words.first());
    let (Some(broken_off), Some(first), Some(last), Some(resumed)) = ends else { return false };
    let (runs_on, runs_in) = (gap.pause_before == Pause::None, last.pause_after == Pause::None);
    let is_spelt_figure = |word: &Word| word.is_figure() && !word.has_digit;
    let cuts_figure = runs_on && broken_off.is_figure() && is_spelt_figure(first)
        || runs_in && last.is_figure() && is_spelt_figure(resumed);
    let cuts_two_names = runs_on
        && runs_in
        && [broken_off, first, last, resumed].iter().all(|word| word.is_name())
        && !gap.list.iter().all(|word| word.is_name() && word.pause_after == Pause::None);
    cuts_figure || cuts_two_names
}
