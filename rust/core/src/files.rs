//! Reading and hashing stored files.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use crate::buffer::Buffer;
use crate::pool;

/// Contents that stand in for files, by path relative to the profile.
pub type Changed = HashMap<String, Vec<u8>>;

#[derive(Debug, thiserror::Error)]
#[error("{}: {source}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub source: io::Error,
}

impl FileError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self { path: path.to_owned(), source }
    }

    pub(crate) fn new(path: PathBuf, kind: io::ErrorKind, cause: &str) -> Self {
        Self { path, source: io::Error::new(kind, cause) }
    }
}

/// Whether a relative path names something below the folder that it is joined to.
pub(crate) fn stays_inside(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

pub(crate) fn join_inside(profile: &Path, path: &str) -> Result<PathBuf, FileError> {
    if stays_inside(path) {
        Ok(profile.join(path))
    } else {
        Err(FileError::new(path.into(), io::ErrorKind::InvalidInput, "the path leaves the profile"))
    }
}

pub(crate) fn hash_file(path: &Path) -> io::Result<blake3::Hash> {
    // Most files are small, and for those clearing the large buffer of `update_reader` takes longer than hashing.
    const FIRST: u64 = 1 << 16;
    let (file, mut first) = (File::open(path)?, Buffer::new());
    first.reserve(FIRST as usize);
    if ((&file).take(FIRST).read_to_end(&mut first)? as u64) < FIRST {
        return Ok(blake3::hash(&first));
    }
    Ok(blake3::Hasher::new().update(&first).update_reader(file)?.finalize())
}

/// Appends the whole file to `out`. One of more than `limit` bytes is refused with little of it read.
pub(crate) fn read_within(path: &Path, limit: u64, out: &mut Vec<u8>) -> io::Result<()> {
    // Most files are smaller, and reading through `take` saves the system calls that ask for their size.
    const FIRST: u64 = 4 << 20;
    let file = File::open(path)?;
    let mut read = (&file).take(FIRST).read_to_end(out)? as u64;
    if read == FIRST {
        let size = file.metadata()?.len();
        // A file may grow, or have no size to tell.
        read = if size > limit { size } else { read + file.take(limit).read_to_end(out)? as u64 };
    }
    if read > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}

/// Each file's BLAKE3 hash in hex. The error is that of the first file that cannot be read.
pub fn hash_files(paths: &[PathBuf]) -> Result<Vec<String>, FileError> {
    let hash = |path: &PathBuf| Ok(hash_file(path).map_err(FileError::at(path))?.to_string());
    let hashes: Vec<_> = pool::install(|| paths.par_iter().map(hash).collect());
    hashes.into_iter().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn refuses_what_is_past_the_limit() {
        let path = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"));
        let (whole, mut read) = (std::fs::read(path).unwrap(), Vec::new());
        super::read_within(path, whole.len() as u64, &mut read).unwrap();
        assert_eq!(read, whole);
        assert!(super::read_within(path, whole.len() as u64 - 1, &mut read).is_err());
    }

    #[test]
    fn only_plain_relative_paths_stay_inside() {
        let table = [("a/b.txt", true), ("a..b", true), ("", false), ("/a", false), ("a/../../b", false)];
        for (path, expected) in table {
            assert_eq!(super::stays_inside(path), expected, "{path}");
        }
    }
}
