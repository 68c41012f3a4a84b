//! Words and phrase search.

use std::path::PathBuf;

use engine_eval_core::{word_index, words};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The start and end of each word, in code points.
#[pyfunction]
pub fn split_words(py: Python<'_>, text: &str) -> Vec<(usize, usize)> {
    py.detach(|| words::split_words(text))
}

/// The words of many text files, read once, for finding phrases whatever their case and punctuation.
#[pyclass(frozen, module = "engine_eval._native")]
pub struct WordIndex(word_index::WordIndex);

#[pymethods]
impl WordIndex {
    #[new]
    fn new(py: Python<'_>, profile: PathBuf, paths: Vec<String>) -> Self {
        Self(py.detach(|| word_index::WordIndex::read(&profile, &paths)))
    }

    /// For each phrase: how many files hold it, and the first `limit` of their positions in `paths`.
    #[pyo3(signature = (phrases, limit = None))]
    fn find(&self, py: Python<'_>, phrases: Vec<String>, limit: Option<usize>) -> Vec<(usize, Vec<usize>)> {
        let found = py.detach(|| self.0.find(&phrases, limit.unwrap_or(usize::MAX)));
        found.into_iter().map(|holders| (holders.count, holders.files)).collect()
    }
}

/// The letters of each group of scripts, as they stand between the brackets of a regular expression.
#[pyfunction]
pub fn script_letters(group: &str) -> PyResult<String> {
    let scripts: &[words::Script] = match group {
        "ideographs" => &[words::COMMON_IDEOGRAPHS, words::RARE_IDEOGRAPHS],
        "common-ideographs" => &[words::COMMON_IDEOGRAPHS],
        "unspaced" => &[words::UNSPACED_LETTERS],
        "attached" => &[words::ATTACHED_LETTERS],
        _ => return Err(PyValueError::new_err(format!("there is no group of scripts named {group:?}"))),
    };
    Ok(scripts.iter().map(words::Script::character_class).collect())
}
