//! A Python string as UTF-8, with the same number of code points, whatever it holds.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;
use pyo3::{ffi, intern};

/// How many code points are copied out of Python at a time.
const CHUNK: usize = 4096;
/// Lone surrogates become private-use characters of the last plane, one for one, so that indexes keep their meaning.
const SURROGATE_SHIFT: u32 = 0x10_F000 - 0xD800;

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
        let mut encoded = Vec::with_capacity(end.saturating_sub(start) * 9 / 8);
        let mut codes = Vec::new();
        for from in (start..end).step_by(CHUNK) {
            codes.resize(CHUNK.min(end - from), 0);
            copy_codes(text, from, &mut codes)?;
            codes.chunks(32).for_each(|run| encode(run, &mut encoded));
        }
        // SAFETY: `encode` appends whole characters in UTF-8.
        Ok(Self::Copied(unsafe { String::from_utf8_unchecked(encoded) }))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Shared(text) => text,
            Self::Copied(text) => text,
        }
    }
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

/// Python's own encoder takes one character at a time. Most texts are long runs of ASCII, which this takes at once.
#[inline]
fn encode(run: &[u32], out: &mut Vec<u8>) {
    let bits = run.iter().fold(0, |bits, code| bits | code);
    if bits < 0x80 {
        return out.extend(run.iter().map(|&code| code as u8));
    }
    let (mut bytes, mut count) = ([0; 32 * 4], 0);
    for &code in run {
        if bits < 0x800 {
            // In Greek, Cyrillic or Arabic, a branch between letters and spaces would often be mispredicted.
            let is_wide = code >= 0x80;
            bytes[count] = if is_wide { 0xC0 | (code >> 6) as u8 } else { code as u8 };
            bytes[count + 1] = 0x80 | (code & 0x3F) as u8;
            count += 1 + usize::from(is_wide);
        } else if let Some(character) =
            char::from_u32(code).or_else(|| char::from_u32(code + SURROGATE_SHIFT))
        {
            count += character.encode_utf8(&mut bytes[count..]).len();
        }
    }
    out.extend_from_slice(&bytes[..count]);
}
