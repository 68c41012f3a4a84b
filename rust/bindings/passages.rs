//! Passages, and their ranking.

use engine_eval_core::passage_index::{self, Pieces, Term};
use engine_eval_core::passages;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::utf8::with_text;

/// The start and end of each passage, in code points.
#[pyfunction]
pub fn split_passages(text: &Bound<'_, PyString>) -> PyResult<Vec<(usize, usize)>> {
    with_text(text, |text| {
        passages::passages(text).map(|each| (each.characters.start, each.characters.end)).collect()
    })
}

/// The passages of many texts, ranked by BM25.
#[pyclass(frozen, module = "engine_eval._native")]
pub struct PassageIndex(passage_index::PassageIndex);

#[pymethods]
impl PassageIndex {
    #[new]
    fn new(py: Python<'_>, texts: Vec<Bound<'_, PyString>>, terms_of: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut pieces = Pieces::default();
        for text in &texts {
            with_text(text, |text| pieces.add(text))?;
            py.check_signals()?;
        }
        let distinct = pieces.distinct();
        let count = distinct.len();
        let terms: Vec<Vec<Term>> = terms_of.call1((distinct,))?.extract()?;
        if terms.len() != count {
            return Err(PyValueError::new_err("terms_of must give a list for each piece"));
        }
        let index = py.detach(|| passage_index::PassageIndex::new(pieces, &terms));
        index.map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// The text's position, the start and the end of each of the best passages.
    fn best(&self, py: Python<'_>, phrases: Vec<Vec<Term>>, limit: usize) -> Vec<(usize, usize, usize)> {
        let best = py.detach(|| self.0.best(&phrases, limit));
        best.into_iter().map(|(text, span)| (text, span.start, span.end)).collect()
    }
}
