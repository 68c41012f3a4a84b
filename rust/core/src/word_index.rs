//! Finds which of many texts hold each of many phrases.

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::pool;
use crate::words::words;

/// A hash of the lower-cased word. Four bytes keep 50 million words in 200 MB.
type Word = u32;

/// The base of the rolling hash: any large odd number.
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
const FILES_PER_TASK: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holders {
    pub count: usize,
    /// The first of them, as ascending positions in the list of paths.
    pub files: Vec<usize>,
}

pub struct WordIndex {
    files: Vec<Box<[Word]>>,
}

impl WordIndex {
    /// A file that cannot be read counts as empty.
    pub fn read(profile: &Path, paths: &[String]) -> Self {
        let read = |path: &String| {
            hash_words(&String::from_utf8_lossy(&fs::read(profile.join(path)).unwrap_or_default()))
        };
        Self { files: pool::install(|| paths.par_iter().map(read).collect()) }
    }

    /// For each phrase, the files that hold its words in a row. All phrases share one pass.
    pub fn find(&self, phrases: &[String], limit: usize) -> Vec<Holders> {
        pool::install(|| {
            let phrases: Vec<_> = phrases.par_iter().map(|phrase| hash_words(phrase)).collect();
            let mut search = Search::default();
            let ids: Vec<_> = phrases.iter().map(|phrase| search.add(phrase)).collect();
            let tasks = self.files.par_chunks(FILES_PER_TASK).enumerate();
            let found: Vec<_> =
                tasks.map(|(task, files)| search.scan(files, task * FILES_PER_TASK, limit)).collect();
            let mut holders = vec![Holders::default(); search.phrases.len()];
            for (id, (_, more)) in found.into_iter().flatten() {
                let all = &mut holders[id];
                all.count += more.count;
                all.files.extend(more.files.into_iter().take(limit - all.files.len()));
            }
            ids.into_iter().map(|id| id.map(|id| holders[id].clone()).unwrap_or_default()).collect()
        })
    }
}

fn hash_words(text: &str) -> Box<[Word]> {
    let step = |hash: u64, letter: char| (hash.rotate_left(26) ^ u64::from(letter)).wrapping_mul(BASE);
    let hash = |word: &str| {
        if word.is_ascii() {
            word.bytes().map(|byte| char::from(byte.to_ascii_lowercase())).fold(1, step)
        } else {
            word.to_lowercase().chars().fold(1, step)
        }
    };
    words(text).map(|word| (hash(&text[word]) >> 32) as Word).collect()
}

fn roll(hash: u64, word: &Word) -> u64 {
    hash.wrapping_mul(BASE).wrapping_add(u64::from(*word) + 1)
}

/// A number of words, with the factor that drops what came before them from a rolling hash.
#[derive(Clone, Copy, PartialEq)]
struct Window {
    len: usize,
    shift: u64,
}

impl Window {
    fn new(len: usize) -> Self {
        Self { len, shift: (0..len).fold(1, |shift, _| BASE.wrapping_mul(shift)) }
    }

    fn hash(self, prefixes: &[u64], start: usize) -> Option<u64> {
        Some(prefixes.get(start + self.len)?.wrapping_sub(prefixes[start].wrapping_mul(self.shift)))
    }
}

/// Phrases are first looked up by their opening words, as many as the largest power of two that fits.
/// However many lengths there are, a text is then swept only a few times.
#[derive(Default)]
struct Search<'a> {
    phrases: Vec<&'a [Word]>,
    by_hash: FxHashMap<u64, Vec<usize>>,
    /// For each length of opening: from an opening's hash to the lengths of the phrases that have it.
    openings: Vec<(Window, FxHashMap<u64, Vec<Window>>)>,
}

impl<'a> Search<'a> {
    /// The phrase's id, which equal phrases share. A phrase with no words has none.
    fn add(&mut self, phrase: &'a [Word]) -> Option<usize> {
        let opening = &phrase[..1 << phrase.len().checked_ilog2()?];
        let ids = self.by_hash.entry(phrase.iter().fold(0, roll)).or_default();
        if let Some(&id) = ids.iter().find(|&&id| self.phrases[id] == phrase) {
            return Some(id);
        }
        ids.push(self.phrases.len());
        self.phrases.push(phrase);
        let known = self.openings.iter().position(|(window, _)| window.len == opening.len());
        let sweep = known.unwrap_or_else(|| {
            self.openings.push((Window::new(opening.len()), FxHashMap::default()));
            self.openings.len() - 1
        });
        let windows = self.openings[sweep].1.entry(opening.iter().fold(0, roll)).or_default();
        let window = Window::new(phrase.len());
        if !windows.contains(&window) {
            windows.push(window);
        }
        Some(self.phrases.len() - 1)
    }

    /// By phrase id: the last file that held it, and its holders.
    fn scan(
        &self,
        files: &[Box<[Word]>],
        first: usize,
        limit: usize,
    ) -> FxHashMap<usize, (Option<usize>, Holders)> {
        let mut found = FxHashMap::<usize, (Option<usize>, Holders)>::default();
        let mut prefixes = Vec::new();
        for (file, text) in (first..).zip(files) {
            self.candidates(text, &mut prefixes, |id, start| {
                let (last, holders) = found.entry(id).or_default();
                if *last != Some(file) && text[start..].starts_with(self.phrases[id]) {
                    *last = Some(file);
                    holders.count += 1;
                    if holders.files.len() < limit {
                        holders.files.push(file);
                    }
                }
            });
        }
        found
    }

    /// Calls `visit(phrase id, start)` wherever the text has a phrase's hash.
    fn candidates(&self, text: &[Word], prefixes: &mut Vec<u64>, mut visit: impl FnMut(usize, usize)) {
        prefixes.clear();
        prefixes.push(0);
        prefixes.extend(text.iter().scan(0, |hash, word| {
            *hash = roll(*hash, word);
            Some(*hash)
        }));
        for (opening, table) in &self.openings {
            for (start, hash) in (0..).map_while(|start| opening.hash(prefixes, start)).enumerate() {
                let Some(windows) = table.get(&hash) else { continue };
                let hashes = windows.iter().filter_map(|window| window.hash(prefixes, start));
                for &id in hashes.filter_map(|hash| self.by_hash.get(&hash)).flatten() {
                    visit(id, start);
                }
            }
        }
    }
}
