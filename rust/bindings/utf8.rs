//! A Python string as UTF-8, with the same number of code points, whatever it holds.

use engine_eval_core::locate::push_code_points;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;
use pyo3::{ffi, intern};

/// How many code points are copied out of Python at a time.
const CHUNK: usize = 4096;

pub enum Utf8 {
    /// ASCII, which Python holds in this form already.
    Shared(PyBackedStr),
    /// Borrowing any other string would make Python keep a copy for as long as the string lives.
    Copied(String),
}

impl Utf8 {
    pub fn new(text: &Bound<'_, PyString>) -> PyResult<Self> {
        if is_ascii(text)? {
            return Ok(Self::Shared(text.clone().try_into()?));
        }
        Self::part(text, 0, length(text))
    }

    /// The code points from `start` to `end`, or to the end of the text.
    pub fn part(text: &Bound<'_, PyString>, start: usize, end: usize) -> PyResult<Self> {
        let end = end.min(length(text));
        let mut encoded = String::new();
        let mut codes = Vec::new();
        for from in (start..end).step_by(CHUNK) {
            codes.resize(CHUNK.min(end - from), 0);
            copy_codes(text, from, &mut codes)?;
            push_code_points(&codes, &mut encoded);
            if from == start {
                // The rest is likely to be in the same script as the first chunk.
                encoded.reserve((encoded.len() + CHUNK / 8) * ((end - start) / CHUNK));
            }
        }
        Ok(Self::Copied(encoded))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Shared(text) => text,
            Self::Copied(text) => text,
        }
    }
}

/// Works on a text without the GIL.
pub fn with_text<T: Send>(text: &Bound<'_, PyString>, work: impl FnOnce(&str) -> T + Send) -> PyResult<T> {
    let encoded = Utf8::new(text)?;
    Ok(text.py().detach(|| work(encoded.as_str())))
}

pub fn is_ascii(text: &Bound<'_, PyString>) -> PyResult<bool> {
    str_method(intern!(text.py(), "isascii"))?.call1((text,))?.is_truthy()
}

/// The method of `str` itself, whatever a subclass has put in its place.
pub fn str_method<'py>(name: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
    name.py().get_type::<PyString>().getattr(name)
}

fn length(text: &Bound<'_, PyString>) -> usize {
    // SAFETY: the object is a string, and the GIL is held.
    usize::try_from(unsafe { ffi::PyUnicode_GetLength(text.as_ptr()) }).unwrap_or(0)
}

/// Fills `codes` with the code points from `start` on.
fn copy_codes(text: &Bound<'_, PyString>, start: usize, codes: &mut [u32]) -> PyResult<()> {
    let (py, start, count) = (text.py(), start as isize, codes.len() as isize);
    // SAFETY: the GIL is held, the substring is a new reference, and Python writes no more than `count` code points.
    unsafe {
        let part =
            Bound::from_owned_ptr_or_err(py, ffi::PyUnicode_Substring(text.as_ptr(), start, start + count))?;
        if ffi::PyUnicode_AsUCS4(part.as_ptr(), codes.as_mut_ptr(), count, 0).is_null() {
            return Err(PyErr::fetch(py));
        }
    }
    Ok(())
}
