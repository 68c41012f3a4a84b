//! Reads a span from a dict or a model, borrowing its strings. Engines write them, so nothing is trusted.

use engine_eval_core::resolve::{Representation, Span};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyDict, PyInt, PyString};
use pyo3::{PyTypeInfo, intern};

enum Stop {
    Malformed(String),
    /// Such as `KeyboardInterrupt`, which is no fault of the span's.
    Interrupted(PyErr),
}

/// A member's name in JSON and in Python.
type Name<'a, 'py> = (&'a Bound<'py, PyString>, &'a Bound<'py, PyString>);

enum Holder<'py> {
    Dict(Bound<'py, PyDict>),
    Object(Bound<'py, PyAny>),
}

impl<'py> Holder<'py> {
    fn new(value: Bound<'py, PyAny>) -> Self {
        downcast(value).map_or_else(Self::Object, Self::Dict)
    }
}

/// Under the stable ABI the test for a subclass is a call into Python, so the exact type is tried first.
fn downcast<'py, T: PyTypeInfo>(value: Bound<'py, PyAny>) -> Result<Bound<'py, T>, Bound<'py, PyAny>> {
    value
        .cast_into_exact()
        .or_else(|error| error.into_inner().cast_into())
        .map_err(|error| error.into_inner())
}

macro_rules! name {
    ($py:expr, $both:literal) => {{
        let name = intern!($py, $both);
        (name, name)
    }};
    ($py:expr, $json:literal, $python:literal) => {
        (intern!($py, $json), intern!($py, $python))
    };
}

/// The span, or the reason why it is malformed.
pub fn read_span(span: Bound<'_, PyAny>) -> PyResult<Result<Span<PyBackedStr>, String>> {
    match read(span) {
        Ok(span) => Ok(Ok(span)),
        Err(Stop::Malformed(cause)) => Ok(Err(format!("the span is malformed: {cause}"))),
        Err(Stop::Interrupted(error)) => Err(error),
    }
}

fn read(span: Bound<'_, PyAny>) -> Result<Span<PyBackedStr>, Stop> {
    let py = span.py();
    let span = &Holder::new(span);
    let exhibit_id = string(span, name!(py, "exhibitId", "exhibit_id"))?;
    let content_hash = string(span, name!(py, "contentHash", "content_hash"))?;
    let locator = Holder::new(member(span, name!(py, "locator"))?);
    let kind = name!(py, "representation");
    let representation = match &*string(&locator, kind)? {
        "html-part" => Representation::HtmlPart(number(&locator, name!(py, "part"))?),
        "text" => Representation::Text,
        "capture-url" => Representation::CaptureUrl,
        _ => return Err(malformed(kind, "is not html-part, text or capture-url")),
    };
    let (start, end) = (number(&locator, name!(py, "start"))?, number(&locator, name!(py, "end"))?);
    Ok(Span {
        exhibit_id,
        content_hash,
        representation,
        start,
        end,
        value: string(span, name!(py, "value"))?,
    })
}

#[cold]
fn malformed((name, _): Name, fault: &str) -> Stop {
    Stop::Malformed(format!("{name} {fault}"))
}

#[inline(always)]
fn member<'py>(holder: &Holder<'py>, name: Name<'_, 'py>) -> Result<Bound<'py, PyAny>, Stop> {
    let found = match holder {
        Holder::Dict(dict) => match dict.get_item(name.0) {
            Ok(None) => dict.get_item(name.1).transpose(),
            found => found.transpose(),
        },
        Holder::Object(object) => Some(object.getattr(name.1)),
    };
    match found {
        Some(Ok(value)) if !value.is_none() => Ok(value),
        Some(Err(error)) if !error.is_instance_of::<PyException>(name.0.py()) => {
            Err(Stop::Interrupted(error))
        }
        _ => Err(malformed(name, "is missing")),
    }
}

#[inline(always)]
fn string<'py>(holder: &Holder<'py>, name: Name<'_, 'py>) -> Result<PyBackedStr, Stop> {
    let text = downcast::<PyString>(member(holder, name)?).map_err(|_| malformed(name, "is not a string"))?;
    text.try_into().map_err(|_| malformed(name, "holds a lone surrogate"))
}

#[inline(always)]
fn number<'py>(holder: &Holder<'py>, name: Name<'_, 'py>) -> Result<usize, Stop> {
    let value = member(holder, name)?;
    if !value.is_exact_instance_of::<PyInt>()
        && (!value.is_instance_of::<PyInt>() || value.is_instance_of::<PyBool>())
    {
        return Err(malformed(name, "is not an integer"));
    }
    value.extract().map_err(|_| malformed(name, "is negative or too large"))
}
