//! Reads and hashes cited files on the other threads, while the caller is still gathering its spans.

use std::fs::File;
use std::io::Read;
use std::sync::Mutex;
use std::sync::atomic::{AtomicIsize, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Citation;
use crate::manifest::{VerifiedCase, is_hash};
use crate::pool;

/// A larger file takes so long to decode that gathering its spans is no share of the time.
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_BYTES: isize = 32 << 20;

/// By entry, stored files that matched their hashes. They serve one call, and no other.
#[derive(Default)]
pub struct ReadAhead(pub(super) FxHashMap<usize, Vec<u8>>);

impl VerifiedCase {
    /// Runs `gather` on this thread. It shows each citation, as it makes it, to the function that it is given.
    pub fn reading_ahead<S, T>(
        &self,
        gather: impl FnOnce(&mut dyn FnMut(&Citation<S>)) -> T,
    ) -> (T, ReadAhead) {
        let (files, room) = (Mutex::new(ReadAhead::default()), AtomicIsize::new(MAX_BYTES));
        let read = |entry| {
            if room.load(Ordering::Relaxed) > 0
                && let Some(data) = self.read_if_small_and_sound(entry)
                && let Ok(mut files) = files.lock()
            {
                room.fetch_sub(data.len() as isize, Ordering::Relaxed);
                files.0.insert(entry, data);
            }
        };
        let gathered = pool::beside(|scope| {
            let mut seen = FxHashSet::default();
            let gathered = gather(&mut |&Citation { entry, .. }| {
                if seen.insert(entry) {
                    scope.spawn(move |_| read(entry));
                }
            });
            // What has not been read by now is better read just before it is decoded.
            room.store(0, Ordering::Relaxed);
            gathered
        });
        (gathered, files.into_inner().unwrap_or_default())
    }

    /// Any fault is left for the resolver to find again, and to name.
    fn read_if_small_and_sound(&self, entry: usize) -> Option<Vec<u8>> {
        let entry = &self.entries()[entry];
        let file = File::open(self.profile.join(&entry.path)).ok()?;
        let size = file.metadata().ok().map(|found| found.len()).filter(|&size| size < MAX_FILE_BYTES)?;
        let mut data = Vec::with_capacity(size as usize + 1);
        let whole = (file.take(MAX_FILE_BYTES).read_to_end(&mut data).ok()? as u64) < MAX_FILE_BYTES;
        (whole && is_hash(&entry.content_hash, blake3::hash(&data))).then_some(data)
    }
}
