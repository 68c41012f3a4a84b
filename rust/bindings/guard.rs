//! The warden's entry point.

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs `argv` inside the kernel layers. The calling process must exit afterwards.
#[pyfunction]
pub fn run_warden(py: Python<'_>, plan: &[u8], argv: Vec<OsString>) -> PyResult<()> {
    #[cfg(target_os = "linux")]
    return Ok(py.detach(|| engine_eval_guard::run(plan, &argv))?);
    #[cfg(not(target_os = "linux"))]
    {
        let _ = (py, plan, argv);
        Err(pyo3::exceptions::PyNotImplementedError::new_err("the guard's kernel layers need Linux"))
    }
}
