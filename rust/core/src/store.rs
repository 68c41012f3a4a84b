//! Ingest: writes Captures into a profile with their Extracted Text, and builds their fields.

use std::fs;
use std::path::Path;

use rayon::prelude::*;

use crate::extract::{Extraction, extract};
use crate::files::{FileError, join_inside};
use crate::pool;

pub struct Capture<'a> {
    pub path: &'a str,
    pub text_path: &'a str,
    pub mhtml: &'a [u8],
}

pub struct StoredCapture {
    pub content_hash: String,
    pub text_hash: String,
    pub extraction: Extraction,
}

/// A page that cannot be decoded is still stored; its extraction says what went wrong.
pub fn store_captures(profile: &Path, captures: &[Capture]) -> Result<Vec<StoredCapture>, FileError> {
    let write = |path: &str, data: &[u8]| {
        let path = join_inside(profile, path)?;
        fs::write(&path, data).map_err(FileError::at(&path))?;
        Ok(blake3::hash(data).to_string())
    };
    let store = |capture: &Capture| {
        let extraction = extract(capture.mhtml);
        Ok(StoredCapture {
            content_hash: write(capture.path, capture.mhtml)?,
            text_hash: write(capture.text_path, extraction.text.as_bytes())?,
            extraction,
        })
    };
    pool::install(|| captures.par_iter().map(store).collect())
}
