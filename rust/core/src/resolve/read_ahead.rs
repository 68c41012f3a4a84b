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
/// Waking a thread for each small file would cost the caller as much as gathering that file's spans.
const FILES_PER_JOB: usize = 16;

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
            let (mut seen, mut waiting) = (FxHashSet::default(), Vec::new());
            let gathered = gather(&mut |&Citation { entry, .. }| {
                if seen.insert(entry) {
                    waiting.push(entry);
                }
                if waiting.len() == FILES_PER_JOB {
                    let entries = std::mem::take(&mut waiting);
                    scope.spawn(move |_| entries.into_iter().for_each(read));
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
        let mut data = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut data).ok()?;
        is_hash(&entry.content_hash, blake3::hash(&data)).then_some(data)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Entry, write_manifest};

    #[test]
    fn keeps_only_a_small_file_that_matches_its_hash() {
        let folder = std::env::temp_dir().join(format!("read-ahead-{}", std::process::id()));
        std::fs::create_dir(&folder).unwrap();
        let large = vec![0; MAX_FILE_BYTES as usize];
        let files: [(&str, &[u8], &[u8]); 3] =
            [("sound", b"a", b"a"), ("altered", b"a", b"b"), ("large", &large, &large)];
        let entries = files.map(|(name, signed, stored)| {
            std::fs::write(folder.join(name), stored).unwrap();
            Entry {
                exhibit_id: name.into(),
                kind: "capture".into(),
                path: name.into(),
                content_hash: blake3::hash(signed).to_string(),
                text_path: None,
                text_hash: None,
                url: None,
                http_status: None,
            }
        });
        let (key, head) = write_manifest(&folder, &entries, b"secret").unwrap();
        let case = VerifiedCase::open(&folder, &key, &head).unwrap();
        let read = [0, 1, 2].map(|entry| case.read_if_small_and_sound(entry));
        std::fs::remove_dir_all(folder).unwrap();
        assert_eq!(read, [Some(b"a".to_vec()), None, None]);
    }
}
