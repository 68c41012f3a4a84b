//! Storing, hashing and copying files.

use std::io;
use std::path::PathBuf;

use engine_eval_core::files::{self, Changed, FileError};
use engine_eval_core::{store, tree};
use pyo3::exceptions::PyOSError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyList, PyMapping, PyString};

/// Given an errno, `OSError` picks its own subclass and sets `filename`.
pub fn os_error(error: FileError) -> PyErr {
    let Some(errno) = error.source.raw_os_error() else {
        return io::Error::new(error.source.kind(), error.to_string()).into();
    };
    let cause = error.source.to_string().replace(&format!(" (os error {errno})"), "");
    PyOSError::new_err((errno, cause, error.path.into_os_string()))
}

pub fn read_changed(changed: &Bound<'_, PyMapping>) -> PyResult<Changed> {
    let items: Vec<(String, PyBackedBytes)> = changed.items()?.extract()?;
    Ok(items.into_iter().map(|(path, data)| (path, data.to_vec())).collect())
}

/// The BLAKE3 hash of each file, in hex.
#[pyfunction]
pub fn hash_files(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Vec<String>> {
    py.detach(|| files::hash_files(&paths)).map_err(os_error)
}

/// Copies a tree into a new folder, but for its entry `without`.
#[pyfunction]
#[pyo3(signature = (source, target, without = None))]
pub fn copy_tree(py: Python<'_>, source: PathBuf, target: PathBuf, without: Option<&str>) -> PyResult<()> {
    py.detach(|| tree::copy_tree(&source, &target, without)).map_err(os_error)
}

/// Gives everything in a tree the same times.
#[pyfunction]
pub fn reset_times(py: Python<'_>, root: PathBuf) -> PyResult<()> {
    py.detach(|| tree::reset_times(&root)).map_err(os_error)
}

/// A hash that changes when an entry of the tree is added, removed, replaced or given other attributes.
#[pyfunction]
pub fn fingerprint(py: Python<'_>, root: PathBuf) -> PyResult<String> {
    py.detach(|| tree::fingerprint(&root)).map_err(os_error)
}

/// What ingest learnt about one Capture.
#[pyclass(frozen, get_all, module = "engine_eval._native")]
pub struct StoredCapture {
    content_hash: String,
    text_hash: String,
    title: String,
    has_text: bool,
    outcome: &'static str,
    problem: Option<String>,
}

/// Stores `(exhibit id, path, text path, MHTML)` Captures, and returns them with their field rows.
#[pyfunction]
pub fn store_captures<'py>(
    py: Python<'py>,
    profile: PathBuf,
    captures: Vec<(Bound<'py, PyString>, String, String, PyBackedBytes)>,
) -> PyResult<(Vec<StoredCapture>, Bound<'py, PyList>)> {
    let batch: Vec<_> = captures
        .iter()
        .map(|(_, path, text_path, mhtml)| store::Capture { path, text_path, mhtml })
        .collect();
    let stored = py.detach(|| store::store_captures(&profile, &batch)).map_err(os_error)?;
    let rows = PyList::empty(py);
    let mut summaries = Vec::with_capacity(stored.len());
    for ((id, ..), capture) in captures.iter().zip(stored) {
        let page = capture.extraction;
        for field in page.fields {
            let representation =
                if field.part.is_some() { intern!(py, "html-part") } else { intern!(py, "text") };
            let (start, end) = (field.start, field.end);
            rows.append((
                id,
                field.name,
                representation,
                field.part,
                start,
                end,
                field.value,
                field.reading,
                field.unit,
            ))?;
        }
        summaries.push(StoredCapture {
            content_hash: capture.content_hash,
            text_hash: capture.text_hash,
            title: page.title,
            has_text: !page.text.trim().is_empty(),
            outcome: page.outcome.name(),
            problem: page.problem,
        });
    }
    Ok((summaries, rows))
}
