//! Looks for many quotes in many texts, with one scan of each text.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::distance::Distance;
use super::quote::{Quote, is_blank};
use super::reader::Reader;
use super::seeds::{Owner, Places, SeedIndex};
use super::skeleton::Skeleton;
use super::{Location, Verdict, count_in_code_points};
use crate::pool;

/// Up to so many quotes, a search for each is quicker than the scan for all of them at once.
const FEW_QUOTES: usize = 4;

/// The best that has been found for one quote so far.
struct Best {
    text: usize,
    location: Location,
    distance: Distance,
}

impl Best {
    fn rank(&self) -> (Verdict, Distance, usize) {
        (self.location.verdict, self.distance, self.text)
    }
}

/// For each quote, the position of the text with its best verdict, and what `locate` says of that text.
///
/// Among altered passages the closest wins, and on any tie the first text. An absent quote has no text.
pub fn locate_in_many(texts: &[&str], quotes: &[&str]) -> Vec<(Option<usize>, Location)> {
    pool::install(|| {
        let search = Search::new(quotes);
        texts.par_iter().enumerate().for_each(|(number, text)| search.read(number, text));
        let answer =
            |best: Mutex<Option<Best>>| match best.into_inner().unwrap_or_else(PoisonError::into_inner) {
                Some(best) => (Some(best.text), best.location),
                None => (None, Location::ABSENT),
            };
        let mut answers: Vec<_> = search.best.into_iter().map(answer).collect();
        let mut by_text = FxHashMap::<usize, Vec<&mut Location>>::default();
        for (text, location) in &mut answers {
            if let Some(text) = *text {
                by_text.entry(text).or_default().push(location);
            }
        }
        by_text.into_par_iter().for_each(|(text, locations)| count_in_code_points(texts[text], locations));
        answers
    })
}

struct Search<'a> {
    quotes: Vec<Quote<'a>>,
    index: SeedIndex,
    /// The quotes that have no letters, and so no seeds. Every text is searched for them.
    seedless: Vec<usize>,
    best: Vec<Mutex<Option<Best>>>,
}

impl<'a> Search<'a> {
    fn new(quotes: &[&'a str]) -> Self {
        let quotes: Vec<_> = quotes.par_iter().map(|quote| Quote::new(quote)).collect();
        let seeds = quotes.iter().enumerate().flat_map(|(quote, it)| {
            it.seeds().into_iter().map(move |(seed, votes)| (Owner { quote, votes }, seed))
        });
        let index = SeedIndex::new(seeds);
        let is_seedless = |&at: &usize| quotes[at].votes_needed() == 0 && !is_blank(quotes[at].text);
        let seedless = (0..quotes.len()).filter(is_seedless).collect();
        let best = quotes.iter().map(|_| Mutex::new(None)).collect();
        Self { quotes, index, seedless, best }
    }

    fn read(&self, number: usize, text: &str) {
        let every = 0..self.quotes.len();
        if every.clone().all(|at| self.worst_wanted(at, number).is_none()) {
            return;
        }
        let skeleton = Skeleton::new(text);
        let places = (every.len() > FEW_QUOTES).then(|| self.index.scan(&skeleton.letters));
        let wanted = places.as_ref().map_or_else(|| every.collect(), |places| self.worth_reading(places));
        wanted.into_par_iter().for_each(|at| {
            let Some(worst) = self.worst_wanted(at, number) else { return };
            let reader = Reader::new(text, &skeleton, places.as_ref(), self.quotes[at].text);
            if let Some((location, distance)) = self.quotes[at].best(&reader, true, worst) {
                let (found, mut best) = (Best { text: number, location, distance }, self.best_of(at));
                if best.as_ref().is_none_or(|best| found.rank() < best.rank()) {
                    *best = Some(found);
                }
            }
        });
    }

    /// The worst verdict in this text that could still be the quote's best. `None` if no verdict could.
    fn worst_wanted(&self, quote: usize, text: usize) -> Option<Verdict> {
        match self.best_of(quote).as_ref().map(Best::rank) {
            Some((Verdict::Exact, _, earlier)) if earlier < text => None,
            Some((verdict, ..)) => Some(verdict),
            None => Some(Verdict::Altered),
        }
    }

    /// The quotes that have enough of their seeds in a text.
    fn worth_reading(&self, places: &Places) -> Vec<usize> {
        let mut votes = FxHashMap::<usize, usize>::default();
        for owner in places.keys().flat_map(|&key| self.index.owners(key)) {
            *votes.entry(owner.quote).or_default() += owner.votes;
        }
        votes.retain(|&quote, votes| *votes >= self.quotes[quote].votes_needed());
        votes.into_keys().chain(self.seedless.iter().copied()).collect()
    }

    fn best_of(&self, quote: usize) -> MutexGuard<'_, Option<Best>> {
        self.best[quote].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
