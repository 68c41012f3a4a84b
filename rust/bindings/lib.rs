//! `engine_eval._native`. Each function converts its arguments, releases the GIL and calls the core.

mod case;
mod cells;
mod files;
mod guard;
mod locate;
mod pages;
mod passages;
mod spans;
mod utf8;
mod words;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::case::{ManifestError, ManifestWriter, Resolution, VerifiedCase, write_manifest};
    #[pymodule_export]
    use crate::cells::NumberFormat;
    #[pymodule_export]
    use crate::files::{StoredCapture, copy_tree, fingerprint, hash_files, reset_times, store_captures};
    #[pymodule_export]
    use crate::guard::run_warden;
    #[pymodule_export]
    use crate::locate::{Location, locate, locate_every, locate_in_many};
    #[pymodule_export]
    use crate::pages::{
        Filler, HtmlPart, MhtmlError, decode_text, extract_text, read_html_parts, write_mhtml,
    };
    #[pymodule_export]
    use crate::passages::{PassageIndex, split_passages};
    #[pymodule_export]
    use crate::words::{WordIndex, script_letters, split_words};

    #[pymodule_export]
    pub const EXTRACTOR_VERSION: u32 = engine_eval_core::extract::EXTRACTOR_VERSION;
    #[pymodule_export]
    pub const MAX_FILE_BYTES: usize = engine_eval_core::mhtml::MAX_FILE_BYTES;

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        crate::words::add_ideographs(module)
    }
}
