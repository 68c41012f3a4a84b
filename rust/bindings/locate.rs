//! Checking quotes.

use engine_eval_core::locate as core;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::utf8::{Utf8, is_ascii, str_method};

/// How many characters on each side of an exact quote are converted to check its ends.
const EXCERPT: usize = 64;

/// Whether and where a text holds a quote.
#[pyclass(frozen, eq, hash, module = "engine_eval._native")]
#[derive(PartialEq, Hash)]
pub struct Location(core::Location);

#[pymethods]
impl Location {
    /// `exact`, `normalised`, `elided`, `altered` or `absent`.
    #[getter]
    fn verdict(&self) -> &'static str {
        self.0.verdict.name()
    }

    /// Whether the verdict is `exact`, `normalised` or `elided`.
    #[getter]
    fn supported(&self) -> bool {
        self.0.verdict.is_supported()
    }

    /// The index in the text at which the passage starts, or None if the quote is absent.
    #[getter]
    fn start(&self) -> Option<usize> {
        self.0.span().map(|span| span.start)
    }

    /// The index just after the passage, or None if the quote is absent.
    #[getter]
    fn end(&self) -> Option<usize> {
        self.0.span().map(|span| span.end)
    }

    /// The start and end of each matched stretch. What lies between two of them was left out.
    #[getter]
    fn pieces(&self) -> Vec<(usize, usize)> {
        self.0.pieces.iter().map(|piece| (piece.start, piece.end)).collect()
    }

    fn __repr__(&self) -> String {
        let verdict = self.verdict();
        let Some(span) = self.0.span() else { return format!("Location(verdict='{verdict}')") };
        let pieces =
            if self.0.pieces.len() > 1 { format!(", pieces={:?}", self.pieces()) } else { String::new() };
        format!("Location(verdict='{verdict}', start={}, end={}{pieces})", span.start, span.end)
    }

    /// So that `if locate(text, quote):` cannot pass an absent quote.
    fn __bool__(&self) -> bool {
        self.supported()
    }
}

/// Says whether `text` holds `quote`, and where. See `Location` for the answer.
#[pyfunction]
pub fn locate(text: &Bound<'_, PyString>, quote: &Bound<'_, PyString>) -> PyResult<Location> {
    let wanted = Utf8::new(quote)?;
    if !is_ascii(text)?
        && let Some(found) = find_without_converting(text, quote, &wanted)?
    {
        return Ok(Location(found));
    }
    let (py, text) = (text.py(), Utf8::new(text)?);
    Ok(Location(py.detach(|| core::locate(text.as_str(), wanted.as_str()))))
}

/// Every supported occurrence of `quote`, in order and without overlaps.
#[pyfunction]
pub fn locate_every(text: &Bound<'_, PyString>, quote: &Bound<'_, PyString>) -> PyResult<Vec<Location>> {
    let (py, text, quote) = (text.py(), Utf8::new(text)?, Utf8::new(quote)?);
    Ok(py.detach(|| core::locate_every(text.as_str(), quote.as_str())).into_iter().map(Location).collect())
}

/// For each quote, the position of the text that gives it the best verdict, and its location there.
#[pyfunction]
pub fn locate_in_many(
    py: Python<'_>,
    texts: Vec<Bound<'_, PyString>>,
    quotes: Vec<Bound<'_, PyString>>,
) -> PyResult<Vec<(Option<usize>, Location)>> {
    let texts = texts.iter().map(Utf8::new).collect::<PyResult<Vec<_>>>()?;
    let quotes = quotes.iter().map(Utf8::new).collect::<PyResult<Vec<_>>>()?;
    let found = py.detach(|| {
        let texts: Vec<_> = texts.iter().map(Utf8::as_str).collect();
        core::locate_in_many(&texts, &quotes.iter().map(Utf8::as_str).collect::<Vec<_>>())
    });
    Ok(found.into_iter().map(|(text, location)| (text, Location(location))).collect())
}

/// Converting a text to UTF-8 takes several times as long as searching it, so Python looks for an exact quote first.
fn find_without_converting(
    text: &Bound<'_, PyString>,
    quote: &Bound<'_, PyString>,
    wanted: &Utf8,
) -> PyResult<Option<core::Location>> {
    let index: isize = str_method(intern!(text.py(), "find"))?.call1((text, quote))?.extract()?;
    let Ok(start) = usize::try_from(index) else { return Ok(None) };
    let end = start + wanted.as_str().chars().count();
    let before = Utf8::part(text, start.saturating_sub(EXCERPT), start)?;
    let after = Utf8::part(text, end, end + EXCERPT)?;
    let is_exact = core::is_exact_between(before.as_str(), wanted.as_str(), after.as_str());
    Ok(is_exact.then(|| core::Location::exact(start..end)))
}
