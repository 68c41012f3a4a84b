//! Finds which of many texts hold each of many phrases.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::buffer::Buffer;
use crate::files::read_within;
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

#[derive(Default)]
pub struct WordIndex {
    files: Vec<Box<[Word]>>,
}

impl WordIndex {
    /// A file that cannot be read counts as empty.
    pub fn read(profile: &Path, paths: &[String]) -> Self {
        let read = |path: &String| {
            let mut data = Buffer::new();
            data.reserve(1 << 16);
            if read_within(&profile.join(path), u64::MAX, &mut data).is_err() {
                data.clear();
            }
            match simdutf8::basic::from_utf8(&data) {
                Ok(text) => hash_words(text),
                Err(_) => hash_words(&String::from_utf8_lossy(&data)),
            }
        };
        Self { files: pool::install(|| paths.par_iter().map(read).collect()) }
    }

    /// Adds a text as if it were one more file.
    pub fn add(&mut self, text: &str) {
        self.files.push(hash_words(text));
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
    let mut hashes = Vec::with_capacity(text.len() / 4);
    let mut rest = text;
    while !rest.is_empty() {
        // A word ends at any ASCII character but a letter or digit, so the text can be cut at those.
        let is_cut = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        let other = rest.bytes().position(|byte| !byte.is_ascii());
        let start =
            other.map_or(rest.len(), |at| rest.as_bytes()[..at].iter().rposition(is_cut).unwrap_or(0));
        let end = other.and_then(|at| Some(at + rest.as_bytes()[at..].iter().position(is_cut)?));
        let end = end.unwrap_or(rest.len());
        hash_ascii_words(&rest.as_bytes()[..start], &mut hashes);
        hash_any_words(&rest[start..end], &mut hashes);
        rest = &rest[end..];
    }
    hashes.into()
}

fn step(hash: u64, letter: char) -> u64 {
    (hash.rotate_left(26) ^ u64::from(letter)).wrapping_mul(BASE)
}

/// Has no branch on the text, since the end of each word would be mispredicted.
fn hash_ascii_words(text: &[u8], hashes: &mut Vec<Word>) {
    /// Each letter or digit in lower case, and 0 for anything else.
    const FOLDED: [u8; 256] = {
        let (mut table, mut byte) = ([0; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = if byte.is_ascii_alphanumeric() { byte.to_ascii_lowercase() } else { 0 };
            byte += 1;
        }
        table
    };
    let mut count = hashes.len();
    hashes.resize(count + text.len() / 2 + 2, 0);
    let (mut hash, mut in_word) = (1, false);
    for letter in text.iter().map(|&byte| FOLDED[usize::from(byte)]).chain([0]) {
        hashes[count] = (hash >> 32) as Word;
        count += usize::from(in_word & (letter == 0));
        in_word = letter != 0;
        hash = std::hint::select_unpredictable(in_word, step(hash, letter.into()), 1);
    }
    hashes.truncate(count);
}

fn hash_any_words(text: &str, hashes: &mut Vec<Word>) {
    let hash = |word: &str| {
        if word.is_ascii() {
            word.bytes().map(|byte| char::from(byte.to_ascii_lowercase())).fold(1, step)
        } else {
            word.to_lowercase().chars().fold(1, step)
        }
    };
    hashes.extend(words(text).map(|word| (hash(&text[word]) >> 32) as Word));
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

    /// The hash at each start.
    fn hashes(self, prefixes: &[u64]) -> impl Iterator<Item = u64> {
        let ends = prefixes.get(self.len..).unwrap_or_default();
        ends.iter().zip(prefixes).map(move |(end, start)| end.wrapping_sub(start.wrapping_mul(self.shift)))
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
    sieve: Sieve,
}

/// One bit for each opening's hash. It rules out most places several times faster than a table does.
struct Sieve(Box<[u64; Sieve::WORDS]>);

impl Sieve {
    const WORDS: usize = 1 << 12;

    fn place(hash: u64) -> (usize, u64) {
        // The hash of a single word has only its low half.
        let mixed = (hash ^ (hash >> 32)) as usize;
        (mixed / 64 % Self::WORDS, 1 << (mixed % 64))
    }

    fn add(&mut self, hash: u64) {
        let (word, bit) = Self::place(hash);
        self.0[word] |= bit;
    }

    fn may_hold(&self, hash: u64) -> bool {
        let (word, bit) = Self::place(hash);
        self.0[word] & bit != 0
    }
}

impl Default for Sieve {
    fn default() -> Self {
        Self(Box::new([0; Self::WORDS]))
    }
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
        let hash = opening.iter().fold(0, roll);
        self.sieve.add(hash);
        let windows = self.openings[sweep].1.entry(hash).or_default();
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
            for (start, hash) in
                opening.hashes(prefixes).enumerate().filter(|(_, hash)| self.sieve.may_hold(*hash))
            {
                let Some(windows) = table.get(&hash) else { continue };
                let hashes = windows.iter().filter_map(|window| window.hash(prefixes, start));
                for &id in hashes.filter_map(|hash| self.by_hash.get(&hash)).flatten() {
                    visit(id, start);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_through_ascii_gives_the_same_words() {
        let pieces = ["a", "Z9", " ", "-", "É", "中", "’", "\n"];
        for number in 0..pieces.len().pow(5) {
            let text: String = (0..5).map(|place| pieces[(number >> (3 * place)) % 8]).collect();
            let mut expected = Vec::new();
            hash_any_words(&text, &mut expected);
            assert_eq!(*hash_words(&text), *expected, "{text:?}");
        }
    }
}
