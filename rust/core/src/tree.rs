//! Copies a folder tree, gives all of it one time, and tells whether anything has touched it since.

use std::fs::{self, File, FileTimes, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use crate::files::FileError;
use crate::pool;

/// 2020-01-01.
const COPY_TIME: Duration = Duration::from_secs(1_577_836_800);

/// Copies a tree into the new or empty folder `target`, but for its entry `without`. The copy shares no file with it.
pub fn copy_tree(source: &Path, target: &Path, without: Option<&str>) -> Result<(), FileError> {
    let Listing { folders, files } = Listing::of(source, without)?;
    for folder in folders.iter().map(|folder| target.join(folder)) {
        fs::create_dir_all(&folder).map_err(FileError::at(&folder))?;
    }
    let copy = |file: &PathBuf| {
        let (from, to) = (source.join(file), target.join(file));
        let mut stored = File::open(&from).map_err(FileError::at(&from))?;
        // Where the file system can, this shares blocks until either side is written to.
        File::create_new(&to)
            .and_then(|mut copy| io::copy(&mut stored, &mut copy))
            .map_err(FileError::at(&to))
    };
    pool::install(|| files.par_iter().try_for_each(|file| copy(file).map(drop)))
}

/// Sets every time in the tree, in the order of the names, so that none shows what was read or written before.
pub fn reset_times(root: &Path) -> Result<(), FileError> {
    let Listing { folders, files } = Listing::of(root, None)?;
    let time = SystemTime::UNIX_EPOCH + COPY_TIME;
    let times = FileTimes::new().set_accessed(time).set_modified(time);
    let reset = |entry: &PathBuf| {
        let path = root.join(entry);
        File::open(&path).and_then(|open| open.set_times(times)).map_err(FileError::at(&path))
    };
    pool::install(|| files.par_iter().chain(&folders).try_for_each(reset))
}

/// A hash of each entry's name, inode, mode and time of last change. Reading a file leaves it as it is.
///
/// No program can set that time, and any change to a file's attributes or links moves it. Writing through a memory
/// map may not, so contents need a check of their own.
pub fn fingerprint(root: &Path) -> Result<String, FileError> {
    let Listing { folders, files } = Listing::of(root, None)?;
    let of_entry = |entry: &PathBuf| {
        // Collecting the parts drops the slash after the root, with which a link there would be followed.
        let path: PathBuf = root.join(entry).components().collect();
        let found = fs::symlink_metadata(&path).map_err(FileError::at(&path))?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(marks(&found).as_flattened()).update(entry.as_os_str().as_encoded_bytes());
        Ok(*hasher.finalize().as_bytes())
    };
    let hashes: Result<Vec<_>, _> =
        pool::install(|| files.par_iter().chain(&folders).map(of_entry).collect());
    Ok(blake3::hash(hashes?.as_flattened()).to_string())
}

fn marks(found: &Metadata) -> [[u8; 8]; 5] {
    [found.ino(), found.mode().into(), found.nlink(), found.ctime() as u64, found.ctime_nsec() as u64]
        .map(u64::to_le_bytes)
}

/// The entries of a tree, relative to its root.
struct Listing {
    /// Parents first, the root among them.
    folders: Vec<PathBuf>,
    /// Sorted.
    files: Vec<PathBuf>,
}

impl Listing {
    fn of(root: &Path, without: Option<&str>) -> Result<Self, FileError> {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        let mut pending = vec![PathBuf::new()];
        while let Some(folder) = pending.pop() {
            let path = root.join(&folder);
            for entry in fs::read_dir(&path).map_err(FileError::at(&path))? {
                let entry = entry.map_err(FileError::at(&path))?;
                let kind = entry.file_type().map_err(FileError::at(&path))?;
                let relative = folder.join(entry.file_name());
                if without.is_some_and(|name| relative.as_os_str() == name) {
                    continue;
                } else if kind.is_dir() {
                    pending.push(relative);
                } else if kind.is_file() {
                    files.push(relative);
                } else {
                    // A link could bring in something from outside the tree.
                    let cause = "neither a regular file nor a folder";
                    return Err(FileError::new(entry.path(), io::ErrorKind::InvalidInput, cause));
                }
            }
            folders.push(folder);
        }
        // As bytes, since comparing paths part by part is several times slower.
        files.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        Ok(Self { folders, files })
    }
}
