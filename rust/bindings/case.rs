//! The Manifest and the resolver.

use std::path::PathBuf;

use engine_eval_core::manifest::{self, Entry};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};

use crate::files::{os_error, read_changed};
use crate::spans::read_span;

pyo3::create_exception!(engine_eval._native, ManifestError, PyValueError, "The Manifest cannot be trusted.");

type EntryRow = (String, String, String, String, Option<String>, Option<String>, Option<String>, Option<u16>);

fn from_row(
    (exhibit_id, kind, path, content_hash, text_path, text_hash, url, http_status): EntryRow,
) -> Entry {
    Entry { exhibit_id, kind, path, content_hash, text_path, text_hash, url, http_status }
}

fn to_row(entry: Entry) -> EntryRow {
    let Entry { exhibit_id, kind, path, content_hash, text_path, text_hash, url, http_status } = entry;
    (exhibit_id, kind, path, content_hash, text_path, text_hash, url, http_status)
}

/// Writes `manifest.jsonl`, signed by a key derived from `secret`. Returns the public key and the head.
#[pyfunction]
pub fn write_manifest(
    py: Python<'_>,
    profile: PathBuf,
    entries: Vec<EntryRow>,
    secret: &[u8],
) -> PyResult<(String, String)> {
    let entries: Vec<_> = entries.into_iter().map(from_row).collect();
    py.detach(|| manifest::write_manifest(&profile, &entries, secret)).map_err(os_error)
}

/// Writes `manifest.jsonl` as its entries become known.
#[pyclass(module = "engine_eval._native")]
pub struct ManifestWriter(manifest::ManifestWriter);

#[pymethods]
impl ManifestWriter {
    #[new]
    fn new(profile: PathBuf, secret: &[u8]) -> PyResult<Self> {
        manifest::ManifestWriter::create(&profile, secret).map(Self).map_err(os_error)
    }

    fn add(&mut self, py: Python<'_>, entries: Vec<EntryRow>) -> PyResult<()> {
        let entries: Vec<_> = entries.into_iter().map(from_row).collect();
        py.detach(|| self.0.add(&entries)).map_err(os_error)
    }

    fn seal(&self) -> (String, String) {
        self.0.seal()
    }
}

/// Whether a span resolves, and the reason if it does not.
#[pyclass(frozen, eq, hash, module = "engine_eval._native")]
#[derive(PartialEq, Hash)]
pub struct Resolution {
    #[pyo3(get)]
    reason: Option<String>,
}

#[pymethods]
impl Resolution {
    #[new]
    #[pyo3(signature = (reason = None))]
    fn new(reason: Option<String>) -> Self {
        Self { reason }
    }

    #[getter]
    fn ok(&self) -> bool {
        self.reason.is_none()
    }

    fn __bool__(&self) -> bool {
        self.ok()
    }

    fn __getnewargs__(&self) -> (Option<&str>,) {
        (self.reason.as_deref(),)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(match &self.reason {
            None => "Resolution(ok=True)".into(),
            Some(reason) => format!("Resolution(ok=False, reason={})", PyString::new(py, reason).repr()?),
        })
    }
}

/// A profile whose Manifest has been checked against the case record's public key and head.
#[pyclass(frozen, module = "engine_eval._native")]
pub struct VerifiedCase(manifest::VerifiedCase);

#[pymethods]
impl VerifiedCase {
    #[new]
    fn new(py: Python<'_>, profile: PathBuf, public_key: &str, head: &str) -> PyResult<Self> {
        let case = py.detach(|| manifest::VerifiedCase::open(&profile, public_key, head));
        case.map(Self).map_err(|error| ManifestError::new_err(error.to_string()))
    }

    fn __len__(&self) -> usize {
        self.0.entries().len()
    }

    /// The Exhibit's entry, in the form that `write_manifest` takes.
    fn entry(&self, exhibit_id: &Bound<'_, PyString>) -> Option<EntryRow> {
        // An engine chooses the id, and one with a lone surrogate is merely unknown.
        self.0.entry(exhibit_id.to_str().ok()?).cloned().map(to_row)
    }

    /// The relative paths of the stored files that are missing or do not match their hashes.
    #[pyo3(signature = (copy = None))]
    fn damaged_files(&self, py: Python<'_>, copy: Option<PathBuf>) -> Vec<&str> {
        py.detach(|| self.0.damaged_files(copy.as_deref()))
    }

    /// Re-reads each span. `changed` maps relative paths to contents that stand in for those files.
    #[pyo3(signature = (spans, changed = None))]
    fn resolve<'py>(
        &self,
        py: Python<'py>,
        spans: &Bound<'py, PyAny>,
        changed: Option<&Bound<'py, PyMapping>>,
    ) -> PyResult<Vec<Bound<'py, Resolution>>> {
        let changed = changed.map(read_changed).transpose()?.unwrap_or_default();
        let failed = |reason: String| Bound::new(py, Resolution::new(Some(reason)));
        let ok = Bound::new(py, Resolution::new(None))?;
        let (mut resolutions, mut citations, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let (gathered, ahead) = self.0.reading_ahead(|read_ahead| {
            for (place, span) in spans.try_iter()?.enumerate() {
                let cited = read_span(span?)?
                    .and_then(|span| self.0.cite(span).map_err(|failure| failure.to_string()));
                resolutions.push(match cited {
                    Ok(citation) => {
                        read_ahead(&citation);
                        citations.push(citation);
                        places.push(place);
                        ok.clone()
                    }
                    Err(reason) => failed(reason)?,
                });
            }
            PyResult::Ok(())
        });
        gathered?;
        for (index, failure) in py.detach(|| self.0.failures(&citations, &changed, &ahead)) {
            resolutions[places[index]] = failed(failure.to_string())?;
        }
        Ok(resolutions)
    }
}
