//! Writes a number as a spreadsheet shows it.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// One of Excel's format codes, such as `0.0%` or `d mmmm yyyy`.
#[pyclass(frozen, module = "engine_eval._native")]
pub struct NumberFormat(ssfmt::NumberFormat);

#[pymethods]
impl NumberFormat {
    #[new]
    fn new(code: &str) -> PyResult<Self> {
        let parsed = ssfmt::NumberFormat::parse(code);
        parsed.map(Self).map_err(|_| PyValueError::new_err("not a number format"))
    }

    /// The code of a format that a workbook names by its number alone.
    #[staticmethod]
    fn built_in(number: u32) -> Option<&'static str> {
        ssfmt::format_code_from_id(number)
    }

    /// A date is given as its number of days since the end of 1899.
    fn write(&self, value: f64) -> String {
        self.0.format(value, &ssfmt::FormatOptions::default())
    }
}
