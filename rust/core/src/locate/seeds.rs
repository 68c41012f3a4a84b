//! Finds where the seeds of many quotes lie in a skeleton, in a few sweeps however many there are.
//!
//! A seed is a short run of a quote's skeleton. A place that holds none of a quote's seeds is never read for it.

use rustc_hash::FxHashMap;

/// Each length costs a sweep, so a seed is cut down to one of these.
const LENGTHS: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];

/// The seed that a run of letters opens with.
pub fn seed_of(letters: &[u8]) -> &[u8] {
    &letters[..LENGTHS.into_iter().rfind(|&length| length <= letters.len()).unwrap_or(0)]
}

/// How many places are kept for one seed. A seed with more says little about where a quote is.
pub fn most_places(letters: &[u8]) -> usize {
    256 + letters.len() / 512
}

/// A seed's bytes as one number. No letter is 0, so seeds of different lengths differ.
pub type Key = u128;

pub fn key(seed: &[u8]) -> Key {
    let mut bytes = [0; 16];
    let length = seed.len().min(16);
    bytes[..length].copy_from_slice(&seed[..length]);
    Key::from_le_bytes(bytes)
}

/// The first places of each seed that a skeleton holds.
pub type Places = FxHashMap<Key, Vec<usize>>;

/// A quote that has some seed, and how many votes the seed gives it.
#[derive(Clone, Copy)]
pub struct Owner {
    pub quote: usize,
    pub votes: usize,
}

pub struct SeedIndex {
    owners: FxHashMap<Key, Vec<Owner>>,
    lengths: Vec<usize>,
    /// Two bits for the hash of each seed. Nearly every place is dismissed by this alone.
    filter: Vec<u64>,
}

impl SeedIndex {
    pub fn new<'a>(seeds: impl Iterator<Item = (Owner, &'a [u8])>) -> Self {
        let (mut owners, mut lengths) = (FxHashMap::<Key, Vec<Owner>>::default(), Vec::new());
        for (owner, seed) in seeds {
            owners.entry(key(seed)).or_default().push(owner);
            if !lengths.contains(&seed.len()) {
                lengths.push(seed.len());
            }
        }
        let mut filter = vec![0; (owners.len() * 4).next_power_of_two()];
        for &key in owners.keys() {
            let (word, bits) = slot(key, filter.len());
            filter[word] |= bits;
        }
        Self { owners, lengths, filter }
    }

    pub fn owners(&self, key: Key) -> &[Owner] {
        self.owners.get(&key).map_or(&[], Vec::as_slice)
    }

    pub fn scan(&self, letters: &[u8]) -> Places {
        let (mut places, most) = (Places::default(), most_places(letters));
        for &length in &self.lengths {
            let mask = key(&[0xFF; 16][..length]);
            let mut visit = |position: usize, key: Key| {
                let (word, bits) = slot(key, self.filter.len());
                if self.filter[word] & bits == bits {
                    self.record(&mut places, key, position, most);
                }
            };
            for (position, window) in letters.windows(16).enumerate() {
                visit(position, key(window) & mask);
            }
            for position in letters.len().saturating_sub(15)..(letters.len() + 1).saturating_sub(length) {
                visit(position, key(&letters[position..]) & mask);
            }
        }
        places
    }

    #[inline(never)]
    fn record(&self, places: &mut Places, key: Key, position: usize, most: usize) {
        if let Some(known) = places.get_mut(&key) {
            if known.len() < most {
                known.push(position);
            }
        } else if self.owners.contains_key(&key) {
            places.insert(key, vec![position]);
        }
    }
}

/// The word of the filter for a key, and its two bits there. `words` is a power of two.
#[inline]
fn slot(key: Key, words: usize) -> (usize, u64) {
    let (low, high) = (key as u64, (key >> 64) as u64);
    let hash =
        (low ^ high.wrapping_mul(0xC2B2_AE3D_27D4_EB4F).rotate_left(32)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let hash = hash ^ hash >> 29;
    ((hash >> 24) as usize & (words - 1), 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
}
