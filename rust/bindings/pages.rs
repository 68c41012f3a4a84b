//! Reading, writing and generating pages.

use engine_eval_core::{filler, mhtml};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

pyo3::create_exception!(
    engine_eval._native,
    MhtmlError,
    PyValueError,
    "A page, or a part of it, cannot be read."
);

fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// One decoded `text/html` part. `html-part` offsets count UTF-16 code units of its `text`.
#[pyclass(frozen, get_all, module = "engine_eval._native")]
pub struct HtmlPart {
    // A Python string, so that reading the attribute does not copy the part each time.
    text: Py<PyString>,
    charset: String,
    location: Option<String>,
    problem: Option<String>,
}

/// The `text/html` parts of an MHTML file, in file order.
///
/// A part that cannot be read raises `MhtmlError`. With `partial` it keeps its place, with no text
/// and with a `problem`.
#[pyfunction]
#[pyo3(signature = (data, *, partial = false))]
pub fn read_html_parts(py: Python<'_>, data: &[u8], partial: bool) -> PyResult<Vec<HtmlPart>> {
    let parts =
        py.detach(|| mhtml::html_parts(data)).map_err(|error| MhtmlError::new_err(error.to_string()))?;
    let read = |(number, part): (usize, &mhtml::HtmlPart)| {
        let (text, charset, problem) = match py.detach(|| part.decode()) {
            Ok(decoded) => (decoded.text, decoded.encoding.name().to_ascii_lowercase(), None),
            Err(problem) if partial => ("".into(), String::new(), Some(problem.naming(number))),
            Err(problem) => return Err(MhtmlError::new_err(problem.naming(number))),
        };
        Ok(HtmlPart { text: PyString::new(py, &text).unbind(), charset, location: part.location(), problem })
    };
    parts.iter().enumerate().map(read).collect()
}

/// A page's title and Extracted Text. Raises `MhtmlError` unless all of it can be read.
#[pyfunction]
pub fn extract_text(py: Python<'_>, data: &[u8]) -> PyResult<(String, String)> {
    let page = py.detach(|| engine_eval_core::extract::extract(data));
    page.problem.map_or(Ok((page.title, page.text)), |problem| Err(MhtmlError::new_err(problem)))
}

/// Text in the charset that a browser means by `label`, or None if a browser would not decode it.
#[pyfunction]
pub fn decode_text(py: Python<'_>, data: &[u8], label: &[u8]) -> Option<String> {
    py.detach(|| mhtml::decode_text(data, label).map(String::from))
}

/// Saves `(url, html, charset)` frames, the main one first, as Chromium would.
#[pyfunction]
pub fn write_mhtml(py: Python<'_>, frames: Vec<(String, String, String)>) -> PyResult<Vec<u8>> {
    let frames: Vec<_> =
        frames.iter().map(|(url, html, charset)| mhtml::Frame { url, html, charset }).collect();
    py.detach(|| mhtml::write_mhtml(&frames)).map_err(value_error)
}

/// Generates filler. `blocks` are `(slot, html, every, offset)`: boilerplate, and the pages that carry it.
#[pyclass(frozen, module = "engine_eval._native")]
pub struct Filler(filler::Filler);

#[pymethods]
impl Filler {
    #[new]
    fn new(blocks: Vec<(String, String, u64, u64)>) -> PyResult<Self> {
        let blocks = blocks
            .into_iter()
            .map(|(slot, html, every, offset)| filler::Block::new(&slot, html, every, offset));
        Ok(Self(filler::Filler::new(blocks.collect::<Result<_, _>>().map_err(value_error)?)))
    }

    /// The URL, HTTP status and MHTML of each page.
    fn pages(&self, py: Python<'_>, numbers: Vec<u64>) -> PyResult<Vec<(String, u16, Vec<u8>)>> {
        let pages = py.detach(|| self.0.pages(&numbers)).map_err(value_error)?;
        Ok(pages.into_iter().map(|page| (page.url, page.http_status, page.mhtml)).collect())
    }
}
