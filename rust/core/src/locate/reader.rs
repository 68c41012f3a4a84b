//! Reads one text for one quote, at the few places that its skeleton points to, and within a budget.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use super::atoms::{self, Atom};
use super::edges::{is_edge, is_plainly_inside_word, with_context};
use super::occurrences::occurrences;
use super::phrase::{Phrase, Place};
use super::seeds::{Places, key, most_places, seed_of};
use super::skeleton::Skeleton;

/// A passage may hold this many bytes of white space and punctuation beyond what the quote's length explains.
const MOST_PADDING: usize = 4 << 20;

pub struct Reader<'a> {
    pub text: &'a str,
    pub skeleton: &'a Skeleton,
    /// Where the quote's seeds are, if one scan has found them for many quotes.
    places: Option<&'a Places>,
    quote_bytes: usize,
    /// How many more bytes may be read. It keeps a text that nearly matches everywhere from taking quadratic time.
    budget: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, skeleton: &'a Skeleton, places: Option<&'a Places>, quote: &str) -> Self {
        let reader = Self { text, skeleton, places, quote_bytes: quote.len(), budget: Cell::new(0) };
        reader.renew_budget();
        reader
    }

    pub fn renew_budget(&self) {
        self.budget.set((16 << 20) + 2 * self.text.len() + 64 * self.quote_bytes);
    }

    /// Whether the budget has this much left, which is then taken from it.
    pub fn spend(&self, cost: usize) -> bool {
        self.budget.set(self.budget.get().saturating_sub(cost));
        self.has_budget()
    }

    pub fn has_budget(&self) -> bool {
        self.budget.get() > 0
    }

    /// Runs `search`, and charges for it only if it finds nothing.
    pub fn free_if_found<T>(&self, search: impl FnOnce() -> Option<T>) -> Option<T> {
        let before = self.budget.get();
        search().inspect(|_| self.budget.set(before))
    }

    /// The first places of a seed in the skeleton.
    pub fn seed_places(&self, seed: &[u8]) -> Cow<'a, [usize]> {
        let letters = &self.skeleton.letters;
        match self.places {
            Some(places) => Cow::Borrowed(places.get(&key(seed)).map_or(&[], Vec::as_slice)),
            None => occurrences(letters, seed).take(most_places(letters)).collect(),
        }
    }

    /// Every position at which the skeleton has the phrase's letters, for as long as the budget lasts.
    pub fn positions(&'a self, phrase: &'a Phrase) -> impl Iterator<Item = usize> + 'a {
        let (letters, wanted) = (&self.skeleton.letters, &phrase.skeleton);
        let listed =
            self.places.map(|places| places.get(&key(seed_of(wanted))).map_or(&[][..], Vec::as_slice));
        let listed = listed.filter(|listed| listed.len() < most_places(letters));
        let searched = listed.is_none().then(|| occurrences(letters, wanted));
        let listed = listed.into_iter().flatten().copied().filter(|&at| letters[at..].starts_with(wanted));
        listed.chain(searched.into_iter().flatten()).take_while(|_| self.has_budget())
    }

    pub fn offset(&self, position: usize) -> usize {
        self.skeleton.offset(self.text, position)
    }

    /// The atoms of these bytes alone.
    pub fn read(&self, bytes: Range<usize>) -> Option<Vec<Atom>> {
        let is_allowed = self.spend(bytes.len()) && bytes.len() <= MOST_PADDING + 16 * self.quote_bytes;
        is_allowed.then(|| atoms::read(self.text, bytes))
    }

    /// Where the phrase stands, if the text says the same from the skeleton's `position` on.
    pub fn place(&self, phrase: &Phrase, position: usize) -> Option<Place> {
        let start = self.offset(position);
        if is_plainly_inside_word(self.text, start) {
            return None;
        }
        let last = self.offset(position + phrase.skeleton.len() - 1);
        if !phrase.has_open_end && is_plainly_inside_word(self.text, last + 1) {
            return None;
        }
        // Twice, since the phrase's own punctuation and ending may take up the first.
        let context = with_context(self.text, with_context(self.text, start..last));
        phrase.place(&self.read(context)?, start)
    }

    /// Whether the quote stands at the byte `start`, character for character, and clear of its neighbours.
    pub fn is_exact(&self, quote: &str, start: usize) -> bool {
        let ends = [start, start + quote.len()];
        if ends.iter().any(|&at| is_plainly_inside_word(self.text, at)) {
            return false;
        }
        self.spend(quote.len() / 64)
            && self.text.get(ends[0]..ends[1]) == Some(quote)
            && ends.into_iter().all(|at| {
                let context = with_context(self.text, at..at);
                self.spend(context.len()) && is_edge(self.text, at, context)
            })
    }
}
