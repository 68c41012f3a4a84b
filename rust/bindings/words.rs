//! Words and phrase search.

use std::path::PathBuf;

use engine_eval_core::{word_index, words};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::utf8::with_text;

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

    #[staticmethod]
    fn of_texts(texts: Vec<Bound<'_, PyString>>) -> PyResult<Self> {
        let mut index = word_index::WordIndex::default();
        for text in &texts {
            with_text(text, |text| index.add(text))?;
        }
        Ok(Self(index))
    }

    /// For each phrase: how many files hold it, and the first `limit` of their positions in `paths`.
    #[pyo3(signature = (phrases, limit = None))]
    fn find(&self, py: Python<'_>, phrases: Vec<String>, limit: Option<usize>) -> Vec<(usize, Vec<usize>)> {
        let found = py.detach(|| self.0.find(&phrases, limit.unwrap_or(usize::MAX)));
        found.into_iter().map(|holders| (holders.count, holders.files)).collect()
    }
}

/// The letters of a group of scripts, as they stand between the brackets of a regular expression.
#[pyfunction]
pub fn script_letters(group: &str) -> PyResult<String> {
    match group {
        "common-ideographs" => Ok(words::COMMON_IDEOGRAPHS.character_class()),
        "unspaced" => Ok(words::UNSPACED_LETTERS.character_class()),
        "attached" => Ok(words::ATTACHED_LETTERS.character_class()),
        _ => Err(PyValueError::new_err(format!("there is no group of scripts named {group:?}"))),
    }
}

/// Adds `IDEOGRAPHS`: the characters that are each a word, in the form of `script_letters`.
pub fn add_ideographs(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add(
        "IDEOGRAPHS",
        words::COMMON_IDEOGRAPHS.character_class() + &words::RARE_IDEOGRAPHS.character_class(),
    )
}
