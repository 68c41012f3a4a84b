//! Hashing and copying stored files.

use std::collections::HashMap;
use std::fs::{self, File, FileTimes};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use crate::pool;

/// Contents that stand in for files, by path relative to the profile.
pub type Changed = HashMap<String, Vec<u8>>;

/// 2020-01-01, the time on everything in a copy, so that times do not show which files were changed.
const COPY_TIME: Duration = Duration::from_secs(1_577_836_800);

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

    fn new(path: PathBuf, kind: io::ErrorKind, cause: &str) -> Self {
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
    Ok(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize())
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

/// Copies a tree into the new folder `target`. Nothing but its contents marks a `changed` file.
pub fn copy_profile(source: &Path, target: &Path, changed: &Changed) -> Result<(), FileError> {
    let (folders, files) = list_tree(source)?;
    let changed: HashMap<&Path, &[u8]> =
        changed.iter().map(|(path, data)| (Path::new(path), data.as_slice())).collect();
    if let Some(path) = changed.keys().find(|path| files.binary_search(&path.to_path_buf()).is_err()) {
        return Err(FileError::new(source.join(path), io::ErrorKind::NotFound, "no such file to change"));
    }
    let time = SystemTime::UNIX_EPOCH + COPY_TIME;
    let times = FileTimes::new().set_accessed(time).set_modified(time);
    let folders: Vec<_> = folders.iter().map(|folder| target.join(folder)).collect();
    for folder in &folders {
        fs::create_dir(folder).map_err(FileError::at(folder))?;
    }
    pool::install(|| {
        files.par_iter().try_for_each(|file| {
            let (from, to) = (source.join(file), target.join(file));
            let stored = fs::read(&from).map_err(FileError::at(&from))?;
            let data = changed.get(file.as_path()).copied().unwrap_or(&stored);
            let write = |mut copy: File| copy.write_all(data).and_then(|()| copy.set_times(times));
            File::create_new(&to).and_then(write).map_err(FileError::at(&to))
        })
    })?;
    // Last, because making a file changes its folder's time.
    folders.iter().try_for_each(|folder| {
        File::open(folder).and_then(|open| open.set_times(times)).map_err(FileError::at(folder))
    })
}

/// The folders (parents first, the root among them) and the sorted files, relative to `root`.
fn list_tree(root: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), FileError> {
    let (mut folders, mut files) = (Vec::new(), Vec::new());
    let mut pending = vec![PathBuf::new()];
    while let Some(folder) = pending.pop() {
        let path = root.join(&folder);
        for entry in fs::read_dir(&path).map_err(FileError::at(&path))? {
            let entry = entry.map_err(FileError::at(&path))?;
            let kind = entry.file_type().map_err(FileError::at(&path))?;
            let relative = folder.join(entry.file_name());
            if kind.is_dir() {
                pending.push(relative);
            } else if kind.is_file() {
                files.push(relative);
            } else {
                // A link could bring in something from outside the profile.
                let cause = "neither a regular file nor a folder";
                return Err(FileError::new(entry.path(), io::ErrorKind::InvalidInput, cause));
            }
        }
        folders.push(folder);
    }
    files.sort_unstable();
    Ok((folders, files))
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
