//! Stored pages, their Manifest, and the resolver that re-reads cited spans.
//!
//! Nothing here knows about Python. Calls that touch files take a batch, work on it in parallel, and
//! give the same answer on any number of threads.

mod buffer;
pub mod extract;
pub mod files;
pub mod filler;
pub mod locate;
pub mod manifest;
pub mod mhtml;
mod offsets;
pub mod passage_index;
pub mod passages;
mod pool;
pub mod resolve;
pub mod store;
pub mod tree;
pub mod word_index;
pub mod words;
